"""Runs the parts of a study, and keeps each result both as a report section and as a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fspc_ros.evaluation.objects.comparisons import Comparison
from fspc_ros.evaluation.objects.study import Study, StudyResult, Variant
from fspc_ros.evaluation.report import plots
from fspc_ros.evaluation.report.page import Report

_SCORES = ["accuracy", "spread", "precision", "recall", "f1"]


@dataclass(frozen=True)
class ResultTable:
    title: str
    columns: list[str]
    rows: Sequence[Sequence[object]]


class StudyReport:
    """It opens with the outcome of the `base` variant, which every comparison varies."""

    def __init__(self, study: Study, base: Variant, source: str) -> None:
        self.study, self.base = study, base
        self.page = Report(f"Few-label recognition: {source}")
        self.tables: dict[str, ResultTable] = {}
        self._add_result()
        self._add_classes()
        self._add_embedding()

    def add_comparison(self, name: str, comparison: Comparison) -> None:
        outcomes = {
            method: [self.study.run(variant) for variant in comparison.variants(self.base, method)]
            for method in comparison.methods
        }
        values = comparison.values
        self.page.heading(comparison.title)
        if isinstance(values[0], str):
            [(method, results)] = outcomes.items()
            if comparison.field != "method":
                self.page.text(f"Within the method “{method}”.")
            rows = [
                [value, *_scores(result)] for value, result in zip(values, results, strict=True)
            ]
            self._add_table(name, ResultTable(comparison.title, [comparison.field, *_SCORES], rows))
            return
        series = {m: np.transpose([o.accuracies for o in found]) for m, found in outcomes.items()}
        log = comparison.field != "neighbours"
        figure = plots.curves(values, series, comparison.title.lower(), "accuracy (%)", log)
        self.page.figure(figure, "Accuracy by method, with a band of one standard error.")
        means = np.transpose([runs.mean(axis=0) for runs in series.values()]).tolist()
        rows = [[value, *row] for value, row in zip(values, means, strict=True)]
        self._add_table(name, ResultTable(comparison.title, [comparison.field, *series], rows))

    def add_supervised(self, steps: int) -> None:
        outcome, labelled = self.study.run_supervised(steps)
        title = "Fully supervised PointNet"
        self.page.heading(title)
        self.page.text(
            f"The published network, trained once from scratch for {steps:,} steps on every object "
            "but those asked about. It sees shape only, and takes each object's heading as it is."
        )
        row = [labelled, outcome.truth.size, outcome.confusion.accuracy, *_scores(outcome)[2:]]
        columns = ["labelled", "asked", "accuracy", *_SCORES[2:]]
        self._add_table("supervised", ResultTable(title, columns, [row]))

    def _add_result(self) -> None:
        study, base = self.study, self.base
        labelled, asked = np.sum(list(study.counts.values()), axis=0).tolist()
        self.page.text(
            f"In each of {study.repeats} random splits (seed {study.seed}), {labelled:,} labelled "
            f"objects teach {len(study.counts)} classes, and {asked:,} others are each given one "
            f"of them. Encoder: {study.settings.model or 'shipped'}, "
            f"{'with' if study.settings.use_size else 'without'} metric size. The method “paper” "
            f"uses {base.reducer}, {base.clusterer} and {base.neighbours} neighbours."
        )
        self.page.text(
            "Figures are percentages. The spread is the accuracy's standard deviation over the "
            "splits. Precision, recall and F1 are means over the classes."
        )
        row = [base.method, *_scores(study.run(base))]
        self._add_table("result", ResultTable("Result", ["method", *_SCORES], [row]))

    def _add_classes(self) -> None:
        confusion, counts = self.study.run(self.base).confusion, self.study.counts
        per_class = np.c_[confusion.precision, confusion.recall, confusion.f1].tolist()
        rows = [
            [name, *counts[name], *scores]
            for name, scores in zip(confusion.classes.tolist(), per_class, strict=True)
            if name in counts
        ]
        self.page.heading("Classes")
        self._add_table(
            "classes", ResultTable("Classes", ["class", "labelled", "asked", *_SCORES[2:]], rows)
        )
        self.page.figure(
            plots.confusion_matrix(confusion),
            "Confusion matrix over all splits, in percent of each true class.",
        )

    def _add_embedding(self) -> None:
        support, asked = self.study.split(self.base, 0)
        positions, clusters = self.study.embedding(self.base)
        labels = self.study.labels[np.concatenate([support, asked])]
        self.page.heading("Embedding")
        self.page.figure(
            plots.embedding(positions, labels, clusters, len(support)),
            f"The first split, mapped by {self.base.reducer} and clustered by "
            f"{self.base.clusterer}. Labelled objects are ringed; grey ones are in no cluster.",
        )

    def _add_table(self, name: str, table: ResultTable) -> None:
        self.tables[name] = table
        self.page.table(table.columns, table.rows)


def _scores(outcome: StudyResult) -> list[float]:
    confusion = outcome.confusion
    means = map(confusion.mean, (confusion.precision, confusion.recall, confusion.f1))
    return [confusion.accuracy, float(outcome.accuracies.std()), *means]
