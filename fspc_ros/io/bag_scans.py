"""A bag's clouds as scans, each with its pose and gravity, in constant memory."""

import logging
from collections import deque
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

from fspc_ros.errors import FspcError, InputError
from fspc_ros.io.bag import Bag, Record
from fspc_ros.io.bag_topics import calibration_topic, choose_topic, imu_topic, tf_topics
from fspc_ros.io.cloud import Scan
from fspc_ros.io.depth import decode_depth
from fspc_ros.io.headers import frame_name, frame_of, stamp_of
from fspc_ros.io.imu import ImuGravity
from fspc_ros.io.locating import locate
from fspc_ros.io.pointcloud2 import decode
from fspc_ros.io.tf import TransformError, TransformTree

_WAIT_SECONDS = 0.5  # Of recording time, for which a cloud waits for the TF that trails it.
_WAIT_CLOUDS = 20
_SURVEY_CLOUDS = 3  # The first may have a stray stamp.
_SURVEY_SECONDS = 20.0  # Of TF, read first to see whether there is a fixed frame.

_log = logging.getLogger(__name__)


class BagScans:
    """Iterate once. A frame that is broken or lacks its transform is skipped, and reported."""

    def __init__(self, bag: Bag, topic: str | None, fixed_frame: str | None) -> None:
        self._bag = bag
        self._topic = choose_topic(bag, topic)
        self._info_topic = calibration_topic(bag, self._topic)
        self._info = self._info_topic and bag.message(bag.first(self._info_topic))
        self._imu_topic = imu_topic(bag, self._topic)
        self._imu = ImuGravity()
        self._tf_topics = tf_topics(bag, self._topic)
        self._tree = TransformTree()
        # A recorder may get the static transforms long after the first cloud.
        for record in bag.records([name for name in self._tf_topics if _is_static(name)]):
            self._add_transforms(record)
        self._is_told = bool(fixed_frame)
        self._fixed_frame = frame_name(fixed_frame) if fixed_frame else self._survey()

    def __iter__(self) -> Iterator[Scan]:
        count, skipped, first_fault = 0, 0, ""
        for count, record in enumerate(self._ready_clouds(), 1):
            try:
                scan = self._scan(self._bag.message(record), f"{self._bag.path}#{count - 1}")
            except FspcError as error:
                skipped, first_fault = skipped + 1, first_fault or str(error)
            else:
                yield scan
        if skipped:
            report = (
                f"{self._bag.path}: skipped {skipped} of {count} frames on {self._topic}, "
                f"the first for this reason: {first_fault}"
            )
            if skipped == count:
                raise InputError(report)
            _log.warning(report)

    def _ready_clouds(self) -> Iterator[Record]:
        """The cloud records, each after the TF and IMU messages of its time have been taken in."""
        waiting: deque[Record] = deque()
        topics = [self._topic, self._info_topic, self._imu_topic, *self._tf_topics]
        for record in self._bag.records([name for name in topics if name]):
            while waiting and (
                record.time > waiting[0].time + _WAIT_SECONDS or len(waiting) > _WAIT_CLOUDS
            ):
                yield waiting.popleft()
            if record.topic == self._topic:
                waiting.append(record)
            elif record.topic == self._info_topic:
                self._info = self._bag.message(record)
            elif record.topic == self._imu_topic:
                self._imu.add(self._bag.message(record))
            else:
                self._add_transforms(record)
        yield from waiting

    def _scan(self, message: Any, name: str) -> Scan:
        xyz = decode_depth(message, self._info, self._topic) if self._info else decode(message)
        scan = Scan(xyz, name, stamp_of(message), frame_of(message))
        fixed_frame = self._fixed_frame
        if fixed_frame and not self._is_told:  # As in the node, map takes over from odom.
            fixed_frame = self._tree.fixed_frame(scan.frame_id) or fixed_frame
        return locate(scan, self._tree, self._imu, fixed_frame)

    def _survey(self) -> str | None:
        """The fixed frame that TF will link to the first clouds, if it does so on their clock."""
        end = self._bag.first(self._topic).time + _SURVEY_SECONDS
        records = islice(self._bag.records([self._topic]), _SURVEY_CLOUDS)
        clouds = [(frame_of(m), stamp_of(m)) for m in map(self._bag.message, records)]
        for record in takewhile(lambda r: r.time < end, self._bag.records(self._tf_topics)):
            self._add_transforms(record)
        chosen = self._tree.fixed_frame(clouds[0][0])
        chosen = chosen and self._if_on_the_same_clock(chosen, clouds)
        self._tree.clear_dynamic()
        return chosen

    def _if_on_the_same_clock(
        self, fixed_frame: str, clouds: list[tuple[str, float]]
    ) -> str | None:
        faults = []
        for step in range(int(_SURVEY_SECONDS * 10)):  # TF may start after the clouds do.
            for frame, stamp in clouds:
                try:
                    self._tree.lookup(fixed_frame, frame, stamp + step / 10)
                    return fixed_frame
                except TransformError as error:
                    faults.append(error)
        _log.warning(f"{self._bag.path}: going on without TF, as there is {faults[0]}")
        return None

    def _add_transforms(self, record: Record) -> None:
        for transform in self._bag.message(record).transforms:
            self._tree.add(transform, _is_static(record.topic))


def _is_static(topic: str) -> bool:
    return topic.endswith("tf_static")
