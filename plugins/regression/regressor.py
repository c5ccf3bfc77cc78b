"""Shapley value regression as a scikit-learn estimator. Only this module imports scikit-learn."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

import coopgame as cg
from coopgame.plugins._importance import fit_notes
from coopgame.plugins._importance.coefficients import Estimator
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.expansion import refuse_width
from coopgame.plugins._importance.options import Options


class ShapleyRegressor(RegressorMixin, BaseEstimator):
    """The coefficients of `shapley_regression` for a numeric `X`, in pipelines and searches.

    Args:
        rule: `"net_effects"`, `"ratio"` or `"scaled_ratio"`.
        method: A solver. By default `Exact` while that takes seconds, and then `Permutation`.
        random_state: The seed, if the Shapley values are sampled.
        n_jobs: How many threads long work may use; by default, one.

    Attributes:
        coef_: The slopes.
        intercept_: The intercept.
        shapley_: Each column's part of the R² of OLS.
        shapley_standard_error_: Its sampling error, which is 0 if it is exact.
        net_effects_: Each column's part of the R² of these coefficients.

    References:
        After Lipovetsky and Conklin (2001), Analysis of regression in game theory approach.

    Examples:
        >>> import pandas as pd
        >>> X = pd.read_csv("examples/swiss.csv")
        >>> y = X.pop("Fertility")
        >>> round(ShapleyRegressor().fit(X, y).score(X, y), 3)
        0.62
    """

    def __init__(
        self,
        *,
        rule: str = "net_effects",
        method: cg.Solver | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.rule = rule
        self.method = method
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> ShapleyRegressor:
        """Find the coefficients, with a weight for each row if any are given."""
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        names = list(getattr(self, "feature_names_in_", (f"x{j}" for j in range(X.shape[1]))))
        refuse_width(len(names), names[-1])
        # A transformer's output may have a column of the name that the intercept needs.
        names = [f"{name} (column)" if name == "Intercept" else name for name in names]
        weights = _checked_weights(sample_weight, len(X))
        terms = {name: [column] for column, name in enumerate(names)}
        everything = np.ones(len(X), dtype=bool)
        design = Design(
            "y", y.astype(float), [*X.T], names, terms, weights=weights, kept=everything
        )
        if weights is not None:
            design = design.take(weights > 0)

        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31 - 1)
        options = Options(method=self.method, rng=seed, n_jobs=self.n_jobs or 1)
        estimator = Estimator(design, options, self.rule)
        found, allocation = estimator.estimate(), estimator.analysis.parts[0].allocation
        fit_notes.warn(fit_notes.cautions(estimator, found, None), depth=1)
        self.intercept_, self.coef_ = float(found.params[0, 0]), found.params[0, 1:]
        self.shapley_, self.net_effects_ = found.shapley[0], found.net_effects[0]
        self.shapley_standard_error_ = np.array(allocation.standard_error)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """`intercept_ + X @ coef_`."""
        check_is_fitted(self)
        return self.intercept_ + validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_


def _checked_weights(given: Any, rows: int) -> np.ndarray | None:
    if given is None:
        return None
    weights = np.asarray(given, dtype=float)
    weights = np.full(rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (rows,):
        raise cg.InputError(f"sample_weight has shape {weights.shape}, but X has {rows:,} rows")
    if not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise cg.InputError("sample weights must be finite, not negative, and not all zero")
    return weights
