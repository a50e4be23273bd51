"""From scans to object maps: the clock, the sensor's history, and which map a scan belongs to."""

import math
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from fspc_ros.config.mapping import MappingSettings
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.errors import InputError
from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.geometry.boxes import fit_box
from fspc_ros.geometry.transforms import transform, upright_rotation
from fspc_ros.geometry.voxels import near_origin
from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.jumps import follow_jump
from fspc_ros.mapping.object_map import ObjectMap
from fspc_ros.mapping.segments import lay_out
from fspc_ros.mapping.sensor import Sensor
from fspc_ros.mapping.sight import sight_of
from fspc_ros.mapping.track import Track
from fspc_ros.mapping.updating import Update
from fspc_ros.pipeline import Detection, Frame

_VOXELS_A_CELL = 2
_REWIND = 0.5  # seconds back that are a restart, and not just stamps out of order
_UNSTAMPED_PERIOD = 0.1  # seconds between clouds whose stamps do not advance
_LEVEL = math.cos(math.radians(15))  # a fixed frame this close to z up is taken to be so
_MOST_FRAMES = 8  # maps or sensors kept, so that a stream of new frame ids can't fill memory


class Arrival(NamedTuple):
    """A scan between `Mapper.begin` and `Mapper.finish`."""

    scan: Scan
    xyz: np.ndarray  # to be segmented: the scan's, or that and earlier sweeps
    points: np.ndarray  # the same as float32 (N, 3), less an offset if they are far from 0
    pose: np.ndarray  # from `points` to the map's frame
    sensor: Sensor
    seconds: float
    jump: np.ndarray | None
    rewound: float  # seconds by which time went back

    @property
    def notice(self) -> str:
        if self.rewound:
            return (
                f"time went back by {self.rewound:.1f} s: the map starts afresh, the bank is kept"
            )
        if self.jump is None:
            return ""
        eye = self.pose[:3, 3]
        shift = np.linalg.norm(transform(self.jump, eye) - eye)
        turn = np.degrees(Rotation.from_matrix(self.jump[:3, :3]).magnitude())
        return (
            f"frame '{self.scan.fixed_frame}' jumped by {shift:.2f} m and {turn:.0f} degrees: "
            "the objects were moved with it"
        )


class Mapper:
    """Not thread-safe. `map` is the one that the latest scan belongs to.

    A scan without a pose gets a map in its own frame, and leaves the fixed frame's as it is.
    """

    def __init__(self, segmentation: SegmentationSettings, settings: MappingSettings) -> None:
        self.segmentation = segmentation
        self.settings = settings
        self.map = ObjectMap("", False, count(1))
        self.eye = np.zeros(3)
        self.up = np.array([0.0, 0.0, 1.0])
        self.now = 0.0
        self._maps: dict[tuple[str, bool], ObjectMap] = {}
        self._sensors: dict[tuple[str, str, bool], Sensor] = {}
        self._stamp: float | None = None

    @property
    def cell(self) -> float:
        return _VOXELS_A_CELL * self.segmentation.voxel_size

    @property
    def maps(self) -> list[ObjectMap]:
        """The least recently used first."""
        return list(self._maps.values())

    def use(self, frame_id: str, anchored: bool) -> ObjectMap:
        """Make this frame's map the current one."""
        key = (frame_id, anchored)
        chosen = self._maps.pop(key, None) or ObjectMap(frame_id, anchored, self.map.ids)
        if chosen is not self.map:
            self.map.lose_sight()
            chosen.ids = self.map.ids
        self.map = self._maps[key] = chosen
        if len(self._maps) > _MOST_FRAMES:
            del self._maps[min(self._maps, key=lambda old: (old == key, old[1]))]
        return chosen

    def restore(self, frame_id: str, tracks: list[Track]) -> None:
        """Make these objects the whole map of a fixed frame."""
        first_free = max([next(self.map.ids), *(track.id + 1 for track in tracks)])
        self.map.ids = count(first_free)
        self._maps.pop((frame_id, True), None)
        self.use(frame_id, True).tracks = {track.id: track for track in tracks}

    def lasting_tracks(self) -> tuple[str, list[Track]]:
        """What a map file holds: the fixed frame, and its objects that stand still."""
        fixed = [each for each in self.maps if each.anchored]
        if not fixed:
            raise InputError("there is no map to save: no cloud has had TF to a fixed frame")
        return fixed[-1].frame_id, [track for track in fixed[-1].reported() if not track.passing]

    def reset(self) -> None:
        """Forget all that the sensor has shown. Objects from a file stay, and no id comes again."""
        self._drop_seen()
        self._sensors.clear()
        self._stamp = None

    def begin(self, scan: Scan) -> Arrival:
        """The part that comes before segmentation. It changes no object."""
        elapsed = 0.0 if self._stamp is None else scan.stamp - self._stamp
        rewound = -elapsed if elapsed < -_REWIND else 0.0
        if rewound or len(self._sensors) > _MOST_FRAMES:
            self._sensors.clear()
        seconds = elapsed if elapsed > 0 else _UNSTAMPED_PERIOD
        self._stamp, self.now = scan.stamp, self.now + seconds

        points, offset = near_origin(scan.xyz)
        pose = _pose_of(scan)
        pose[:3, 3] = transform(pose, offset)
        key = (scan.frame_id, scan.fixed_frame, scan.pose is None)
        if key not in self._sensors:
            self._sensors[key] = Sensor()
        sensor = self._sensors[key]
        sight, surface = sight_of(
            points, pose, sensor.field, self.segmentation.min_range, self.cell
        )
        jump = sensor.look(sight, surface, pose, self.now, self.map.tracks.values())
        xyz = scan.xyz
        if self.settings.accumulate_sweeps > 1 and not offset.any():
            xyz = points = sensor.sweeps.extend(
                points, pose, self.settings.accumulate_sweeps, self.segmentation
            )
        return Arrival(scan, xyz, points, pose, sensor, seconds, jump, rewound)

    def finish(self, arrival: Arrival, frame: Frame) -> list[Track]:
        """Update the scan's map from its detections. Returns the objects newly confirmed."""
        scan, pose, sensor = arrival.scan, arrival.pose, arrival.sensor
        anchored = scan.pose is not None
        if arrival.rewound:
            self._drop_seen()
        self.use(scan.fixed_frame if anchored else scan.frame_id, anchored)
        if arrival.jump is not None:
            follow_jump(self.map.tracks.values(), arrival.jump, sensor.sight, self.now)
        self.eye = pose[:3, 3]
        if not frame.kept_points:  # a blind frame says nothing of what is there
            self.map.lose_sight()
            return []
        self.up = pose[:3, :3] @ frame.up
        if anchored and self.up[2] > _LEVEL:
            self.up = np.array([0.0, 0.0, 1.0])

        members = [found.indices for found in frame.detections]
        grid, segments = lay_out(arrival.points, members, pose, self.cell, sensor.earlier)
        x, y, z = self.eye.tolist()
        eye = (x, y, z)
        update = Update(
            frame.detections,
            scan.xyz.size // 3 if arrival.xyz is not scan.xyz else None,
            grid,
            _pose_of(scan),
            eye,
            np.eye(3) if self.up[2] == 1 else upright_rotation(self.up),
            anchored,
            scan.stamp,
            self.now,
            arrival.seconds,
            self.settings,
        )
        farthest = max((math.dist(each.centre, eye) for each in segments if each.cells), default=0)
        reach = max(self.segmentation.max_range, farthest)
        return self.map.update(update, segments, sensor.sight, reach)

    def _drop_seen(self) -> None:
        for each in self._maps.values():
            each.lose_sight()
            each.tracks = {number: track for number, track in each.tracks.items() if track.loaded}


def warm_up_mapping() -> None:
    """Load or compile every kernel, on a map of its own."""
    mapper = Mapper(SegmentationSettings(), MappingSettings())
    points = np.random.default_rng(0).uniform(1, 1.2, (100, 3)).astype(np.float32)
    found = Detection(UNKNOWN, 1.0, fit_box(points), np.arange(100), points, np.zeros(1))
    for shift in (0, 0, 1):
        scan = Scan(points, pose=np.eye(4) + shift * np.eye(4, k=3))
        mapper.finish(mapper.begin(scan), Frame([found], mapper.up, len(points), {}))


def _pose_of(scan: Scan) -> np.ndarray:
    return np.eye(4) if scan.pose is None else np.array(scan.pose, np.float64, order="C")
