"""What `fspc segment` does with one cloud."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fspc_ros.cli.inputs.recognition import warn_if_empty
from fspc_ros.cli.outputs.objects import Exports
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.errors import InputError
from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.snapshot import Snapshot, TrackedObject
from fspc_ros.segmentation.cutouts import cut_out_all
from fspc_ros.segmentation.segmenter import Segmenter


def nth_scan(scans: Iterable[Scan], index: int) -> Scan:
    count = 0
    for count, scan in enumerate(scans, 1):
        if count > index:
            return scan
    raise InputError(f"--index counts from 0, and the input has only {count} cloud(s)")


def segment_scan(
    source: Path, scan: Scan, settings: SegmentationSettings, exports: Exports
) -> dict[str, Any]:
    """The record to print. Ids are those that `fspc classify` and `fspc teach` give a file."""
    segmentation = Segmenter(settings).split(scan.xyz, scan.up)
    # Colours go by label, so each object has its number for one.
    objects = [
        TrackedObject(number, str(number), 1.0, box, indices)
        for number, (indices, _, box) in enumerate(cut_out_all(segmentation), 1)
    ]
    warn_if_empty(source, scan, Snapshot(objects, kept_points=segmentation.kept_points), settings)
    exports.write(source, scan.xyz, objects, segmentation.up, show_labels=False)
    return {
        "source": str(source),
        "frame_id": scan.frame_id,
        "up": segmentation.up.round(4).tolist(),
        "objects": [{"id": o.id, **o.box.as_json(), "points": len(o.indices)} for o in objects],
    }
