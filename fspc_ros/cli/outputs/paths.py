"""Where a command writes, and which files it may write over. It checks before it starts."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from fspc_ros.cli.option_groups import OutputOptions
from fspc_ros.errors import InputError
from fspc_ros.io.files import WRITABLE, check_suffix, is_labelled


class OutputFiles:
    """The files for each source, by kind: `labelled`, `picture`, and the keywords in `more`.

    With several sources, `out.png` becomes a folder `out/` with a .png for each.
    """

    def __init__(
        self,
        options: OutputOptions,
        sources: Sequence[Path],
        bank: Path | None = None,
        **more: Path | None,
    ) -> None:
        """Refuses now what would otherwise fail, or do harm, after all the work."""
        self.force = options.force
        wanted = {"labelled": options.labelled, "picture": options.picture, **more}
        self._templates = {kind: path.absolute() for kind, path in wanted.items() if path}
        self._root = os.path.commonpath([s.parent for s in sources]) if len(sources) > 1 else None
        if options.labelled:
            check_suffix(options.labelled, WRITABLE)
        if options.picture:
            from fspc_ros.viewer.picture import PICTURE_SUFFIXES

            check_suffix(options.picture, PICTURE_SUFFIXES)
        # The templates too: the shell makes `-o scans/*.ply` name the first scan.
        paths = {
            kind: [template, *(self.path(kind, source) for source in sources)]
            for kind, template in self._templates.items()
        }
        check_not_inputs(chain(*paths.values()), [*sources, bank])
        paths.pop("map", None)  # A map's own writer replaces nothing but an earlier map.
        check_replaceable(chain(*paths.values()), self.force)

    def __repr__(self) -> str:
        """Stable from run to run, for `fleet.spread`."""
        return f"OutputFiles({vars(self)})"

    def path(self, kind: str, source: Path) -> Path | None:
        """None if the user did not ask for this kind of file."""
        template = self._templates.get(kind)
        if template is None or self._root is None:
            return template
        return template.with_suffix("") / f"{source.relative_to(self._root)}{template.suffix}"


def check_not_inputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is an input, and will not be written over")


def check_replaceable(paths: Iterable[Path | None], force: bool) -> None:
    """Without `force`, refuse any file but our own pictures, reports and labelled clouds."""
    for path in () if force else filter(None, paths):
        if path.is_file() and path.stat().st_size and not _is_earlier_result(path):
            raise InputError(
                f"{path} exists, and will not be written over: choose another name, or add --force"
            )


def _is_earlier_result(path: Path) -> bool:
    from fspc_ros.evaluation.report.page import is_report
    from fspc_ros.viewer.picture import is_our_picture

    return is_labelled(path) or is_report(path) or is_our_picture(path)
