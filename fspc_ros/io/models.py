"""Model files: tensors in safetensors, which runs no code, with a kind and a format version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from fspc_ros.errors import InputError
from fspc_ros.io.files import writing

FORMAT_VERSION = 1
# One key holds the whole header: safetensors writes several keys in an order that varies.
_HEADER = "fspc_ros"


def save_model(
    path: str | Path, kind: str, tensors: Mapping[str, np.ndarray], metadata: Mapping[str, Any]
) -> None:
    """Write the file whole or not at all. `metadata` is anything that JSON can hold."""
    path = Path(path).expanduser()
    header = json.dumps({"version": FORMAT_VERSION, "kind": kind, "metadata": metadata})
    packed = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    with writing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(packed, {_HEADER: header}))


def load_model(path: str | Path, kind: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The tensors and metadata of a file that `save_model` wrote for this `kind`."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"there is no model file at {path}")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = _checked_metadata(file.metadata() or {}, path, kind)
            return {name: file.get_tensor(name) for name in file.keys()}, metadata  # noqa: SIM118
    except (safetensors.SafetensorError, OSError) as error:
        raise InputError(f"{path} is not a readable safetensors file: {error}") from error


def _checked_metadata(entries: Mapping[str, str], path: Path, kind: str) -> dict[str, Any]:
    if _HEADER not in entries:
        raise InputError(f"{path} is not an fspc_ros model: make one with `fspc train`")
    try:
        header = json.loads(entries[_HEADER])
        is_newer = header["version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} has a damaged header") from error
    if is_newer:
        raise InputError(
            f"{path} has model format {header['version']}, and this fspc_ros reads up to "
            f"{FORMAT_VERSION}: upgrade fspc_ros"
        )
    if not {"kind", "metadata"} <= header.keys():
        raise InputError(f"{path} has a damaged header")
    if header["kind"] != kind:
        raise InputError(f"{path} holds a model of kind {header['kind']!r}, not {kind!r}")
    return header["metadata"]
