"""How a text file of points is laid out, judged from its first lines."""

import csv
import re
from dataclasses import dataclass

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import METRES_PER_UNIT

PADDING = ' \t\n,;|"\x1a'  # A line of nothing else is blank.
# But not a spreadsheet's error, such as #N/A or #DIV/0!, in the place of x.
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|//|%")
_DELIMITERS = (";", "|", ",", "\t", None)  # None is any run of blanks.
_AXIS_NAMES = {
    "x": ("x", "easting", "east", "points.*:0"),  # The last is ParaView's.
    "y": ("y", "northing", "north", "points.*:1"),
    "z": ("z", "elevation", "height", "altitude", "points.*:2"),
}
_TITLE = r"(?:(?:point|pos|position|field|coord)[ _.]?)?{}(?:[ _(\[]+(\w+)[)\]]?)?"


@dataclass(frozen=True)
class TextLayout:
    delimiter: str | None
    first_line: int  # of the points, counted from 1
    width: int  # cells that a line has at most
    names: dict[int, str]  # of the columns to read
    metres: dict[str, float]  # the unit of each axis, where the header gives it
    header: str = ""


def find_layout(lines: list[str]) -> TextLayout:
    """The points start at the first line with three numbers. What is above may name columns."""
    start, delimiter = _first_point(lines)
    table = [[] if _is_comment(line) else cells(line, delimiter) for line in lines]
    rows, width = table[start:], len(table[start])
    numeric = [i for i in range(width) if any(i < len(row) and is_number(row[i]) for row in rows)]
    # A first point with a mistake in it must be reported, and not pass for a title.
    while start and len(table[start - 1]) == width and sum(map(is_number, table[start - 1])) == 2:
        start -= 1
    for line in reversed(lines[:start]):
        # "x (mm)" is one title, even where blanks divide the columns.
        titles = cells(re.sub(r" +(?=[(\[])", "", line.lstrip("#/%")), delimiter)
        if axes := _find_axes(titles):
            taken = ("", *axes)
            names = {i: t for i, t in enumerate(titles) if i in numeric and t.lower() not in taken}
            names |= {index: axis for axis, (index, _) in axes.items()}
            metres = {axis: unit for axis, (_, unit) in axes.items()}
            return TextLayout(delimiter, start + 1, len(titles), names, metres, line.strip(PADDING))
    for titles in table[:start]:
        if len(titles) == width and all(titles[index] for index in numeric[1:]):
            raise InputError(f"it needs the columns x, y and z, but has: {', '.join(titles)}")
    if _numbers_the_columns(rows):
        numeric, start = [index for index in numeric if rows[0][index]], start + 1
    return TextLayout(delimiter, start + 1, width, _customary_names(numeric, rows[-1]), {})


def cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return [cell.strip('"') for cell in line.split()]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]


def number(cell: str) -> float:
    """With a decimal point or a decimal comma. Raises `ValueError`."""
    return float(cell.replace("\N{MINUS SIGN}", "-").replace(",", "."))


def is_number(cell: str) -> bool:
    try:
        number(cell)
    except ValueError:
        return False
    return True


def _is_comment(line: str) -> bool:
    return bool(COMMENT.match(line.lstrip(PADDING)))


def _first_point(lines: list[str]) -> tuple[int, str | None]:
    for index, line in enumerate(lines):
        for delimiter in () if _is_comment(line) else _DELIMITERS:
            if sum(map(is_number, cells(line, delimiter))) >= 3:
                return index, delimiter
    raise InputError(f"none of its first {len(lines)} lines holds three numbers")


def _find_axes(titles: list[str]) -> dict[str, tuple[int, float]]:
    """The column and the unit in metres of x, y and z; or nothing, unless all three are there."""
    axes: dict[str, tuple[int, float]] = {}
    for axis, names in _AXIS_NAMES.items():
        for name in names:
            for index, title in enumerate(titles):
                match = re.fullmatch(_TITLE.format(name), title.lower())
                if match and (unit := match[1] or "m") in METRES_PER_UNIT:
                    if titles.count(title) > 1:
                        raise InputError(f"it has two columns named {title}")
                    axes.setdefault(axis, (index, METRES_PER_UNIT[unit]))
    return axes if len(axes) == 3 else {}


def _numbers_the_columns(rows: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2."""
    first = [cell for cell in rows[0] if cell]
    return first == [str(index) for index in range(len(first))] and "." in "".join(rows[-1])


def _customary_names(numeric: list[int], row: list[str]) -> dict[int, str]:
    """x y z, then r g b or intensity r g b if the last three are whole numbers."""
    rest = {6: [*"rgb"], 7: ["intensity", *"rgb"]}.get(len(numeric))
    if not rest or not all(cell.isdigit() for cell in row[-3:]):
        rest = [f"column{index + 1}" for index in numeric[3:]]
    return dict(zip(numeric, [*"xyz", *rest], strict=True))
