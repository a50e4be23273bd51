"""The picture and the labelled cloud of `fspc parse` and `fspc cluster`."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fspc_ros.cli.outputs.paths import OutputFiles
from fspc_ros.io.cloud import Cloud
from fspc_ros.io.files import write_labelled, writing
from fspc_ros.semantics.dataset import RoomFile, legend_path, plain_name
from fspc_ros.viewer.picture import save_figure
from fspc_ros.viewer.scan_colors import paint
from fspc_ros.viewer.scan_picture import scan_picture


def write_points(
    outputs: OutputFiles,
    source: RoomFile,
    results: dict[str, np.ndarray],
    names: dict[int, str],
    up: Sequence[float],
) -> None:
    """`results` become fields. The first is the one that is drawn, and that `names` names."""
    if path := outputs.path("labelled", source.path):
        _write_labelled(path, source, results, names)
    if path := outputs.path("picture", source.path):
        save_figure(path, scan_picture(source.cloud.xyz, next(iter(results.values())), names, up))


def _write_labelled(
    path: Path, source: RoomFile, results: dict[str, np.ndarray], names: dict[int, str]
) -> None:
    """Every point and field of the scan is kept. One without colours gets those of its labels."""
    cloud = source.cloud
    has = {plain_name(name) for name in cloud.fields}
    # CloudCompare loads a PLY property by itself only if its name has this prefix.
    prefix = "scalar_" if path.suffix.lower() == ".ply" else ""
    if has & set(results):
        prefix += "predicted_"
    fields = cloud.fields | {prefix + name: values for name, values in results.items()}
    colors = paint(next(iter(results.values())), names) if cloud.colors is None else cloud.colors
    write_labelled(path, Cloud(cloud.xyz, colors.astype(np.uint8), fields), like=source.path)
    legends = {source.label_field: source.names, plain_name(prefix + next(iter(results))): names}
    if legend := {name: of_field for name, of_field in legends.items() if of_field}:
        with writing(legend_path(path)) as draft:
            draft.write_text(json.dumps(legend, indent=2), encoding="utf-8")
