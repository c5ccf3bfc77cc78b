"""The one form into which every library's trees are read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from coopgame.plugins.prediction.trees.grove import Grove

# A sparse matrix is made dense about this many cells at a time.
DENSE_CELLS = 1 << 21


class Unservable(Exception):
    """The trees cannot give the exact values. The message completes "The trees ..."."""


@dataclass(frozen=True, eq=False)
class Forest:
    """A model whose outputs are a constant plus a sum of trees. Of two classes, only the second's.

    Attributes:
        groves: The trees.
        offsets: The constant of each output.
        numbers: Turns the model's input into what the questions are about: (lines, rows).
        is_margin: Whether the sum comes before the model's link, rather than being its prediction.
        rounding: The relative error with which the library adds one tree.
        columns: The input's column behind each line, unless line k is simply column k.
    """

    groves: Sequence[Grove]
    offsets: np.ndarray
    numbers: Callable[[Any], np.ndarray]
    is_margin: bool = True
    rounding: float = 1e-13
    columns: np.ndarray | None = None

    @cached_property
    def trees(self) -> list[Grove]:
        """Each tree alone, as suits work on many rows."""
        return [tree for grove in self.groves for tree in grove.apart()]

    def predict(self, numbers: np.ndarray) -> np.ndarray:
        """(outputs, rows)."""
        totals = np.repeat(self.offsets.astype(float)[:, None], numbers.shape[1], axis=1)
        for grove in self.groves:
            nodes = grove.roots, grove.asks, grove.children, grove.values
            grove.questions.add_leaves(numbers, *nodes, totals[grove.outputs])
        return totals

    def averaged(self, is_known: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """As `Grove.averaged`: (outputs, coalitions, rows), from the known (lines, coalitions)."""
        coalitions, rows = is_known.shape[1], numbers.shape[1]
        totals = np.repeat(self.offsets.astype(float)[:, None], coalitions * rows, axis=1)
        for tree in self.trees:
            answers = np.tile(tree.questions.answers(numbers, slice(0, rows)), coalitions)
            known = is_known[tree.questions.lines].repeat(rows, axis=1)
            totals[tree.outputs] += tree.averaged(known, answers)
        return totals.reshape(len(totals), coalitions, rows)

    @cached_property
    def mean(self) -> np.ndarray:
        """The outputs if every question goes both ways by cover."""
        totals = self.offsets.astype(float)
        for grove in self.groves:
            totals[grove.outputs] += grove.mean()
        return totals

    def narrowed(self) -> Forest:
        """The same with just the lines that it asks about, and no record of their columns."""
        lines = np.unique(np.concatenate([[0], *(grove.questions.lines for grove in self.groves)]))
        groves = []
        for grove in self.groves:
            questions = grove.questions._replace(lines=lines.searchsorted(grove.questions.lines))
            groves.append(replace(grove, questions=questions))
        numbers = partial(_some_lines, self.numbers, lines)
        return replace(self, groves=groves, numbers=numbers, columns=None)


def _some_lines(numbers: Callable[[Any], np.ndarray], lines: np.ndarray, rows: Any) -> np.ndarray:
    if not hasattr(rows, "tocsr"):
        return numbers(rows)[lines]
    rows, step = rows.tocsr(), max(DENSE_CELLS // rows.shape[1], 1)
    starts = range(0, rows.shape[0], step)
    return np.hstack([numbers(rows[start : start + step])[lines] for start in starts])


def as_lines(rows: Any, precision: Any) -> np.ndarray:
    """A frame or matrix of numbers, rounded as a library rounds them, as floats (columns, rows)."""
    if hasattr(rows, "columns"):
        rows = rows.to_numpy(precision, na_value=np.nan)
    elif hasattr(rows, "toarray"):
        rows = rows.toarray()
    with np.errstate(over="ignore"):
        return np.array(np.asarray(rows, precision).T, float, order="C")
