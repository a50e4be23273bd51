"""Tables on standard output and progress on standard error. Users' text is never markup."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Column, Table
from rich.text import Text

Item = TypeVar("Item")
JsonRecord = dict[str, Any]


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a title line and a table. Floats get one decimal. Long cells wrap, uncut."""
    headers = (Column(Text(name), overflow="fold") for name in columns)
    table = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(
            *(Text(f"{cell:.1f}" if isinstance(cell, float) else str(cell)) for cell in row)
        )
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # One row a line, for grep.
    console.print(Text(title, style="bold"), soft_wrap=True)
    if table.row_count:
        console.print(table)


def print_objects(
    source: str, objects: Sequence[JsonRecord], frame: str, count: str, where: str = ""
) -> None:
    """A table of boxed objects, with their labels if they have any. `count` is the last column."""
    title = f"{source}: {len(objects)} object{'s' * (len(objects) != 1)}{where}"
    named = any("label" in found for found in objects)
    rows = (
        (
            found["id"],
            *((found["label"], f"{found['score']:.2f}") if named else ()),
            " ".join(f"{value:6.2f}" for value in found["center"]),
            " x ".join(f"{value:.2f}" for value in found["size"]),
            found[count],
        )
        for found in objects
    )
    columns = ("id", *(("label", "score") if named else ()), "centre (m)", "size (m)", count)
    print_table(f"{title}, frame {frame}" if frame else title, columns, rows)


def print_records(
    records: Iterable[JsonRecord], as_json: bool, print_one: Callable[[JsonRecord], None]
) -> int:
    """Print the results of `fleet.spread`. Returns how many inputs failed."""
    failures = 0
    for record in records:
        if as_json:
            print(json.dumps(record), flush=True)
        if "error" in record:
            failures += 1
            print(f"error: {record['error']}", file=sys.stderr)
        elif not as_json:
            print_one(record)
    return failures


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items under a progress bar, which shows only in a terminal."""
    console = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=Console().is_terminal,
    ) as bar:
        yield from bar.track(items, total=total, description=description)
