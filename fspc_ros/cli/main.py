"""Finds the commands and shows their errors.

Each module of `commands/` exposes `command`, a typer function or a `typer.Typer`. A package there
is a group. Modules import NumPy, torch and the like inside their functions, to keep help quick.
"""

import logging
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any

import typer
from typer.core import TyperOption

from fspc_ros import __version__
from fspc_ros.cli import commands
from fspc_ros.errors import FspcError


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `fspc`. Always ends in `SystemExit`."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    logging.basicConfig(format="%(message)s")
    app = _group(commands, arguments)
    app.callback()(_root)
    root = typer.main.get_command(app)
    _offer_threads(root)
    try:
        root.main(arguments, prog_name="fspc")
    except (FspcError, OSError) as error:
        sys.exit(f"error: {error}")


def _group(package: ModuleType, arguments: list[str]) -> typer.Typer:
    """The commands of a package: only the one that `arguments` name, if they name one."""
    app = typer.Typer(
        help=package.__doc__, no_args_is_help=True, add_completion=False, rich_markup_mode=None
    )
    found = list(pkgutil.iter_modules(package.__path__))
    for entry in [entry for entry in found if entry.name in arguments[:1]] or found:
        module = import_module(f"{package.__name__}.{entry.name}")
        command = _group(module, arguments[1:]) if entry.ispkg else module.command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=entry.name)
        else:
            app.command(entry.name)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(__version__)
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


def _offer_threads(command: Any) -> None:
    """Give every command `--threads`."""
    if hasattr(command, "commands"):
        for subcommand in command.commands.values():
            _offer_threads(subcommand)
        return
    command.params.append(
        TyperOption(
            param_decls=["--threads"],
            type=int,
            metavar="N",
            help="CPU threads for Numba, torch and BLAS.  [default: all cores]",
            expose_value=False,
            callback=_limit_threads,
        )
    )


def _limit_threads(context: Any, _option: Any, count: int | None) -> None:
    if count is None:
        return
    if count < 1:
        raise typer.BadParameter("must be 1 or more")
    from fspc_ros.compute import limit_threads

    limit_threads(count)
    context.meta["threads"] = count
