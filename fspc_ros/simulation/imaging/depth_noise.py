"""What a depth camera makes of a perfect depth image."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from fspc_ros.geometry.jit import kernel
from fspc_ros.simulation.mesh import log_uniform, pick


@dataclass(frozen=True)
class CameraModel:
    """A camera that triangulates, so that its errors are even in inverse depth (1/m).

    Lengths in the image are in pixels at a width of 640. The defaults resemble a Kinect.
    """

    field_of_view: float = 1.1
    aspect: float = 0.75
    max_range: float = 8
    baseline: float = 0.075
    noise: float = 0.0011
    noise_grain: float = 2.5
    waviness: float = 0.0005
    step: float = 0.00285
    edge_jitter: float = 0.7
    blur: float = 1.2
    # The share of pixels on a depth edge that land between its two sides.
    flying: float = 0.03
    # Surfaces steeper than this tangent of the angle of incidence return nothing.
    steepest: float = 7
    holes: float = 0.01
    # The driver smooths over this many pixels, and then drops the ramps that this leaves at edges.
    smoothing: float = 0

    @classmethod
    def random(cls, rng: Generator) -> "CameraModel":
        """Structured light, or a wider and wavier stereo camera."""
        stereo = rng.random() < 0.3
        return cls(
            field_of_view=rng.uniform(1.15, 1.5) if stereo else rng.uniform(1, 1.15),
            aspect=pick(rng, 0.75, 0.5625) if stereo else 0.75,
            max_range=rng.uniform(4, 10),
            baseline=rng.uniform(0.02, 0.09) * pick(rng, -1, 1),
            noise=log_uniform(rng, 0.0005, 0.003),
            noise_grain=rng.uniform(1.5, 5),
            waviness=log_uniform(rng, 0.0006, 0.0025)
            if stereo
            else log_uniform(rng, 0.0002, 0.0018),
            step=0.0007 if stereo else rng.uniform(0.002, 0.0032),
            edge_jitter=rng.uniform(0.3, 1.3),
            blur=rng.uniform(0.7, 2.2),
            flying=rng.uniform(0, 0.6) if stereo else rng.uniform(0, 0.06),
            steepest=rng.uniform(4, 12),
            holes=pick(rng, 0, 0, log_uniform(rng, 0.002, 0.05)),
            smoothing=pick(rng, 0, 0, rng.uniform(0.8, 3)),
        )


def measure(
    depth: np.ndarray, faces: np.ndarray, focal: float, camera: CameraModel, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The depth as measured (NaN for none), and the triangle that each pixel then shows."""
    shape, pixel = depth.shape, depth.shape[1] / 640
    nearness = 1 / depth
    lost = _shadowed(nearness * np.float32(focal * camera.baseline))
    lost |= _steepness(nearness, focal) > camera.steepest * np.exp(
        0.15 * _speckle(rng, shape, 4 * pixel)
    )

    # Matching windows make outlines ragged.
    jitter = [_speckle(rng, shape, 3 * pixel) * camera.edge_jitter * pixel for _ in range(2)]
    source = np.ravel_multi_index(
        tuple(np.rint(np.indices(shape) + jitter).astype(int)), shape, mode="clip"
    )
    across_edge = np.abs(nearness.take(source) - nearness) > 0.02 * nearness
    nearness = np.where(across_edge, nearness.take(source), nearness)
    faces = np.where(across_edge, faces.take(source), faces)
    lost = lost.take(source) | (nearness < 1 / camera.max_range) | (nearness > 1 / 0.3)

    blurred = ndimage.gaussian_filter(nearness, camera.blur * pixel, truncate=2.5)
    shift = np.abs(blurred - nearness)
    flying = (rng.random(shape, np.float32) < camera.flying) & (shift < 0.2 * nearness)
    nearness = np.where((shift < 0.004 * nearness) | flying, blurred, nearness)
    nearness += camera.noise * _speckle(rng, shape, camera.noise_grain * pixel)
    nearness += camera.waviness * _speckle(rng, shape, 30 * pixel)
    nearness = np.rint(nearness / camera.step) * camera.step
    if camera.smoothing:
        nearness = ndimage.gaussian_filter(nearness, camera.smoothing * pixel, truncate=2.5)
        lost |= np.hypot(*np.gradient(nearness)) * focal > camera.steepest * nearness
    if camera.holes:
        blobs = _speckle(rng, shape, 25 * pixel) + 0.3 * _speckle(rng, shape, 4 * pixel)
        lost |= blobs > np.quantile(blobs[::4, ::4], 1 - camera.holes)
    return 1 / np.where(lost | (nearness <= 0), np.nan, nearness).astype(np.float32), faces


def _speckle(rng: Generator, shape: tuple[int, ...], grain: float) -> np.ndarray:
    """Noise of about unit variance that is smooth over `grain` pixels."""
    if grain <= 1:
        return rng.standard_normal(shape, np.float32)
    field = 1.5 * rng.standard_normal([int(n / grain) + 2 for n in shape], np.float32)
    for n in shape[::-1]:
        whole, part = np.divmod(np.arange(n, dtype=np.float32)[:, None] / np.float32(grain), 1)
        rows = whole[:, 0].astype(int)
        field = field.T[rows] * (1 - part) + field.T[rows + 1] * part
    return field


def _steepness(nearness: np.ndarray, focal: float) -> np.ndarray:
    """Roughly the tangent of the angle of incidence; the gentler side counts, so edges don't."""
    padded, slopes = np.pad(nearness, 1, mode="edge"), []
    for steps in (np.diff(padded[:, 1:-1], axis=0), np.diff(padded[1:-1], axis=1).T):
        slopes.append(np.minimum(np.abs(steps[1:]), np.abs(steps[:-1])))
    return focal * np.hypot(slopes[0], slopes[1].T) / np.maximum(nearness, 1e-6)


@kernel
def _shadowed(disparity: np.ndarray) -> np.ndarray:
    """Pixels that something nearer hides from the projector, which sits to one side."""
    height, width = disparity.shape
    side = 1 if disparity.sum() >= 0 else -1
    hidden = np.zeros((height, width), np.bool_)
    for v in range(height):
        reached = -np.inf
        for i in range(width):
            u = i if side > 0 else width - 1 - i
            column = i + side * disparity[v, u]
            hidden[v, u] = column < reached - 0.5
            reached = max(reached, column)
    return hidden
