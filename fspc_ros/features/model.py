"""An encoder's trained parts, and their file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from fspc_ros.errors import InputError
from fspc_ros.features.inputs import Prepare, network_inputs, unit_sphere_inputs
from fspc_ros.features.pointnet import CellPointNet
from fspc_ros.features.published import PublishedPointNet
from fspc_ros.io.models import load_model, save_model
from fspc_ros.networks.compiled import compiled
from fspc_ros.networks.matmul import Affine
from fspc_ros.networks.operations import Values, product

SHIPPED = Path(__file__).with_name("encoder.safetensors")


@dataclass(frozen=True)
class Architecture:
    network: Callable[[], CellPointNet | PublishedPointNet]
    prepare: Prepare
    reach: float  # No input is larger than this.
    whitened: int | None  # Features kept after whitening; None leaves them as the network gives.
    cpu_batch: int  # Objects whose activations fit in a core's cache.


ARCHITECTURES = {
    "cells": Architecture(CellPointNet, network_inputs, 4.0, 112, 16),
    "published": Architecture(PublishedPointNet, unit_sphere_inputs, 1.0, None, 2),
}


@dataclass(frozen=True)
class Reference:
    """Objects that were not trained on, from which a classifier learns what distances mean."""

    shapes: np.ndarray  # (2, M, features): without size, and with it
    sizes: np.ndarray  # (M, SIZES)
    classes: np.ndarray  # (M,)


class EncoderModel(nn.Module):
    """A network and the projection of its features, one without size and one with it."""

    centre: Any
    projection: Any

    def __init__(self, name: str) -> None:
        super().__init__()
        if name not in ARCHITECTURES:
            raise InputError(f"architecture {name!r} is not one of {', '.join(ARCHITECTURES)}")
        self.name, self.architecture = name, ARCHITECTURES[name]
        self.network = self.architecture.network()
        self.metric = True  # Whether it was trained on true sizes.
        width, kept = self.network.width, self.architecture.whitened
        self.dimension = kept or width
        self.register_buffer("centre", torch.zeros(2, width))
        self.register_buffer("projection", torch.ones((2, width, kept) if kept else 2))

    @property
    def is_trained(self) -> bool:
        return bool(self.centre.any())

    def forward(self, inputs: Values, sizes: Values, use_size: bool) -> Values:
        """Shape features (B, dimension), about the origin and of length 1 on average."""
        centred = self.unprojected(inputs, sizes, use_size) - self.centre[int(use_size)]
        projection = self.projection[int(use_size)]
        return product(centred, projection) if self.architecture.whitened else centred * projection

    def unprojected(self, inputs: Values, sizes: Values, use_size: bool) -> Values:
        return self.network(inputs, sizes, float(use_size and self.metric))

    def compiled(self) -> "EncoderModel":
        twin = compiled(self)
        if self.architecture.whitened:
            vars(twin)["projection"] = [Affine(matrix) for matrix in twin.projection]
        return twin


def save_encoder(
    path: Path, model: EncoderModel, reference: Reference, training: dict[str, Any]
) -> None:
    """`training` records how the model was made. Matrices are stored in half precision."""
    tensors = {
        name: (value.half() if value.ndim > 1 else value).cpu().numpy()
        for name, value in model.state_dict().items()
    }
    tensors["reference.shapes"] = reference.shapes.astype(np.float16)
    tensors["reference.sizes"] = reference.sizes
    tensors["reference.classes"] = reference.classes.astype(np.int32)
    metadata = {"architecture": model.name, "metric": model.metric, "training": training}
    save_model(path, "encoder", tensors, metadata)


def load_encoder(path: Path) -> tuple[EncoderModel, Reference]:
    tensors, metadata = load_model(path, "encoder")
    try:
        with torch.random.fork_rng(devices=[]):  # Loading must not disturb the caller's seed.
            model = EncoderModel(metadata["architecture"])
        model.metric = metadata["metric"]
        shapes, sizes, classes = (
            tensors.pop(f"reference.{name}") for name in ("shapes", "sizes", "classes")
        )
        model.load_state_dict({name: torch.tensor(value) for name, value in tensors.items()})
    except (KeyError, RuntimeError) as error:
        raise InputError(f"{path} is damaged: it does not hold a whole encoder") from error
    return model.eval(), Reference(shapes.astype(np.float32), sizes, classes)
