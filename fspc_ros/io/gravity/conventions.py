"""Whether a camera's points have the axes that TF takes their frame to have.

Only a few whole turns are tried, so the scene can never tilt a cloud.
"""

import math
from typing import NamedTuple

import numpy as np

from fspc_ros.io.cloud import Scan
from fspc_ros.io.gravity.scene import Fit, Scene

_BODY_FROM_OPTICAL = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # REP 103
_HALF_ROLL = np.diag([-1.0, -1, 1])  # About the optical axis.
_AHEAD = 0.6  # The least mean cosine between a camera's rays and its axis.
_SOME_FLOOR = 0.1
_BARE = 0.9  # One plane that fills the view might be a floor, a wall or a tilted board.
_EMPTY = 0.98  # Nothing at all stands on it.
_SQUARE = 0.1  # The sine of an angle that is none, for a mount.
_FLOOR_HEIGHT = 0.15  # Metres from z = 0 of the fixed frame.


class Convention(NamedTuple):
    fault: str  # Empty if the points are as TF says.
    turn: np.ndarray  # frame_from_points (3, 3)
    optical: np.ndarray  # optical_from_points (3, 3)
    is_upside_down: bool


AS_TOLD = Convention("", np.eye(3), np.eye(3), False)


def convention_shown(scan: Scan, scene: Scene) -> Convention | None:
    """The one that this scene clearly shows, if any. The scan must have an up."""
    assert scan.up is not None
    told = scene.fit(scan.up)
    for convention in _candidates(scan.frame_id, scene):
        if _explains(convention, scan, scene, told):
            return convention
    return AS_TOLD if told.floor > _SOME_FLOOR and told.aligned > 0.5 else None


def _candidates(frame: str, scene: Scene) -> list[Convention]:
    gaze = np.mean(scene.points / np.linalg.norm(scene.points, axis=1, keepdims=True), axis=0)
    is_named_optical = "optical" in frame.lower()
    swaps = []
    if gaze[2] > _AHEAD:
        optical = np.eye(3)
        if not is_named_optical:
            swaps = [("have z forward, but the frame has x forward", _BODY_FROM_OPTICAL)]
    elif gaze[0] > _AHEAD:
        optical = _BODY_FROM_OPTICAL.T
        if is_named_optical:
            swaps = [("have x forward, but the frame has z forward", optical)]
    else:
        return []  # It sees all around.
    roll, rolled = optical.T @ _HALF_ROLL @ optical, "are upside down"
    return [
        *(Convention(fault, turn, optical, False) for fault, turn in swaps),
        Convention(rolled, roll, optical, True),
        *(Convention(f"{rolled} and {fault}", turn @ roll, optical, True) for fault, turn in swaps),
    ]


def _explains(convention: Convention, scan: Scan, scene: Scene, told: Fit) -> bool:
    up = scan.up @ convention.turn
    fit = scene.fit(up)
    sideways, _, ahead = convention.optical @ up
    if (
        up @ scan.up > math.cos(math.radians(45))  # A ramp could account for less.
        or abs(sideways) > 0.5  # TF would have the camera on its side.
        or fit.floor < _SOME_FLOOR + 3 * told.floor
        or fit.aligned < max(told.aligned - 0.1, 0.5)
    ):
        return False
    # A camera that is about level, and as told would look at the ceiling.
    if not convention.is_upside_down and abs(ahead) < (_SQUARE if fit.floor > _BARE else 0.5):
        return True
    if fit.aligned > told.aligned + 0.25:
        # Any upright camera is square, so a board that overhangs could pass for a flipped floor.
        if convention.is_upside_down:
            return fit.floor < _EMPTY
        return fit.floor < _BARE or abs(sideways) < _SQUARE
    if fit.floor > _BARE:
        return False
    # A room's walls fit either way, so something else must speak for the turn.
    if not convention.is_upside_down:
        return "link" in scan.frame_id or "optical" in scan.frame_id
    return (
        scan.pose is not None
        and told.ceiling > _SOME_FLOOR
        and abs(scan.pose[2, 3] - scene.floor_depth(up)) < _FLOOR_HEIGHT
    )
