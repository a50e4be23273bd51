"""What a label may be, and what an exemplar says about its label."""

import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum

from fspc_ros.errors import InputError

UNKNOWN = "unknown"
MAX_LABEL_LENGTH = 64  # characters
MAX_LABELS = 500
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")  # controls, lone surrogates, line and paragraph breaks
# Tabs and Unicode's spaces, but no line breaks.
_SPACES = re.compile("[\t \u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]+")
# What comes along with pasted text: soft hyphens, spaces of no width and marks of direction.
_INVISIBLE = re.compile("[\u00ad\u180e\u200b\u200e\u200f\u2060\ufeff]")


class Kind(IntEnum):
    """Banks store these numbers."""

    TAUGHT = 0  # the user said that it is one
    REJECTED = 1  # the user said that it is not
    MODEL_LABELLED = 2  # adaptation carried the label over


class Spellings:
    """Labels that differ only in case or spaces are one, spelt as it was first."""

    def __init__(self, labels: Iterable[str] = ()) -> None:
        self._by_key = {label_key(label): label for label in reversed(list(labels))}

    def of(self, label: str) -> str:
        """The known spelling, or else this one, which is known from now on."""
        text = clean_label(label)
        return self._by_key.setdefault(label_key(text), text)


def label_key(label: str) -> str:
    """Equal for all the spellings of one label. For comparing only."""
    return unicodedata.normalize("NFD", _tidy(label)).casefold()


def clean_label(label: str) -> str:
    """The label as it is stored, or an `InputError` that says why it can't be one."""
    text = _tidy(label)
    if len(text) > MAX_LABEL_LENGTH:
        raise InputError(f"a label has at most {MAX_LABEL_LENGTH} characters, not {len(text)}")
    if any(unicodedata.category(letter) in _UNPRINTABLE for letter in text):
        raise InputError(f"label {text!r} holds a control character or a line break")
    if all(unicodedata.category(letter) in ("Cf", "Zs") for letter in text):
        raise InputError("the label is empty")
    if label_key(text) == UNKNOWN:
        raise InputError(f"{text!r} is reserved for objects that have not been taught")
    return text


def _tidy(label: str) -> str:
    text = _SPACES.sub(" ", _INVISIBLE.sub("", str(label))).strip()
    # NFC, so that an accent typed on one system equals the same accent typed on another.
    return unicodedata.normalize("NFC", text)
