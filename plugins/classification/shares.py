"""`importance`: from what an analyst has to a model of classes, and from that to its result."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

import coopgame as cg
from coopgame.plugins._importance.analysis import Analysis
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.fitted import is_fitted, unpenalised_model
from coopgame.plugins._importance.model import Model
from coopgame.plugins._importance.options import Interval, Options, check_choice
from coopgame.plugins._importance.result import Importance
from coopgame.plugins._importance.rows import build_design
from coopgame.plugins._importance.specification import callers_functions
from coopgame.plugins._importance.variables import GAP_WORDS
from coopgame.plugins.classification import families
from coopgame.plugins.classification.discriminant import TITLES, DiscriminantModel
from coopgame.plugins.classification.fitted import read_fitted
from coopgame.plugins.classification.logistic import LikelihoodModel
from coopgame.plugins.classification.outcomes import Classes, indicators
from coopgame.plugins.classification.sources import outcome_meanings, refuse_correlations, specified
from coopgame.plugins.classification.statistics import STATISTICS

ModelName = Literal[
    "logit", "probit", "multinomial", "ordinal", "poisson", "linearized", "discriminant"
]
StatisticName = Literal[
    "mcfadden",
    "cox_snell",
    "nagelkerke",
    "estrella",
    "deviance",
    "r2",
    "mahalanobis",
    "pillai",
    "wilks",
    "hotelling_lawley",
]

_FAMILIES: dict[str, type[families.Family]] = {
    "logit": families.Logit,
    "probit": families.Probit,
    "multinomial": families.Multinomial,
    "ordinal": families.Ordinal,
    "poisson": families.Poisson,
}


class ClassImportance(Importance):
    """An `Importance` that also says what was modelled.

    Attributes:
        model: The model's name, such as `"logit"`.
        classes: The outcome's classes, in the order used; `None` for counts.
        positive: The class that a positive sign points to, if one is set against the rest.
    """

    model: str
    classes: list[Any] | None
    positive: Any


def importance(
    source: Any,
    data: Any = None,
    *,
    model: ModelName | None = None,
    statistic: StatisticName | None = None,
    positive: Any = None,
    order: Iterable[Any] | None = None,
    factors: Iterable[Hashable] | None = None,
    weights: Any = None,
    groups: Mapping[Hashable, Iterable[Hashable]] | None = None,
    always: Iterable[Hashable] | None = None,
    missing: Literal["drop", "not_applicable", "not_asked", "pairwise"] | None = None,
    missing_codes: Any = None,
    by: Any = None,
    bootstrap: int | None = None,
    cluster: Any = None,
    interval: Interval = "auto",
    level: float = 0.95,
    method: cg.Solver | None = None,
    rng: Any = None,
    n_jobs: int = -1,
) -> ClassImportance:
    """The Shapley value of v(S) = how well the predictors S tell the classes apart.

    It is called as `regression.importance` is, and the options that are not listed here mean the
    same. A fitted statsmodels Logit, Probit, MNLogit, Poisson or GLM result may be the source.

    Args:
        source: A formula, a frame, a path, the predictors `X`, or a fitted result.
        data: The frame or path for a formula, the outcome's name for those, or `y` for `X`.
            A file is read whole.
        model: By default `"logit"` for two classes, and for more `"ordinal"` if they are an ordered
            categorical and `"multinomial"` if they are text. `"linearized"` and `"discriminant"`
            use least squares, and run at the speed of a regression.
        statistic: For a likelihood, `"mcfadden"` (the default), `"cox_snell"`, `"nagelkerke"`,
            `"estrella"` or `"deviance"` (the default for counts). For a discriminant model,
            `"r2"` (the default) or `"mahalanobis"` with two classes, and `"pillai"` (the default),
            `"wilks"` or `"hotelling_lawley"` with any number.
        positive: The class to set against the rest. Of two, by default a "yes" or an event such as
            "churn", or else the last. It changes signs and coefficients, never shares.
        order: The classes from lowest to highest, for an ordinal model.

    References:
        Azen and Traxel (2009), Using dominance analysis to determine predictor importance in
        logistic regression; Lipovetsky (2006), Entropy criterion in logistic regression and
        Shapley value of predictors.

    Examples:
        >>> import pandas as pd
        >>> swiss = pd.read_csv("examples/swiss.csv")
        >>> result = importance("I(Catholic > 50) ~ Examination + Agriculture", swiss)
        >>> result.statistic, result.table["rank"].to_dict()
        ("McFadden's R²", {'Examination': 1, 'Agriculture': 2})
    """
    options = Options.among(locals())
    check_choice("model", model, [None, *_FAMILIES, "linearized", "discriminant"])
    if not bootstrap:
        options.refuse("cluster", because="without bootstrap=: it changes no value")
    name: str | None = model
    offsets = None
    meanings: Mapping[Any, str] = {}
    if is_fitted(source):
        name, design, offsets = read_fitted(unpenalised_model(source), options)
        if data is not None or model not in (None, name):
            raise cg.InputError(f"the fitted {name} model brings its own data and model=")
    else:
        specification = specified(source, data, options, callers_functions(1))
        design, meanings = build_design(specification, options), outcome_meanings(specification)

    classes, chosen = None, None
    if name == "poisson":
        _check_counts(design, positive, order)
        remark = "A Poisson model of counts."
    else:
        classes = Classes.of(design.outcome_name, design.outcome, order, meanings)
        name = name or _default_model(classes, positive)
        codes, chosen, remark = _coded(classes, name, positive, order)
        design = replace(design, outcome=codes)
    design = replace(design, remarks=(remark, *design.remarks))
    key = _statistic(name, statistic, design, options)

    def model_of(design: Design) -> Model:
        if classes is not None:  # a segment may lack some classes
            present, codes = np.unique(design.outcome, return_inverse=True)
            if len(present) < 2:
                raise cg.InputError(f"the outcome {design.outcome_name!r} has only one class")
            design = replace(design, outcome=codes)
        if name not in _FAMILIES:
            return DiscriminantModel(design, indicators(design.outcome), key, missing)
        own = None if offsets is None else offsets[design.kept]
        return LikelihoodModel(design, _FAMILIES[name], STATISTICS[key], own, bootstrap or 0)

    result = ClassImportance(Analysis(design, model_of, options))
    result.model, result.positive = name, chosen
    result.classes = None if classes is None else classes.labels
    return result


def _default_model(classes: Classes, positive: Any) -> str:
    if len(classes.labels) == 2 or positive is not None:
        return "logit"
    if classes.kind == "numbers":
        raise cg.InputError(
            f"the outcome {classes.name!r} has the values {cg.listed(classes.labels)}; say what "
            'they are with model="ordinal", model="multinomial" or model="poisson"'
        )
    gaps = [label for label in classes.labels if str(label).casefold() in GAP_WORDS]
    if gaps and classes.kind == "unordered":
        raise cg.InputError(
            f"the outcome {classes.name!r} has {cg.listed(gaps)} among its classes; list that in "
            'missing_codes=, or pass model="multinomial" if it is a class'
        )
    return "ordinal" if classes.kind == "ordered" else "multinomial"


def _coded(classes: Classes, name: str, positive: Any, order: Any) -> tuple[np.ndarray, Any, str]:
    """The codes that a model sees, its positive class if it has one, and a remark on them."""
    labels, title = classes.labels, f"{'An' if name == 'ordinal' else 'A'} {name} model"
    is_binary = name in ("logit", "probit", "linearized") or (
        name == "discriminant" and (len(labels) == 2 or positive is not None)
    )
    if order is not None and name != "ordinal" and len(labels) > 2:
        raise cg.InputError(f'order= is for model="ordinal"; a {name} model has no use for it')
    if is_binary:
        split = classes.split(positive)
        return split.codes, split.positive, f"{title} of {split.description}"
    if positive is not None:
        raise cg.InputError(f"positive= sets one class against the rest, unlike the {name} model")
    if name != "ordinal":
        return classes.codes, None, f"{title} of {cg.listed(labels)}, in no order."
    if classes.kind == "unordered":
        raise cg.InputError(
            f"an ordinal model needs the order of {cg.listed(labels)}; "
            "list them from lowest to highest in order="
        )
    return classes.codes, None, f"{title} of {' < '.join(map(repr, labels))}."


def _statistic(name: str, statistic: str | None, design: Design, options: Options) -> str:
    """The statistic to use, the default being the first that the model allows."""
    if name in _FAMILIES:
        refuse_correlations(options, "a likelihood", 'model="discriminant"')
        allowed = sorted(STATISTICS, key=lambda key: (key == "deviance") != (name == "poisson"))
    elif name == "linearized":
        allowed = ["r2"]
    else:
        allowed = list(TITLES)[0 if design.outcome.max() == 1 else 2 :]
    if not isinstance(statistic, str | None) or statistic not in (None, *allowed):
        raise cg.InputError(
            f"statistic= must be {cg.listed(allowed, 'or')} for this {name} model, "
            f"not {statistic!r}"
        )
    return statistic or allowed[0]


def _check_counts(design: Design, positive: Any, order: Any) -> None:
    if positive is not None or order is not None:
        raise cg.InputError("positive= and order= describe classes, not counts")
    if not isinstance(design.outcome, np.ndarray) or (design.outcome < 0).any():
        raise cg.InputError(
            f"a Poisson model needs counts, but {design.outcome_name!r} has text or negative values"
        )
