"""The picture and the labelled cloud of `fspc classify` and `fspc segment`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fspc_ros.cli.outputs.paths import OutputFiles
from fspc_ros.io.cloud import Cloud
from fspc_ros.io.files import read_cloud, write_labelled
from fspc_ros.io.sources import is_bag
from fspc_ros.mapping.snapshot import TrackedObject
from fspc_ros.viewer.colors import label_color

_STRUCTURE_GREY = 200


def write_objects(
    outputs: OutputFiles,
    source: Path,
    xyz: np.ndarray,
    objects: Sequence[TrackedObject],
    up: np.ndarray,
    show_labels: bool = True,
) -> None:
    if path := outputs.path("picture", source):
        from fspc_ros.viewer.picture import save_picture

        save_picture(path, xyz, objects, up, show_ids=True, show_labels=show_labels)
    if path := outputs.path("labelled", source):
        _write_labelled(path, source, xyz, objects)


def _write_labelled(
    path: Path, source: Path, xyz: np.ndarray, objects: Sequence[TrackedObject]
) -> None:
    """The finite points, objects in their label's colour. A file's own values are kept."""
    cloud = None if is_bag(source) else read_cloud(source)
    if cloud is None or cloud.faces is not None:
        cloud = Cloud(xyz.reshape(-1, 3))
    ids = np.full(len(cloud.xyz), -1, np.int32)
    grey = np.full((len(ids), 3), _STRUCTURE_GREY, np.uint8)
    colors = grey if cloud.colors is None else cloud.colors.copy()
    for found in objects:
        ids[found.indices], colors[found.indices] = found.id, label_color(found.label)
    finite = np.isfinite(cloud.xyz).all(axis=1)
    fields = {name: values[finite] for name, values in (cloud.fields | {"object_id": ids}).items()}
    write_labelled(path, Cloud(cloud.xyz[finite], colors[finite], fields), like=source)
