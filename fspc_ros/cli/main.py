"""Finds the commands and shows their errors.

Each module or package of `commands/` defines `command`, a function or a `typer.Typer`. A package
without one is a group of commands, and a name that begins with an underscore is a helper. Commands
import NumPy, torch and the like inside their functions, to keep `--help` quick.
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
from fspc_ros.cli.option_groups import with_groups
from fspc_ros.errors import FspcError


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `fspc`. Always ends in `SystemExit`."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    _collect_garbage_rarely()
    handler = logging.StreamHandler()
    handler.addFilter(logging.Filter("fspc_ros"))  # Hides Dask's and the parsers' logs.
    logging.basicConfig(format="%(message)s", handlers=[handler])
    app = _group(commands, arguments)
    app.callback()(_root)
    # Unwinding removes the draft of a file that is being written, and stops local workers.
    handler_before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        typer.main.get_command(app).main(arguments, prog_name="fspc")
    except (FspcError, OSError) as error:
        sys.exit(f"error: {error}")
    finally:
        signal.signal(signal.SIGTERM, handler_before)


def _collect_garbage_rarely() -> None:
    """A full collection walks all of Numba's objects, and these took a third of a short run."""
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
        command: Any = getattr(module, "command", None)
        if command is None:
            app.add_typer(_group(module, arguments[1:]), name=entry.name)
        elif isinstance(command, typer.Typer):
            app.add_typer(command, name=entry.name)
        else:
            app.command(entry.name)(with_groups(command))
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
