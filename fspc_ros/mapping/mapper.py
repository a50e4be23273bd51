"""From scans to object maps: each sensor's history, and which map a scan belongs to."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from fspc_ros.config.mapping import MappingSettings
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.geometry.boxes import fit_box
from fspc_ros.geometry.transforms import transform, upright_rotation
from fspc_ros.geometry.voxels import near_origin
from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.frames import MOST_FRAMES, Frames
from fspc_ros.mapping.sensing.history import Sensor
from fspc_ros.mapping.sensing.jumps import follow_jump
from fspc_ros.mapping.sensing.timeline import Tick, Timeline
from fspc_ros.mapping.sensing.vantage import vantage_of
from fspc_ros.mapping.tracking.object_map import ObjectMap
from fspc_ros.mapping.tracking.segments import lay_out
from fspc_ros.mapping.tracking.sight import sight_of
from fspc_ros.mapping.tracking.track import Track
from fspc_ros.mapping.tracking.updating import Update
from fspc_ros.pipeline import Detection, Frame

_VOXELS_A_CELL = 2
_LEVEL = math.cos(math.radians(15))  # a fixed frame this close to z up is taken to be so
_MOST_SAID = 100


class Arrival(NamedTuple):
    """A scan between `Mapper.begin` and `Mapper.finish`."""

    scan: Scan
    xyz: np.ndarray  # to be segmented: the scan's about its sensor, and any earlier sweeps
    xyz_pose: np.ndarray  # from `xyz` to the map's frame
    points: np.ndarray  # `xyz` as float32 (N, 3), less an offset if they are far from 0
    pose: np.ndarray  # from `points` to the map's frame
    sensor: Sensor
    tick: Tick
    jump: np.ndarray | None
    links: dict[str, np.ndarray]  # from other fixed frames to the map's
    notices: list[str]  # `finish` adds to them

    @property
    def notice(self) -> str:
        return "; ".join(filter(None, self.notices))


class Mapper:
    """Not thread-safe. `map` is the one that the latest scan belongs to.

    A scan without a pose gets a map in its own frame, and leaves the fixed frame's as it is.
    """

    def __init__(self, segmentation: SegmentationSettings, settings: MappingSettings) -> None:
        self.segmentation = segmentation
        self.settings = settings
        self.eye = np.zeros(3)
        self.up = np.array([0.0, 0.0, 1.0])
        self._frames = Frames()
        self._timeline = Timeline()
        self._sensors: dict[tuple[str, bool, bool], Sensor] = {}
        self._said: set[str] = set()
        self._load_notice = ""

    @property
    def cell(self) -> float:
        return _VOXELS_A_CELL * self.segmentation.voxel_size

    @property
    def map(self) -> ObjectMap:
        return self._frames.current

    @property
    def maps(self) -> list[ObjectMap]:
        """The least recently used first."""
        return self._frames.maps

    def restore(self, frame_id: str, tracks: list[Track]) -> None:
        """Make these objects the whole map of a fixed frame. An id that is taken is replaced."""
        if count := self._frames.restore(frame_id, tracks):
            self._load_notice = f"{count} loaded object(s) got new ids, as theirs had been used"

    def lasting_tracks(self) -> tuple[str, list[Track]]:
        """What a map file holds: the fixed frame, and its objects that stand still."""
        return self._frames.lasting_tracks()

    def reset(self) -> None:
        """Forget all that the sensor has shown. Objects from a file stay, and no id comes again."""
        self._frames.drop_seen()
        self._sensors.clear()
        self._timeline.forget_stamps()

    def begin(self, scan: Scan) -> Arrival:
        """The part that comes before segmentation. It changes no object."""
        tick = self._timeline.tick(scan.frame_id, scan.stamp)
        if tick.rewound or len(self._sensors) > 2 * MOST_FRAMES:
            self._sensors.clear()
        # A stray cloud's pose may be of another time, so it stays out of its sensor's history.
        key = (scan.frame_id, scan.pose is None, tick.stray)
        if key not in self._sensors:
            self._sensors[key] = Sensor()
        sensor = self._sensors[key]

        vantage = vantage_of(scan, self.segmentation)
        points, offset = near_origin(vantage.xyz)
        pose = vantage.pose.copy()
        pose[:3, 3] = transform(pose, offset)
        if vantage.is_registered:  # where it looked before says nothing of where it looks now
            sensor.field[:] = False
        rays = points if vantage.has_rays else points[:0]
        sight, surface = sight_of(rays, pose, sensor.field, self.segmentation.min_range, self.cell)

        now, links = self._timeline.now, _links_of(scan)
        if scan.pose is not None:
            links = sensor.enter(scan.fixed_frame, sight, pose, now) | links
        jump = sensor.look(sight, surface, pose, now, self.map.tracks.values())
        jump = None if tick.stray else jump
        xyz = vantage.xyz
        if self.settings.accumulate_sweeps > 1 and not offset.any():
            xyz = points = sensor.sweeps.extend(
                points, pose, self.settings.accumulate_sweeps, self.segmentation
            )
        notices = [tick.notice, self._once(vantage.notice), self._load_notice]
        self._load_notice = ""
        return Arrival(scan, xyz, vantage.pose, points, pose, sensor, tick, jump, links, notices)

    def finish(self, arrival: Arrival, frame: Frame) -> list[Track]:
        """Update the scan's map from its detections. Returns the objects newly confirmed."""
        scan, pose, sensor = arrival.scan, arrival.pose, arrival.sensor
        anchored = scan.pose is not None
        if arrival.tick.rewound:
            self._frames.start_over()
        self._frames.use(scan.fixed_frame if anchored else scan.frame_id, anchored)
        if arrival.jump is not None:
            self._follow(arrival, arrival.jump)
        if anchored:
            self._gather(arrival)
        self.eye = pose[:3, 3]
        if not frame.kept_points or self._is_misplaced(arrival):  # it says nothing of what is there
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
            scan.xyz.size // 3 if arrival.xyz.size > scan.xyz.size else None,
            grid,
            arrival.xyz_pose,
            eye,
            np.eye(3) if self.up[2] == 1 else upright_rotation(self.up),
            anchored,
            scan.stamp,
            self._timeline.now,
            arrival.tick.seconds,
            self.settings,
        )
        farthest = max((math.dist(each.centre, eye) for each in segments if each.cells), default=0)
        reach = max(self.segmentation.max_range, farthest)
        return self.map.update(update, segments, sensor.sight, reach)

    def _is_misplaced(self, arrival: Arrival) -> bool:
        """A wrong stamp gets the pose of another moment from TF."""
        usual = self._sensors.get((arrival.scan.frame_id, False, False))
        if not arrival.tick.stray or arrival.scan.pose is None or usual is None:
            return False
        return arrival.sensor.contradicts(usual, self._timeline.now)

    def _follow(self, arrival: Arrival, jump: np.ndarray) -> None:
        follow_jump(self.map.tracks.values(), jump, arrival.sensor.sight, self._timeline.now)
        for sensor in self._sensors.values():
            if sensor is not arrival.sensor:  # or it would report the same jump again
                sensor.forget_motion()
        eye = arrival.pose[:3, 3]
        shift = np.linalg.norm(transform(jump, eye) - eye)
        turn = np.degrees(Rotation.from_matrix(jump[:3, :3]).magnitude())
        arrival.notices.append(
            f"frame '{self.map.frame_id}' jumped by {shift:.2f} m and {turn:.0f} degrees: "
            "the objects were moved with it"
        )

    def _gather(self, arrival: Arrival) -> None:
        """Bring the maps of other fixed frames into the scan's, wherever a link is known."""
        new, live = self.map, _links_of(arrival.scan)
        for old in self._frames.fixed:
            if old is new:
                continue
            link = live.get(old.frame_id, arrival.links.get(old.frame_id))
            if old.frame_id not in live and new.frame_id in old.links:
                link = np.linalg.inv(old.links[new.frame_id])  # TF's last word beats a guess
            if link is None:
                text = f"the objects in '{old.frame_id}' wait for TF to link it to '{new.frame_id}'"
                arrival.notices.append(self._once(text) if old.tracks else "")
                continue
            if old.tracks:
                text = f"the objects were carried over from '{old.frame_id}' to '{new.frame_id}'"
                arrival.notices.append(self._once(text))
            if old.home and old.home.frame_id == new.frame_id:
                # Back as they left. What the link has changed by since is a jump like any other.
                carried, jump = list(old.tracks.values()), link @ np.linalg.inv(old.home.pose)
                self._frames.carry(old, old.home.pose, True, self.cell)
                follow_jump(carried, jump, arrival.sensor.sight, self._timeline.now)
            else:
                self._frames.carry(old, link, old.frame_id in live, self.cell)
        new.links = live

    def _once(self, notice: str) -> str:
        if notice in self._said or len(self._said) > _MOST_SAID:
            return ""
        self._said.add(notice)
        return notice


def _links_of(scan: Scan) -> dict[str, np.ndarray]:
    """From each other frame that TF tells of, the cloud's own included, to the scan's fixed one."""
    if scan.pose is None:
        return {}
    poses = scan.other_poses.items()
    return {scan.frame_id: scan.pose} | {f: scan.pose @ np.linalg.inv(pose) for f, pose in poses}


def warm_up_mapping() -> None:
    """Load or compile every kernel, on a map of its own."""
    mapper = Mapper(SegmentationSettings(), MappingSettings())
    points = np.random.default_rng(0).uniform(1, 1.2, (100, 3)).astype(np.float32)
    found = Detection(UNKNOWN, 1.0, fit_box(points), np.arange(100), points, np.zeros(1))
    for shift in (0, 0, 1):
        scan = Scan(points, pose=np.eye(4) + shift * np.eye(4, k=3))
        mapper.finish(mapper.begin(scan), Frame([found], mapper.up, len(points), {}))
