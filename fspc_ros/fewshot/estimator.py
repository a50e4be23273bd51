"""What scikit-learn's tools, `copy` and `pickle` ask of a classifier.

`BaseEstimator` is not the base, because importing it would add a second to every start.
"""

from typing import Any, TypeVar

from fspc_ros.errors import InputError

AnyEstimator = TypeVar("AnyEstimator", bound="Estimator")


class Estimator:
    """A subclass keeps its constructor's arguments, and can hand over what it has learnt."""

    _arguments: dict[str, Any]
    _estimator_type = "classifier"  # before scikit-learn 1.6
    classes: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._arguments)

    def set_params(self: AnyEstimator, **changes: Any) -> AnyEstimator:
        """What was learnt stays, unless the features change: then fit again."""
        if unknown := changes.keys() - self._arguments.keys():
            raise InputError(f"{type(self).__name__} has no parameter {', '.join(sorted(unknown))}")
        self._rebuild(self._arguments | changes, self._learnt())
        return self

    def __getstate__(self) -> tuple[dict[str, Any], Any]:
        return self._arguments, self._learnt()

    def __setstate__(self, state: tuple[dict[str, Any], Any]) -> None:
        if not self._rebuild(*state):
            raise InputError("this classifier was fitted with another encoder: use a bank instead")

    def __sklearn_clone__(self: AnyEstimator) -> AnyEstimator:
        return type(self)(**self._arguments)

    def __sklearn_is_fitted__(self) -> bool:
        return len(self.classes) > 0

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def _rebuild(self, arguments: dict[str, Any], learnt: Any) -> bool:
        type(self).__init__(self, **arguments)
        return self._relearn(learnt)

    def _learnt(self) -> Any:
        raise NotImplementedError

    def _relearn(self, learnt: Any) -> bool:
        """False if it was learnt on other features, and so is of no use."""
        raise NotImplementedError
