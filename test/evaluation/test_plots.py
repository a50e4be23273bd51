"""Figures are drawn, not only built: that is when an old Matplotlib would fail."""

import numpy as np

from fspc_ros.evaluation.report import plots


def test_the_embeddings_legend_has_every_class_and_lies_below_its_maps():
    positions = np.random.default_rng(0).normal(size=(12, 2))
    labels = np.array(["chair", "_desk", "$5 lamp$"] * 4)
    figure = plots.embedding(positions, labels, np.arange(12) % 4 - 1, labelled=3)
    figure.draw_without_rendering()
    [legend] = figure.legends
    assert len(legend.get_texts()) == 3
    box = legend.get_window_extent()
    assert 0 <= box.y0 < box.y1 <= min(axes.get_window_extent().y0 for axes in figure.axes)
