"""The tables of a PLY file.

No library that we may depend on reads them all. trimesh refuses PCL's element without properties,
bytes after the last element, and binary faces of mixed sizes; plyfile is under the GPL.
"""

import struct
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import BinaryIO, NamedTuple

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.io.formats.common import check_whole, plain_numbers

TYPE_NAMES = {
    "i1": "char",
    "u1": "uchar",
    "i2": "short",
    "u2": "ushort",
    "i4": "int",
    "u4": "uint",
    "f4": "float",
    "f8": "double",
}
_TYPE_CODES = {name: code for code, name in TYPE_NAMES.items()}  # NumPy knows int8, float32...
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


class Property(NamedTuple):
    name: str
    type: np.dtype
    length_type: np.dtype | None = None  # if each row holds a list


@dataclass
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)

    @property
    def noun(self) -> str:
        return "points" if self.name == "vertex" else f"rows of {self.name}"


@dataclass
class Table:
    scalars: dict[str, np.ndarray] = field(default_factory=dict)
    # Each row's length, and the values of all rows, end to end.
    lists: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)


def read_header(file: BinaryIO) -> tuple[bool, list[Element]]:
    """Whether the body is text, and its elements."""
    if file.readline(100).decode("utf-8-sig", "replace").strip().lower() != "ply":
        raise InputError("it has no PLY header")
    order, elements = "=", []

    def dtype(name: str) -> np.dtype:
        return np.dtype(order + np.dtype(_TYPE_CODES.get(name, name)).str[1:])

    for line in file:
        match line.decode(errors="replace").split():
            case ["format", form, *_]:
                order = _BYTE_ORDERS[form]
            case ["element", name, count]:
                if not count.isdigit():
                    raise InputError(f"its header gives {count!r} as the count of {name}")
                elements.append(Element(name, int(count)))
            case ["property", "list", length, kind, *words]:
                elements[-1].properties.append(
                    Property("_".join(words), dtype(kind), dtype(length))
                )
            case ["property", kind, *words]:
                elements[-1].properties.append(Property("_".join(words), dtype(kind)))
            case ["end_header"]:
                return order == "=", [element for element in elements if element.properties]
    raise InputError("it is cut short: its header has no end")


def read_tables(file: BinaryIO, is_text: bool, elements: list[Element]) -> Iterator[Table]:
    """A table for each element in turn."""
    if is_text:
        lines = filter(bytes.strip, file)
        for element in elements:
            yield _text_table(list(islice(lines, element.count)), element)
    else:
        data = memoryview(file.read())
        for element in elements:
            table, size = _table(data, element)
            data = data[size:]
            yield table


def _text_table(lines: list[bytes], element: Element) -> Table:
    """Once parsed, text is a binary table in which every value is a double."""
    check_whole(element.count, len(lines), element.noun)
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Older NumPy only warns where it meets a word.
        values = np.fromstring(plain_numbers(b"".join(lines)), sep=" ")
    double = values.dtype
    doubles = [
        Property(p.name, double, None if p.length_type is None else double)
        for p in element.properties
    ]
    table, size = _table(values.view(np.uint8).data, Element(element.name, element.count, doubles))
    if size != values.nbytes:
        raise InputError(f"its {element.noun} have more values than its header names")
    types = {p.name: p.type for p in element.properties}
    table.scalars = {name: column.astype(types[name]) for name, column in table.scalars.items()}
    return table


def _table(data: memoryview, element: Element) -> tuple[Table, int]:
    """The table at the start of `data`, and its size in bytes."""
    first, row_size = _walk(data, element, min(element.count, 1))
    # Most tables have no lists, or lists of one length, and so are an array of records.
    layout: list[tuple] = []
    for index, (p, values) in enumerate(zip(element.properties, first, strict=True)):
        if p.length_type is not None:
            layout.append((f"length{index}", p.length_type))
        layout.append((f"values{index}", p.type, (len(values[0]) if values else 1,)))
    rows = np.frombuffer(data, layout, min(element.count, len(data) // max(row_size, 1)))
    lengths = [rows[name] for name, *_ in layout if name.startswith("length")]
    table = Table()
    if not lengths:
        check_whole(element.count, len(rows), element.noun)
    if len(rows) == element.count and all((each == each[:1]).all() for each in lengths):
        size = rows.nbytes
        blocks = (rows[f"values{index}"] for index in range(len(first)))
        columns = [(np.broadcast_to(block.shape[1], len(block)), block) for block in blocks]
    else:
        walked, size = _walk(data, element, element.count)
        columns = [(np.array([len(row) for row in c]), np.concatenate(c)) for c in walked]
    for p, (counts, block) in zip(element.properties, columns, strict=True):
        flat = block.astype(p.type.newbyteorder("=")).reshape(-1)
        if p.length_type is None:
            table.scalars[p.name] = flat
        else:
            table.lists[p.name] = counts, flat
    return table, size


def _walk(data: memoryview, element: Element, count: int) -> tuple[list[list[tuple]], int]:
    """Each property's values in the first `count` rows, and the bytes that those take."""
    columns: list[list[tuple]] = [[] for _ in element.properties]
    offset = 0

    def take(kind: np.dtype, number: int) -> tuple:
        nonlocal offset
        start, offset = offset, offset + number * kind.itemsize
        code = {"l": "q", "L": "Q"}.get(kind.char, kind.char)  # struct's long has 4 bytes.
        return struct.unpack_from(f"{kind.str[0].replace('|', '=')}{number}{code}", data, start)

    for row in range(count):
        try:
            for p, column in zip(element.properties, columns, strict=True):
                length = 1 if p.length_type is None else int(take(p.length_type, 1)[0])
                column.append(take(p.type, length))
        except struct.error:
            check_whole(element.count, row, element.noun)
    return columns, offset
