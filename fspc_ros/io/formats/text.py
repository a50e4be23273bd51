"""XYZ, PTS and CSV: a point a line, as scanners, CloudCompare and spreadsheets write them."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import (
    MAX_FILE_POINTS,
    METRES_PER_UNIT,
    Cloud,
    check_size,
    cloud_from_columns,
)

_PREAMBLE_LINES = 200
_DELIMITERS = (";", "|", ",", "\t", None)  # None is any run of blanks.
_NO_VALUE = ("", "na", "n/a", "#n/a", "null", "none", "-")
_AXIS_NAMES = {
    "x": "x|easting|east|points.*:0",  # The last is ParaView's.
    "y": "y|northing|north|points.*:1",
    "z": "z|elevation|height|altitude|points.*:2",
}


@dataclass(frozen=True)
class _Layout:
    delimiter: str | None
    decimal_comma: bool
    first_line: int  # of the points, counted from 1
    header: str
    names: dict[int, str]  # of the columns to read
    metres: dict[str, float]  # the unit of each axis


def read(path: Path) -> Cloud:
    layout = _find_layout(list(islice(_lines(path), _PREAMBLE_LINES)))
    rows = _Rows(path, layout)
    try:
        table = rows.load()
    except ValueError:
        table = rows.load_cell_by_cell()
    check_size(len(table), MAX_FILE_POINTS)
    if rows.promised and rows.promised != len(table):
        raise InputError(f"its count line promises {rows.promised} points, but it has {len(table)}")
    columns = dict(zip(layout.names.values(), table.T, strict=True))
    return cloud_from_columns(columns | {a: columns[a] * m for a, m in layout.metres.items()})


def _lines(path: Path) -> Iterator[str]:
    with path.open("rb") as raw:
        encoding = json.detect_encoding(raw.read(4))  # UTF-8, 16 or 32, with or without a mark
    with path.open(encoding=encoding, errors="replace") as file:
        yield from file


class _Rows:
    """The lines that hold points. It knows which it gave last, so that an error can name it."""

    def __init__(self, path: Path, layout: _Layout) -> None:
        self._path, self._layout = path, layout
        self._number, self._line = 0, ""
        self.promised = 0

    def __iter__(self) -> Iterator[str]:
        layout, counted = self._layout, self._path.suffix.lower() == ".pts"
        self.promised = 0
        for number, line in enumerate(_lines(self._path), 1):
            self._number, self._line = number, line
            content = line.strip(' \t\n,;|"\x1a')
            if counted and content.isdigit():  # Each scan of a PTS file starts with its size.
                self.promised += int(content)
            elif number < layout.first_line or not content or content[0] in "#/":
                continue
            elif content != layout.header:  # Joined files repeat it.
                yield line.replace(",", ".") if layout.decimal_comma else line

    def load(self, converters: dict | None = None) -> np.ndarray:
        return np.loadtxt(
            self,
            delimiter=self._layout.delimiter,
            usecols=list(self._layout.names),
            converters=converters,
            comments=None,
            quotechar='"',
            encoding=None,
            ndmin=2,
        )

    def load_cell_by_cell(self) -> np.ndarray:
        """Slower, but it takes gaps, and words outside the coordinates."""
        names = self._layout.names
        try:
            return self.load({i: _coordinate if names[i] in _AXIS_NAMES else _value for i in names})
        except ValueError:
            raise InputError(
                f"line {self._number} is not a point like that on line "
                f"{self._layout.first_line}: {self._line.strip()[:80]!r}"
            ) from None


def _coordinate(cell: str) -> float:
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    return np.nan if cell.lower() in _NO_VALUE else float(cell)


def _value(cell: str) -> float:
    return _coordinate(cell) if _is_number(cell) else np.nan


def _is_number(cell: str) -> bool:
    try:
        _coordinate(cell.replace(",", ".", 1))
    except ValueError:
        return False
    return cell.strip().lower() not in _NO_VALUE


def _cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return [cell.strip('"') for cell in line.split()]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]


def _find_layout(lines: list[str]) -> _Layout:
    """The points start at the first line with three numbers. What is above may name columns."""
    for index, line in enumerate(lines):
        for delimiter in () if line.lstrip().startswith(("#", "/")) else _DELIMITERS:
            cells = _cells(line, delimiter)
            if sum(map(_is_number, cells)) >= 3:
                comma = delimiter != "," and any(
                    "," in cell and _is_number(cell)
                    for row in lines[index:]
                    for cell in _cells(row, delimiter)
                )
                header, names, metres = _name_columns(lines[:index], cells, delimiter)
                return _Layout(delimiter, comma, index + 1, header, names, metres)
    raise InputError(f"none of its first {_PREAMBLE_LINES} lines holds three numbers")


def _name_columns(
    above: list[str], cells: list[str], delimiter: str | None
) -> tuple[str, dict[int, str], dict[str, float]]:
    """The header line, the names of the columns to read, and the unit of each axis."""
    numeric = [index for index, cell in enumerate(cells) if _is_number(cell)]
    for line in reversed(above):
        # "x (mm)" is one title, even where blanks divide the columns.
        titles = _cells(re.sub(r" +(?=[(\[])", "", line.lstrip("#/%")), delimiter)
        if axes := _find_axes(titles):
            names = {
                i: titles[i]
                for i in numeric
                if i < len(titles) and titles[i].lower() not in ("", *"xyz")
            }
            names |= {index: axis for axis, (index, _) in axes.items()}
            return line.strip(' \t\n,;|"'), names, {a: m for a, (_, m) in axes.items()}
    for line in above:
        titles = [title for title in _cells(line, delimiter) if title]
        if len(titles) == len(cells) and not line.lstrip().startswith("#"):
            raise InputError(f"it needs the columns x, y and z, but has: {', '.join(titles)}")
    # Without a header: x y z, then by custom r g b, or intensity r g b.
    rest = {6: [*"rgb"], 7: ["intensity", *"rgb"]}.get(len(numeric), [])
    if not rest or not all(cells[index].isdigit() for index in numeric[-3:]):
        rest = [f"column{index + 1}" for index in numeric[3:]]
    return "", dict(zip(numeric, [*"xyz", *rest], strict=True)), {}


def _find_axes(titles: list[str]) -> dict[str, tuple[int, float]]:
    """The column and the unit in metres of x, y and z; or nothing, unless all three are there."""
    axes = {}
    for axis, names in _AXIS_NAMES.items():
        for name in names.split("|"):
            pattern = (
                rf"(?:(?:point|pos|position|field|coord)[ _.]?)?{name}(?:[ _(\[]+(\w+)[)\]]?)?"
            )
            for index, title in enumerate(titles):
                match = re.fullmatch(pattern, title.lower())
                if match and axis not in axes and (unit := match[1] or "m") in METRES_PER_UNIT:
                    axes[axis] = (index, METRES_PER_UNIT[unit])
    return axes if len(axes) == 3 else {}
