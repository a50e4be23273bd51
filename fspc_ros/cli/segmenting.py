"""What `fspc segment` does with one cloud."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fspc_ros.cli.emptiness import explain_emptiness
from fspc_ros.cli.exports import Exports
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.errors import InputError
from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.view import TrackedObject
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
    # Colours go by label, and pictures name an object without a score by its number alone.
    objects = [
        TrackedObject(number, str(number), 0.0, box, indices, True, 1, scan.stamp, False)
        for number, (indices, _, box) in enumerate(cut_out_all(segmentation), 1)
    ]
    if not objects:
        explain_emptiness(source, scan.xyz, segmentation.kept_points, settings)
    exports.write(source, scan.xyz, objects, segmentation.up)
    return {
        "source": str(source),
        "up": segmentation.up.round(4).tolist(),
        "objects": [{"id": o.id, **o.box.as_json(), "points": len(o.indices)} for o in objects],
    }
