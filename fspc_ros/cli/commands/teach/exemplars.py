"""What `fspc teach` does. Each function returns the names and boxes of what it taught."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from fspc_ros.cli.inputs.recognition import Recognition, object_rotation
from fspc_ros.errors import InputError
from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.clouds import kept_points
from fspc_ros.geometry.boxes import Box, fit_box
from fspc_ros.io.sources import is_bag
from fspc_ros.mapping.queries import id_at

# An organised cloud of one object is a small crop, or has the rest of the image masked out.
_FRAME_POINTS, _MOST_OF_AN_IMAGE = 320 * 240, 0.5
_LARGEST_METRES = 40.0  # A tree or a lorry fits. More is a scene, or millimetres.


def teach_files(
    recognition: Recognition, label: str, sources: Sequence[Path]
) -> list[tuple[str, Box]]:
    """Each source is one object. All are taught, or none."""
    clouds = [object_in(recognition, source) for source in sources]
    Bank(recognition.bank).add(label, clouds, ", ".join(source.name for source in sources))
    return [(str(source), fit_box(cloud)) for source, cloud in zip(sources, clouds, strict=True)]


def teach_pick(
    recognition: Recognition,
    label: str,
    source: Path,
    object_id: int | None,
    point: Sequence[float] | None,
) -> tuple[str, Box]:
    """One object of a scene, or the distinct views of one in a bag's map."""

    def choose(boxes: dict[int, Box], points_of: Callable[[int], np.ndarray]) -> int:
        if not boxes:
            raise InputError(f"{source} has no objects to pick from: `fspc classify` will say why")
        if point is not None:
            return id_at(point, boxes, points_of, recognition.segmentation.voxel_size)
        if object_id not in boxes:
            raise InputError(f"{source} has no object {object_id}; it has {sorted(boxes)}")
        return object_id

    if is_bag(source):
        with recognition.perception() as perception:
            for scan in recognition.scans(source):
                perception.process(scan)
            boxes = {found.id: found.box for found in perception.view().objects}
            chosen = choose(boxes, perception.shape)
            perception.teach_object(label, chosen, f"{source.name} object {chosen}")
    else:
        scan = next(recognition.scans(source))
        found = dict(enumerate(recognition.pipeline().process(scan.xyz, scan.up), 1))
        boxes = {number: detection.box for number, detection in found.items()}
        chosen = choose(boxes, lambda number: scan.xyz.reshape(-1, 3)[found[number].indices])
        Bank(recognition.bank).add(label, [found[chosen].points], f"{source.name} object {chosen}")
    return f"object {chosen} of {source}", boxes[chosen]


def object_in(recognition: Recognition, source: Path) -> np.ndarray:
    """The points, z up, of a source that is one object."""
    scan, *more = islice(recognition.scans(source), 2)
    if more:
        raise InputError(f"{source} holds many clouds: pick an object with --object or --at")
    is_frame = scan.xyz.ndim == 3 and scan.xyz[..., 0].size >= _FRAME_POINTS
    if is_frame and (np.abs(scan.xyz).sum(axis=2) > 0).mean() > _MOST_OF_AN_IMAGE:
        raise InputError(f"{source} is a sensor's whole view: pick an object with --object or --at")
    try:
        points = kept_points(scan.xyz)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    if (span := np.ptp(points, axis=0).max()) > _LARGEST_METRES:
        raise InputError(
            f"{source} spans {span:.0f} m, too much for one object: give its --unit, or pick an "
            "object out of it with --object or --at"
        )
    return points @ object_rotation(scan).T.astype(np.float32)
