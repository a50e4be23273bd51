"""Few-shot object recognition in point clouds."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fspc_ros.fewshot.classifier import FewShotClassifier
    from fspc_ros.pipeline import Pipeline
    from fspc_ros.segmentation.segmenter import segment
    from fspc_ros.semantics.labeller import PointLabeller

# A source checkout must also find the generated fspc_ros.srv in the install space.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"
__all__ = ["FewShotClassifier", "Pipeline", "PointLabeller", "segment"]

_HOMES = {
    "FewShotClassifier": "fewshot.classifier",
    "Pipeline": "pipeline",
    "PointLabeller": "semantics.labeller",
    "segment": "segmentation.segmenter",
}


def __getattr__(name: str) -> Any:
    # On first use, because torch and Numba take seconds to import and `fspc --help` needs neither.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
