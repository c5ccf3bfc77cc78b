"""Global importance: each feature's part in the fall of a loss (SAGE)."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.plugins.prediction.building import build_game
from coopgame.plugins.prediction.games import PredictionGame
from coopgame.plugins.prediction.inputs import check_aligned
from coopgame.plugins.prediction.predictor import LEAST_PROBABILITY
from coopgame.plugins.prediction.solution import Solution, side_by_side
from coopgame.plugins.prediction.solving import default_method, independent_parts, relevant_players

Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]
# The mean predictions, coalitions times rows times outputs, that are held at once.
PREDICTION_CELLS = 1 << 18


class LossGame(cg.Game):
    """v(S) = the mean over rows of loss(y, baseline) − loss(y, mean prediction knowing S)."""

    def __init__(self, predictions: PredictionGame, outcomes: np.ndarray, loss: Loss) -> None:
        super().__init__(predictions.players)
        self._predictions, self._outcomes, self._loss = predictions, outcomes, loss

    def part(self, rows: slice, players: np.ndarray) -> LossGame:
        """The game of some of the rows, and of the flagged players."""
        game = self._predictions
        owners = dict(compress(game.owners.items(), players))
        fewer = replace(game, rows=game.rows[rows], owners=owners)
        return LossGame(fewer, self._outcomes[rows], self._loss)

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        game, count = self._predictions, len(self._outcomes)
        with_empty = np.vstack([np.zeros((1, len(self.players)), dtype=bool), coalitions])
        length = max(PREDICTION_CELLS // (len(with_empty) * game.baseline.size), 1)
        totals = np.zeros(len(with_empty))
        for start in range(0, count, length):
            rows = slice(start, start + length)
            means = replace(game, rows=game.rows[rows]).evaluate(with_empty)
            outcomes = np.concatenate([self._outcomes[rows]] * len(means))
            with np.errstate(over="ignore"):
                losses = np.asarray(self._loss(outcomes, means.reshape(-1, *game.baseline.shape)))
            if losses.shape != (len(outcomes),):
                raise cg.InputError("loss(y, predictions) must return one number for each row")
            if not np.isfinite(losses).all():
                raise cg.InputError(
                    f"the loss is {losses[~np.isfinite(losses)][0]} for some row; "
                    "if y or the predictions are huge, change their units"
                )
            totals += (losses / count).reshape(len(means), -1).sum(axis=1)
        return totals[0] - totals[1:]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LossShares(cg.Allocation):
    """An `Allocation` of the fall in loss, with the `game` that it solves."""

    game: cg.Game


def sage(
    model: Any,
    X: Any,
    y: Any,
    background: Any,
    *,
    loss: Literal["squared_error", "absolute_error", "log_loss"] | Loss | None = None,
    weights: Any = None,
    groups: Mapping[Hashable, Any] | None = None,
    game: Literal["marginal", "gaussian", "copula"] = "marginal",
    method: cg.Solver | None = None,
    rng: Any = None,
    n_jobs: int = 1,
) -> LossShares:
    """The Shapley values of v(S) = how far the mean loss falls when the features in S are known.

    They add up to the loss of the baseline less that of the model. A feature that harms the
    predictions gets a negative value. Other arguments are as for `explain`.

    Args:
        model: As for `explain`.
        X: The rows on which to measure the loss; best, rows that the model was not fitted on.
        y: Their outcomes: numbers, or a classifier's labels.
        background: As for `explain`.
        loss: By default `"log_loss"` for a classifier and otherwise `"squared_error"`. A function
            `loss(y, predictions)` returns each row's; a classifier's `y` is then one-hot.

    References:
        Covert, Lundberg and Lee (2020), Understanding global feature contributions with additive
        importance measures.

    Examples:
        >>> rows = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
        >>> sage(lambda x: x @ [2, 1], rows, rows @ [2, 1], background=rows).values
        array([4., 1.])
    """
    scale = "probability" if loss == "log_loss" else None
    played = build_game(
        model, X, background, weights=weights, groups=groups, game=game, scale=scale
    )
    is_classifier = played.predictor.scale == "probability"
    loss = loss or ("log_loss" if is_classifier else "squared_error")
    if not callable(loss) and loss not in list(LOSSES):
        raise cg.InputError(f"loss must be a function, {cg.listed(LOSSES, 'or')}, not {loss!r}")
    check_aligned(y, X, "X and y")
    whole = LossGame(played, _outcomes(y, played), loss if callable(loss) else LOSSES[loss])

    count, seed = len(played.rows), cg.as_generator(rng).integers(1 << 63)
    relevant = relevant_players(played, method).max(axis=0)
    player_count = int(relevant.sum())
    solver = method or default_method(player_count, played, outputs=1)
    solution = Solution.zeros((1, len(played.players)))
    # The loss is a mean over rows, so parts of them can have independent samples.
    parts = independent_parts(count, solver, player_count) if player_count else 0
    found, shares = [], []
    with cg.Progress(count, unit="rows") as progress:
        for number in range(parts):
            rows = slice(number, None, parts)
            part, length = whole.part(rows, relevant), len(played.rows[rows])
            found.append(cg.shapley(part, method=solver, rng=[seed, number], n_jobs=n_jobs))
            shares.append(length / count)
            progress.advance(length)
    if found:
        solution.put((0, relevant), side_by_side(found, shares))
    errors, degrees_of_freedom = solution.uncertainty()
    return LossShares(
        played.players,
        solution.values[0],
        standard_error=errors[0],
        degrees_of_freedom=degrees_of_freedom[0],
        evaluations=solution.evaluations,
        name=f"{solution.name} of the fall in loss",
        method=solution.method,
        game=whole,
    )


def _outcomes(y: Any, game: PredictionGame) -> np.ndarray:
    """Numbers in the shape of the predictions."""
    predictor, given = game.predictor, np.asarray(y)
    if given.shape[:1] != game.rows.shape:
        raise cg.InputError(f"X has {len(game.rows):,} rows, but y has shape {given.shape}")
    if pd.isna(given).any():
        raise cg.InputError("y has missing values; leave those rows out")
    if predictor.model.classes is not None and predictor.scale != "probability":
        raise cg.InputError("the classifier gives no probabilities to measure a loss on")
    if predictor.scale == "probability" and given.size == len(given):
        labels, classes = given.reshape(-1).tolist(), predictor.outputs or (0, 1)
        classes = classes if len(classes) > 1 else (0, 1)
        if strays := set(labels).difference(classes):
            raise cg.InputError(
                f"y holds {cg.listed(sorted(strays, key=str))}, "
                f"but the model's classes are {cg.listed(classes)}"
            )
        codes = np.array(list(map({label: k for k, label in enumerate(classes)}.get, labels)))
        given = np.eye(len(classes))[codes, -game.baseline.size :]
    if given.dtype.kind not in "biuf" or given.size != len(given) * game.baseline.size:
        raise cg.InputError(
            "y must be numbers in the shape of the model's predictions; "
            'for a function that gives probabilities, pass loss="log_loss"'
        )
    if np.isinf(given).any():
        raise cg.InputError("y has infinite values; leave those rows out")
    return given.astype(float).reshape(-1, *game.baseline.shape)


def _log_loss(outcomes: np.ndarray, chances: np.ndarray) -> np.ndarray:
    if outcomes.size == len(outcomes):  # only the second of two classes is given
        return -np.log((1 - abs(outcomes - chances)).clip(LEAST_PROBABILITY)).reshape(-1)
    return -(outcomes * np.log(chances.clip(LEAST_PROBABILITY))).sum(axis=1)


LOSSES: dict[str, Loss] = {
    "squared_error": lambda y, found: ((y - found) ** 2).reshape(len(y), -1).sum(axis=1),
    "absolute_error": lambda y, found: abs(y - found).reshape(len(y), -1).sum(axis=1),
    "log_loss": _log_loss,
}
