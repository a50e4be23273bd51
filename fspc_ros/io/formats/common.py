"""What the readers and writers of several formats share."""

import re

from fspc_ros.errors import InputError

# In the header of a labelled cloud. It tells our results, which may be replaced, from scans.
LABELLED_MARK = "labelled by fspc_ros"
_WINDOWS_NAN = re.compile(rb"-?(?:1\.#[A-Z]+\d*|nan\(\w*\))")


def check_whole(promised: int, present: int, what: str = "points") -> None:
    """Refuse a file that holds less than it declares, before memory is taken for the rest."""
    if present < promised:
        raise InputError(
            f"it is cut short: its header promises {promised} {what}, but it has {max(present, 0)}"
        )


def plain_numbers(text: bytes) -> bytes:
    """C++ prints numbers with the locale's decimal comma, and on Windows NaN as `-nan(ind)`."""
    if b"#" in text or b"(" in text:
        text = _WINDOWS_NAN.sub(b"nan", text)
    return text if b"." in text else text.replace(b",", b".")
