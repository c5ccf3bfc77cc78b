"""The explained rows and the background in one table, and model inputs made from its cells."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

# A model gets about this many cells at a time, which stay in the processor's cache ...
ARRAY_CELLS = 1 << 18
# ... or more in a frame, since pipelines have a high cost for each call ...
FRAME_CELLS = 1 << 20
# ... but no fewer rows than this, unless they would be more cells than this.
FEWEST_ROWS, MOST_CELLS = 1 << 12, 1 << 23

# glibc gives freed memory back to the system beyond twice the largest block freed so far. Without
# this one, which is never touched, paging each batch in anew takes a third of a quick model's time.
np.empty(2 * FRAME_CELLS)


@dataclass(frozen=True, eq=False)
class Table:
    """Rows by position: first those to explain, and then the background.

    Attributes:
        names: The columns' names.
        columns: An array (columns, rows) if they share a NumPy type, or else one array for each.
        index: The labels of the explained rows.
        as_frame: Whether the model takes a frame.
        row_shape: The shape of one row of an array, which may be an image.
    """

    names: list[Hashable]
    columns: np.ndarray | list[Any]
    index: pd.Index
    as_frame: bool
    row_shape: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def batch_rows(self) -> int:
        """How many rows the model gets in one call."""
        cells, width = FRAME_CELLS if self.as_frame else ARRAY_CELLS, len(self.names)
        return max(cells // width, min(FEWEST_ROWS, MOST_CELLS // width), 1)

    def rows(self, positions: np.ndarray) -> Any:
        """Whole rows, as the model takes them."""
        if isinstance(self.columns, np.ndarray):
            return self.as_input(self.columns.take(positions, axis=1))
        return self.cells([positions] * len(self.names))

    def cells(self, positions: Sequence[np.ndarray] | np.ndarray) -> Any:
        """Rows whose columns each come from their own positions, as the model takes them."""
        taken = [column.take(own) for column, own in zip(self.columns, positions, strict=True)]
        if isinstance(self.columns, np.ndarray):
            return self.as_input(np.stack(taken))
        # Series keep pandas from turning objects into its own text type.
        series = {place: pd.Series(c, dtype=c.dtype, copy=False) for place, c in enumerate(taken)}
        frame = pd.DataFrame(series, copy=False)
        frame.columns = self._labels
        return frame

    def as_input(self, matrix: np.ndarray) -> Any:
        """A matrix (columns, rows) as the model takes it, without a copy."""
        if self.as_frame:
            return pd.DataFrame(matrix.T, columns=self._labels, dtype=matrix.dtype, copy=False)
        return matrix.T.reshape(-1, *self.row_shape)

    def explained(self) -> pd.DataFrame:
        """The explained rows, with their labels."""
        count = len(self.index)
        if not isinstance(self.columns, np.ndarray):
            return self.rows(np.arange(count)).set_axis(self.index)
        frame = pd.DataFrame(self.columns[:, :count].T, self.index, self._labels, copy=False)
        return frame.infer_objects() if self.columns.dtype == object else frame

    @cached_property
    def codes(self) -> np.ndarray:
        """Integers (columns, rows) that are equal only where the cells are exactly the same."""
        columns = self.columns
        if isinstance(columns, np.ndarray) and columns.dtype.kind in "biuf":
            return columns.view(f"i{columns.itemsize}")
        return np.stack([_codes(column) for column in columns])

    @cached_property
    def _labels(self) -> pd.Index:
        return pd.Index(self.names, tupleize_cols=False)


def _codes(column: Any) -> np.ndarray:
    own_numbers = -1 - np.arange(len(column))
    try:
        codes = pd.factorize(column)[0]
    except TypeError:  # cells such as lists cannot be compared cheaply
        return own_numbers
    # A model may tell None from NaN.
    return np.where(codes < 0, own_numbers, codes) if column.dtype == object else codes
