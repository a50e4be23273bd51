"""Which files make up a bag. metadata.yaml is often wrong or missing, so little is asked of it."""

import re
from contextlib import suppress
from pathlib import Path

import yaml

BAG_SUFFIXES = (".bag", ".bag.active", ".db3", ".mcap")
COMPRESSED = ".zstd"  # rosbag2 appends it to a file that it has compressed as a whole.
_METADATA = "metadata.yaml"


def is_bag_file(path: Path) -> bool:
    return path.name.lower().removesuffix(COMPRESSED).endswith(BAG_SUFFIXES)


def is_bag_folder(folder: Path) -> bool:
    """A killed recorder leaves no metadata, but has named the first file after the folder."""
    first = [
        f"{folder.name}_0{kind}{end}" for kind in (".db3", ".mcap") for end in ("", COMPRESSED)
    ]
    with suppress(PermissionError):
        return any((folder / name).is_file() for name in (_METADATA, *first))
    return False


def storage_files(folder: Path) -> list[Path]:
    """In the order of recording. One that the metadata lists may be missing."""
    present: dict[str, Path] = {}
    for file in sorted(folder.iterdir(), key=natural_key):
        if is_bag_file(file) and not file.name.startswith("."):
            present.setdefault(file.name.removesuffix(COMPRESSED), file)
    names = dict.fromkeys(name.removesuffix(COMPRESSED) for name in _listed(folder))
    if not names.keys() & present.keys():
        # By the recorder's own names if there are any, as a repaired copy may lie beside them.
        own = re.compile(rf"{re.escape(folder.name)}_\d+\.\w+")
        return [file for name, file in present.items() if own.fullmatch(name)] or [
            *present.values()
        ]
    # Playing a compressed bag leaves unpacked copies, which may be unfinished.
    packed = {name: folder / f"{name}{COMPRESSED}" for name in names}
    return [file if file.exists() else folder / name for name, file in packed.items()]


def _listed(folder: Path) -> list[str]:
    try:
        metadata = yaml.load((folder / _METADATA).read_bytes(), yaml.BaseLoader)
        paths = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        return [re.split(r"[/\\]", path)[-1] for path in paths]  # Old versions add the folder.
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return []


def natural_key(path: Path) -> list[str | int]:
    """Sorts scan2 before scan10."""
    parts = re.split(r"([0-9]+)", path.name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
