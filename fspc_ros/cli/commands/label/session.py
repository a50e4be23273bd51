"""A recording's objects and which of them are settled, kept beside the bank between sittings."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from fspc_ros.cli.fleet.spread import stamped
from fspc_ros.cli.inputs.recognition import Recognition
from fspc_ros.cli.inputs.unlabelled import Sighted, harvest
from fspc_ros.errors import InputError
from fspc_ros.io.files import reading, writing
from fspc_ros.io.models import load_model, save_model

_KIND = "objects to label"


class Questionnaire:
    """The first sitting plays the recording through. Later ones start at the next question."""

    def __init__(self, recognition: Recognition, source: Path, restart: bool = False) -> None:
        self.name = source.name
        # What decides the objects; the bank's own path, the encoder and the device do not.
        choices = replace(recognition, bank=Path(), model=None, device="")
        key = hashlib.sha256(repr((choices, stamped(source.resolve()))).encode()).hexdigest()[:16]
        folder = recognition.bank.with_name(f"{recognition.bank.name}.labelling")
        objects_file = folder / f"{key}.safetensors"
        self._settled_file = folder / f"{key}.json"
        if restart or not objects_file.exists():
            found = list(harvest(recognition, source))
            if not found:
                raise InputError(f"{source} shows no objects: `fspc classify` will say why")
            self.settle([])
            _save(objects_file, found)
        self.objects = _load(objects_file)
        with reading(self._settled_file):
            self.settled = [int(number) for number in json.loads(self._settled_file.read_bytes())]

    def open(self) -> np.ndarray:
        """The numbers of the objects that are neither named nor skipped."""
        return np.setdiff1d(np.arange(len(self.objects)), self.settled)

    def settle(self, numbers: list[int]) -> None:
        self.settled = numbers
        with writing(self._settled_file) as draft:
            draft.write_text(json.dumps(numbers))


def _save(path: Path, objects: list[Sighted]) -> None:
    tensors = {}
    for number, found in enumerate(objects):
        tensors[f"{number}.scene"] = found.scene
        tensors.update({f"{number}.{view}": points for view, points in enumerate(found.views)})
    notes = [(len(found.views), found.whereabouts) for found in objects]
    save_model(path, _KIND, tensors, {"objects": notes})


def _load(path: Path) -> list[Sighted]:
    tensors, metadata = load_model(path, _KIND)
    objects = []
    for number, (count, whereabouts) in enumerate(metadata["objects"]):
        views = [tensors[f"{number}.{view}"] for view in range(count)]
        objects.append(Sighted(views, whereabouts, tensors[f"{number}.scene"]))
    return objects
