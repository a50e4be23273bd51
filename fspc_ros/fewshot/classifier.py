"""The few-shot classifier: embed, cluster, assign."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from fspc_ros.config.classifier import ClassifierSettings, StudySettings
from fspc_ros.errors import InputError
from fspc_ros.features.encoder import Encoder
from fspc_ros.fewshot.atlas import Background, Layout, Sample
from fspc_ros.fewshot.clouds import object_points, teachable_points
from fspc_ros.fewshot.head import KernelHead, Prior
from fspc_ros.fewshot.labels import UNKNOWN, Kind
from fspc_ros.fewshot.paper import vote_in_clusters
from fspc_ros.fewshot.plain import PLAIN_HEADS
from fspc_ros.fewshot.study import cluster, reduce
from fspc_ros.fewshot.support import Support

__all__ = ["UNKNOWN", "Assignment", "Embedding", "FewShotClassifier"]


@dataclass(frozen=True, eq=False)
class Assignment:
    labels: np.ndarray  # (N,) a class, or UNKNOWN
    scores: np.ndarray  # (N,) the chance that the label is right
    familiarity: np.ndarray  # (N,) the chance that the object is of some taught class
    probabilities: np.ndarray  # (N, C) over `classes`, given that it is
    classes: np.ndarray  # (C,)


@dataclass(frozen=True, eq=False)
class Embedding:
    positions: np.ndarray  # (N, 2)
    clusters: np.ndarray  # (N,) -1 outside any cluster
    labels: np.ndarray  # (N,) as taught, or else as assigned
    taught: np.ndarray  # (N,) True for exemplars, which come first


class FewShotClassifier:
    def __init__(
        self,
        model: str | Path | None = None,
        method: str = "auto",
        use_size: bool = True,
        reject_unknown: bool = True,
        device: str = "auto",
        *,
        encoder: Encoder | None = None,
        study: StudySettings | None = None,
    ) -> None:
        self.settings = ClassifierSettings(
            model=str(model or ""),
            method=method,
            use_size=use_size,
            reject_unknown=reject_unknown,
            device=device,
        )
        self.study = study or StudySettings()
        self.encoder = encoder or Encoder(model or None, device)
        self.dimension = self.encoder.dimension
        self.fingerprint = f"{self.encoder.fingerprint}:{'sized' if use_size else 'unsized'}"
        self.revision = 0
        self._prior = Prior.of(*self.encoder.reference(use_size))
        self._state = (np.array([], str), None, None)
        self._seen = Sample()

    @property
    def classes(self) -> np.ndarray:
        return self._state[0]

    def describe(self, clouds: Sequence[np.ndarray]) -> np.ndarray:
        objects = [object_points(cloud) for cloud in clouds]
        usable = [i for i, points in enumerate(objects) if points is not None]
        features = np.zeros((len(objects), self.dimension), np.float32)
        if usable:
            features[usable] = self.encoder.encode(
                [objects[i] for i in usable], self.settings.use_size
            )
        return features

    def fit(self, clouds: Sequence[np.ndarray], labels: ArrayLike) -> "FewShotClassifier":
        return self.fit_features(self.describe([teachable_points(c) for c in clouds]), labels)

    def fit_features(self, features, labels, kinds=None) -> "FewShotClassifier":
        keep = np.ones(len(features), bool) if kinds is None else np.array(kinds) != Kind.REJECTED
        names, classes = np.unique(np.array(labels, str)[keep], return_inverse=True)
        support = Support(features[keep], classes, np.ones(len(classes), np.float32), len(names))
        self._state = (names, support, KernelHead(support, self._prior) if len(names) else None)
        self.revision += 1
        return self

    def assign(self, features: np.ndarray) -> Assignment:
        names, support, head = self._state
        if head is None or not len(features):
            n = len(features)
            return Assignment(
                np.full(n, UNKNOWN), np.ones(n), np.zeros(n), np.zeros((n, len(names))), names
            )
        probabilities, familiarity = head.judge(features)
        if self.settings.method in PLAIN_HEADS:
            probabilities = PLAIN_HEADS[self.settings.method](support)(features)
        if self.settings.method == "paper":
            positions = reduce(np.concatenate([support.features, features]), self.study.reducer)
            clusters = cluster(positions, self.study, len(names))
            probabilities, _ = vote_in_clusters(
                positions, clusters, support.classes, self.study.neighbours
            )
        known = features.any(axis=1) & ((familiarity >= 0.5) | (not self.settings.reject_unknown))
        labels = np.where(known, names[probabilities.argmax(axis=1)], UNKNOWN)
        scores = np.where(known, probabilities.max(axis=1) * familiarity, 1 - familiarity)
        return Assignment(labels, scores, familiarity, probabilities, names)

    def predict_features(self, features: np.ndarray) -> np.ndarray:
        return self.assign(features).labels

    def predict(self, clouds: Sequence[np.ndarray]) -> np.ndarray:
        return self.predict_features(self.describe(clouds))

    def score_samples(self, clouds: Sequence[np.ndarray]) -> np.ndarray:
        return self.assign(self.describe(clouds)).familiarity

    def suggest_features(self, features: np.ndarray, count: int) -> np.ndarray:
        return np.argsort(self.assign(features).familiarity)[:count]

    def observe_features(self, features: np.ndarray) -> None:
        self._seen.add(features)

    def embedding(self, features: np.ndarray | None = None) -> Embedding:
        names, support, head = self._state
        seen = self._seen.features(self.dimension) if features is None else features
        taught = seen[:0] if head is None else head.anchors.features
        layout = Layout.of(np.concatenate([taught, seen]), lambda f: f)
        labels = np.concatenate(
            [names[head.anchors.classes] if head else names, self.assign(seen).labels]
        )
        return Embedding(
            layout.positions, layout.clusters, labels, np.arange(len(labels)) < len(taught)
        )

    def warm_up(self) -> None:
        pass

    def close(self) -> None:
        pass
