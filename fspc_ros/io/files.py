"""Cloud and mesh files, by their suffix. Coordinates keep the precision that the file has."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import Cloud

# The module of `formats/` for each suffix. Each is imported on first use, with its library.
FORMATS = {
    ".pcd": "pcd",
    ".ply": "ply",
    ".npy": "npy",
    **dict.fromkeys((".las", ".laz"), "las"),
    **dict.fromkeys((".xyz", ".csv", ".pts", ".txt", ".tsv", ".asc"), "text"),
    **dict.fromkeys((".obj", ".stl", ".off", ".glb"), "mesh"),
}
WRITABLE = (".ply", ".las", ".laz")
MESH_SAMPLES = 200_000


def read_cloud(path: Path | str) -> Cloud:
    """The points of a file, or the vertices of a mesh. Raises `InputError`, naming the file."""
    path = Path(path)
    with reading(path):
        if path.suffix.lower() not in FORMATS:
            raise InputError(f"its suffix is not that of a cloud file ({', '.join(FORMATS)})")
        return import_module(f"fspc_ros.io.formats.{FORMATS[path.suffix.lower()]}").read(path)


def read_points(path: Path | str, mesh_samples: int = MESH_SAMPLES) -> np.ndarray:
    """What a sensor would give: a cloud's points, (H, W, 3) if organised, or a mesh's surface."""
    cloud = read_cloud(path)
    if cloud.faces is not None and len(cloud.faces):
        from fspc_ros.io.formats.mesh import sample

        with reading(Path(path)):
            return sample(cloud.xyz, cloud.faces, mesh_samples)
    return cloud.xyz.reshape(cloud.rows, -1, 3) if cloud.rows > 1 else cloud.xyz


def write_cloud(
    path: Path | str,
    xyz: np.ndarray,
    colors: np.ndarray | None = None,
    fields: dict[str, np.ndarray] | None = None,
    like: Path | None = None,
) -> None:
    """Write PLY, LAS or LAZ, with colours (N, 3) uint8 and one value a point for each field.

    LAS cannot hold non-finite points, so it leaves them out. If the points came from a LAS file,
    pass that as `like` to keep its grid, point format and coordinate system.
    """
    path = Path(path)
    check_suffix(path, WRITABLE)
    cloud = Cloud(
        xyz.reshape(-1, 3),
        None if colors is None else colors.reshape(-1, 3).astype(np.uint8),
        {name: values.reshape(-1) for name, values in (fields or {}).items()},
    )
    with writing(path) as draft:
        if path.suffix.lower() == ".ply":
            from fspc_ros.io.formats import ply

            ply.write(draft, cloud)
        else:
            from fspc_ros.io.formats import las

            las.write(
                draft, cloud, like if like and FORMATS.get(like.suffix.lower()) == "las" else None
            )


def check_suffix(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse the name of a file to write, unless it ends in one of these."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {path}: its name must end in {', '.join(suffixes)}")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a parser raises at a damaged file into an `InputError` that names the file."""
    try:
        if not path.exists():
            raise InputError("it does not exist")
        if path.is_file() and not path.stat().st_size:
            raise InputError("it is empty")
        yield
    except (InputError, OSError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"cannot read {path}: it is damaged or cut short ({cause})") from error


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only once it is whole."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".fspc-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            draft.replace(path)
    except OSError as error:  # Its own message would name the draft.
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
