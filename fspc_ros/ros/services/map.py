"""The services that ask the object map, and keep it in files."""

from pathlib import Path
from typing import Any

from std_srvs.srv import Trigger

from fspc_ros.errors import InputError
from fspc_ros.io.poses.tf import TransformTree
from fspc_ros.mapping.perception import Perception
from fspc_ros.mapping.snapshot import TrackedObject
from fspc_ros.msg import MapObject
from fspc_ros.ros.output.messages import box_poses, box_size, time_message
from fspc_ros.ros.services.frames import is_given, point_in_map
from fspc_ros.ros.services.requests import Requests
from fspc_ros.srv import FindObjects, MapFile, SuggestObjects


class MapServices:
    def __init__(self, requests: Requests, perception: Perception, tree: TransformTree) -> None:
        self._perception, self._tree = perception, tree
        requests.serve("find_objects", FindObjects, self._find)
        requests.serve("suggest", SuggestObjects, self._suggest)
        requests.serve("save_map", MapFile, self._save)
        requests.serve("load_map", MapFile, self._load)
        requests.serve("export_map", MapFile, self._export)
        requests.serve("clear_map", Trigger, self._clear)

    def _find(self, request: Any, response: Any) -> str:
        self._perception.refresh(wait=0)  # so that a script can ask right after `fspc teach`
        view = self._perception.view()
        near = point_in_map(request.near, view, self._tree) if is_given(request.near) else None
        return self._answer(self._perception.find(request.label, near), response)

    def _suggest(self, request: Any, response: Any) -> str:
        return self._answer(self._perception.suggest(request.count), response)

    def _answer(self, objects: list[TrackedObject], response: Any) -> str:
        view = self._perception.view()
        response.header.frame_id = view.frame_id
        response.header.stamp = time_message(view.scan.stamp if view.scan else 0.0)
        response.objects = [
            MapObject(
                id=found.id,
                label=found.label,
                score=float(found.score),
                pose=pose,
                size=box_size(found.box),
                visible=found.visible,
            )
            for found, pose in zip(objects, box_poses([o.box for o in objects]), strict=True)
        ]
        return f"{len(objects)} of the map's {len(view.objects)} object(s)"

    def _save(self, request: Any, _: Any) -> str:
        count = self._perception.save(path := _path(request))
        return f"saved {count} object(s) to {path}"

    def _load(self, request: Any, _: Any) -> str:
        count = self._perception.load(path := _path(request))
        return f"loaded {count} object(s) from {path}"

    def _export(self, request: Any, _: Any) -> str:
        count = self._perception.export(path := _path(request))
        return f"exported {count} object(s) to {path}"

    def _clear(self, *_: Any) -> str:
        self._perception.reset()
        return "forgot what the sensor has shown; the bank and a loaded map stay"


def _path(request: Any) -> Path:
    if not request.path:
        raise InputError("the path is empty")
    return Path(request.path).expanduser().absolute()
