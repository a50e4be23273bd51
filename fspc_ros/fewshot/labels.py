"""What a label may be, and what an exemplar says about its label."""

import unicodedata
from enum import IntEnum

from fspc_ros.errors import InputError

UNKNOWN = "unknown"
MAX_LABEL_LENGTH = 64  # characters
MAX_LABELS = 500
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")  # controls, lone surrogates, line and paragraph breaks


class Kind(IntEnum):
    """Banks store these numbers."""

    TAUGHT = 0  # the user said that it is one
    REJECTED = 1  # the user said that it is not
    MODEL_LABELLED = 2  # adaptation carried the label over


def clean_label(label: str) -> str:
    """The label as it is stored, or an `InputError` that says why it can't be one."""
    # NFC, so that an accent typed on one system equals the same accent typed on another.
    text = unicodedata.normalize("NFC", str(label).strip())
    if len(text) > MAX_LABEL_LENGTH:
        raise InputError(f"a label has at most {MAX_LABEL_LENGTH} characters, not {len(text)}")
    if any(unicodedata.category(letter) in _UNPRINTABLE for letter in text):
        raise InputError(f"label {text!r} holds a control character or a line break")
    if all(unicodedata.category(letter) in ("Cf", "Zs") for letter in text):
        raise InputError("the label is empty")
    if text.casefold() == UNKNOWN:
        raise InputError(f"{text!r} is reserved for objects that have not been taught")
    return text
