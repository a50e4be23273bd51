"""The files that `fspc parse` and `fspc cluster` write for each scan."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fspc_ros.cli.outputs.objects import check_not_inputs, output_path, output_paths
from fspc_ros.cli.outputs.paths import check_replaceable
from fspc_ros.io.cloud import Cloud
from fspc_ros.io.files import WRITABLE, check_suffix, write_labelled, writing
from fspc_ros.semantics.dataset import Source, legend_path, plain_name
from fspc_ros.viewer.picture import PICTURE_SUFFIXES, save_figure
from fspc_ros.viewer.scan_colors import paint
from fspc_ros.viewer.scan_picture import scan_picture


@dataclass(frozen=True)
class ScanOutputs:
    """Absolute paths. With several scans, which lie under `root`, each becomes a folder."""

    labelled: Path | None
    picture: Path | None
    report: Path | None
    root: Path | None

    def check(self, sources: Sequence[Path], force: bool) -> None:
        """Refuse now what would otherwise fail, or do harm, after all the work."""
        if self.labelled:
            check_suffix(self.labelled, WRITABLE)
        if self.picture:
            check_suffix(self.picture, PICTURE_SUFFIXES)
        templates = (self.labelled, self.picture, self.report)
        check_not_inputs(templates, sources, self.root)
        check_replaceable(output_paths(templates, sources, self.root), force)

    def write(
        self,
        source: Source,
        results: dict[str, np.ndarray],
        names: dict[int, str],
        up: Sequence[float] = (0, 0, 1),
    ) -> None:
        """`results` become fields. The first is what is drawn, and what `names` names."""
        labels = next(iter(results.values()))
        if self.labelled:
            _write_labelled(self.path(self.labelled, source.path), source, results, names)
        if self.picture:
            figure = scan_picture(source.cloud.xyz, labels, names, up)
            save_figure(self.path(self.picture, source.path), figure)

    def path(self, template: Path, source: Path) -> Path:
        return output_path(template, source, self.root)


def _write_labelled(
    path: Path, source: Source, results: dict[str, np.ndarray], names: dict[int, str]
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
