"""Keeps a classifier in step with a bank: the one way in which any interface teaches."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from fspc_ros.config.classifier import Transfer
from fspc_ros.errors import InputError
from fspc_ros.fewshot.bank import Bank, Exemplar
from fspc_ros.fewshot.bank_file import BankBusyError
from fspc_ros.fewshot.classifier import FewShotClassifier
from fspc_ros.fewshot.clouds import kept_points, object_points
from fspc_ros.fewshot.feature_cache import FeatureCache
from fspc_ros.fewshot.labels import Kind, clean_label


class Teacher:
    """Any thread may call. When a change returns, it is on disk and the classifier knows it.

    A refusal is an `FspcError`, after which the classifier still serves what it knew.
    """

    def __init__(self, bank: Bank, classifier: FewShotClassifier) -> None:
        self.bank = bank
        self.classifier = classifier
        self.revision = 0  # the bank's, as the classifier knows it
        self._lock = threading.RLock()
        self._stamp: tuple[int, ...] | None = None
        self._features = FeatureCache(bank, classifier)
        self._exemplars: tuple[int | None, dict[int, Exemplar]] = (None, {})
        self._learn()

    def exemplars(self) -> dict[int, Exemplar]:
        """By id. The bank is read once a revision."""
        revision = self.revision
        if self._exemplars[0] != revision:
            self._exemplars = revision, {found.id: found for found in self.bank.exemplars()}
        return self._exemplars[1]

    def add(
        self,
        label: str,
        clouds: Sequence[np.ndarray],
        source: str = "",
        correcting: Sequence[int] = (),
    ) -> list[int]:
        """Teach that these objects (z up) are `label`, as are the exemplars in `correcting`.

        Returns the new exemplars' ids.
        """
        with self._changing():
            return self.bank.add(label, clouds, source, correcting=correcting)

    def reject(self, label: str, clouds: Sequence[np.ndarray], source: str = "") -> list[int]:
        """Teach that these objects are not `label`."""
        with self._changing():
            if clean_label(label) not in self.bank.counts():
                raise InputError(f"the bank has no label '{label}' to reject")
            return self.bank.add(label, clouds, source, Kind.REJECTED)

    def rename(self, old: str, new: str) -> int:
        with self._changing():
            return self.bank.rename(old, new)

    def remove(self, label: str | None = None, ids: Iterable[int] = ()) -> int:
        with self._changing():
            return self.bank.remove(label, ids)

    def undo(self) -> str:
        with self._changing():
            return self.bank.undo()

    def merge(self, path: str | Path) -> int:
        with self._changing():
            return self.bank.merge(path)

    def adapt(
        self, clouds: Sequence[np.ndarray], source: str = "", method: Transfer = "auto"
    ) -> dict[str, int]:
        """Carry the taught labels over to unlabelled objects from a new sensor or place.

        The best matches join the bank as model-labelled exemplars, in place of those of any
        earlier adaptation. Returns how many each label gained.
        """
        objects = [kept_points(cloud) for cloud in clouds if object_points(cloud) is not None]
        features = self.classifier.describe(objects)
        with self._changing():
            self.refresh()
            chosen, labels = self.classifier.transfer_labels(features, method)
            self.bank.replace_model_labelled(labels.tolist(), [objects[i] for i in chosen], source)
        return dict(sorted(Counter(labels.tolist()).items()))

    def refresh(self) -> bool:
        """Learn what another process changed, and say whether it had. Cheap enough to poll.

        While the bank is being written this returns False at once: poll again.
        """
        if not self._lock.acquire(blocking=False):
            return False
        try:
            stamp = self.bank.settled_stamp()
            unread = stamp is None or stamp != self._stamp
            if changed := unread and self.bank.revision(wait=0) != self.revision:
                self._learn()
            self._stamp = stamp
            return changed
        except BankBusyError:
            return False
        finally:
            self._lock.release()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock:
            yield
            self._learn()

    def _learn(self) -> None:
        revision, rows = self.bank.contents()
        features = self._features.of(rows["cloud"])
        self.classifier.fit_features(features, rows["label"], rows["kind"])
        self.revision = revision
