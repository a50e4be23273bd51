"""Closed-form eigen-decomposition of a symmetric 3x3 matrix, for use inside kernels."""

import math

from fspc_ros.geometry.jit import inline_kernel


@inline_kernel
def _cos_third(cos: float) -> float:
    """cos(acos(cos) / 3), several times faster than through the angles."""
    # In the half angle the curve is smooth; a quadratic is within 0.003, and Newton does the rest.
    half = math.sqrt((1 + cos) / 2)
    third = 0.5 + half * (0.5704 - 0.0704 * half)
    for _ in range(2):
        # 4 t^3 - 3 t = cos, with its double root at -1 divided out.
        root = math.sqrt(2 * (third + 1))
        third -= ((2 * third - 1) * root - 2 * half) * root / (6 * third + 3)
    return min(third, 1.0)


@inline_kernel
def eigh3(
    xx: float, xy: float, xz: float, yy: float, yz: float, zz: float
) -> tuple[float, float, float, float, float, float]:
    """Eigenvalues (low, mid, high) of a covariance, then the unit eigenvector of the lowest."""
    mean = (xx + yy + zz) / 3
    a, b, c = xx - mean, yy - mean, zz - mean
    spread = math.sqrt((a * a + b * b + c * c + 2 * (xy * xy + xz * xz + yz * yz)) / 6)
    if spread <= 1e-9 * mean or spread < 1e-30:
        return mean, mean, mean, 0.0, 0.0, 1.0
    det = a * (b * c - yz * yz) - xy * (xy * c - yz * xz) + xz * (xy * yz - b * xz)
    cos = _cos_third(min(max(det / (2 * spread**3), -1.0), 1.0))
    high = mean + 2 * spread * cos
    low = mean - spread * (cos + math.sqrt(max(3 - 3 * cos * cos, 0.0)))
    mid = 3 * mean - high - low

    # The rows of (matrix - low I) span the plane; their longest cross product is its normal.
    a, b, c = xx - low, yy - low, zz - low
    x, y, z = xy * yz - xz * b, xz * xy - a * yz, a * b - xy * xy
    x, y, z = _longer(x, y, z, xy * c - xz * yz, xz * xz - a * c, a * yz - xy * xz)
    x, y, z = _longer(x, y, z, b * c - yz * yz, yz * xz - xy * c, xy * yz - b * xz)
    if x * x + y * y + z * z < 1e-12 * spread**4:
        # Points on a line: any direction across it will do.
        u, v, w = (a, xy, xz) if a >= max(b, c) else (xy, b, yz) if b >= c else (xz, yz, c)
        x, y, z = (-v, u, 0.0) if abs(u) > abs(w) else (0.0, -w, v)
    length = math.sqrt(x * x + y * y + z * z)
    return max(low, 0.0), max(mid, 0.0), high, x / length, y / length, z / length


@inline_kernel
def _longer(
    x: float, y: float, z: float, u: float, v: float, w: float
) -> tuple[float, float, float]:
    first = x * x + y * y + z * z > u * u + v * v + w * w
    return x if first else u, y if first else v, z if first else w
