"""Out-of-sample R², on a test set or by cross-validation."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.files import find_column
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.linear import LinearModel
from coopgame.plugins._importance.model import Shuffle
from coopgame.plugins._importance.moments import Moments
from coopgame.plugins._importance.options import Options
from coopgame.plugins._importance.reduction import reduce_columns
from coopgame.plugins._importance.rows import build_design
from coopgame.plugins._importance.specification import Specification, as_frame, as_names, joined
from coopgame.plugins._importance.subset_game import Costs, SubsetGame

MOST_FOLDS = 1_000
# A combination of unit columns is absent from rows where it is this short, and present past this.
ABSENT, PRESENT = 1e-10, 1e-6
TRAINING = -1  # the fold of rows that are never held out


class HeldOutGame(SubsetGame):
    """v(S) = 1 − Σ(y − ŷ(S))²/Σ(y − ȳ)² over held-out rows, with ŷ and ȳ from the other rows.

    Args:
        training: Uncentred factors (rows, columns, folds, *outputs), the intercept first.
        held_out: The same for the rows that each fold holds out.
        players: Each player's columns, not counting the intercept.
        always: Columns that are in every model, likewise.
    """

    def __init__(
        self,
        training: np.ndarray,
        held_out: np.ndarray,
        players: Mapping[Hashable, Sequence[int]],
        always: Sequence[int],
    ) -> None:
        shifted = {player: [column + 1 for column in run] for player, run in players.items()}
        super().__init__(training, shifted, [0, *(column + 1 for column in always)])
        self._held_out = held_out.reshape(self._factor.shape)
        intercept = np.array([[0, training.shape[1] - 1]])
        errors = self._squared_errors(intercept, self._triangles(intercept))[0, 1]
        totals = errors.reshape(self._outputs).sum(axis=0)
        has_rows = (training[0, 0] != 0).all(axis=0)
        self.usable = np.asarray(has_rows & (totals > 1e-16))
        self._null_errors = errors
        self._totals = np.broadcast_to(np.where(self.usable, totals, 1), self._outputs).ravel()

    @property
    def costs(self) -> Costs:
        return Costs(*(4 * self._outputs[0] * cost for cost in super().costs))

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        return super().evaluate(coalitions).sum(axis=1)

    def ordering_estimates(self, orderings: np.ndarray, request: Any) -> np.ndarray | None:
        by_fold = super().ordering_estimates(orderings, request)
        return None if by_fold is None else by_fold.sum(axis=2)

    def chain_worths(self, columns: np.ndarray, triangles: np.ndarray) -> np.ndarray:
        return (self._null_errors - self._squared_errors(columns, triangles)) / self._totals

    def _squared_errors(self, columns: np.ndarray, triangles: np.ndarray) -> np.ndarray:
        """Held-out sums of squares (models, columns, problems) with the first 0, 1, ... columns.

        The triangle holds each column's training coefficients on those before it, so taking the
        same multiples from the held-out columns leaves the held-out residuals.
        """
        residuals = np.take(self._held_out, columns.T, axis=1).swapaxes(0, 1).copy()
        errors = np.empty(triangles.shape[1:])
        for j in range(len(errors)):
            errors[j] = np.einsum("r...,r...->...", residuals[-1], residuals[-1])
            residuals[j + 1 :] -= triangles[j, j + 1 :, None] * residuals[j]
        return errors.swapaxes(0, 1)


class HeldOutModel(LinearModel):
    """Least squares, judged on rows that it was not fitted on. `folds` labels the caller's rows."""

    statistic = "out-of-sample R²"

    def __init__(self, design: Design, folds: np.ndarray) -> None:
        super().__init__(design, Moments([*design.columns, design.outcome], design.weights))
        folds = folds[design.kept]
        self._held_out = folds == np.unique(folds[folds != TRAINING])[:, None]  # (folds, rows)
        if not len(self._held_out) or self._held_out.all(axis=1).any():
            raise cg.InputError("out-of-sample R² needs complete rows both to fit and to test")
        training = folds == TRAINING
        if training.any():
            tested = f"{(~training).sum():,} test rows"
            self.remarks = [f"Fitted on {training.sum():,} rows and judged on {tested}."]
            fitted = design.take(training)  # coefficients and signs are the training set's
            self.reduction = reduce_columns([*fitted.columns, fitted.outcome], fitted.weights)
        else:
            self.remarks = [f"Cross-validated in {len(self._held_out)} folds."]

        self._data = self._factors(self.moments, np.ones((1, design.rows), np.uint8))[..., 0]
        unseen, is_predictable = _neutralise_unseen(design, *self._data)
        if not is_predictable.all():
            raise cg.InputError(
                "the training rows cannot tell apart predictors that differ in the held-out rows, "
                "so there is no single prediction; use more rows or fewer predictors"
            )
        self.cautions = []
        if unseen:
            self.cautions = [
                f"Some held-out rows have levels or values of {cg.listed(unseen)} that the "
                "training rows lack, and are given the training rows' mean effect."
            ]

    def game(self, players: Mapping[Hashable, Sequence[int]]) -> HeldOutGame:
        training, held_out = self._data
        game = HeldOutGame(training, held_out, players, self.design.always_columns)
        if not game.usable:
            raise cg.InputError("the held-out outcomes all equal the training mean")
        return game

    def reweighted_game(self, counts: np.ndarray) -> tuple[HeldOutGame, np.ndarray]:
        return self._game_of(*self._factors(self.moments, counts))

    def shuffled_game(self, shuffles: Sequence[Shuffle]) -> HeldOutGame:
        ones, copies = np.ones((1, self.design.rows), np.uint8), []
        for moved, sources in shuffles:
            columns = [c[sources] if j in moved else c for j, c in enumerate(self.moments.columns)]
            copies.append(self._factors(Moments(columns, self.design.weights), ones))
        return self._game_of(*np.concatenate(copies, axis=-1))[0]

    def _game_of(
        self, training: np.ndarray, held_out: np.ndarray
    ) -> tuple[HeldOutGame, np.ndarray]:
        _, is_predictable = _neutralise_unseen(self.design, training, held_out)
        game = HeldOutGame(training, held_out, self.design.players, self.design.always_columns)
        return game, game.usable & is_predictable.all(axis=0)

    def _factors(self, moments: Moments, counts: np.ndarray) -> np.ndarray:
        """(2, rows, columns, folds, copies): of the training rows, and of those held out."""
        sides = [~self._held_out, self._held_out]
        return np.array(
            [
                np.stack([moments.uncentred(counts * rows) for rows in side], axis=2)
                for side in sides
            ]
        )


def _neutralise_unseen(
    design: Design, training: np.ndarray, held_out: np.ndarray
) -> tuple[list[Hashable], np.ndarray]:
    """Take out of the held-out factors, in place, what a term has only there, such as a new level.

    The training rows leave its effect open, and dropping a column would give it that of whichever
    level is the reference. It gets the effect that the intercept and the term's margins predict.

    Returns:
        The terms concerned, and whether each problem (folds, ...) then has a single prediction.
    """
    training, held_out = (np.moveaxis(side, [0, 1], [-2, -1]) for side in (training, held_out))
    is_predictable = _is_predictable(training, held_out)
    if is_predictable.all():
        return [], is_predictable
    open_problems, terms = ~is_predictable, []
    fitted, tested = training[open_problems], held_out[open_problems]
    for term in sorted(design.terms, key=lambda term: len(design.margins.get(term, []))):
        own = [column + 1 for column in design.terms[term]]
        base = [0, *(c + 1 for m in design.margins.get(term, []) for c in design.terms[m])]
        slopes = np.linalg.pinv(fitted[..., base], rcond=ABSENT) @ fitted[..., own]
        fitted_rest, tested_rest = (s[..., own] - s[..., base] @ slopes for s in (fitted, tested))
        if (unseen := _unseen(fitted_rest, tested_rest)).any():
            tested[..., own] -= unseen @ (unseen.swapaxes(-1, -2) @ tested_rest)
            terms.append(term)
    held_out[open_problems] = tested
    is_predictable[open_problems] = _is_predictable(fitted, tested)
    return terms, is_predictable


def _is_predictable(training: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    return np.asarray(~_unseen(training[..., :-1], held_out[..., :-1]).any(axis=(-2, -1)))


def _unseen(training: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """An orthonormal basis, padded with zeros, of the combinations that only `held_out` has."""
    ranks = np.linalg.matrix_rank(training, tol=ABSENT)
    if (ranks == training.shape[-1]).all():  # the usual case needs no singular vectors
        return np.zeros_like(held_out)
    right = np.linalg.svd(training)[2]
    is_absent = np.arange(training.shape[-1]) >= ranks[..., None]
    combinations = held_out @ (right * is_absent[..., None]).swapaxes(-1, -2)
    basis, lengths, _ = np.linalg.svd(combinations, full_matrices=False)
    return basis * (lengths > PRESENT)[..., None, :]


def _with_test_rows(
    specification: Specification, test: Any, options: Options
) -> tuple[Specification, np.ndarray]:
    """The specification with the test rows under its own, and each row's fold."""
    frame = specification.frame
    for option in ("weights", "by", "cluster"):
        if not isinstance(getattr(options, option), str | None):
            raise cg.InputError(f"with test=, {option}= must name a column of both sets")
    if isinstance(test, tuple) and len(test) == 2:
        test, outcome = joined(*test)
        test = test.rename(columns={outcome: specification.outcome.variables[0]})
    test = as_frame(test, "test=")
    terms = specification.with_terms(as_names(options.always)).terms.values()
    factors = [specification.outcome, *(factor for term in terms for factor in term)]
    used = [name for factor in factors for name in factor.variables]
    used = list(dict.fromkeys([*used, *(find_column(n, frame.columns) for n in options.reserved)]))
    try:
        test = test[[find_column(name, test.columns) for name in used]].set_axis(used, axis=1)
    except cg.InputError as error:
        raise cg.InputError(f"in the test set, {error}") from None

    both = pd.concat([frame, test], ignore_index=True)
    for name in used:  # concatenation forgets that a column is categorical if the levels differ
        if isinstance(frame[name].dtype, pd.CategoricalDtype):
            both[name] = both[name].astype("category")
    return replace(specification, frame=both), np.repeat([TRAINING, 0], [len(frame), len(test)])


def design_with_test_rows(
    specification: Specification, test: Any, options: Options
) -> tuple[Design, np.ndarray]:
    """The design of the training rows and then the test rows, and each row's fold."""
    both, folds = _with_test_rows(specification, test, options)

    def renumbered(place: re.Match[str]) -> str:
        row = int(place[1].replace(",", "")) - len(specification.frame)
        return f"data row {row} of the test set" if row > 0 else place[0]

    try:
        return build_design(both, options), folds
    except cg.InputError as error:
        error.args = (re.sub(r"data row (\d+(?:,\d{3})*)", renumbered, str(error)),)
        raise


def random_folds(design: Design, count: Any, rng: np.random.Generator) -> np.ndarray:
    """A fold for each of the caller's rows; a cluster's rows share theirs."""
    units = np.arange(design.rows) if design.clusters is None else design.clusters
    most = min(units.max() + 1, MOST_FOLDS)
    if most < 2:
        raise cg.InputError("cross-validation needs at least two complete rows or clusters")
    if not isinstance(count, int | np.integer) or not 2 <= count <= most:
        raise cg.InputError(f"folds= must be a whole number from 2 to {most}, not {count!r}")
    folds = np.full(len(design.kept), TRAINING)
    folds[design.kept] = (rng.permutation(units.max() + 1) % count)[units]
    return folds
