"""`ShapleyRegressor`, as scikit-learn sees it."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import coopgame as cg
from coopgame.plugins.regression import ShapleyRegressor, shapley_regression
from tests.regression.adjusting import adjusted
from tests.regression.oracle import survey

FRAME = survey()
X, Y = FRAME[[*"abcd"]], FRAME.y


# Some checks have 30 predictors, which by default are enumerated, for seconds each.
@parametrize_with_checks([ShapleyRegressor(method=cg.Permutation(budget=600))])
@pytest.mark.filterwarnings("ignore::coopgame.CoopGameWarning")
def test_it_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_weighted_coefficients_equal_the_oracle():
    weights = FRAME.w.where(FRAME.index > 9, 0)
    model = ShapleyRegressor().fit(X, Y, sample_weight=weights)
    assert_allclose([model.intercept_, *model.coef_], adjusted(X, Y, weights), atol=1e-6)
    assert model.net_effects_.sum() == pytest.approx(model.score(X, Y, weights))
    assert model.shapley_standard_error_.tolist() == [0] * 4


def test_a_pipeline_predicts_as_the_function_does():
    pipeline = make_pipeline(
        StandardScaler(), ShapleyRegressor(random_state=np.random.RandomState(0))
    )
    assert_allclose(pipeline.fit(X, Y).predict(X), shapley_regression(X, Y).fittedvalues)


def test_negative_weights_are_refused():
    with pytest.raises(cg.InputError, match="not negative"):
        ShapleyRegressor().fit(X, Y, sample_weight=FRAME.a)


def test_without_scikit_learn_only_the_regressor_is_missing():
    script = """
import sys; sys.modules["sklearn"] = None
from coopgame.plugins.regression import *
print(shapley_regression([[1], [2], [4]], [1, 3, 2]).nobs)
from coopgame.plugins.regression import ShapleyRegressor
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "3\n"
    assert "cooperative-games[models]" in done.stderr.splitlines()[-1]


def test_too_many_columns_are_refused_before_any_work():
    with pytest.raises(cg.TooLarge, match="2,001 columns; the limit is 2,000"):
        ShapleyRegressor().fit(np.eye(3, 2001), [1, 2, 4])
