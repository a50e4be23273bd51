"""The few-shot classifier: embed, cluster, assign."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fspc_ros.config.classifier import ClassifierSettings, Method, Strategy, StudySettings, Transfer
from fspc_ros.errors import InputError
from fspc_ros.features.encoder import Encoder
from fspc_ros.fewshot.active.adaptation import transfer
from fspc_ros.fewshot.active.suggestions import suggest
from fspc_ros.fewshot.answers import Assignment, Embedding
from fspc_ros.fewshot.background import Background
from fspc_ros.fewshot.clouds import has_shape, object_points, teachable_points
from fspc_ros.fewshot.embedding.atlas import Atlas
from fspc_ros.fewshot.embedding.tsne import tsne
from fspc_ros.fewshot.head import Head
from fspc_ros.fewshot.knowledge import Knowledge
from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.fewshot.lessons import Lessons
from fspc_ros.fewshot.prior import Prior
from fspc_ros.fewshot.support import Support

__all__ = ["UNKNOWN", "Assignment", "Embedding", "FewShotClassifier"]

JOINT_BATCH = 16  # objects, from which `predict` maps them together with the exemplars
_MOST_JOINT = 1500  # the rest of a batch is placed among a sample of this many
_PRIORS: dict[str, Prior] = {}  # by fingerprint


class FewShotClassifier:
    """Names objects from a few exemplars. A cloud is (n, 3) in metres, with z up.

    Until it is fitted, everything is unknown. Any thread may call, also while another teaches.
    Each call on clouds has a twin on the features that `describe` gives.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        method: Method = "auto",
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
        self.revision = 0  # grows whenever labels may have changed
        if self.fingerprint not in _PRIORS:
            _PRIORS[self.fingerprint] = Prior.of(*self.encoder.reference(use_size))
        self.prior = _PRIORS[self.fingerprint]
        self._knowledge: Knowledge | None = None
        self._atlas = Atlas(self.prior)
        self._teaching = threading.RLock()
        self._refits = Background(self._refit)

    @property
    def classes(self) -> np.ndarray:
        knowledge = self._knowledge
        return knowledge.lessons.names if knowledge else np.array([], str)

    def fit(self, clouds: Sequence[np.ndarray], labels: Any) -> "FewShotClassifier":
        """Learn these exemplars, in the place of any earlier ones."""
        return self.fit_features(self.describe([teachable_points(c) for c in clouds]), labels)

    def predict(self, clouds: Sequence[np.ndarray]) -> np.ndarray:
        """Labels, `unknown` where rejected. The objects of a large batch affect each other."""
        return self.predict_features(self.describe(clouds))

    def score_samples(self, clouds: Sequence[np.ndarray]) -> np.ndarray:
        """The chance that each object is of some taught class."""
        return self.assign(self.describe(clouds)).familiarity

    def suggest(
        self, clouds: Sequence[np.ndarray], count: int, strategy: Strategy = "auto"
    ) -> np.ndarray:
        """The indices of the objects most worth labelling, best first."""
        return self.suggest_features(self.describe(clouds), count, strategy)

    def observe(self, clouds: Sequence[np.ndarray]) -> "FewShotClassifier":
        """Keep unlabelled objects in the map, where they vote from now on. Blocks for the refit."""
        self._remember(self.describe(clouds))
        with self._teaching:
            self._refit()
            self._adopt(self._knowledge)
        return self

    def adapt(self, clouds: Sequence[np.ndarray], method: Transfer = "auto") -> "FewShotClassifier":
        """Learn from unlabelled objects of a new sensor or place, instead of any earlier such."""
        return self.adapt_features(self.describe(clouds), method)

    def undo_adaptation(self) -> "FewShotClassifier":
        with self._teaching:
            if self._knowledge:
                lessons = self._knowledge.lessons
                self._learn(replace(lessons, model_labelled=lessons.taught.take(slice(0))))
        return self

    def describe(self, clouds: Sequence[np.ndarray]) -> np.ndarray:
        """(N, D) features. A cloud without a shape gets zeros, which are always unknown."""
        objects = {
            i: p for i, cloud in enumerate(clouds) if (p := object_points(cloud)) is not None
        }
        features = np.zeros((len(clouds), self.dimension), np.float32)
        if objects:
            encoded = self.encoder.encode(list(objects.values()), self.settings.use_size)
            features[list(objects)] = encoded
        return features

    def fit_features(
        self, features: np.ndarray, labels: Any, kinds: Any = None
    ) -> "FewShotClassifier":
        """`kinds` gives each row's `Kind`, if not all are taught."""
        self._learn(Lessons.of(self._checked(features).copy(), labels, kinds))
        return self

    def assign(self, features: np.ndarray, jointly: bool = False) -> Assignment:
        """Place each object in the kept map, or else map the batch `jointly`. Changes no state."""
        knowledge, features = self._knowledge, self._checked(features)
        if knowledge is None:
            return Assignment.unknown(len(features))
        shaped = has_shape(features)
        if self.settings.method == "paper" and len(features):
            verdict = knowledge.judge_as_published(features, self._atlas.seen, self.study)
        elif self.settings.method == "auto" and jointly and shaped.sum() >= JOINT_BATCH:
            batch = np.random.default_rng(0).permutation(np.flatnonzero(shaped))[:_MOST_JOINT]
            points = self.prior.project(np.concatenate([features[batch], self._atlas.seen]))
            verdict = knowledge.mapped_with(points).judge(features)
        else:
            verdict = knowledge.judge(features)
        return Assignment.of(verdict, knowledge.lessons.names, shaped, self.settings.reject_unknown)

    def predict_features(self, features: np.ndarray) -> np.ndarray:
        return self.assign(features, jointly=True).labels

    def suggest_features(
        self, features: np.ndarray, count: int, strategy: Strategy = "auto"
    ) -> np.ndarray:
        knowledge, features = self._knowledge, self._checked(features)
        shaped = np.flatnonzero(has_shape(features))
        points = self.prior.project(features if len(shaped) == len(features) else features[shaped])
        rng = np.random.default_rng(self.revision)
        return shaped[suggest(knowledge.head if knowledge else None, points, count, strategy, rng)]

    def observe_features(self, features: np.ndarray) -> None:
        """For a live loop: the map is refitted in the background, and no label changes by that.

        The new map's clusters count from the next teaching on.
        """
        self._remember(features)
        self._refits.request()

    def adapt_features(
        self, features: np.ndarray, method: Transfer = "auto"
    ) -> "FewShotClassifier":
        with self._teaching:
            lessons, carried, _ = self._transfer(features, method)
            self._learn(replace(lessons, model_labelled=carried))
        return self

    def transfer_labels(
        self, features: np.ndarray, method: Transfer = "auto"
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows that `adapt` would learn from, and their labels. Changes no state."""
        lessons, carried, rows = self._transfer(features, method)
        return rows, lessons.names[carried.classes]

    def embedding(self) -> Embedding:
        """The kept map, with what has been taught and seen since its last refit placed in it."""
        knowledge, features = self._knowledge, self._atlas.seen
        labels, taught = self.assign(features).labels, np.zeros(len(features), bool)
        if knowledge:
            anchors = knowledge.head.anchors
            features = np.concatenate([anchors.features, features])
            labels = np.concatenate([knowledge.lessons.names[anchors.classes], labels])
            taught = np.concatenate([anchors.weights >= 1, taught])
        return Embedding(*self._atlas.locate(features), labels, taught)

    def warm_up(self) -> None:
        """Load the kernels now: Numba holds the GIL to do so, which would stall a frame loop."""
        points = self.prior.project(np.eye(8, self.dimension, dtype=np.float32))
        tsne(points)  # Not DBSCAN, whose import can wait until the first results are out.
        Support.of(points, np.zeros(8, np.int64), 1).condensed(4)
        suggest(None, points, 1, "auto", np.random.default_rng(0))

    def close(self) -> None:
        """End the background refits."""
        self._refits.close()

    def _checked(self, features: np.ndarray) -> np.ndarray:
        features = np.asarray(features, np.float32)
        if len(features) and features.shape[1:] != (self.dimension,):
            raise InputError(f"features are (N, {self.dimension}), not {features.shape}")
        if not np.isfinite(features).all():
            raise InputError("features must be finite")
        return features.reshape(-1, self.dimension)

    def _learn(self, lessons: Lessons) -> None:
        with self._teaching:
            known = len(lessons.names) > 0
            self._adopt(Knowledge.of(lessons, self.prior, self.settings.method) if known else None)

    def _adopt(self, knowledge: Knowledge | None) -> None:
        layout, seen = self._atlas.layout, self._atlas.seen
        if knowledge and layout and len(seen) and self.settings.method == "auto":
            knowledge = knowledge.among(self.prior.project(seen), layout)
        self._knowledge = knowledge
        self.revision += 1

    def _remember(self, features: np.ndarray) -> None:
        features = self._checked(features)
        self._atlas.remember(features[has_shape(features)])

    def _refit(self) -> None:
        self._atlas.refit(self._anchors)

    def _anchors(self) -> np.ndarray:
        knowledge = self._knowledge
        return knowledge.head.anchors.features if knowledge else self._atlas.seen[:0]

    def _transfer(
        self, features: np.ndarray, method: Transfer
    ) -> tuple[Lessons, Support, np.ndarray]:
        knowledge, features = self._knowledge, self._checked(features)
        if knowledge is None:
            raise InputError("there is nothing to adapt: teach some objects first")
        lessons, shaped = knowledge.lessons, np.flatnonzero(has_shape(features))
        if not len(shaped):
            raise InputError("there are no objects to adapt to")
        head = knowledge.head
        if len(lessons.model_labelled):
            head = Head(lessons.taught, self.prior, lessons.rejected)
        rows, classes = transfer(method, head, self.prior.project(features[shaped]))
        rows = shaped[rows]
        return lessons, Support.of(features[rows], classes, len(lessons.names)), rows
