"""Corrects scans whose axes, or whose up, are not what TF says."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fspc_ros.io.cloud import Scan
from fspc_ros.io.gravity.conventions import AS_IN_TF, Convention, convention_shown
from fspc_ros.io.gravity.surfaces import surfaces_of
from fspc_ros.io.poses.imu import ImuGravity
from fspc_ros.io.poses.tf import TransformTree

_VOTES = 3  # Scans in a row that settle the axes.
_LOOK_EVERY = 10  # Scans between looks at a scene that tells nothing.
_MIN_TILT = 12.0  # Degrees. Wheel odometry on a ramp is wrong by less.
_MAX_WOBBLE = 8.0  # Degrees by which a steady IMU strays from its mean.
_AGREEING_SECONDS = 1.0
_DISAGREEING_SECONDS = 3.0
_MAX_SENSORS = 8
_Z = np.array([0.0, 0.0, 1.0])


class GravityCheck:
    """`on_correction` hears of each new correction once. Scans before it were wrong."""

    def __init__(
        self, tree: TransformTree, imu: ImuGravity, on_correction: Callable[[str], None]
    ) -> None:
        self._tree, self._imu, self._warn = tree, imu, on_correction
        self._sensors: dict[str, tuple[_AxesCheck, _TiltCheck]] = {}

    def correct(self, scan: Scan) -> Scan:
        if scan.up is None:
            return scan
        if scan.frame_id not in self._sensors:
            if len(self._sensors) == _MAX_SENSORS:
                del self._sensors[next(iter(self._sensors))]
            self._sensors[scan.frame_id] = _AxesCheck(self._warn), _TiltCheck(self._warn)
        axes, tilt = self._sensors[scan.frame_id]
        scan = axes.correct(scan)
        if scan.pose is None:
            return scan
        if not tilt.is_confirmed:
            imu_up = self._imu.up(scan.frame_id, scan.stamp, self._tree)
            if imu_up is not None:
                tilt.compare(scan, imu_up)
        return tilt.correct(scan)

    def is_settled(self, with_imu: bool) -> bool:
        """Whether more scans would change nothing."""
        return bool(self._sensors) and all(
            axes.convention and (tilt.is_confirmed or tilt.is_overruled or not with_imu)
            for axes, tilt in self._sensors.values()
        )

    def conclude(self) -> None:
        """A recording has ended early: decide from the scans so far, if they all agree."""
        for axes, tilt in self._sensors.values():
            axes.conclude()
            tilt.conclude()


class _AxesCheck:
    """A mount does not change, so the first few scenes that agree settle it for good."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.convention: Convention | None = None
        self._warn = warn
        self._votes: list[Convention] = []
        self._scans, self._frame = 0, ""

    def correct(self, scan: Scan) -> Scan:
        self._scans, self._frame = self._scans + 1, scan.frame_id
        if scan.viewpoint is not None or scan.frame_id in (scan.fixed_frame, *scan.other_poses):
            self.convention = AS_IN_TF
        is_due = self._votes or self._scans <= _VOTES or not self._scans % _LOOK_EVERY
        if not self.convention and is_due:
            self._vote(scan)
        if not self.convention or not self.convention.fault:
            return scan
        with np.errstate(invalid="ignore"):
            turned = scan.xyz.reshape(-1, 3) @ self.convention.turn.T.astype(scan.xyz.dtype)
        return replace(scan, xyz=turned.reshape(scan.xyz.shape))

    def conclude(self) -> None:
        if not self.convention and len(self._votes) == self._scans:
            self._settle()

    def _vote(self, scan: Scan) -> None:
        surfaces = surfaces_of(scan.xyz)
        shown = surfaces and convention_shown(scan, surfaces)
        self._votes = [*(v for v in self._votes if v.fault == shown.fault), shown] if shown else []
        if len(self._votes) == _VOTES:
            self._settle()

    def _settle(self) -> None:
        self.convention = self._votes[0]
        if self.convention.fault:
            self._warn(
                f"the points in {self._frame!r} {self.convention.fault}: they are turned to fit TF"
            )


class _TiltCheck:
    """Which way is up in the fixed frame. A frame that is tilted is so from its start.

    So once the IMU has agreed with TF, no ramp or braking counts against it.
    """

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.is_confirmed = False
        self._warn = warn
        self._frame, self._up = "", _Z
        # The IMU's steady run: its first and last stamps, and the sum of its ups in `_frame`.
        self._since, self._until, self._sum = 0.0, 0.0, np.zeros(3)
        self._runs = self._readings = 0
        self._surfaces_agree = False  # With the IMU.

    @property
    def is_overruled(self) -> bool:
        return self._up is not _Z

    def compare(self, scan: Scan, imu_up: np.ndarray) -> None:
        """`imu_up` is in the scan's frame."""
        rotation = self._rotation(scan)
        up = rotation @ imu_up
        if not self._readings or scan.stamp < self._since or _angle(up, self._sum) > _MAX_WOBBLE:
            self._since, self._sum, self._readings = scan.stamp, np.zeros(3), 0
            self._runs, self._surfaces_agree = self._runs + 1, False
        self._until, self._sum, self._readings = scan.stamp, self._sum + up, self._readings + 1
        seconds = self._until - self._since
        if _angle(self._sum, self._up) < _MIN_TILT:
            self.is_confirmed = seconds >= _AGREEING_SECONDS and not self.is_overruled
            return
        if self._readings % _LOOK_EVERY == 1:
            surfaces = surfaces_of(scan.xyz, scan.viewpoint)
            self._surfaces_agree = bool(surfaces and surfaces.prefers(imu_up, self._up @ rotation))
        if self._surfaces_agree and seconds >= _DISAGREEING_SECONDS:
            self._overrule()

    def correct(self, scan: Scan) -> Scan:
        return replace(scan, up=self._up @ self._rotation(scan)) if self.is_overruled else scan

    def conclude(self) -> None:
        if self._runs == 1 and self._surfaces_agree and _angle(self._sum, self._up) >= _MIN_TILT:
            self._overrule()

    def _rotation(self, scan: Scan) -> np.ndarray:
        """Into the frame in which up is kept. That stays odom when map appears above it."""
        assert scan.pose is not None
        poses = {**scan.other_poses, scan.fixed_frame: scan.pose}
        if self._frame not in poses:
            self._frame, self._up, self._readings = scan.fixed_frame, _Z, 0
        return poses[self._frame][:3, :3]

    def _overrule(self) -> None:
        tilt = _angle(self._sum, _Z)
        if tilt < _MIN_TILT:
            self._up = _Z
            self._warn(f"{self._frame!r} is level again: gravity comes from TF")
        else:
            self._up = self._sum / np.linalg.norm(self._sum)
            self._warn(
                f"{self._frame!r} is tilted by {tilt:.0f} degrees: gravity comes from the IMU"
            )


def _angle(a: np.ndarray, b: np.ndarray) -> float:
    """In degrees."""
    cosine = a @ b / math.sqrt((a @ a) * (b @ b))
    return math.degrees(math.acos(min(max(cosine, -1.0), 1.0)))
