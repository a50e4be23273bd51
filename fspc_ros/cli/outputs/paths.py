"""Which existing files a command may write over. It checks before it starts to work."""

from collections.abc import Iterable
from pathlib import Path

from fspc_ros.errors import InputError


def check_replaceable(paths: Iterable[Path | None], force: bool) -> None:
    """Without `force`, only our own pictures, reports and labelled clouds are."""
    for path in () if force else filter(None, paths):
        if path.is_file() and path.stat().st_size and not _is_earlier_result(path):
            raise InputError(
                f"{path} exists, and will not be written over: choose another name, or add --force"
            )


def _is_earlier_result(path: Path) -> bool:
    from fspc_ros.evaluation.report.page import is_report
    from fspc_ros.io.files import is_labelled
    from fspc_ros.viewer.picture import is_our_picture

    return is_labelled(path) or is_report(path) or is_our_picture(path)
