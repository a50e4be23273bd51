"""What the object map costs a frame, with 30 simulated objects before a swaying 640x480 camera.

python benchmarks/object_map.py [FRAMES]
"""

import sys
from dataclasses import replace
from time import thread_time

import numpy as np
import psutil

from fspc_ros.config.mapping import MappingSettings
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.geometry.boxes import fit_box
from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.mapper import Mapper, warm_up_mapping
from fspc_ros.pipeline import Detection, Frame
from fspc_ros.simulation.depth_noise import CameraModel
from fspc_ros.simulation.mesh import box
from fspc_ros.simulation.raster import look_at
from fspc_ros.simulation.scene import Scene
from fspc_ros.simulation.sensors import depth_camera


def recording(rng: np.random.Generator, count: int = 20) -> list[tuple[Scan, Frame]]:
    """One period of the sway, segmented by the simulator's own labels."""
    places = [(2.2 + 0.62 * row, 0.56 * (column - 2.5)) for row in range(5) for column in range(6)]
    parts = [("carton", box(*rng.uniform(0.3, 0.5, 3), x, y)) for x, y in places]
    scene = Scene.of([("floor", box(20, 20, 0.1, z=-0.1)), *parts], np.zeros(3), np.zeros(3))
    frames = []
    for sway in np.sin(np.arange(count) * 2 * np.pi / count):
        pose = look_at(np.array([0, 0.1 * sway, 2.2]), np.array([3.2, 0.2 * sway, 0]))
        capture = depth_camera(scene, rng, pose, 640, CameraModel())
        ids, upright, detections = capture.object_ids.ravel(), capture.upright(), []
        for number in np.unique(ids[ids >= 0]):
            rows = np.flatnonzero(ids == number)
            points = upright[rng.choice(rows, 1024)]
            seen = fit_box(points + pose[:3, 3]).transformed(np.linalg.inv(pose))
            detections.append(Detection("carton", 0.9, seen, rows, points, np.zeros(256, "f4")))
        scan = Scan(capture.xyz, frame_id="camera", pose=pose, fixed_frame="map")
        frames.append((scan, Frame(detections, capture.up, len(ids), {})))
    return frames


def main(count: int = 3000) -> None:
    warm_up_mapping()
    frames = recording(np.random.default_rng(0))
    mapper = Mapper(SegmentationSettings(), MappingSettings())
    print(f"{np.mean([len(frame.detections) for _, frame in frames]):.0f} detections a frame")
    for span in np.array_split(np.arange(count), 5):
        seconds = []
        for index in span.tolist():
            scan, frame = frames[index % len(frames)]
            scan = replace(scan, xyz=scan.xyz.copy(), stamp=index / 30)  # as if just decoded
            start = thread_time()
            mapper.finish(mapper.begin(scan), frame)
            objects = mapper.map.objects()
            seconds.append(thread_time() - start)
        median, slow = 1e3 * np.percentile(seconds, [50, 99])
        print(
            f"to frame {span[-1] + 1}: median {median:.2f} ms, 99th percentile {slow:.2f} ms, "
            f"{len(objects)} objects, {psutil.Process().memory_info().rss / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
