"""A model's trees beside the rows of a table, checked against the model's own predictions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from coopgame.plugins.prediction.pipelines import after_steps, keeps_columns_apart
from coopgame.plugins.prediction.predictor import Predictor, both_classes
from coopgame.plugins.prediction.table import Table
from coopgame.plugins.prediction.trees.forest import Forest, Unservable


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Make one by `of`.

    Attributes:
        forest: The trees.
        numbers: What they ask about, for each of the table's rows: (lines, rows).
        columns: The table's column behind each line.
        predictor: The model, on the scale on which the trees add up.
        predictions: Its own, for each of the table's rows.
    """

    forest: Forest
    numbers: np.ndarray
    columns: np.ndarray
    predictor: Predictor
    predictions: np.ndarray

    @classmethod
    def of(cls, forest: Forest, steps: list[Any], predictor: Predictor, table: Table) -> Ensemble:
        """Raise `Unservable` unless the trees, after a pipeline's steps, give its predictions."""
        if not adds_up_on(forest, predictor):
            if not forest.is_margin:
                raise Unservable(
                    f"do not add up to the {predictor.scale}; without scale= they would"
                )
            scale = "log_odds" if predictor.model.is_logistic else "margin"
            raise Unservable(
                f'do not add up to the {predictor.scale}; with scale="{scale}" they would'
            )
        if not all(map(keeps_columns_apart, steps)):
            raise Unservable("come after a step that may mix columns")

        if steps:  # an encoder may make thousands of columns, of which the trees ask about few
            forest = forest.narrowed()

        def as_numbers(rows: Any) -> np.ndarray:
            return after_steps(steps, forest.numbers, predictor.own_columns(rows))

        numbers = as_numbers(table.rows(np.arange(len(table))))
        if steps:
            columns = _traced(as_numbers, numbers, table)
        else:
            columns = np.array(predictor.used)[
                slice(None) if forest.columns is None else forest.columns
            ]
        ensemble = cls(
            forest, numbers, columns, predictor, predictor.predict_all(table, check=False)
        )
        ensemble._check()
        return ensemble

    def as_outputs(self, found: np.ndarray, *, is_prediction: bool = False) -> np.ndarray:
        """The forest's (outputs, ...) as the model's (..., *outputs)."""
        outputs = self.predictor.outputs
        if outputs is None:
            return found[0]
        if len(found) == len(outputs):
            return np.moveaxis(found, 0, -1)
        return both_classes(found[0], whole=is_prediction and self.predictor.scale == "probability")

    @cached_property
    def tolerance(self) -> float:
        """How far the library's own rounding may move a prediction."""
        forest = self.forest
        leaves = (grove.values for grove in forest.groves[:1])
        largest = max(abs(part).max() for part in (self.predictions, forest.offsets, *leaves))
        trees = sum(len(grove.roots) for grove in forest.groves)
        return forest.rounding * (trees / 2 + 8) * largest

    def _check(self) -> None:
        found = self.as_outputs(self.forest.predict(self.numbers), is_prediction=True)
        is_alike = found.shape == self.predictions.shape
        gap = abs(found - self.predictions).max() if is_alike else np.inf
        if not gap <= self.tolerance:
            raise Unservable(f"were read, but miss the model's own predictions by {gap:.2g}")


def adds_up_on(forest: Forest, predictor: Predictor) -> bool:
    """Whether the predictor's numbers should be the forest's sum."""
    if forest.is_margin:
        return predictor.is_before_link
    return predictor.scale in ("prediction", "probability")


def _traced(
    as_numbers: Callable[[Any], np.ndarray], numbers: np.ndarray, table: Table
) -> np.ndarray:
    """The one column on which each line depends. A line that never varies may be given any.

    Columns whose position has a certain bit come from a row in which the line differs, and the
    others from the first row. The line then differs only if its column has that bit.
    """

    def differs(found: np.ndarray) -> np.ndarray:
        return (found != numbers[:, :1]) & ~(np.isnan(found) & np.isnan(numbers[:, :1]))

    witnesses, places = np.unique(differs(numbers).argmax(axis=1), return_inverse=True)
    positions, columns = np.arange(len(table.names)), np.zeros(len(numbers), np.intp)
    for bit in 1 << np.arange(int(positions[-1]).bit_length()):
        mixed = as_numbers(table.cells(np.outer(positions & bit > 0, witnesses)))
        columns += bit * differs(mixed)[np.arange(len(numbers)), places]
    return columns
