"""Figures for reports. They are drawn without pyplot, so they need no display."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from numpy.typing import ArrayLike

from fspc_ros.evaluation.confusion import Confusion

_LONGEST_NAME = 24
# Beyond this many classes, names and numbers no longer fit a figure.
_MOST_NAMED = 60
_MOST_NUMBERED = 24


def curves(
    x: Sequence[float],
    series: Mapping[str, ArrayLike],
    x_label: str,
    y_label: str,
    log: bool = False,
) -> Figure:
    """A line for each series. One given as (repeats, len(x)) gets a band of one standard error."""
    figure = Figure((7, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label, xscale="log" if log else "linear")
    lines = []
    for values in series.values():
        runs = np.atleast_2d(values)
        mean, error = runs.mean(axis=0), runs.std(axis=0) / np.sqrt(max(len(runs) - 1, 1))
        lines += axes.plot(x, mean, marker="o" if len(x) <= 12 else "", markersize=4)
        axes.fill_between(
            x, mean - error, mean + error, color=lines[-1].get_color(), alpha=0.15, lw=0
        )
    if len(x) <= 12:
        axes.set_xticks(x, [f"{value:g}" for value in x])
        axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(
        lines, map(_plain, series), frameon=False, loc="center left", bbox_to_anchor=(1, 0.5)
    )
    return figure


def confusion_matrix(confusion: Confusion) -> Figure:
    """Each row in percent of its true class."""
    count = len(confusion.classes)
    shares = 100 * confusion.counts / np.maximum(confusion.support, 1)[:, None]
    side = min(2.5 + 0.4 * count, 10)
    figure = Figure((side, side), layout="constrained")
    axes = figure.add_subplot(xlabel="predicted", ylabel="true")
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    if count <= _MOST_NAMED:
        names = [_plain(name) for name in confusion.classes]
        axes.set_xticks(range(count), names, rotation=50, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(count), names)
    if count <= _MOST_NUMBERED:
        for row, column in np.argwhere(shares > 0.5):
            share = shares[row, column]
            ink = "white" if share > 55 else "black"
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=ink, size=9)
    return figure


def embedding(
    positions: np.ndarray, labels: np.ndarray, clusters: np.ndarray, labelled: int
) -> Figure:
    """A map by class and by cluster, side by side. Its first `labelled` points are ringed."""
    figure = Figure((10, 5.4), layout="constrained")
    by_class, by_cluster = figure.subplots(1, 2)
    names, classes = np.unique(labels, return_inverse=True)
    _scatter(by_class, "True classes", positions, classes, labelled)
    _scatter(
        by_cluster,
        f"{len(np.unique(clusters[clusters >= 0]))} clusters",
        positions,
        clusters,
        labelled,
    )
    if len(names) <= _MOST_NAMED:
        dots = [by_class.scatter([], [], color=color) for color in _colors(np.arange(len(names)))]
        figure.legend(dots, map(_plain, names), loc="outside lower center", ncols=6, frameon=False)
        figure.set_figheight(5 + 0.23 * np.ceil(len(names) / 6))
    return figure


def _scatter(
    axes: Axes, title: str, positions: np.ndarray, groups: np.ndarray, ringed: int
) -> None:
    size, colors = float(np.clip(8000 / len(positions), 6, 30)), _colors(groups)
    x, y = positions.T
    axes.scatter(x[ringed:], y[ringed:], s=size, c=colors[ringed:], linewidths=0)
    axes.scatter(x[:ringed], y[:ringed], s=size + 12, c=colors[:ringed], edgecolors="black", lw=0.7)
    axes.set(title=title, xticks=[], yticks=[])


def _colors(groups: np.ndarray) -> np.ndarray:
    """Strong colours first, and grey only for group -1."""
    strong, pale = np.delete(np.arange(20).reshape(10, 2), 7, axis=0).T
    palette = np.vstack([colormaps["tab20"](np.r_[strong, pale]), colormaps["tab20b"](range(20))])
    return np.where(groups[:, None] < 0, (0.75, 0.75, 0.75, 1), palette[groups % len(palette)])


def _plain(name: object) -> str:
    """Shortened, and safe from Matplotlib's reading of dollar signs as mathematics."""
    text = str(name)
    text = text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"
    return text.replace("$", r"\$")
