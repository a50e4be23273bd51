"""From scans to object maps: each sensor's history, and which map a scan belongs to."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from fspc_ros.config.mapping import MappingSettings
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.geometry.boxes import fit_box
from fspc_ros.geometry.observation import no_surroundings
from fspc_ros.geometry.transforms import transform, upright_rotation
from fspc_ros.geometry.voxels import near_origin
from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.map_set import MAX_MAPS, MapSet
from fspc_ros.mapping.sensing.centring import centre_on_sensor
from fspc_ros.mapping.sensing.history import SensorHistory
from fspc_ros.mapping.sensing.jumps import follow_jump
from fspc_ros.mapping.sensing.timeline import Tick, Timeline
from fspc_ros.mapping.tracking.object_map import ObjectMap
from fspc_ros.mapping.tracking.range_image import range_image_of
from fspc_ros.mapping.tracking.segments import grid_segments
from fspc_ros.mapping.tracking.track import Track
from fspc_ros.mapping.tracking.updating import TrackUpdater
from fspc_ros.pipeline import Detection, Frame

_VOXELS_PER_CELL = 2
_LEVEL = math.cos(math.radians(15))  # a fixed frame this close to z up is taken to be so
_MAX_NOTICES = 100


class PendingScan(NamedTuple):
    """A scan between `Mapper.begin` and `Mapper.finish`."""

    scan: Scan
    xyz: np.ndarray  # to be segmented: the scan's, centred on its sensor, and any earlier sweeps
    xyz_pose: np.ndarray  # from `xyz` to the map's frame
    points: np.ndarray  # `xyz` as float32 (N, 3), less an offset if they are far from 0
    pose: np.ndarray  # from `points` to the map's frame
    sensor: SensorHistory
    tick: Tick
    jump: np.ndarray | None  # new_from_old, if the fixed frame has jumped
    links: dict[str, np.ndarray]  # from other fixed frames to the map's
    notices: list[str]  # for the log, some empty; `finish` adds to them


class Mapper:
    """Not thread-safe. `map` is the one that the latest scan belongs to.

    A scan without a pose gets a map in its own frame, and leaves the fixed frame's as it is.
    """

    def __init__(self, segmentation: SegmentationSettings, settings: MappingSettings) -> None:
        self.segmentation = segmentation
        self.settings = settings
        self.viewpoint = np.zeros(3)
        self.up = np.array([0.0, 0.0, 1.0])
        self.maps = MapSet()
        self._timeline = Timeline()
        self._sensors: dict[tuple[str, bool, bool], SensorHistory] = defaultdict(SensorHistory)
        self._notices_given: set[str] = set()

    @property
    def cell(self) -> float:
        return _VOXELS_PER_CELL * self.segmentation.voxel_size

    @property
    def map(self) -> ObjectMap:
        return self.maps.current

    def reset(self) -> None:
        """Forget all that the sensor has shown. Objects from a file stay, and no id comes again."""
        self.maps.drop_seen()
        self._sensors.clear()
        self._timeline.forget_stamps()

    def begin(self, scan: Scan) -> PendingScan:
        """The part that comes before segmentation. It changes no object."""
        tick = self._timeline.tick(scan.frame_id, scan.stamp)
        if tick.rewound or len(self._sensors) > 2 * MAX_MAPS:
            self._sensors.clear()
        # A stray cloud's pose may be of another time, so it stays out of its sensor's history.
        key = (scan.frame_id, scan.pose is None, tick.stray)
        sensor = self._sensors[key]

        centred = centre_on_sensor(scan, self.segmentation)
        points, offset = near_origin(centred.xyz)
        pose = centred.pose.copy()
        pose[:3, 3] = transform(pose, offset)
        if centred.is_registered:  # its axes are fixed, so its earlier field of view is no guide
            sensor.fov[:] = False
        rays = points if centred.has_rays else points[:0]
        image, surface = range_image_of(
            rays, pose, sensor.fov, self.segmentation.min_range, self.cell
        )

        now, links = self._timeline.now, _links_of(scan)
        if scan.pose is not None:
            links = sensor.change_frame(scan.fixed_frame, image, pose, now) | links
        jump = sensor.add(image, surface, pose, now, self.map.tracks.values())
        jump = None if tick.stray else jump
        xyz = centred.xyz
        if self.settings.accumulate_sweeps > 1 and not offset.any():
            xyz = points = sensor.sweeps.extend(
                points, pose, self.settings.accumulate_sweeps, self.segmentation
            )
        notices = [tick.notice, self._once(centred.notice)]
        return PendingScan(
            scan, xyz, centred.pose, points, pose, sensor, tick, jump, links, notices
        )

    def finish(self, pending: PendingScan, frame: Frame) -> list[Track]:
        """Update the scan's map from its detections. Returns the objects newly confirmed."""
        scan, pose, sensor = pending.scan, pending.pose, pending.sensor
        anchored = scan.pose is not None
        if pending.tick.rewound:
            self.maps.start_over()
        self.maps.use(scan.fixed_frame if anchored else scan.frame_id, anchored)
        if pending.jump is not None:
            self._follow_jump(pending, pending.jump)
        if anchored:
            self._gather_maps(pending)
        self.viewpoint = pose[:3, 3]
        if not frame.kept_points or self._is_misplaced(pending):  # no evidence either way
            self.map.lose_sight()
            return []
        self.up = pose[:3, :3] @ frame.up
        if anchored and self.up[2] > _LEVEL:
            self.up = np.array([0.0, 0.0, 1.0])

        members = [found.indices for found in frame.detections]
        grid, segments = grid_segments(pending.points, members, pose, self.cell, sensor.earlier)
        x, y, z = self.viewpoint.tolist()
        viewpoint = (x, y, z)
        updater = TrackUpdater(
            frame.detections,
            scan.xyz.size // 3 if pending.xyz.size > scan.xyz.size else None,
            grid,
            pending.xyz_pose,
            viewpoint,
            np.eye(3) if self.up[2] == 1 else upright_rotation(self.up),
            anchored,
            scan.stamp,
            self._timeline.now,
            pending.tick.seconds,
            self.settings,
            frame.min_score,
        )
        farthest = max(
            (math.dist(each.centre, viewpoint) for each in segments if each.cells), default=0
        )
        reach = max(self.segmentation.max_range, farthest)
        return self.map.update(updater, segments, sensor.image, reach)

    def _is_misplaced(self, pending: PendingScan) -> bool:
        """A wrong stamp gets the pose of another moment from TF."""
        usual = self._sensors.get((pending.scan.frame_id, False, False))
        if not pending.tick.stray or pending.scan.pose is None or usual is None:
            return False
        return pending.sensor.contradicts(usual, self._timeline.now)

    def _follow_jump(self, pending: PendingScan, jump: np.ndarray) -> None:
        follow_jump(self.map.tracks.values(), jump, pending.sensor.image, self._timeline.now)
        for sensor in self._sensors.values():
            if sensor is not pending.sensor:  # or it would report the same jump again
                sensor.forget_motion()
        viewpoint = pending.pose[:3, 3]
        shift = np.linalg.norm(transform(jump, viewpoint) - viewpoint)
        turn = np.degrees(Rotation.from_matrix(jump[:3, :3]).magnitude())
        pending.notices.append(
            f"frame '{self.map.frame_id}' jumped by {shift:.2f} m and {turn:.0f} degrees: "
            "the objects were moved with it"
        )

    def _gather_maps(self, pending: PendingScan) -> None:
        """Bring the maps of other fixed frames into the scan's, wherever a link is known."""
        new, live = self.map, _links_of(pending.scan)
        for old in self.maps.fixed:
            if old is new:
                continue
            link = live.get(old.frame_id, pending.links.get(old.frame_id))
            if old.frame_id not in live and new.frame_id in old.links:
                link = np.linalg.inv(old.links[new.frame_id])  # TF's last link beats a guess
            if link is None:
                text = f"the objects in '{old.frame_id}' wait for TF to link it to '{new.frame_id}'"
                pending.notices.append(self._once(text) if old.tracks else "")
                continue
            if old.tracks:
                text = f"the objects were carried over from '{old.frame_id}' to '{new.frame_id}'"
                pending.notices.append(self._once(text))
            if old.home and old.home.frame_id == new.frame_id:
                # Undo the move that took them away, then treat the link's change since as a jump.
                carried, jump = list(old.tracks.values()), link @ np.linalg.inv(old.home.pose)
                self.maps.carry(old, old.home.pose, True, self.cell)
                follow_jump(carried, jump, pending.sensor.image, self._timeline.now)
            else:
                self.maps.carry(old, link, old.frame_id in live, self.cell)
        new.links = live

    def _once(self, notice: str) -> str:
        if notice in self._notices_given or len(self._notices_given) > _MAX_NOTICES:
            return ""
        self._notices_given.add(notice)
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
    found = Detection(
        points,
        no_surroundings(),
        np.arange(100),
        fit_box(points),
        np.eye(4),
        np.zeros(1),
        UNKNOWN,
        1.0,
        (),
    )
    for shift in (0, 0, 1):
        scan = Scan(points, pose=np.eye(4) + shift * np.eye(4, k=3))
        mapper.finish(mapper.begin(scan), Frame([found], mapper.up, len(points), {}))
