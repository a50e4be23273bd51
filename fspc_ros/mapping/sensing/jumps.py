"""Carrying the map along when its frame jumps, as it does at a loop closure."""

import math
from collections.abc import Collection

import numpy as np
from scipy.spatial.transform import Rotation

from fspc_ros.geometry.transforms import transform
from fspc_ros.mapping.tracking.range_image import FREE, SURFACE, RangeImage, count_visibilities
from fspc_ros.mapping.tracking.track import Track

_LONG_AGO = 3.0  # seconds; what was seen since then drifted with the sensor
_MIN_AGREEMENT = 0.25  # share of a shape that the cloud shows, less that which it sees through


def follow_jump(tracks: Collection[Track], jump: np.ndarray, image: RangeImage, now: float) -> None:
    """Move the objects by the jump, new_from_old (4, 4), or by as much as they had drifted.

    An object seen long ago, and now found just where it was, is where the loop began: drift grew
    from then on. Without one, the whole frame has moved.
    """
    # A loaded track that has not been seen yet does not depend on this run's poses.
    tracks = [track for track in tracks if math.isfinite(track.seen_at)]
    began = max(
        (
            track.seen_at
            for track in tracks
            if now - track.seen_at > _LONG_AGO and _stayed(track, jump, image)
        ),
        default=None,
    )
    # About the sensor, so that part of a turn does not swing objects around a distant origin.
    pose = np.linalg.inv(image.map_to_sensor)
    local = image.map_to_sensor @ jump @ pose
    for track in tracks:
        if began is None:
            track.move(jump)
        elif track.seen_at > began:
            share = (track.seen_at - began) / (now - began)
            track.move(pose @ partial_motion(local, share) @ image.map_to_sensor)


def partial_motion(motion: np.ndarray, share: float) -> np.ndarray:
    """A share of a rigid motion (4, 4), about the origin of its frame."""
    part = np.eye(4)
    part[:3, :3] = Rotation.from_rotvec(
        share * Rotation.from_matrix(motion[:3, :3]).as_rotvec()
    ).as_matrix()
    part[:3, 3] = share * motion[:3, 3]
    return part


def _stayed(track: Track, jump: np.ndarray, image: RangeImage) -> bool:
    here = _agreement(track.shape, image)
    return here > _MIN_AGREEMENT and here > 2 * _agreement(
        transform(jump, track.shape[:, :3]), image
    )


def _agreement(points: np.ndarray, image: RangeImage) -> float:
    counts = count_visibilities(image, points)
    return (counts[SURFACE] - counts[FREE]) / len(points)
