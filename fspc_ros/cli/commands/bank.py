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
    help="List, rename, remove, export and import exemplars.", rich_markup_mode=None
)
Label = Annotated[str | None, typer.Argument(metavar="[LABEL]")]


@command.callback(invoke_without_command=True)
def _choose_bank(context: typer.Context, bank: options.BankFile = None) -> None:
    context.obj = bank
    if context.invoked_subcommand is None:
        list_exemplars(context)


def _open(context: typer.Context, path: Path | None, create: bool = False) -> "Bank":
    """`--bank` may stand before the subcommand or after it."""
    from fspc_ros.fewshot.bank import Bank

    path = path or context.obj
    return Bank(path, must_exist=path is not None and not create)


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
    from fspc_ros.fewshot.labels import Kind, clean_label

    known = _open(context, bank)
    wanted = None if label is None else clean_label(label)
    exemplars = [each for each in known.exemplars() if wanted in (None, each.label)]
    if wanted and not exemplars:
        raise InputError(f"the bank has no label '{wanted}'")
    kinds = {kind: kind.name.lower().replace("_", "-") for kind in Kind}
    title = f"{known.path}: {len(exemplars)} exemplar{'s' * (len(exemplars) != 1)}"
    if as_json:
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
def rename(context: typer.Context, old: str, new: str, bank: options.BankFile = None) -> None:
    """Rename a label. If NEW is in use, the two become one."""
    typer.echo(f"Renamed {_open(context, bank).rename(old, new)} from '{old}' to '{new}'")


@command.command()
def remove(
    context: typer.Context,
    label: Label = None,
    ids: Annotated[
        list[int] | None, typer.Option("--id", metavar="ID", help="One exemplar. May be repeated.")
    ] = None,
    bank: options.BankFile = None,
) -> None:
    """Remove a whole label, or single exemplars."""
    if label and ids:
        raise typer.BadParameter("give LABEL to remove all of it, or --id alone")
    typer.echo(
        f"Removed {_open(context, bank).remove(label, ids or ())} (`fspc bank undo` restores)"
    )


@command.command()
def undo(context: typer.Context, bank: options.BankFile = None) -> None:
    """Take back the latest change, whoever made it."""
    typer.echo(_open(context, bank).undo())


@command.command()
def export(context: typer.Context, file: Path, bank: options.BankFile = None) -> None:
    """Copy the exemplars to a new bank file."""
    typer.echo(f"Exported {_open(context, bank).export(file)} to {file}")


@command.command("import")
def merge(context: typer.Context, files: list[Path], bank: options.BankFile = None) -> None:
    """Add the exemplars of other banks, without duplicates."""
    known = _open(context, bank, create=True)
    for file in files:
        typer.echo(f"Imported {known.merge(file)} new from {file}")
