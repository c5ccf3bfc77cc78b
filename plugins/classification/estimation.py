"""`shapley_regression`: log-odds whose linear score follows the Shapley values."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any, Literal

import coopgame as cg
from coopgame.plugins._importance.coefficients import Estimator, Rule
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.fitted import is_fitted
from coopgame.plugins._importance.model import Model
from coopgame.plugins._importance.options import Options, check_choice
from coopgame.plugins._importance.rows import build_design
from coopgame.plugins._importance.specification import callers_functions
from coopgame.plugins.classification.discriminant import DiscriminantModel
from coopgame.plugins.classification.families import Logit
from coopgame.plugins.classification.fit import ShapleyClassification
from coopgame.plugins.classification.logistic import LikelihoodModel
from coopgame.plugins.classification.outcomes import Classes, indicators
from coopgame.plugins.classification.sources import outcome_meanings, refuse_correlations, specified
from coopgame.plugins.classification.statistics import STATISTICS

# Each model's statistics, the default first.
MODELS = {"linearized": ["r2"], "logit": [*STATISTICS], "discriminant": ["r2", "mahalanobis"]}


def shapley_regression(
    source: Any,
    data: Any = None,
    *,
    model: Literal["linearized", "logit", "discriminant"] = "linearized",
    statistic: str | None = None,
    positive: Any = None,
    factors: Iterable[Hashable] | None = None,
    weights: Any = None,
    always: Iterable[Hashable] | None = None,
    missing: Literal["drop", "not_applicable"] | None = None,
    missing_codes: Any = None,
    rule: Rule = "net_effects",
    bootstrap: int | None = None,
    cluster: Any = None,
    method: cg.Solver | None = None,
    rng: Any = None,
    n_jobs: int = -1,
) -> ShapleyClassification:
    """P(positive) = σ(c₀ + c₁·a′x), where a is Shapley value regression on the 0/1 outcome.

    c₀ and c₁ are fitted by maximum likelihood, and the slopes are c₁a. If a′x separates the
    classes there are none, and `Undefined` is raised.

    The arguments are those of `regression.shapley_regression`, and:

    Args:
        model: The game whose Shapley values a follows, once they are scaled to sum to the linear
            R². `"linearized"` plays that R², and `"logit"` a likelihood. `"discriminant"` plays
            R² or Mahalanobis D², and sets the result beside Fisher's coefficients.
        statistic: As in `importance`: for a logit `"mcfadden"` by default, and otherwise `"r2"`.
        positive: The class to set against the rest. Of two, the default is as in `importance`.

    References:
        After Lipovetsky (2006), Entropy criterion in logistic regression and Shapley value of
        predictors.

    Examples:
        >>> import pandas as pd
        >>> election = pd.read_csv("examples/election.csv")
        >>> fit = shapley_regression("vote ~ own_views + clinton_views", election)
        >>> fit.predict({"own_views": 6, "clinton_views": 2}).item()
        'Dole'
    """
    options = Options.among(locals())
    check_choice("model", model, MODELS)
    check_choice("statistic", statistic, [None, *MODELS[model]])
    if not bootstrap:
        options.refuse("cluster", because="without bootstrap=: it changes no value")
    refuse_correlations(options, "fitting log-odds")
    if is_fitted(source):
        raise cg.InputError("pass the formula and the frame, or X and y, not a fitted model")

    specification = specified(source, data, options, callers_functions(1))
    design = build_design(specification, options)
    found = Classes.of(design.outcome_name, design.outcome, None, outcome_meanings(specification))
    design, classes = _in_two_classes(design, found, positive)
    sharing = _sharing(model, statistic or MODELS[model][0], options.bootstrap or 0)
    estimator = Estimator(design, options, rule, sharing)
    return ShapleyClassification(estimator, model, classes)


def _in_two_classes(design: Design, classes: Classes, positive: Any) -> tuple[Design, list[Any]]:
    """The design with an outcome of 0 and 1, and the names of those."""
    if positive is None and len(classes.labels) > 2:
        raise cg.InputError(
            f"adjusted coefficients need two classes, but {classes.name!r} has "
            f"{cg.listed(classes.labels)}; pass positive= to set one against the rest"
        )
    split = classes.split(positive)
    remarks = (f"The log-odds are of {split.description}", *design.remarks)
    other = split.rest[0] if len(split.rest) == 1 else f"not {split.positive}"
    return replace(design, outcome=split.codes, remarks=remarks), [other, split.positive]


def _sharing(model: str, statistic: str, resamples: int) -> Callable[[Design], Model] | None:
    """How to make the model whose fit is shared out, unless that is the linear one."""
    if model == "logit":
        return lambda design: LikelihoodModel(design, Logit, STATISTICS[statistic], None, resamples)
    if statistic == "mahalanobis":
        return lambda design: DiscriminantModel(design, indicators(design.outcome), statistic, None)
    return None
