"""`random_coefficients`: a regression whose coefficients differ from row to row."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.plugins._importance.coefficients import Estimator
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.linear import LinearModel
from coopgame.plugins._importance.moments import Moments
from coopgame.plugins._importance.options import Options, check_choice
from coopgame.plugins._importance.reduction import SMALLEST_RESIDUAL, qr_triangle, reduce_columns
from coopgame.plugins._importance.specification import as_names, match_term
from coopgame.plugins._importance.tables import player_index
from coopgame.plugins.regression import hildreth_houck
from coopgame.plugins.regression.sources import design_of_rows
from coopgame.plugins.regression.variant import Variant, shares_by_column

# The variance of a variance takes fourth powers of the ratio of two columns.
LARGEST_SIZE = 1e35


def random_coefficients(
    source: Any,
    data: Any = None,
    *,
    fixed: Iterable[Hashable] | None = None,
    variances: Literal["nonnegative", "shapley"] = "nonnegative",
    factors: Iterable[Hashable] | None = None,
    weights: Any = None,
    always: Iterable[Hashable] | None = None,
    missing: Literal["drop"] | None = None,
    missing_codes: Any = None,
    method: cg.Solver | None = None,
    rng: Any = None,
    n_jobs: int = -1,
) -> RandomCoefficients:
    """Fit yᵢ = xᵢ′(μ + uᵢ), where the uᵢⱼ are independent with variances sⱼ.

    Row i then has the variance hᵢ = Σⱼ sⱼxᵢⱼ², and the game is the R² with weights 1/h. Results
    depend on where each predictor has its zero, and none is centred.

    The arguments are those of `importance`, and:

    Args:
        fixed: Terms whose coefficients are the same in every row.
        variances: How squared residuals are regressed on squared predictors: by non-negative
            least squares, or by Shapley value regression, which gives some variance to
            coefficients that have none.

    References:
        A reconstruction after Lipovetsky (2007), with the model of Hildreth and Houck (1968).

    Examples:
        >>> import numpy as np
        >>> rng = np.random.default_rng(0)
        >>> X, slopes = rng.normal(size=(20_000, 2)), rng.normal([2, 1], [1, 0], (20_000, 2))
        >>> y = (X * slopes).sum(axis=1) + rng.normal(size=20_000)
        >>> random_coefficients(X, y).table["variance"].round(1).to_dict()
        {'Intercept': 1.0, 'x0': 1.0, 'x1': 0.0}
    """
    options = Options.among(locals())
    check_choice("variances", variances, ["nonnegative", "shapley"])
    check_choice("missing", missing, [None, "drop"])
    design = design_of_rows(source, data, options)
    is_random = _random_columns(design, fixed)
    _check_identified(design, is_random)
    step = _shapley_step(options) if variances == "shapley" else hildreth_houck.nonnegative_step
    with cg.one_blas_thread():  # the products are too thin to repay threads
        return RandomCoefficients(design, options, np.append(True, is_random), step)


class RandomCoefficients(Variant):
    """The means and variances of coefficients, and each row's own.

    Attributes:
        table: For the intercept and each column: its `mean` μ and `variance` s, the `shapley`
            value and `share` of the weighted R², and the Shapley-`adjusted` mean. A term's
            value is divided equally among its columns.
        individual: Rows × coefficients, μⱼ + sⱼxᵢⱼeᵢ/hᵢ. They reproduce each row's outcome.
        row_variances: Each row's h, floored at a thousandth of the mean squared residual.
        total: What the `shapley` column sums to.
        game: The weighted R² game.
        converged: Whether the variances settled.
    """

    _in_units = ("mean", "variance", "adjusted")

    def __init__(
        self,
        design: Design,
        options: Options,
        is_random: np.ndarray,
        step: hildreth_houck.VarianceStep,
    ) -> None:
        columns = np.column_stack([np.ones(design.rows), *design.columns])
        weights = np.ones(design.rows) if design.weights is None else design.weights
        found = hildreth_houck.fit_components(columns, design.outcome, weights, is_random, step)
        estimator = Estimator(replace(design, weights=weights / found.row_variances), options)
        whole, names = (
            estimator.analysis.parts[0],
            player_index(["Intercept", *estimator.design.terms]),
        )

        table = pd.DataFrame({"mean": found.means, "variance": found.variances}, names)
        self.table = table.join(shares_by_column(estimator))
        self.table["adjusted"] = estimator.estimate().params[0]
        self.game: cg.Game = whole.game
        self.total: float = float(whole.allocation.values.sum())
        self.converged: bool = found.converged
        self._r_squared = whole.allocation.baseline + self.total

        assert design.index is not None
        index, unfloored = design.index[design.kept], columns**2 @ found.variances
        surprises = found.residuals / np.where(unfloored > 0, unfloored, np.inf)
        own = found.means + found.variances * columns * surprises[:, None]
        self.individual: pd.DataFrame = pd.DataFrame(own, index, names)
        self.row_variances: pd.Series = pd.Series(found.row_variances, index, name="variance")
        unsettled = (
            f"The variances had not settled after {hildreth_houck.MOST_PASSES:,} passes; "
            "use more rows, or name some terms in fixed=."
        )
        super().__init__(estimator.model, cautions=[] if found.converged else [unsettled])

    def _headline(self) -> str:
        fit = f"weighted R² = {self._r_squared:.4f}"
        return f"{self.outcome}: random coefficients, {fit} ({self.rows:,} rows)"


def _random_columns(design: Design, fixed: Any) -> np.ndarray:
    is_random = np.ones(len(design.columns), dtype=bool)
    for name in as_names(fixed):
        if (term := match_term(name, design.terms)) is None:
            raise cg.UnknownName.among(name, design.terms, "term")
        is_random[design.terms[term]] = False
    if not is_random.any():
        raise cg.InputError("every term is in fixed=, so no coefficient is left to vary")
    return is_random


def _check_identified(design: Design, is_random: np.ndarray) -> None:
    if design.rows <= (count := len(is_random) + int(is_random.sum()) + 2):
        raise cg.InputError(f"{count} means and variances need more than {design.rows} rows")
    model = LinearModel(design, Moments([*design.columns, design.outcome], design.weights))
    if entangled := model.reduction.entangled:
        raise cg.InputError(
            f"the coefficients of {cg.listed(design.names[c] for c in entangled)} are not "
            "identified: those columns are constant or determine one another"
        )
    if abs(qr_triangle(model.reduction.factor)[-1, -1]) < SMALLEST_RESIDUAL:
        raise cg.InputError("fixed coefficients fit every row exactly, so nothing varies")

    sizes = [float(abs(column.astype(float)).max()) for column in (*design.columns, design.outcome)]
    if not 1 / LARGEST_SIZE < min(sizes) <= max(sizes) < LARGEST_SIZE:
        raise cg.InputError(
            f"variances need columns of sizes from {1 / LARGEST_SIZE:g} to {LARGEST_SIZE:g}; "
            "change their units"
        )
    random = np.flatnonzero(is_random)
    squares = [design.columns[c].astype(float) ** 2 for c in random]
    if entangled := reduce_columns([*squares, design.outcome], design.weights).entangled:
        names = cg.listed(design.names[random[c]] for c in entangled)
        raise cg.InputError(
            f"the variances of {names} are not identified: the squares of those columns are "
            "constant, as with codes of ±1, or determine one another; code them 0 and 1, or "
            "name them in fixed="
        )


def _shapley_step(options: Options) -> hildreth_houck.VarianceStep:
    # Every pass samples the same orderings, or the passes could never settle.
    settings = Options(
        method=options.method, rng=int(options.rng.integers(2**63)), n_jobs=options.n_jobs
    )

    def step(squares: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        names = [f"x{position}" for position in range(squares.shape[1] - 1)]
        terms: dict[Hashable, list[int]] = {name: [k] for k, name in enumerate(names)}
        design = Design(
            "the squared residuals", targets, list(squares.T[1:]), names, terms, weights=weights
        )
        return Estimator(design, settings).estimate().params[0].clip(0)

    return step
