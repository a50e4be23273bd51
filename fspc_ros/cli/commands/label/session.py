"""A recording's objects and which are answered, kept beside the bank so that a run can resume."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from fspc_ros.cli.commands.label.sketch import crop_scene
from fspc_ros.cli.fleet.spread import fingerprint
from fspc_ros.cli.inputs.recognition import Recognition
from fspc_ros.cli.inputs.unlabelled import UnlabelledObject, recorded_objects
from fspc_ros.errors import InputError
from fspc_ros.geometry.observation import Observation
from fspc_ros.io.files import reading, writing
from fspc_ros.io.models import load_model, save_model

_KIND = "objects to label"


class Session:
    """The first run plays the recording through. Later ones start at the next question."""

    def __init__(self, recognition: Recognition, source: Path, restart: bool = False) -> None:
        self.name = source.name
        # What decides the objects; the bank's own path, the encoder, device and least score do not.
        choices = replace(recognition.options, bank=None, model=None, device="", min_score=0)
        key = hashlib.sha256(repr((choices, fingerprint(source.resolve()))).encode()).hexdigest()[
            :16
        ]
        folder = recognition.bank.with_name(f"{recognition.bank.name}.labelling")
        objects_file = folder / f"{key}.safetensors"
        self._answered_file = folder / f"{key}.json"
        if restart or not objects_file.exists():
            found = recorded_objects(recognition, source, crop_scene)
            if not found:
                raise InputError(f"{source} shows no objects: `fspc classify` will say why")
            self.set_answered([])
            _save(objects_file, found)
        self.objects = _load(objects_file)
        with reading(self._answered_file):
            self.answered = [int(number) for number in json.loads(self._answered_file.read_bytes())]

    def unanswered(self) -> np.ndarray:
        """The numbers of the objects that are neither named nor skipped."""
        return np.setdiff1d(np.arange(len(self.objects)), self.answered)

    def set_answered(self, numbers: list[int]) -> None:
        self.answered = numbers
        with writing(self._answered_file) as draft:
            draft.write_text(json.dumps(numbers))


def _save(path: Path, objects: list[UnlabelledObject]) -> None:
    tensors = {}
    for number, found in enumerate(objects):
        tensors[f"{number}.scene"] = np.asarray(found.scene)
        tensors.update({f"{number}.{i}": view.points for i, view in enumerate(found.views)})
        tensors[f"{number}.surroundings"] = np.array([view.surroundings for view in found.views])
    notes = [(len(found.views), found.place) for found in objects]
    save_model(path, _KIND, tensors, {"objects": notes})


def _load(path: Path) -> list[UnlabelledObject]:
    tensors, metadata = load_model(path, _KIND)
    objects = []
    for number, (count, place) in enumerate(metadata["objects"]):
        around = tensors[f"{number}.surroundings"]
        views = [Observation(tensors[f"{number}.{i}"], around[i]) for i in range(count)]
        objects.append(UnlabelledObject(views, place, tensors[f"{number}.scene"]))
    return objects
