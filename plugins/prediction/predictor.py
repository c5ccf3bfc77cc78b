"""A model as a checked function from rows to numbers, on the chosen scale."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.plugins.prediction.models import Model
from coopgame.plugins.prediction.table import Table

SCALES = ("probability", "log_odds", "margin")
LEAST_PROBABILITY = 1e-12
MOST_LOGIT = -np.log(LEAST_PROBABILITY)
MOST_CELLS_SHOWN = 30


@dataclass(frozen=True, eq=False)
class Predictor:
    """Call it with a table's rows to get floats (rows, *outputs).

    Attributes:
        model: The model.
        function: Its predictions or its margins.
        used: The positions of the columns that it reads, in its own order.
        outputs: The names of the outputs, if there is such an axis.
        scale: What the numbers measure.
        is_before_link: Whether they are the model's margins, or predictions that have no link.
        tried: Its numbers for the table's `_trial_rows`, if it has given them.
    """

    model: Model
    function: Callable[[Any], Any]
    used: list[int]
    outputs: tuple[Hashable, ...] | None
    scale: str
    is_before_link: bool
    tried: np.ndarray | None = None

    @classmethod
    def of(cls, model: Model, table: Table, scale: str | None) -> Predictor:
        """Choose the function for a scale, and learn the outputs from a few rows."""
        if scale is not None and scale not in SCALES:
            raise cg.InputError(f"scale must be {cg.listed(SCALES, 'or')}, not {scale!r}")
        used = _used_columns(model, table)
        positions = _trial_rows(table)

        def tried(function: Callable[[Any], Any], name: str) -> tuple[Predictor, np.ndarray]:
            predictor = cls(model, function, used, model.classes, name, function is model.margin)
            found = predictor._call(table.rows(positions))
            if model.classes is None and _as_numbers(found).ndim > 1:
                outputs = tuple(getattr(found, "columns", range(np.shape(found)[1])))
                predictor = replace(predictor, outputs=outputs)
            found = predictor._shaped(found, len(positions)).copy()  # the model may reuse it
            return replace(predictor, tried=found), found

        if scale == "margin" or (model.predict is None and scale is None):
            if model.margin is None:
                raise cg.InputError("the model has no margin; leave scale= out, or use another")
            return tried(model.margin, "margin")[0]
        if model.predict is None:
            raise cg.InputError('the model gives no probabilities; use scale="margin"')
        if scale is None and model.classes is None:
            predictor, found = tried(model.predict, "prediction")
            margins = found if model.margin is None else tried(model.margin, "margin")[1]
            return replace(predictor, is_before_link=np.array_equal(found, margins))
        predictor, chances = tried(partial(_chances, model.predict), "probability")
        if scale != "log_odds":
            return predictor
        if model.is_logistic and model.margin is not None:
            # A margin needs no clipping, but only the model's own numbers show that it is a logit.
            unclipped, margins = tried(model.margin, "log-odds")
            if np.allclose(chances, (1 + np.tanh(margins / 2)) / 2, rtol=0, atol=1e-6):
                return unclipped
        function = partial(_log_odds, predictor.function)
        return replace(predictor, function=function, scale="log-odds", tried=None)

    @property
    def is_margin(self) -> bool:
        """Whether the numbers are the model's scores before its link function."""
        return self.function is self.model.margin

    def __call__(self, rows: Any) -> np.ndarray:
        count = len(rows)  # the model may change its input
        numbers = self._shaped(self._call(rows), count)
        if not np.isfinite(numbers).all():
            where = tuple(np.argwhere(~np.isfinite(numbers))[0])
            raise cg.InputError(f"the model returned {numbers[where]} for {_input(rows, where[0])}")
        if (
            self.scale == "log-odds"
            and not self.is_margin
            and abs(numbers).max() > MOST_LOGIT - 1e-6
        ):
            _ = self._warned_of_clipping
        return numbers

    def predict_all(self, table: Table, *, check: bool = True) -> np.ndarray:
        """The predictions for all of a table's rows, checked not to depend on their company."""
        batches = np.array_split(np.arange(len(table)), -(-len(table) // table.batch_rows))
        found = np.concatenate([self(table.rows(batch)) for batch in batches])
        if not check:
            return found
        again = _trial_rows(table)
        tried = self(table.rows(again)) if self.tried is None else self.tried
        # Single precision rounds differently in batches of different sizes.
        tolerance = 1e-3 * np.ptp(found) + 1e-5 * abs(found).max()
        if not (gap := abs(tried - found[again]).max()) <= tolerance:
            raise cg.InputError(
                f"the model's prediction for the same row changed by {gap:.3g} between two calls; "
                "it must not be random, reorder its rows, or use the other rows, as x.mean() does"
            )
        return found

    @cached_property
    def _warned_of_clipping(self) -> None:
        warnings.warn(
            f"some probabilities are 0 or 1, so they are clipped at {LEAST_PROBABILITY:g} and "
            f"the log-odds at ±{MOST_LOGIT:.1f}; the probability scale needs no clipping",
            cg.CoopGameWarning,
            stacklevel=3,
        )

    def own_columns(self, rows: Any) -> Any:
        """A table's rows with just the columns that the model was fitted on, in its order."""
        if self.model.columns is not None and self.used != list(range(rows.shape[1])):
            return rows.take(self.used, axis=1)
        return rows

    def _call(self, rows: Any) -> Any:
        rows = self.own_columns(rows)
        try:
            return self.function(rows)
        except (cg.CoopGameError, MemoryError):
            raise
        except Exception as error:
            if type(error).__name__.endswith("NotFittedError"):
                raise cg.InputError("the model is not fitted; call its .fit() first") from error
            culprit = _input(rows, _first_failure(self.function, rows))
            raise cg.InputError(f"the model raised {error!r} for {culprit}") from error

    def _shaped(self, found: Any, count: int) -> np.ndarray:
        numbers = _as_numbers(found)
        shape = (count,) if self.outputs is None else (count, len(self.outputs))
        if self.model.classes is not None and shape[1:] == (2,) and numbers.size == count:
            numbers = both_classes(numbers.reshape(-1), whole=self.scale == "probability")
        if count == 1 and numbers.size == np.prod(shape):  # the model may squeeze a lone row
            return numbers.reshape(shape)
        if numbers.shape != shape:
            raise cg.InputError(
                f"the model returned shape {numbers.shape} for {count:,} rows, not {shape}; "
                "it must take a batch of rows and return a prediction for each"
            )
        return numbers


def both_classes(second: np.ndarray, *, whole: float = 0) -> np.ndarray:
    """A last axis for two classes, from the second's numbers and the sum of both."""
    return np.stack([whole - second, second], axis=-1)


def _trial_rows(table: Table) -> np.ndarray:
    """A few positions from all over the table, out of order and with repeats."""
    return np.array([0, 6, 0, 1, 2, 3, 4, 5]) * (len(table) - 1) // 6


def _used_columns(model: Model, table: Table) -> list[int]:
    width = len(table.names)
    if model.columns is None:
        if model.width not in (None, width):
            raise cg.InputError(f"the model takes {model.width} columns, but X has {width}")
        return list(range(width))
    # LightGBM keeps names with underscores for their spaces.
    places = {str(name).replace(" ", "_"): place for place, name in enumerate(table.names)}
    places |= {str(name): place for place, name in enumerate(table.names)}
    if missing := [name for name in model.columns if name not in places]:
        raise cg.InputError(f"X lacks {cg.listed(missing)}, which the model was fitted on")
    return [places[name] for name in model.columns]


def _as_numbers(found: Any) -> np.ndarray:
    try:
        numbers = np.asarray(found.detach() if hasattr(found, "detach") else found)
    except ValueError:
        raise cg.InputError("the model returned predictions that differ in length") from None
    cells = () if numbers.dtype.kind in "biuf" else numbers.reshape(-1).tolist()
    if others := [cell for cell in cells if not isinstance(cell, Real | None)]:
        raise cg.InputError(
            f"the model returned {others[0]!r:.60}, which is not a number; "
            "for a classifier, pass the estimator itself or its predict_proba"
        )
    return numbers.astype(float, copy=False)


def _chances(predict: Callable[[Any], Any], rows: Any) -> Any:
    found = predict(rows)
    numbers = np.atleast_1d(_as_numbers(found))
    if (outside := abs(numbers - 0.5) > 0.5 + 1e-6).any():
        where = tuple(np.argwhere(outside)[0])
        raise cg.InputError(
            f"this scale needs probabilities, but the model returned {numbers[where]:g} for "
            f'{_input(rows, where[0])}; leave scale= out, or use "margin"'
        )
    return found


def _log_odds(predict: Callable[[Any], Any], rows: Any) -> Any:
    chances = _as_numbers(predict(rows))
    against = 1 - chances
    if chances.ndim == 2 and abs(chances.sum(axis=1) - 1).max() < 1e-5:
        against = chances @ (1 - np.eye(chances.shape[1]))  # keeps its digits as a chance nears 1
    return np.log(chances.clip(LEAST_PROBABILITY) / against.clip(LEAST_PROBABILITY))


def _first_failure(function: Callable[[Any], Any], rows: Any) -> int:
    """The position of the first row on which the function raises, by bisection."""
    low, high = 0, len(rows)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            function(getattr(rows, "iloc", rows)[low:middle])
            low = middle
        except Exception:
            high = middle
    return low


def _input(rows: Any, position: int) -> str:
    if isinstance(rows, pd.DataFrame):
        [record] = rows.iloc[[position]].to_dict("records")
        cells = [f"{name}={cell!r}" for name, cell in record.items()]
    else:
        cells = list(map(repr, np.ravel(rows[position]).tolist()))
    if len(cells) > MOST_CELLS_SHOWN:
        cells[MOST_CELLS_SHOWN:] = [f"... {len(cells) - MOST_CELLS_SHOWN:,} more"]
    return f"the input ({', '.join(cells)})"
