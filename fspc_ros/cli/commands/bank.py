"""`fspc bank`. A running node follows these changes by itself."""

import json
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fspc_ros.cli import options

if TYPE_CHECKING:
    from fspc_ros.fewshot.bank import Bank

command = typer.Typer(
    help="List, rename, remove, export and import exemplars; undo and redo.", rich_markup_mode=None
)
Label = Annotated[str | None, typer.Argument(metavar="[LABEL]")]


@command.callback(invoke_without_command=True)
def _choose_bank(
    context: typer.Context, bank: options.BankFile = None, as_json: options.Json = False
) -> None:
    """`--bank` and `--json` may stand before the subcommand or after it."""
    context.obj = {"bank": bank, "json": as_json}
    if context.invoked_subcommand is None:
        list_exemplars(context)


def _open(context: typer.Context, path: Path | None, create: bool = False) -> "Bank":
    from fspc_ros.fewshot.bank import Bank

    path = path or context.obj["bank"]
    return Bank(path, must_exist=path is not None and not create)


def _tell(context: typer.Context, as_json: bool, message: str, **facts: object) -> None:
    as_json |= context.obj["json"]
    typer.echo(json.dumps({"message": message, **facts}) if as_json else message)


@command.command("list")
def list_exemplars(
    context: typer.Context,
    label: Label = None,
    bank: options.BankFile = None,
    as_json: options.Json = False,
) -> None:
    """Show the labels, or the exemplars of one."""
    from fspc_ros.cli.console import print_table
    from fspc_ros.errors import InputError
    from fspc_ros.fewshot.labels import Kind

    known = _open(context, bank)
    wanted = None if label is None else known.spelling(label)
    exemplars = [each for each in known.exemplars() if wanted in (None, each.label)]
    if wanted and not exemplars:
        raise InputError(f"the bank has no label '{wanted}'")
    kinds = {kind: kind.name.lower().replace("_", "-") for kind in Kind}
    title = f"{known.path}: {len(exemplars)} exemplar{'s' * (len(exemplars) != 1)}"
    if as_json or context.obj["json"]:
        for each in exemplars:
            print(json.dumps(each._asdict() | {"kind": kinds[each.kind]}))
    elif wanted:
        rows = (
            (e.id, kinds[e.kind], f"{datetime.fromtimestamp(e.time):%Y-%m-%d %H:%M}", e.source)
            for e in exemplars
        )
        print_table(f"{title} of '{wanted}'", ("id", "kind", "time", "source"), rows)
    else:
        counts = [known.counts(kind) for kind in kinds]
        labels = sorted({each.label for each in exemplars})
        totals = ((name, *(count.get(name, 0) for count in counts)) for name in labels)
        print_table(title, ("label", *kinds.values()), totals)


@command.command()
def rename(
    context: typer.Context,
    old: str,
    new: str,
    bank: options.BankFile = None,
    as_json: options.Json = False,
) -> None:
    """Rename a label. If NEW is in use, the two become one."""
    known = _open(context, bank)
    count = known.rename(old, new)
    _tell(context, as_json, f"Renamed {count} from '{old}' to '{known.spelling(new)}'", count=count)


@command.command()
def remove(
    context: typer.Context,
    label: Label = None,
    ids: Annotated[
        list[int] | None, typer.Option("--id", metavar="ID", help="One exemplar. May be repeated.")
    ] = None,
    bank: options.BankFile = None,
    as_json: options.Json = False,
) -> None:
    """Remove a whole label, or single exemplars."""
    if label and ids:
        raise typer.BadParameter("give LABEL to remove all of it, or --id alone")
    count = _open(context, bank).remove(label, ids or ())
    _tell(context, as_json, f"Removed {count} (`fspc bank undo` restores)", count=count)


@command.command()
def undo(
    context: typer.Context, bank: options.BankFile = None, as_json: options.Json = False
) -> None:
    """Take back the latest change, whoever made it."""
    _tell(context, as_json, _open(context, bank).undo())


@command.command()
def redo(
    context: typer.Context, bank: options.BankFile = None, as_json: options.Json = False
) -> None:
    """Make the change that was last undone again."""
    _tell(context, as_json, _open(context, bank).redo())


@command.command()
def history(
    context: typer.Context, bank: options.BankFile = None, as_json: options.Json = False
) -> None:
    """Show what undo would take back and redo would do again, the next first."""
    steps = _open(context, bank).history()._asdict()
    lines = [
        f"{move} {place}: {summary}"
        for move, summaries in steps.items()
        for place, summary in enumerate(summaries, 1)
    ]
    _tell(context, as_json, "\n".join(lines) or "There is nothing to undo or redo", **steps)


@command.command()
def export(
    context: typer.Context,
    file: Path,
    bank: options.BankFile = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    as_json: options.Json = False,
) -> None:
    """Copy the exemplars to a new bank file. A safe backup, even while a node teaches."""
    count = _open(context, bank).export(file, force)
    _tell(context, as_json, f"Exported {count} to {file}", count=count)


@command.command("import")
def merge(
    context: typer.Context,
    files: list[Path],
    bank: options.BankFile = None,
    as_json: options.Json = False,
) -> None:
    """Add the exemplars of other banks, without duplicates."""
    known = _open(context, bank, create=True)
    for file in files:
        count = known.merge(file)
        _tell(context, as_json, f"Imported {count} new from {file}", count=count)
