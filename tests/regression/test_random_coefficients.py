"""Random coefficients, against the truth of simulations and statsmodels' WLS."""

import numpy as np
import pandas as pd
import pytest

import coopgame as cg
from coopgame.plugins.regression import random_coefficients, shapley_regression
from tests.regression.oracle import refitted_shapley

MEANS, VARIANCES, MODEL = [1, 2, 1, 0.5], [0.25, 1, 0.25, 0], "y ~ a + b + c"


def simulated(rows=5000, seed=0):
    """The frame, and each row's true coefficients."""
    rng = np.random.default_rng(seed)
    X = rng.multivariate_normal(np.zeros(3), 0.6 + 0.4 * np.eye(3), rows)
    own = rng.normal(MEANS, np.sqrt(VARIANCES), (rows, 4))
    return pd.DataFrame(X, columns=[*"abc"]).assign(y=own[:, 0] + (X * own[:, 1:]).sum(axis=1)), own


def with_intercept(frame):
    return np.column_stack([np.ones(len(frame)), frame[[*"abc"]]])


def test_the_truth_is_recovered_and_the_means_are_steadier_than_those_of_ols():
    frames = [simulated(seed=seed)[0] for seed in range(60)]
    tables = [random_coefficients(MODEL, frame).table for frame in frames]
    means, variances = (np.array([table[k] for table in tables]) for k in ("mean", "variance"))
    np.testing.assert_allclose(means.mean(axis=0), MEANS, atol=0.01)
    np.testing.assert_allclose(variances.mean(axis=0), [0.245, 1.003, 0.252, 0.005], atol=0.015)
    assert variances.std(axis=0).max() < 0.05
    ols = np.array([np.linalg.lstsq(with_intercept(frame), frame.y)[0] for frame in frames])
    assert 0.65 < (means.std(axis=0) / ols.std(axis=0)).mean() < 0.85


def test_means_shares_and_adjusted_means_are_those_of_the_final_weights():
    import statsmodels.formula.api as smf

    frame, _ = simulated(500)
    result = random_coefficients(MODEL, frame)
    frame["w"] = 1 / result.row_variances
    fit = smf.wls(MODEL, frame, weights=frame.w).fit()
    np.testing.assert_allclose(result.table["mean"], fit.params)
    assert result.game({*"abc"}) == pytest.approx(fit.rsquared) == result.total
    shares = refitted_shapley(frame, "y", [*"abc"], weights="w")
    assert result.table["shapley"].dropna().to_dict() == pytest.approx(shares)
    adjusted = shapley_regression(MODEL, frame, weights="w").params
    np.testing.assert_allclose(result.table["adjusted"], adjusted)
    assert f"weighted R² = {fit.rsquared:.4f}" in repr(result)


def test_individual_coefficients_reproduce_the_outcome_and_approach_the_true_ones():
    frame, own = simulated()
    individual = random_coefficients(MODEL, frame).individual
    np.testing.assert_allclose((individual * with_intercept(frame)).sum(axis=1), frame.y)
    assert (individual["a"] - own[:, 1]).std() < 0.8 * own[:, 1].std()


def test_the_shapley_step_gives_variance_to_a_coefficient_without_any():
    frames = [simulated(seed=seed)[0] for seed in range(5)]
    plain, spread = (
        np.mean([random_coefficients(MODEL, f, variances=how).table["variance"] for f in frames], 0)
        for how in ("nonnegative", "shapley")
    )
    assert spread[3] > plain[3] + 0.01
    np.testing.assert_allclose(spread, VARIANCES, atol=0.1)


def test_order_and_units_do_not_matter_and_a_weight_is_a_repeated_row():
    frame, _ = simulated(400)
    table = random_coefficients(MODEL, frame).table
    other = random_coefficients("y ~ c + b + a", frame.assign(a=1e9 * frame.a, y=frame.y / 1e3))
    units = pd.Series([1e3, 1e12, 1e3, 1e3], table.index)
    np.testing.assert_allclose((other.table["mean"] * units)[table.index], table["mean"], 1e-6)
    variances = (other.table["variance"] * units**2)[table.index]
    np.testing.assert_allclose(variances, table["variance"], 1e-6)

    counts = np.arange(400) % 3
    repeated = random_coefficients(MODEL, frame.loc[frame.index.repeat(counts)])
    weighted = random_coefficients(MODEL, frame, weights=counts)
    pd.testing.assert_frame_equal(weighted.table, repeated.table)


def test_a_factor_has_a_variance_for_each_later_level():
    rng = np.random.default_rng(0)
    group = rng.choice([*"pqr"], 20_000)
    y = rng.normal(size=20_000) + (group == "r") * rng.normal(3, 2, 20_000)
    table = random_coefficients("y ~ group", pd.DataFrame({"group": group, "y": y})).table
    expected = {"Intercept": 1, "group[q]": 0, "group[r]": 4}
    assert table["variance"].to_dict() == pytest.approx(expected, abs=0.2)


def test_codes_of_plus_and_minus_one_have_no_variance_unless_it_is_fixed():
    frame, _ = simulated(300)
    frame["c"] = np.sign(frame.c)
    with pytest.raises(cg.InputError, match="variances of 'c' are not identified"):
        random_coefficients(MODEL, frame)
    assert random_coefficients(MODEL, frame, fixed=["c"]).individual["c"].nunique() == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.assign(c=abs(f.a)), "variances of 'a' and 'c'"),
        (lambda f: f.assign(c=f.a + f.b), "coefficients of 'a', 'b' and 'c'"),
        (lambda f: f.assign(y=f.a - f.b), "nothing varies"),
        (lambda f: f.assign(y=1), "constant"),
        (lambda f: f.head(8), "more than 8 rows"),
    ],
)
def test_data_that_cannot_identify_the_model_are_refused(change, message):
    with pytest.raises(cg.InputError, match=message):
        random_coefficients(MODEL, change(simulated(100)[0]))


def test_passes_that_run_out_give_a_warning(monkeypatch):
    monkeypatch.setattr("coopgame.plugins.regression.hildreth_houck.MOST_PASSES", 3)
    with pytest.warns(cg.CoopGameWarning, match="had not settled") as caught:
        assert not random_coefficients(MODEL, simulated(200)[0]).converged
    assert caught[0].filename == __file__


def test_a_small_sample_that_creeps_settles_at_the_fixed_point():
    from scipy.optimize import nnls

    rng = np.random.default_rng(1030)
    X = rng.normal(size=(100, 5)) + 3
    y = (X * rng.normal(1, 0.5, X.shape)).sum(axis=1) + rng.normal(size=100)
    result = random_coefficients(X, y)
    assert result.converged
    columns, h = np.column_stack([np.ones(100), X]), result.row_variances.to_numpy()
    residuals = y - columns @ result.table["mean"].to_numpy()
    expected = nnls(columns**2 / h[:, None], residuals**2 / h)[0]
    np.testing.assert_allclose(result.table["variance"], expected, atol=1e-6)
    np.testing.assert_allclose(columns**2 @ expected, h, rtol=1e-6)
