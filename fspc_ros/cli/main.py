"""Finds the commands and shows their errors.

Each module of `commands/` exposes `command`, a typer function or a `typer.Typer`. A package there
is a group. Modules import NumPy, torch and the like inside their functions, to keep help quick.
"""

import atexit
import gc
import logging
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any

import typer

from fspc_ros import __version__
from fspc_ros.cli import commands
from fspc_ros.errors import FspcError


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `fspc`. Always ends in `SystemExit`."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    _spare_full_collections()
    handler = logging.StreamHandler()
    handler.addFilter(logging.Filter("fspc_ros"))  # Dask and the parsers are talkative.
    logging.basicConfig(format="%(message)s", handlers=[handler])
    app = _group(commands, arguments)
    app.callback()(_root)
    root = typer.main.get_command(app)
    _add_common_options(root)
    # Unwinding removes the draft of a file that is being written, and stops local workers.
    handler_before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        root.main(arguments, prog_name="fspc")
    except (FspcError, OSError) as error:
        sys.exit(f"error: {error}")
    finally:
        signal.signal(signal.SIGTERM, handler_before)


def _spare_full_collections() -> None:
    """Each walks all of Numba's objects. At import and at exit, a third of a short run in all."""
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    atexit.register(gc.freeze)


def _group(package: ModuleType, arguments: list[str]) -> typer.Typer:
    """The commands of a package: only the one that `arguments` name, if they name one."""
    app = typer.Typer(
        help=package.__doc__, no_args_is_help=True, add_completion=False, rich_markup_mode=None
    )
    found = [each for each in pkgutil.iter_modules(package.__path__) if each.name[0] != "_"]
    for entry in [entry for entry in found if entry.name in arguments[:1]] or found:
        module = import_module(f"{package.__name__}.{entry.name}")
        command = getattr(module, "command", None) or _group(module, arguments[1:])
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


def _limit_threads(context: typer.Context, count: int | None) -> None:
    if count:
        from fspc_ros.compute import limit_threads

        limit_threads(count)
        context.meta["threads"] = count


def _common_options(
    threads: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="CPU threads for Numba, torch and BLAS.  [default: all cores]",
            callback=_limit_threads,
            expose_value=False,
        ),
    ] = None,
) -> None:
    """Every command gets these, without having to declare them."""


def _add_common_options(root: Any) -> None:
    donor = typer.Typer(add_completion=False)
    donor.command()(_common_options)
    common, tree = typer.main.get_command(donor).params, [root]
    for command in tree:
        if hasattr(command, "commands"):
            tree += command.commands.values()
        else:
            command.params += common
