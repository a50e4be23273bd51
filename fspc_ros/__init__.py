"""Few-shot object recognition in point clouds. `__init__.pyi` lists the public names.

This file needs the standard library alone: launch files and clients of the services import it.
"""

import re
from importlib import import_module
from pathlib import Path
from pkgutil import extend_path
from typing import Any

# A source checkout must also find the generated fspc_ros.srv in the install space.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"

_STUB = Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")
_HOMES = {name: home for home, name in re.findall(r"^from (\S+) import (\w+)", _STUB, re.MULTILINE)}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # On first use, because Numba takes a second to import and `fspc --help` does not need it.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = import_module(_HOMES[name], __name__)
    return getattr(home, name, None) or import_module(f".{name}", home.__name__)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
