"""XYZ, PTS and CSV: a point a line, as scanners, CloudCompare and spreadsheets write them."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import MAX_FILE_POINTS, Cloud, check_size, cloud_from_columns
from fspc_ros.io.formats.text_layout import (
    COMMENT,
    PADDING,
    cells,
    find_layout,
    is_number,
    number,
)

_SAMPLE_LINES = 200
_NO_VALUE = ("", "na", "n/a", "#n/a", "null", "none", "-")


def read(path: Path) -> Cloud:
    table = _Table(path)
    try:
        values = table.load()
    except ValueError:
        values = table.load_cell_by_cell()
    check_size(len(values), MAX_FILE_POINTS)
    if table.promised and table.promised != len(values):
        raise InputError(f"its count promises {table.promised} points, but it has {len(values)}")
    columns = dict(zip(table.layout.names.values(), values.T, strict=True))
    for axis, metres in table.layout.metres.items():
        columns[axis] *= metres
    return cloud_from_columns(columns)


class _Table:
    """The lines that hold points. It knows which it gave last, so that an error can name it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._current = (0, "")
        self._decimal_marks: set[str] = set()
        self.layout = find_layout(list(islice(self._lines(), _SAMPLE_LINES)))
        self.promised = 0

    def load(self, converters: dict | None = None) -> np.ndarray:
        return np.loadtxt(
            self._rows(),
            delimiter=self.layout.delimiter,
            usecols=list(self.layout.names),
            converters=converters,
            comments=None,
            quotechar='"',
            encoding=None,
            ndmin=2,
        )

    def load_cell_by_cell(self) -> np.ndarray:
        """Slower, but it takes gaps, decimal commas, and words outside the coordinates."""
        names = self.layout.names.items()
        try:
            return self.load({i: self._coordinate if n in (*"xyz",) else _value for i, n in names})
        except ValueError as error:
            fault = next((e for e in (error, error.__cause__) if isinstance(e, InputError)), None)
            line, text = self._current
            raise InputError(
                f"line {line} {fault or 'lacks a value'}: {text.strip()[:80]!r}"
            ) from None

    def _lines(self) -> Iterator[str]:
        with self._path.open("rb") as raw:
            encoding = json.detect_encoding(raw.read(4))  # UTF-8, 16 or 32, marked or not
        with self._path.open(encoding=encoding, errors="replace") as file:
            yield from file

    def _rows(self) -> Iterator[str]:
        layout, counted = self.layout, self._path.suffix.lower() == ".pts"
        delimiter, self.promised = layout.delimiter, 0
        for index, line in enumerate(self._lines(), 1):
            self._current, content = (index, line), line.strip(PADDING)
            if counted and content.isdigit():  # Each scan of a PTS file starts with its size.
                self.promised += int(content)
            elif index < layout.first_line or content in ("", layout.header):
                continue
            elif not COMMENT.match(content):
                if delimiter and line.count(delimiter) >= layout.width:
                    self._check_width(cells(line, delimiter))
                yield line

    def _check_width(self, row: list[str]) -> None:
        """A decimal comma between commas would shift the columns."""
        if any(row[self.layout.width :]):
            raise InputError(f"has {len(row)} values for {self.layout.width} columns")

    def _coordinate(self, cell: str) -> float:
        if cell.strip().lower() in _NO_VALUE:
            return np.nan
        self._decimal_marks.update(mark for mark in ".," if mark in cell)
        if len(self._decimal_marks) > 1:
            raise InputError("leaves it open whether '.' or ',' is the decimal mark, as both occur")
        try:
            return number(cell)
        except ValueError:
            raise InputError(f"has {cell.strip()!r} for a coordinate") from None


def _value(cell: str) -> float:
    return number(cell) if is_number(cell) else np.nan
