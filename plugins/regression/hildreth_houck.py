"""The means and variances of coefficients that vary from row to row."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coopgame.plugins._importance.reduction import qr_triangle

MOST_PASSES, TOLERANCE = 1_000, 1e-8
# No row's variance counts as less than this part of the mean squared residual.
FLOOR = 1e-3

# From squared columns (rows, k), squared residuals and weights, the k variances.
VarianceStep = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Components(NamedTuple):
    """The coefficients' means and variances, and each row's residual and floored variance."""

    means: np.ndarray
    variances: np.ndarray
    residuals: np.ndarray
    row_variances: np.ndarray
    converged: bool


def fit_components(
    columns: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    is_random: np.ndarray,
    variance_step: VarianceStep,
) -> Components:
    """Alternate least squares with weights 1/h and a regression of e² on x² with weights 1/h².

    `columns` (rows, k) start with the intercept, and h = Σⱼ sⱼxⱼ² is each row's variance.
    """
    squares, variances = columns[:, is_random] ** 2, np.zeros(len(is_random))
    row_variances, last_move, stride = np.ones(len(outcome)), np.zeros(len(outcome)), 0.5
    for count in range(MOST_PASSES):
        means = _least_squares(columns, outcome, weights / row_variances)
        residuals = outcome - columns @ means
        variances[is_random] = variance_step(squares, residuals**2, weights / row_variances**2)
        floor = FLOOR * np.average(residuals**2, weights=weights)
        updated = np.maximum(squares @ variances[is_random], floor)
        if count and abs(updated / row_variances - 1).max() < TOLERANCE:
            return Components(means, variances, residuals, row_variances, converged=True)
        if not count:
            row_variances = updated
            continue
        # Full strides can swing for ever and short ones creep, so they shorten at each turn.
        move = np.log(updated / row_variances)
        stride = stride / 2 if weights * move @ last_move < 0 else min(1.2 * stride, 1)
        row_variances, last_move = (1 - stride) * row_variances + stride * updated, move
    return Components(means, variances, residuals, row_variances, converged=False)


def nonnegative_step(squares: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted least squares with no negative coefficient."""
    from scipy.optimize import nnls

    triangle, units = _reduced(squares, targets, weights)
    return nnls(triangle[:, :-1], triangle[:, -1])[0] * units


def _least_squares(columns: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    triangle, units = _reduced(columns, targets, weights)
    return np.linalg.solve(triangle[:-1, :-1], triangle[:-1, -1]) * units


def _reduced(
    columns: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The problem as a triangle with columns of unit length, and what restores the units."""
    triangle = qr_triangle(np.column_stack([columns, targets]) * np.sqrt(weights)[:, None])
    lengths = np.linalg.norm(triangle, axis=0)
    return triangle / lengths, lengths[-1] / lengths[:-1]
