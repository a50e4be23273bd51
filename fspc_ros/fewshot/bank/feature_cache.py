"""The features of a bank's clouds under one encoder, each computed once."""

from contextlib import suppress

import numpy as np

from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.bank.file import BankError
from fspc_ros.fewshot.classifier import FewShotClassifier

_ENCODED_AT_ONCE = 256
_STORED_AT_ONCE = 32  # fewer are quicker to encode at the next start than to sync to disk now


class FeatureCache:
    """Starts from what the bank has stored under the encoder's fingerprint, and adds to that."""

    def __init__(self, bank: Bank, classifier: FewShotClassifier) -> None:
        self._bank, self._classifier = bank, classifier
        stored = bank.cached_features(classifier.fingerprint)
        self._clouds = np.array(list(stored), np.int64)  # checksums
        vectors = np.frombuffer(bytearray().join(stored.values()), "<f4")
        self._features = vectors.reshape(-1, classifier.dimension)
        self._unstored: dict[int, bytes] = {}
        self._variants: dict[int, np.ndarray] = {}  # by checksum; too few to be worth storing

    def of(self, clouds: np.ndarray) -> np.ndarray:
        """(N, D) for clouds' checksums. Other clouds' features are dropped from memory."""
        features = np.empty((len(clouds), self._classifier.dimension), np.float32)
        missing = np.arange(len(clouds))
        if len(self._clouds):
            order = np.argsort(self._clouds)
            sources = order.take(np.searchsorted(self._clouds[order], clouds), mode="clip")
            self._features.take(sources, axis=0, out=features, mode="clip")
            missing = missing[self._clouds[sources] != clouds]
        for start in range(0, len(missing), _ENCODED_AT_ONCE):
            rows = missing[start : start + _ENCODED_AT_ONCE]
            features[rows] = self._classifier.describe(
                self._bank.observations(clouds[rows].tolist())
            )
        self._clouds, self._features = clouds, features
        self._store(clouds[missing], features[missing])
        return features

    def variants(self, clouds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`FewShotClassifier.describe_variants` for clouds' checksums."""
        wanted = clouds.tolist()
        if missing := [cloud for cloud in wanted if cloud not in self._variants]:
            owners, features = self._classifier.describe_variants(self._bank.observations(missing))
            self._variants |= {cloud: features[owners == i] for i, cloud in enumerate(missing)}
        self._variants = {cloud: self._variants[cloud] for cloud in wanted}
        groups = [self._variants[cloud] for cloud in wanted]
        owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        return owners, np.concatenate(groups)

    def _store(self, clouds: np.ndarray, features: np.ndarray) -> None:
        vectors = map(np.ndarray.tobytes, features.astype("<f4"))
        self._unstored.update(zip(clouds.tolist(), vectors, strict=True))
        if len(self._unstored) >= _STORED_AT_ONCE:
            with suppress(BankError):  # a read-only or full bank serves as well without
                self._bank.cache_features(self._classifier.fingerprint, self._unstored)
            self._unstored = {}
