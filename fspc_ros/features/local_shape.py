"""The shape of a cloud around each of its samples: flat, a line or a blob, and its attitude."""

import numpy as np

from fspc_ros.geometry.bits import WORD, bits_below, lowest_bit
from fspc_ros.geometry.jit import f32, finite_kernel, inline_kernel, u64

FIGURES = 13
_RUN = 16  # Successive samples that share one search, as they lie close together.
_PADDING = 64  # Points that a vectorised loop takes at once.


@finite_kernel
def local_shapes(cloud: np.ndarray, samples: np.ndarray, reach: float) -> np.ndarray:
    """(FIGURES, K) of the points (3, n) within `reach` of samples (3, K), which are among them."""
    moments = np.empty((10, samples.shape[1]), np.float32)
    room = -(-cloud.shape[1] // _PADDING) * _PADDING
    near, gaps = np.empty((3, room), np.float32), np.full(room, 1e9, np.float32)
    scale = f32(1) / reach
    for first in range(0, samples.shape[1], _RUN):
        last = min(first + _RUN, samples.shape[1])
        _gaps_to_box(cloud, samples[:, first:last], gaps)
        count = 0
        for start in range(0, room, WORD):
            bits = bits_below(gaps, start, reach * reach)
            while bits:
                point = u64(start + lowest_bit(bits))
                bits &= bits - 1
                for axis in range(3):
                    near[axis, u64(count)] = cloud[axis, point] * scale
                count += 1
        padded = -(-count // _PADDING) * _PADDING
        near[:, count:padded] = 1e6
        for k in range(first, last):
            x, y, z = samples[0, k] * scale, samples[1, k] * scale, samples[2, k] * scale
            for row, moment in enumerate(_moments(near, padded, x, y, z)):
                moments[row, k] = moment
    figures = np.empty((FIGURES, samples.shape[1]), np.float32)
    for k in range(samples.shape[1]):
        _fill_figures(figures, moments, k, scale / f32(np.sqrt(cloud.shape[1])))
    return figures


@finite_kernel
def _gaps_to_box(cloud: np.ndarray, samples: np.ndarray, squares: np.ndarray) -> None:
    """The squared distance from each point to the box around the samples."""
    squares[: cloud.shape[1]] = 0
    for axis in range(3):
        low = high = samples[axis, 0]
        for value in samples[axis]:
            low, high = min(low, value), max(high, value)
        for i in range(cloud.shape[1]):
            gap = max(low - cloud[axis, i], cloud[axis, i] - high, f32(0))
            squares[i] += gap * gap


@inline_kernel
def _moments(points: np.ndarray, count: int, x: float, y: float, z: float) -> tuple[float, ...]:
    """Of the points within 1 of (x, y, z), nearer ones counting more."""
    zero, one = f32(0), f32(1)
    mass = mx = my = mz = xx = yy = zz = xy = xz = yz = zero
    for i in range(count):
        dx, dy, dz = points[0, i] - x, points[1, i] - y, points[2, i] - z
        w = one - (dx * dx + dy * dy + dz * dz)
        w = w if w > zero else zero
        wx, wy, wz = w * dx, w * dy, w * dz
        mass, mx, my, mz = mass + w, mx + wx, my + wy, mz + wz
        xx, yy, zz = xx + wx * dx, yy + wy * dy, zz + wz * dz
        xy, xz, yz = xy + wx * dy, xz + wx * dz, yz + wy * dz
    return mass, mx, my, mz, xx, yy, zz, xy, xz, yz


@inline_kernel
def _fill_figures(out: np.ndarray, moments: np.ndarray, k: int, density_scale: float) -> None:
    mass = moments[0, k]
    mx, my, mz = moments[1, k] / mass, moments[2, k] / mass, moments[3, k] / mass
    a = moments[4, k] / mass - mx * mx + f32(1e-3)
    b = moments[5, k] / mass - my * my + f32(1e-3)
    c = moments[6, k] / mass - mz * mz + f32(1e-3)
    d = moments[7, k] / mass - mx * my
    e = moments[8, k] / mass - mx * mz
    f = moments[9, k] / mass - my * mz
    trace = a + b + c
    # The adjugate of a plane's covariance is its normal's outer product: no eigenvectors needed.
    nx, ny, nz = b * c - f * f, a * c - e * e, a * b - d * d
    nxy, nxz, nyz = e * f - c * d, d * f - b * e, d * e - a * f
    minors = nx + ny + nz
    thickness = max(a * nx + d * nxy + e * nxz, f32(0)) / (minors * trace)
    out[0, k], out[1, k], out[2, k] = 4 * mx, 4 * my, 4 * mz
    out[3, k], out[4, k] = 2 * (a - b) / trace, 3 * c / trace - 1
    out[5, k], out[6, k] = (nx - ny) / minors, 2 * nz / minors - 1
    out[7, k], out[8, k], out[9, k] = 3 * nxy / minors, 3 * nxz / minors, 3 * nyz / minors
    out[10, k] = 6 * np.sqrt(thickness) - 1
    out[11, k] = 10 * minors / (trace * trace) - 2
    out[12, k] = min(2 * np.sqrt(mass) * density_scale - 1, 3.9)
