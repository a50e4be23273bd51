"""Small SVG pictures for the browser's panel. All of a user's text is escaped here."""

from html import escape

import numpy as np
from scipy.spatial import ConvexHull

from fspc_ros.fewshot.classifier import Embedding
from fspc_ros.viewer.colors import label_color
from fspc_ros.viewer.render import Camera

_THUMBNAIL_POINTS = 500
_SHADES = (0.3, 0.55, 0.9)  # opacity, from far to near
_PLOTTED_POINTS = 3000
_PLOT = 300  # pixels
_LEGEND_LABELS = 30


def css_color(label: str) -> str:
    return "#{:02x}{:02x}{:02x}".format(*label_color(label))


def block(markup: str) -> str:
    """With the margins of viser's own controls."""
    style = "padding:0.2em 0.75em 0.5em;font-size:0.85em;overflow-wrap:anywhere"
    return f'<div style="{style}">{markup}</div>'


def tag(label: str) -> str:
    return f'<span style="color:{css_color(label)}">&#9679;</span>&nbsp;<bdi>{escape(label)}</bdi>'


def thumbnail(points: np.ndarray, label: str, pixels: int = 54) -> str:
    """Of points (n, 3) with z up."""
    points = points[:: 1 + len(points) // _THUMBNAIL_POINTS].astype(np.float64)
    seen = Camera.framing(points, heading=0.6, width=100).project(points)
    seen = seen[np.argsort(-seen[:, 2])]
    low, high = seen[:, :2].min(axis=0), seen[:, :2].max(axis=0)
    spots = 100 + 176 * (seen[:, :2] - (low + high) / 2) / max((high - low).max(), 1e-6)
    layers = "".join(
        f'<path opacity="{shade}" d="{_dots(layer)}"/>'
        for shade, layer in zip(_SHADES, np.array_split(spots, len(_SHADES)), strict=True)
    )
    return (
        f'<svg class="thumbnail" width="{pixels}" height="{pixels}" viewBox="0 0 200 200" '
        f'stroke="{css_color(label)}" stroke-width="7" stroke-linecap="round" '
        f'style="background:#8881;border-radius:4px;display:block;flex:none">{layers}</svg>'
    )


def embedding_plot(embedding: Embedding) -> str:
    """Objects as dots, exemplars as rings, and an outline around each cluster."""
    if len(embedding.positions) < 2:
        return "The embedding appears once there are some objects."
    low, high = embedding.positions.min(axis=0), embedding.positions.max(axis=0)
    spots = _PLOT * (0.5 + 0.86 * (embedding.positions - (low + high) / 2) / (high - low + 1e-9))
    clusters = np.unique(embedding.clusters[embedding.clusters >= 0])
    marks = [_outline(spots[embedding.clusters == cluster]) for cluster in clusters]
    for i in range(0, len(spots), 1 + len(spots) // _PLOTTED_POINTS):
        label, (x, y) = str(embedding.labels[i]), spots[i]
        paint = 'fill="none" stroke-width="2" r="4" stroke' if embedding.taught[i] else 'r="3" fill'
        marks.append(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" {paint}="{css_color(label)}">'
            f"<title>{escape(label)}</title></circle>"
        )
    legend = " &nbsp;".join(map(tag, np.unique(embedding.labels)[:_LEGEND_LABELS].tolist()))
    return (
        f'<svg class="embedding" viewBox="0 0 {_PLOT} {_PLOT}" width="100%">{"".join(marks)}</svg>'
        f"<div>{legend}</div><div style='opacity:0.6;margin-top:0.5em'>Rings are exemplars, dots "
        f"are objects seen, and patches are clusters ({len(clusters)}).</div>"
    )


def _dots(spots: np.ndarray) -> str:
    return "".join(f"M{x} {y}h0" for x, y in spots.astype(int).tolist())


def _outline(spots: np.ndarray) -> str:
    # Each spot as a small triangle, so that even a cluster on one line has a hull.
    padded = (spots[:, None] + [[0, 1], [1, -1], [-1, -1]]).reshape(-1, 2)
    corners = " ".join(f"{x:.0f},{y:.0f}" for x, y in padded[ConvexHull(padded).vertices])
    return (
        f'<polygon points="{corners}" fill="#789" stroke="#789" opacity="0.15" '
        'stroke-width="18" stroke-linejoin="round"/>'
    )
