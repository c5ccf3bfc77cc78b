"""`importance`: from what an analyst has to a model, and from the model to its result."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

import numpy as np

import coopgame as cg
from coopgame.plugins._importance import fitted
from coopgame.plugins._importance.analysis import Analysis
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.gaps import moments_of
from coopgame.plugins._importance.model import Model
from coopgame.plugins._importance.moments import Moments
from coopgame.plugins._importance.options import Interval, Options, check_choice
from coopgame.plugins._importance.result import Importance
from coopgame.plugins._importance.rows import build_design
from coopgame.plugins._importance.specification import (
    Columns,
    as_model_and_frame,
    callers_functions,
    specify,
)
from coopgame.plugins._importance.summed import SummedDesign
from coopgame.plugins.regression import held_out, large, matrices
from coopgame.plugins.regression.models import AdjustedModel, PlainModel
from coopgame.plugins.regression.sources import check_outcome

_MODELS = {"r2": PlainModel, "adjusted_r2": AdjustedModel}


def importance(
    source: Any,
    data: Any = None,
    *,
    factors: Iterable[Hashable] | None = None,
    weights: Any = None,
    groups: Mapping[Hashable, Iterable[Hashable]] | None = None,
    always: Iterable[Hashable] | None = None,
    statistic: Literal["r2", "adjusted_r2"] = "r2",
    test: Any = None,
    folds: int | None = None,
    rows: int | None = None,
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
) -> Importance:
    """The Shapley value of v(S) = R²(S): each predictor's mean gain in R² over all orderings.

    Call it as `importance("y ~ a + b", frame)`, `importance(frame, "y")`, `importance(X, y)` or
    `importance(statsmodels_result)`. A covariance or correlation matrix, such as `frame.corr()`,
    may stand in for the frame. Each term is one player, and an interaction enters only after its
    main effects.

    So may a path, a `cg.files.TableFile` or a Dask frame. A Dask frame or a large CSV or Parquet
    file is read a part at a time, in memory that does not grow with the rows.

    Args:
        source: A formula, a frame, the predictors `X`, or a fitted OLS or WLS result.
        data: The frame or file for a formula, the outcome's name for a frame, or `y` for `X`.
        factors: Columns of numbers that are categories, as `C(name)` says in a formula.
        weights: Sampling weights: a column's name, or one for each row.
        groups: Names for sets of terms that each count as one player.
        always: Terms that are in every model. They need not be in the formula.
        statistic: `"adjusted_r2"` charges each model for its columns.
        test: A frame or a pair `(X, y)`, to divide the R² on these rows instead.
        folds: Divide the cross-validated R², with this many random folds.
        rows: The sample size behind a matrix.
        missing: By default rows with gaps are dropped, unless over half would be. `"drop"` always
            drops them. `"not_applicable"` gives each term an indicator of where it applies.
            `"not_asked"` estimates the correlations by EM, and `"pairwise"` pair by pair.
        missing_codes: Values that mean no answer, or a mapping from columns to such values, with
            `"*"` for all the others. An empty list says that every value is real.
        by: Segments to compare: a column's name, or a label for each row.
        bootstrap: How many resamples to draw for intervals.
        cluster: Units whose rows are resampled, and held out, together: a name or labels.
        interval: `"auto"` widens percentiles to allow for chance fit; or `"percentile"`, `"bca"`.
        level: The intervals' confidence level.
        method: A solver. By default `Exact` while that takes seconds, and then `Permutation`.
        rng: A seed or a NumPy generator.
        n_jobs: How many threads long work may use; by default, all cores.

    References:
        Lindeman, Merenda and Gold (1980); Grömping (2006), Relative importance for linear
        regression in R: the package relaimpo.

    Examples:
        >>> import pandas as pd
        >>> swiss = pd.read_csv("examples/swiss.csv")
        >>> result = importance("Fertility ~ Education + Catholic + Agriculture", swiss)
        >>> result.table["share"].round(2).to_dict()
        {'Education': 0.61, 'Catholic': 0.28, 'Agriculture': 0.11}
    """
    options = Options.among(locals())
    check_choice("statistic", statistic, _MODELS)
    is_held_out = test is not None or folds is not None
    if is_held_out:
        _check_held_out(statistic, test, folds, options)
    elif not bootstrap:
        options.refuse("cluster", because="without bootstrap= or folds=: it changes no value")

    source, data = as_model_and_frame(source, data)
    functions = callers_functions(1)
    if isinstance(source, str | Columns):
        data = large.frame_or_sums(
            source, data, options, functions, test=test, folds=folds, rows=rows
        )
    if isinstance(data, SummedDesign):
        return Importance(Analysis(data, lambda d: _summed_model(statistic, d), options))
    if isinstance(source, str | Columns) and (matrix := matrices.as_matrix(data)) is not None:
        if is_held_out:
            raise cg.InputError("out-of-sample R² needs rows, not a matrix")
        design, moments = matrices.matrix_design(specify(source, matrix, []), options, rows)
        return Importance(Analysis(design, lambda d: _MODELS[statistic](d, moments), options))
    if matrices.with_row_names(source) is not None:
        raise cg.InputError("X is a matrix; add the outcome's row and column, and pass its name")
    if rows is not None:
        raise cg.InputError("rows= is for a covariance or correlation matrix, and this is not one")

    if fitted.is_fitted(source):
        if data is not None or test is not None:
            raise cg.InputError("a fitted model brings its own data; pass no other, and no test=")
        design = _fitted_design(fitted.unpenalised_model(source), options)
    else:
        specification = specify(source, data, options.reserved, functions)
        if test is None:
            design = build_design(specification, options)
        else:
            design, labels = held_out.design_with_test_rows(specification, test, options)
    check_outcome(design)
    if folds is not None:
        labels = held_out.random_folds(design, folds, options.rng)

    def model_of(design: Design) -> Model:
        if is_held_out:
            return held_out.HeldOutModel(design, labels)
        return _MODELS[statistic](design, moments_of(design, [design.outcome], missing))

    return Importance(Analysis(design, model_of, options))


def _summed_model(statistic: str, design: Any) -> Model:
    return _MODELS[statistic](design, Moments.without_rows(design.summed.scatter.reduction()))


def _check_held_out(statistic: str, test: Any, folds: int | None, options: Options) -> None:
    if test is not None and folds is not None:
        raise cg.InputError("test= and folds= are two ways to hold rows out; pass one")
    if statistic != "r2":
        raise cg.InputError("held-out rows already charge a model for its size; drop statistic=")
    if options.missing in ("not_asked", "pairwise"):
        raise cg.InputError(
            f'missing="{options.missing}" gives correlations, not the predictions that '
            'out-of-sample R² needs; use missing="drop" or missing="not_applicable"'
        )


def _fitted_design(model: Any, options: Options) -> Design:
    kind = type(model).__name__
    if kind not in ("OLS", "WLS"):
        raise cg.InputError(f"regression importance takes an OLS or WLS result, not {kind}")
    weights = np.asarray(model.weights, dtype=float) if kind == "WLS" else None
    return fitted.design_of(model, np.array(model.endog, dtype=float), weights, options)
