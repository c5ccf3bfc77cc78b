"""`elasticities`: coefficients as percent changes of the outcome for one percent of a predictor."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.plugins._importance.coefficients import Estimator
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.options import Options, check_choice
from coopgame.plugins._importance.tables import player_index
from coopgame.plugins.regression.sources import design_of_rows
from coopgame.plugins.regression.variant import Variant
from coopgame.plugins.regression.what_if import (
    check_separate,
    followers,
    prediction,
    starting_point,
)

# The logarithm of one column, as a formula writes it.
_LOGARITHM = re.compile(r"(?:np\.|numpy\.)?log(2|10|)\(([^-+*/,]+)\)")


def elasticities(
    source: Any,
    data: Any = None,
    *,
    at: Any = None,
    factors: Iterable[Hashable] | None = None,
    weights: Any = None,
    always: Iterable[Hashable] | None = None,
    missing: Literal["drop", "not_asked", "pairwise"] | None = None,
    missing_codes: Any = None,
    method: cg.Solver | None = None,
    rng: Any = None,
    n_jobs: int = -1,
) -> Elasticities:
    """aⱼxⱼ/ŷ: the percent change in the prediction when predictor j rises by one percent.

    For `log(x)` or `log(y)` in a formula, the percentages are still those of x and y, so the
    slopes of a log–log model are its elasticities. Other transformations of a predictor are
    refused, and factors have no elasticity.

    The arguments are those of `importance`, and:

    Args:
        at: The row at which to measure. By default, the means of the model's columns.

    References:
        A reconstruction after Lipovetsky (2012, 2017).

    Examples:
        >>> import pandas as pd
        >>> swiss = pd.read_csv("examples/swiss.csv")
        >>> table = elasticities("Fertility ~ Education + Catholic", swiss).table
        >>> table["ols"].round(3).to_dict()
        {'Education': -0.123, 'Catholic': 0.065}
    """
    options = Options.among(locals())
    check_choice("missing", missing, [None, "drop", "not_asked", "pairwise"])
    design = design_of_rows(source, data, options)
    check_separate(design)
    log_steps = _log_steps(design)
    return Elasticities(Estimator(design, options), log_steps, at)


class Elasticities(Variant):
    """Each numeric predictor's elasticity, three ways.

    Attributes:
        table: `ols` holds the other predictors fixed, and `correlated` lets them follow, as
            `correlated_prediction` does. `adjusted` is from Shapley value regression.
        game: The R² game behind the adjusted coefficients.
    """

    _in_units = ("ols", "adjusted", "correlated")

    def __init__(self, estimator: Estimator, log_steps: dict[int, float | None], at: Any) -> None:
        design, reduction, found = estimator.design, estimator.model.reduction, estimator.estimate()
        point, numeric = starting_point(estimator.model, at), list(log_steps)
        # How far each column moves when the logarithm of its variable rises by 1.
        steps = np.array([log_steps[column] or point[column] for column in numeric])

        def scale(params: np.ndarray) -> np.ndarray:
            unit = _log_step(str(design.outcome_name)) or prediction(reduction, params, point)
            if not unit:
                raise cg.Undefined(
                    f"the prediction of {design.outcome_name!r} is 0 at that point, so it has no "
                    "percent change; use data that are not centred, or pass at="
                )
            return steps / unit

        ols, adjusted = found.least_squares[0], found.params[0]
        together = np.array([ols[1:] @ followers(reduction, [j])[:, 0] for j in numeric])
        columns = {
            "ols": estimator.model.coefficients()[numeric] * scale(ols),
            "adjusted": adjusted[1:][numeric] * scale(adjusted),
            "correlated": together * scale(ols),
        }
        self.table = pd.DataFrame(columns, player_index(design.terms)[numeric])
        self.game: cg.Game = estimator.analysis.parts[0].game
        self._where = "the means" if at is None else "the given row"
        super().__init__(estimator.model)

    def _headline(self) -> str:
        return f"{self.outcome}: elasticities at {self._where} ({self.rows:,} rows)"


def _log_step(name: str) -> float | None:
    """1/ln(base), if this is the name of a logarithm."""
    if (match := _LOGARITHM.fullmatch(name)) is None:
        return None
    return 1 / np.log(float(match[1])) if match[1] else 1.0


def _log_steps(design: Design) -> dict[int, float | None]:
    """For each numeric column, 1/ln(base) if it is a logarithm, and otherwise `None`."""
    assert design.recipe is not None
    steps = {}
    for label, term in design.recipe.terms.items():
        if all(factor.as_levels or str(factor.name).startswith("C(") for factor in term):
            continue
        step = _log_step(term[0].expression or "")
        if len(term) > 1 or (term[0].expression and not step):
            raise cg.InputError(
                f"{label!r} is neither a column nor the logarithm of one, so its slope gives no "
                "elasticity; if its own percent changes are meant, make it a column"
            )
        steps[design.terms[label][0]] = step
    if not steps:
        raise cg.InputError("factors have no elasticity, and the model has no other predictor")
    return steps
