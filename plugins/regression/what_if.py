"""`correlated_prediction`: change some predictors, and let the correlated ones follow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from math import isfinite
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.plugins._importance.coefficients import Estimator
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.gaps import moments_of
from coopgame.plugins._importance.linear import LinearModel
from coopgame.plugins._importance.options import Options, check_choice
from coopgame.plugins._importance.reduction import SMALLEST_RESIDUAL, Reduction
from coopgame.plugins._importance.scores import least_squares
from coopgame.plugins._importance.specification import match_term
from coopgame.plugins._importance.tables import player_index
from coopgame.plugins.regression.sources import design_of_rows
from coopgame.plugins.regression.variant import Variant


def correlated_prediction(
    source: Any,
    data: Any = None,
    *,
    change: Mapping[Hashable, float],
    at: Any = None,
    coefficients: Literal["ols", "shapley"] = "ols",
    factors: Iterable[Hashable] | None = None,
    weights: Any = None,
    missing: Literal["drop", "not_asked", "pairwise"] | None = None,
    missing_codes: Any = None,
    method: cg.Solver | None = None,
    rng: Any = None,
    n_jobs: int = -1,
) -> CorrelatedPrediction:
    """Δy = b′Δ, where predictors A change by Δ_A and the rest by C_rest,A·C_AA⁺·Δ_A.

    C holds the predictors' correlations, and b and Δ are standardised. This is what the data lead
    one to expect of a case that differs by Δ_A, not the effect of an intervention.

    The arguments are those of `importance`, and:

    Args:
        change: Predictors' changes, in their own units. One that is given as 0 is held fixed.
        at: The row whose prediction is the baseline. By default, the means.
        coefficients: `"shapley"` uses those of Shapley value regression.

    References:
        A reconstruction after Lipovetsky (2017), on prediction with correlated predictors.

    Examples:
        >>> import pandas as pd
        >>> swiss = pd.read_csv("examples/swiss.csv")
        >>> result = correlated_prediction("Fertility ~ .", swiss, change={"Examination": 1})
        >>> round(result.change, 2), round(result.change_alone, 2)
        (-1.01, -0.26)
    """
    options = Options.among(locals())
    check_choice("coefficients", coefficients, ["ols", "shapley"])
    check_choice("missing", missing, [None, "drop", "not_asked", "pairwise"])
    design = design_of_rows(source, data, options)
    check_separate(design)
    columns = design.by_column(None)
    given = _given_changes(columns, change)
    if coefficients == "shapley":
        estimator = Estimator(design, options)
        return CorrelatedPrediction(estimator.model, estimator.estimate().params[0], given, at)
    model = LinearModel(columns, moments_of(columns, [columns.outcome], missing))
    own = model.moments.original()
    slopes = least_squares(own.factors[..., :-1], own.factors[..., -1:])[..., 0]
    return CorrelatedPrediction(model, own.in_units(slopes)[0], given, at)


class CorrelatedPrediction(Variant):
    """What a change in some predictors does to the prediction.

    Attributes:
        table: Each column's `change`, whether that was `given`, its `coefficient`, and their
            product, its `effect`.
        change: Of the prediction: the sum of the effects.
        change_alone: The same, with all other predictors held fixed.
        baseline: The prediction before the change.
        percent_change: 100 × `change` / `baseline`; NaN if the baseline is 0.
    """

    _in_units = ("change", "effect")

    def __init__(
        self, model: LinearModel, params: np.ndarray, given: Mapping[int, float], at: Any
    ) -> None:
        design, reduction = model.design, model.reduction
        if constant := [design.names[c] for c in given if not reduction.deviations[c]]:
            raise cg.InputError(
                f"{cg.listed(constant)} never varies, so the data say nothing of a change in it"
            )
        changes = followers(reduction, list(given)) @ np.array(list(given.values()), dtype=float)
        if not np.allclose(changes[list(given)], list(given.values()), rtol=1e-6, atol=0):
            raise cg.InputError(
                "the changes contradict one another: some of those predictors determine the others"
            )
        is_given, effects = np.isin(range(len(changes)), list(given)), params[1:] * changes
        self.table = pd.DataFrame(
            {"change": changes, "given": is_given, "coefficient": params[1:], "effect": effects},
            player_index(design.terms),
        )
        self.change: float = float(effects.sum())
        self.change_alone: float = float(effects[is_given].sum())
        self.baseline: float = prediction(reduction, params, starting_point(model, at))
        self.percent_change: float = 100 * self.change / (self.baseline or np.nan)
        super().__init__(model)

    def _headline(self) -> str:
        percent = f" ({self.percent_change:+.1f}%)" if self.baseline else ""
        return (
            f"{self.outcome}: {self.change:+.4g} from {self.baseline:.4g}{percent}, or "
            f"{self.change_alone:+.4g} with the other predictors fixed"
        )


def followers(reduction: Reduction, leaders: list[int]) -> np.ndarray:
    """How far each column moves (columns, leaders) for a unit of each leader, in their units."""
    factor, deviations = reduction.factor[:, :-1], reduction.deviations[:-1]
    slopes = np.linalg.pinv(factor[:, leaders], rtol=SMALLEST_RESIDUAL) @ factor
    slopes[:, leaders] = slopes[:, leaders].round(9) + 0.0  # so that what is held stays exactly
    return slopes.T * (deviations[:, None] / np.where(deviations, deviations, np.inf)[leaders])


def starting_point(model: LinearModel, at: Any) -> np.ndarray:
    """The columns of the one row `at`, or else their means."""
    if at is None:
        return model.reduction.means[:-1]
    recipe = model.design.recipe
    assert recipe is not None
    columns = np.array(recipe.columns(recipe.frame(at)), dtype=float)
    if columns.shape[1] != 1 or np.isnan(columns).any():
        raise cg.InputError("at= must be one row, with a value for every predictor")
    return columns[:, 0]


def prediction(reduction: Reduction, params: np.ndarray, point: np.ndarray) -> float:
    """The prediction at a point; exactly 0 if it differs from that by rounding."""
    value = float(reduction.means[-1] + params[1:] @ (point - reduction.means[:-1]))
    return value if abs(value) > 1e-12 * reduction.deviations[-1] else 0.0


def check_separate(design: Design) -> None:
    """Raise if a variable is in several terms, which cannot move or be held one at a time."""
    assert design.recipe is not None
    terms = design.recipe.terms.values()
    uses = Counter(name for term in terms for name in {v for f in term for v in f.variables})
    if shared := [name for name, count in uses.items() if count > 1]:
        raise cg.InputError(
            f"more than one term reads {cg.listed(shared)}, so one term cannot change while the "
            "others stay fixed; leave out interactions and powers"
        )


def _given_changes(design: Design, change: Any) -> dict[int, float]:
    if isinstance(change, pd.Series):
        change = change.to_dict()
    if not isinstance(change, Mapping) or not change:
        raise cg.InputError("change= maps predictors to their changes, as in {'price': -0.5}")
    given = {}
    for name, amount in change.items():
        if (term := match_term(name, design.terms)) is None:
            raise cg.UnknownName.among(name, design.terms, "predictor")
        if not (isinstance(amount, Real) and isfinite(amount)):
            raise cg.InputError(f"the change in {name!r} must be a finite number, not {amount!r}")
        given[design.terms[term][0]] = float(amount)
    return given
