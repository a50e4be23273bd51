"""Bringing the labels of a map's objects up to date after teaching."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from fspc_ros.fewshot.bank import Exemplar
from fspc_ros.fewshot.classifier import FewShotClassifier
from fspc_ros.mapping.tracking.track import Track


def relabel(
    tracks: Sequence[Track], classifier: FewShotClassifier, exemplars: Mapping[int, Exemplar]
) -> None:
    """Classify every object's stored views again, in one batch. `exemplars` is by id."""
    if not tracks:
        return
    witnesses = [track.evidence.witnesses(track.radius) for track in tracks]
    glimpses = [glimpse for group in witnesses for glimpse in group]
    named = classifier.assign(np.array([glimpse.features for glimpse in glimpses]))
    answers = zip(glimpses, named.labels.tolist(), named.scores.tolist(), strict=True)
    classes = set(named.classes.tolist())
    for track, group in zip(tracks, witnesses, strict=True):
        lessons = track.evidence.standing_lessons(exemplars)
        track.evidence.reconsider(islice(answers, len(group)), classes, lessons)
        track.changed()
