"""The services that query the object map, and keep it in files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from std_srvs.srv import Trigger

from fspc_ros.errors import InputError
from fspc_ros.io.poses.tf import TransformTree
from fspc_ros.mapping.perception import Perception
from fspc_ros.mapping.snapshot import TrackedObject
from fspc_ros.msg import MapObject
from fspc_ros.ros.output.messages import box_size, time_message, with_poses
from fspc_ros.ros.services.frames import is_given, point_in_map
from fspc_ros.ros.services.registry import Handler, ServiceRegistry
from fspc_ros.srv import FindObjects, MapFile, SuggestObjects


class MapServices:
    def __init__(
        self, services: ServiceRegistry, perception: Perception, tree: TransformTree
    ) -> None:
        self._perception, self._tree = perception, tree
        services.add("find_objects", FindObjects, self._find)
        services.add("suggest", SuggestObjects, self._suggest)
        services.add("save_map", MapFile, _on_file(perception.save, "saved", "to"))
        services.add("load_map", MapFile, _on_file(perception.load, "loaded", "from"))
        services.add("export_map", MapFile, _on_file(perception.export, "exported", "to"))
        services.add("clear_map", Trigger, self._clear)

    def _find(self, request: Any, response: Any) -> str:
        self._perception.refresh(wait=0)  # so that a script can ask right after `fspc teach`
        snapshot = self._perception.view()
        near = point_in_map(request.near, snapshot, self._tree) if is_given(request.near) else None
        return self._answer(self._perception.find(request.label, near), response)

    def _suggest(self, request: Any, response: Any) -> str:
        return self._answer(self._perception.suggest(request.count), response)

    def _answer(self, objects: list[TrackedObject], response: Any) -> str:
        snapshot = self._perception.view()
        response.header.frame_id = snapshot.frame_id
        response.header.stamp = time_message(snapshot.scan.stamp if snapshot.scan else 0.0)
        response.objects = [
            MapObject(
                id=found.id,
                label=found.label,
                score=float(found.score),
                pose=pose,
                size=box_size(found.box),
                visible=found.visible,
            )
            for found, pose in with_poses(objects)
        ]
        return f"{len(objects)} of the map's {len(snapshot.objects)} object(s)"

    def _clear(self, *_: Any) -> str:
        self._perception.reset()
        return "forgot what the sensor has shown; the bank and a loaded map stay"


def _on_file(action: Callable[[Path], int], verb: str, preposition: str) -> Handler:
    def handle(request: Any, _: Any) -> str:
        if not request.path:
            raise InputError("the path is empty")
        path = Path(request.path).expanduser().absolute()
        return f"{verb} {action(path)} object(s) {preposition} {path}"

    return handle
