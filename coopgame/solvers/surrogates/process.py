"""A Gaussian process for a game's odd part, fitted in time that is linear in the sample."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

from coopgame.solvers.surrogates.covariances import Index, Interactions, Triples
from coopgame.solvers.surrogates.rules import Rules, find_rules
from coopgame.solvers.surrogates.scales import JITTER, likeliest_scales, root

# At most this many coalitions are fitted, are knots of the fitted function, and set the scales of
# its parts. The scales need some to spare beside the players' slopes.
MOST_FITTED, MOST_KNOTS, SCALING_ROWS, SCALING_ROWS_PER_PLAYER = 8_192, 600, 250, 2.5
# Many rules for few rows may only mimic dense interactions, and then hide them from the smooth
# parts. So up to this many rows, and from this many rules a row, a second fit goes without rules.
MOST_FITTED_TWICE, MANY_RULES = 400, 0.04
# A player with no effect of its own may still interact, about this much as a typical one does.
LEAST_IMPORTANCE = 0.05
# Rules were chosen with every row in sight. That costs each about this many degrees of freedom.
SEARCH_FREEDOM = 6
# A rule may rest on as few rows as this.
ROWS_PER_RULE = 2
# Covariances are computed for this many rows at a time, to stay in the processor's cache.
BLOCK_ROWS = 128


class Fitted(NamedTuple):
    """A model's Shapley values, its residuals, and what those would be without their own rows.

    No residual shows the values' last two errors: see `Index.overreach` and `Rules.fragility`.
    """

    values: np.ndarray
    residuals: np.ndarray
    left_out: np.ndarray
    overreach: np.ndarray
    fragility: float


def fit_odd_part(
    rows: np.ndarray, worths: np.ndarray, weights: np.ndarray, guess: np.ndarray
) -> Fitted:
    """Model (v(S) − v(N ∖ S)) / 2, on which alone the Shapley values depend.

    The model is a sum of slopes, sparse rules and smooth interactions. Each part has the scale
    that makes the sample likeliest, so a part that the game lacks fades away. A small sample
    with many rules is also fitted without them, and the two fits are averaged.

    Args:
        rows: Coalitions of at most half the players, as 1 for members and −1 for the rest.
        worths: Of each coalition and of its complement (rows, 2).
        weights: How much each row's residual adds to the error of Kernel SHAP.
        guess: A first estimate of the values.
    """
    odd, even = (worths[:, 0] - worths[:, 1]) / 2, worths.mean(axis=1)
    unit = abs(odd).max()
    odd, even, weights = odd / unit, (even - even.mean()) / unit, weights / weights.mean()
    fitted = _spread(rows, MOST_FITTED)
    rules = find_rules(rows[fitted], odd[fitted], even[fitted], weights[fitted])
    fit = partial(_fit, rows, odd, weights, guess / unit, fitted)
    found, density = fit(rules), len(rules.rules) / len(rows)
    if len(rows) <= MOST_FITTED_TWICE and density >= MANY_RULES:
        found = _blend(found, fit(Rules(*(part[:0] for part in rules))), weights, density)
    return Fitted(*(unit * part for part in found))


def _blend(ruled: Fitted, smooth: Fitted, weights: np.ndarray, density: float) -> Fitted:
    """Each fit counts in inverse proportion to its squared error on rows left out."""
    errors = np.array([weights @ fit.left_out**2 for fit in (ruled, smooth)]) + JITTER**4
    values, residuals, left_out = (
        np.average(part, 0, 1 / errors) for part in zip(ruled[:3], smooth[:3], strict=True)
    )
    # Rules can match every row of a small sample and still be wrong. As large a share of new rows
    # as the rules rest on may surprise them, by as much as those rows surprise the smooth fit.
    missing = max(ROWS_PER_RULE * density - weights @ left_out**2 / errors[1], 0)
    left_out += missing**0.5 * smooth.left_out
    overreach = np.maximum(ruled.overreach, smooth.overreach)
    return Fitted(values, residuals, left_out, overreach, ruled.fragility)


def _fit(
    rows: np.ndarray,
    odd: np.ndarray,
    weights: np.ndarray,
    guess: np.ndarray,
    fitted: np.ndarray,
    rules: Rules,
) -> Fitted:
    """One process, fitted to the rows at these positions, with the residuals of all rows."""
    process = _Process(rows[fitted], odd[fitted], weights[fitted], guess, rules)
    residuals = odd.copy()
    residuals[fitted] = process.residuals
    others = np.setdiff1d(np.arange(len(rows)), fitted)
    for start in range(0, len(others), MOST_FITTED):
        block = others[start : start + MOST_FITTED]
        residuals[block] -= process.predict(rows[block])
    left_out = residuals.copy()
    # Kernel's standard errors allow for the slopes' freedom again, and not for the search's.
    freedom = len(fitted) - len(guess) + SEARCH_FREEDOM * len(rules.rules)
    left_out[fitted] = np.sqrt(freedom / len(fitted)) * process.left_out
    return Fitted(process.values(), residuals, left_out, process.overreach, process.fragility)


class _Process:
    """The sparse approximation of Snelson and Ghahramani (2006), as a ridge regression."""

    def __init__(
        self,
        rows: np.ndarray,
        odd: np.ndarray,
        weights: np.ndarray,
        guess: np.ndarray,
        rules: Rules,
    ) -> None:
        importance = np.sqrt(guess**2 + (LEAST_IMPORTANCE * np.mean(guess**2) or 1))
        importance /= importance.sum()
        self._interactions, self._index = Interactions(importance), Index(importance, guess, rows)
        self._rules, terms, plain = rules, rules.terms(rows), _plain(rows)

        few = _spread(rows, max(SCALING_ROWS, int(SCALING_ROWS_PER_PLAYER * len(guess))))
        parts = [*self._between(rows[few], rows[few]), terms[few] @ terms[few].T]
        self._triples, self._scales, rule_scale, noises = likeliest_scales(
            rows[few], odd[few], weights[few], plain[few], Triples(importance), parts
        )

        knots = _spread(rows, MOST_KNOTS)
        self._knots = rows[knots]
        cross = self._covariances(rows)
        variances = self._scales @ [
            *self._triples.variances(rows),
            *self._interactions.variances(rows),
            *self._index.variances(rows),
        ]
        knot_root = root(cross[knots], JITTER * variances.mean())
        are_all_knots = np.array_equal(knots, np.arange(len(rows)))
        smooth = knot_root.T if are_all_knots else _whitened(knot_root, cross.T)
        # What the knots cannot express counts as noise.
        unexpressed = np.maximum(variances - np.einsum("ij,ij->j", smooth, smooth), 0)
        noise = unexpressed + noises[0] + noises[1] * weights
        spreads = np.sqrt(noise + 10 * JITTER * variances.mean())

        design = np.vstack([smooth, rule_scale**0.5 * terms.T, plain.T]) / spreads
        gram = design @ design.T
        penalties = np.arange(len(gram)) < len(gram) - plain.shape[1]
        factor = root(gram, penalties + 1e-12 * gram.diagonal())
        basis = _whitened(factor, design)
        along = basis @ (odd / spreads)
        self.residuals = odd - along @ basis * spreads

        found = solve_triangular(factor, along, lower=True, trans="T")
        own, multiples, self._slopes = np.split(found, np.cumsum([len(knots), terms.shape[1]]))
        self._weights = solve_triangular(knot_root, own, lower=True, trans="T")
        self._multiples = rule_scale**0.5 * multiples

        # A row also helped to aim the index. Without it, the index would turn, and the residual
        # would gain what the rest of the model cannot make up for.
        steepness = self._index.steepness(rows, self._knots, self._weights, self._scales[3:])
        turns = rows * (steepness / spreads)[:, None]
        turns -= basis.T @ (basis @ turns)
        aimed = spreads * np.einsum("ij,ij->i", turns, _influences(rows, odd, weights))
        leverages = np.einsum("ij,ij->j", basis, basis)
        self.left_out = (self.residuals + aimed) / np.maximum(1 - leverages, 1e-12)
        self.overreach = self._index.overreach(self._scales[3:])
        self.fragility = rules.fragility(rows, self._multiples)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        smooth = self._covariances(rows) @ self._weights
        return smooth + self._rules.terms(rows) @ self._multiples + _plain(rows) @ self._slopes

    def values(self) -> np.ndarray:
        slopes = self._slopes
        return (
            2 * (slopes[:-1] + slopes[-1] / len(slopes[:-1]))
            + self._multiples @ self._rules.values()
            + self._triples.values(self._knots, self._weights, self._scales[:1])
            + self._interactions.values(self._knots, self._weights, self._scales[1:3])
            + self._index.values(self._knots, self._weights, self._scales[3:])
        )

    def _between(self, rows: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
        return [*self._interactions.between(rows, others), *self._index.between(rows, others)]

    def _covariances(self, rows: np.ndarray) -> np.ndarray:
        """With the knots."""
        total = np.zeros((len(rows), len(self._knots)))
        for start in range(0, len(rows), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            parts = self._triples.between(rows[block], self._knots)
            parts += self._between(rows[block], self._knots)
            for scale, part in zip(self._scales, parts, strict=True):
                total[block] += np.multiply(part, scale, out=part)
        return total


def _influences(rows: np.ndarray, odd: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How much each row moves the values of a linear fit (rows, players)."""
    plain = _plain(rows)
    gram = (weighted := plain * weights[:, None]).T @ plain
    pulls = weighted @ np.linalg.inv(gram + JITTER * np.diag(gram.diagonal()))
    residuals, leverages = odd - plain @ (odd @ pulls), np.einsum("ij,ij->i", pulls, plain)
    return 2 * pulls[:, :-1] * (residuals / np.maximum(1 - leverages, 1e-12))[:, None]


def _plain(rows: np.ndarray) -> np.ndarray:
    """The regressors that have no penalty: each player's slope, and the cube of the size."""
    return np.column_stack([rows, rows.mean(axis=1) ** 3])


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    """The positions of at most so many rows, which span the sizes as all the rows do."""
    order = np.argsort(rows.sum(axis=1), kind="stable")
    return order[np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int)]


def _whitened(factor: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """factor⁻¹ × columns, which it may spoil. Multiplying is much quicker than solving."""
    return blas.dtrmm(
        1, lapack.dtrtri(factor, lower=True)[0], columns, lower=True, overwrite_b=True
    )
