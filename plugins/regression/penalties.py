"""Ridge, the lasso and the elastic net, tuned by generalised cross-validation, and their game.

Here `columns` and `outcome` have the correlations C and r as their cross products. The penalised
fit is 2b′r − b′Cb − 2αρ‖b‖₁ − α(1 − ρ)‖b‖², with α the `penalty` and ρ the `l1_ratio`.
"""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any, Literal

import numpy as np

import coopgame as cg
from coopgame.plugins._importance.linear import LinearModel
from coopgame.plugins._importance.moments import Moments
from coopgame.plugins._importance.net_effects import best_multiple
from coopgame.plugins._importance.options import Options, check_choice
from coopgame.plugins.regression.sources import design_of_rows

RIDGE_PENALTIES = np.geomspace(1e3, 1e-6, 181)
# The lasso's run from the smallest that leaves no predictor in the model to this fraction of it.
LASSO_STEPS, LASSO_END = 41, 1e-4
MOST_SWEEPS = 1_000_000


def ridge(
    columns: np.ndarray, outcome: np.ndarray, rows: float, penalty: float | None, rescaled: bool
) -> tuple[np.ndarray, float]:
    """b = (C + αI)⁻¹r, or its best multiple, and α, which is tuned unless it is given."""
    penalties = RIDGE_PENALTIES if penalty is None else np.array([penalty])
    left, stretches, axes = np.linalg.svd(columns, full_matrices=False)
    gains = stretches / (stretches**2 + penalties[:, None])
    path, freedom = gains * (outcome @ left) @ axes, gains @ stretches
    if rescaled:
        scaled = best_multiple(path, columns.T @ columns, outcome @ columns)
        lengths = np.linalg.norm(path, axis=1)
        freedom *= np.linalg.norm(scaled, axis=1) / np.where(lengths, lengths, 1)
        path = scaled
    best = _least_error(columns, outcome, rows, path, freedom)
    return path[best], penalties[best]


def elastic_net(
    columns: np.ndarray, outcome: np.ndarray, rows: float, penalty: float | None, l1_ratio: float
) -> tuple[np.ndarray, float]:
    """The b with the best penalised fit, and α, which is tuned unless it is given."""
    if l1_ratio < 1e-10:  # coordinate descent cannot tell such a lasso's part from rounding
        return ridge(columns, outcome, rows, penalty, rescaled=False)
    start = np.zeros(columns.shape[1])
    if penalty is None:
        # Near ridge that start is huge, and must not take the small penalties away with it.
        ends = 1 / max(l1_ratio, 1 / RIDGE_PENALTIES[0]), LASSO_END / max(l1_ratio, 0.5)
        penalties = np.geomspace(*ends, LASSO_STEPS) * abs(outcome @ columns).max()
        path = _descend(columns, outcome, penalties, l1_ratio, start, tolerance=1e-6)
        # The degrees of freedom are those of ridge on the predictors that are in the model.
        inside = abs(path) > 1e-12
        spreads = np.linalg.eigvalsh(columns.T @ columns * inside[:, None] * inside[:, :, None])
        spreads *= spreads > 1e-12
        freedom = (spreads / (spreads + (1 - l1_ratio) * penalties[:, None] + 1e-300)).sum(axis=1)
        best = _least_error(columns, outcome, rows, path, freedom)
        start, penalty = path[best].copy(), float(penalties[best])
    [slopes] = _descend(columns, outcome, np.array([penalty]), l1_ratio, start, tolerance=1e-11)
    return slopes, penalty


def _least_error(
    columns: np.ndarray, outcome: np.ndarray, rows: float, path: np.ndarray, freedom: np.ndarray
) -> int:
    """The place on the path with the least (1 − R²)/(n − 1 − degrees of freedom)²."""
    errors, spare = ((outcome - path @ columns.T) ** 2).sum(axis=1), rows - 1 - freedom
    # Without a row to spare, the ratio is one of two vanishing numbers.
    return int(np.where(spare >= 1, errors / np.maximum(spare, 1) ** 2, np.inf).argmin())


def _descend(
    columns: np.ndarray,
    outcome: np.ndarray,
    penalties: np.ndarray,
    l1_ratio: float,
    start: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """scikit-learn's slopes (penalties, predictors), for penalties that decrease."""
    require_scikit_learn()
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import enet_path

    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)  # judged below, on the scale of R²
        _, path, gaps = enet_path(
            np.asfortranarray(columns),
            np.ascontiguousarray(outcome),
            l1_ratio=l1_ratio,
            alphas=penalties / len(outcome),  # it divides the squared error by the rows it sees
            precompute=False,
            coef_init=start,
            check_input=False,
            tol=tolerance,
            max_iter=MOST_SWEEPS,
        )
    if len(penalties) == 1 and gaps[0] * len(outcome) > 1e-6:
        raise cg.Undefined("coordinate descent did not converge on such collinear predictors")
    return path.T


def require_scikit_learn() -> None:
    """Raise unless scikit-learn can be imported."""
    try:
        import sklearn  # noqa: F401
    except ImportError:
        raise cg.InputError(
            "the lasso and the elastic net need scikit-learn; "
            "install it, or this library's extra 'models'"
        ) from None


def check_penalty(penalty: Any, l1_ratio: Any) -> None:
    """Raise unless α > 0 and 0 ≤ ρ ≤ 1."""
    if not (isinstance(penalty, Real) and 0 < float(penalty) < np.inf):
        raise cg.InputError(f"penalty= must be a positive number, not {penalty!r}")
    if not (isinstance(l1_ratio, Real) and 0 <= float(l1_ratio) <= 1):
        raise cg.InputError(f"l1_ratio= must be from 0 (ridge) to 1 (lasso), not {l1_ratio!r}")


def elastic_net_game(
    source: Any,
    data: Any = None,
    *,
    penalty: float,
    l1_ratio: float = 0.5,
    factors: Iterable[Hashable] | None = None,
    weights: Any = None,
    missing: Literal["drop", "not_applicable"] | None = None,
    missing_codes: Any = None,
) -> cg.Game:
    """v(S) = the most that R²(b) − 2αρ‖b‖₁ − α(1 − ρ)‖b‖² reaches with standardised slopes b on S.

    The game is monotone, which the R² of penalised slopes is not. Each term is a player. The data
    are given as to `importance`.

    Args:
        penalty: α, as scikit-learn's `ElasticNet` takes it for standardised `X` and `y`.
        l1_ratio: ρ: 0 for ridge, 1 for the lasso. Above 0 it needs scikit-learn.

    References:
        Zou and Hastie (2005), Regularization and variable selection via the elastic net.

    Examples:
        >>> import pandas as pd
        >>> swiss = pd.read_csv("examples/swiss.csv")
        >>> game = elastic_net_game("Fertility ~ Education + Catholic", swiss, penalty=0.1)
        >>> cg.shapley(game).to_series().round(2).to_dict()
        {'Education': 0.33, 'Catholic': 0.13}
    """
    options = Options.among(locals())
    check_penalty(penalty, l1_ratio)
    check_choice("missing", missing, [None, "drop", "not_applicable"])
    if l1_ratio:
        require_scikit_learn()
    design = design_of_rows(source, data, options)
    model = LinearModel(design, Moments([*design.columns, design.outcome], design.weights))
    factor, players = model.reduction.factor, design.players

    def worth(coalition: frozenset[Hashable]) -> float:
        if not coalition:
            return 0.0
        columns = factor[:, sorted(column for term in coalition for column in players[term])]
        slopes, _ = elastic_net(columns, factor[:, -1], np.inf, penalty, l1_ratio)
        charge = 2 * l1_ratio * abs(slopes).sum() + (1 - l1_ratio) * slopes @ slopes
        fitted = columns @ slopes
        return float(fitted @ (2 * factor[:, -1] - fitted) - penalty * charge)

    return cg.Game.from_function(list(players), worth)
