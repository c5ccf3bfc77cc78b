"""Each method of `compare` against scikit-learn, SciPy, its definition and reference values."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, optimize, special
from sklearn.datasets import load_diabetes
from sklearn.linear_model import ElasticNet, LinearRegression, Ridge

import coopgame as cg
from coopgame.plugins.regression import compare, elastic_net_game, gradients, importance
from tests.regression.oracle import dataset, survey

OUTCOMES = {"mtcars": "mpg", "longley": "Employed", "swiss": "Fertility", "diabetes": "target"}


def data(name):
    frame = load_diabetes(as_frame=True).frame if name == "diabetes" else dataset(name)
    return frame.drop(columns=OUTCOMES[name]), frame[OUTCOMES[name]]


def standardised(name):
    return [((part - part.mean()) / part.std(ddof=0)).to_numpy() for part in data(name)]


def fitted(X, y, methods=None, **options):
    return compare(X, y, methods=methods, **{"bootstrap": None, "folds": None, "rng": 0, **options})


def slopes(name, method, **options):
    return fitted(*data(name), method, **options).standardized[method].to_numpy()


def rescaled(b, X, y):
    return b * (X @ b @ y) / ((X @ b) ** 2).sum()


@pytest.mark.parametrize(
    ("name", "fits", "errors", "ridge"),
    [
        ("mtcars", [0.869, 0.836], [3.49, 2.68, 2.66], 2.71),
        ("longley", [0.995, 0.920], [0.425, 1.11, 1.09], 0.42),
        ("swiss", [0.707, 0.620], [7.74, 8.35, 8.49], 7.77),
    ],
)
def test_fits_and_leave_one_out_errors_are_the_reference_ones(name, fits, errors, ridge):
    X, y = data(name)
    table = fitted(X, y, ["ols", "shapley", "scaled_ratio", "ridge"], folds=len(y)).table
    assert list(table.r2[:2]) == pytest.approx(fits, abs=5e-4)
    assert list(table.cv_rmse[:3]) == pytest.approx(errors, abs=5e-3)
    assert table.cv_rmse["ridge"] == pytest.approx(ridge, abs=0.02)  # moves so with the grid


def test_diabetes_has_the_reference_fits_and_on_average_the_ten_fold_errors():
    methods = ["ols", "shapley", "ridge", "scaled_ratio"]
    table = sum(fitted(*data("diabetes"), methods, folds=10, rng=s).table for s in range(8)) / 8
    assert list(table.r2[:2]) == pytest.approx([0.518, 0.474], abs=5e-4)
    assert list(table.cv_rmse[:3]) == pytest.approx([54.6, 56.5, 54.7], abs=0.4)
    assert table.cv_rmse["scaled_ratio"] == pytest.approx(64.5, rel=0.05)


@pytest.mark.parametrize(
    ("name", "ends"),
    [
        ("mtcars", [0.04, 0.10]),
        ("longley", [0.01, 0.71]),
        ("diabetes", [0.12, 1.01]),
    ],
)
def test_the_reference_ratios_of_standard_errors_lie_among_those_of_other_seeds(name, ends):
    # The reference is one draw of 300 resamples, rounded to two places.
    found = []
    for seed in range(12):
        errors = fitted(*data(name), ["ols", "shapley"], bootstrap=300, rng=seed).bootstrap_se
        found.append((errors.shapley / errors.ols)[1:].agg(["min", "max"]))
    assert (np.min(found, axis=0) - 0.005 <= ends).all()
    assert (ends <= np.max(found, axis=0) + 0.005).all()


def test_on_swiss_one_standard_error_exceeds_that_of_ols():
    # The reference has 0.41 to 1.26 from 300 resamples; with more, the top settles near 1.1.
    errors = fitted(*data("swiss"), ["ols", "shapley"], bootstrap=2000).bootstrap_se[1:]
    ratios = errors.shapley / errors.ols
    assert ratios.min() == pytest.approx(0.41, abs=0.02)
    assert 1 < ratios.max() < 1.26


def test_ridge_is_scikit_learns_and_its_second_parameter_rescales_it():
    X, y = standardised("mtcars")
    expected = Ridge(alpha=32 * 0.3).fit(X, y).coef_
    assert slopes("mtcars", "ridge", penalty=0.3) == pytest.approx(expected)
    two = slopes("mtcars", "two_parameter_ridge", penalty=0.3)
    assert two == pytest.approx(rescaled(expected, X, y))
    far = slopes("mtcars", "two_parameter_ridge", penalty=1e9)
    assert far == pytest.approx(rescaled(y @ X, X, y))


@pytest.mark.parametrize("name", ["mtcars", "swiss"])
def test_ridge_takes_the_penalty_with_the_least_generalised_cross_validation_error(name):
    X, y = standardised(name)

    def error(penalty):
        hat = X @ np.linalg.solve(X.T @ X + len(y) * penalty * np.eye(X.shape[1]), X.T)
        return ((y - hat @ y) ** 2).sum() / (len(y) - 1 - np.trace(hat)) ** 2

    best = min(np.geomspace(1e-3, 10, 400), key=error)
    assert fitted(*data(name), "ridge").table.penalty["ridge"] == pytest.approx(best, rel=0.07)


@pytest.mark.parametrize("name", OUTCOMES)
@pytest.mark.parametrize(("method", "l1_ratio"), [("lasso", 1), ("elastic_net", 0.3)])
def test_lasso_and_elastic_net_are_scikit_learns_at_the_tuned_penalty(name, method, l1_ratio):
    result = fitted(*data(name), method, l1_ratio=0.3)
    model = ElasticNet(result.table.penalty[method], l1_ratio=l1_ratio, tol=1e-12, max_iter=10**6)
    expected = model.fit(*standardised(name)).coef_
    assert result.standardized[method].to_numpy() == pytest.approx(expected, abs=1e-5)


def test_the_tuned_lasso_drops_most_noise_and_keeps_the_signal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 20))
    found = fitted(X, 2 * X[:, 0] + rng.normal(size=200), "lasso").coefficients.lasso[1:]
    assert found.iloc[0] == pytest.approx(2, abs=0.3)
    assert (found == 0).sum() >= 10


def test_the_indices_are_the_reference_ones():
    shares = fitted("mpg ~ disp + hp + wt", dataset("mtcars")).shares
    assert list(shares.shapley) == pytest.approx([0.268448, 0.233423, 0.324965], abs=1e-6)
    assert list(shares.johnson) == pytest.approx([0.252788, 0.242925, 0.331124], abs=1e-6)
    assert list(shares.green) == pytest.approx([0.301871, 0.206876, 0.318089], abs=1e-6)


@pytest.mark.parametrize("name", OUTCOMES)
def test_the_indices_divide_r2_and_johnsons_is_near_the_shapley_value(name):
    result, (X, y) = fitted(*data(name)), standardised(name)
    shares, root = result.shares, linalg.sqrtm(X.T @ X / len(y))
    assert shares.gibson.to_numpy() == pytest.approx(np.linalg.solve(root, y @ X / len(y)) ** 2)
    totals = shares[["shapley", "gibson", "johnson", "green"]].sum()
    assert totals.to_numpy() == pytest.approx(LinearRegression().fit(X, y).score(X, y))
    assert abs(shares.johnson - shares.shapley).max() < 0.031
    assert abs(result.standardized.gradients - result.standardized.shapley).max() < 0.085


def test_green_misses_the_shapley_value_on_longley_but_not_with_two_predictors():
    shares = fitted(*data("longley"), ["shapley", "green"]).shares
    assert abs(shares.green - shares.shapley).max() == pytest.approx(0.24, abs=0.005)
    two = fitted("mpg ~ hp + wt", dataset("mtcars"), ["shapley", "johnson", "green"])
    for table in (two.shares, two.coefficients):
        assert table.to_numpy() == pytest.approx(table[["shapley"] * 3].to_numpy())


def test_an_index_becomes_slopes_by_matching_net_effects():
    result, (X, y) = fitted(*data("swiss"), "gibson"), standardised("swiss")
    shares, among, with_outcome = result.shares.gibson.to_numpy(), X.T @ X / 47, y @ X / 47
    match = optimize.least_squares(
        lambda b: b * (2 * with_outcome - among @ b) - shares, with_outcome / 2, gtol=1e-14
    )
    assert result.standardized.gibson.to_numpy() == pytest.approx(rescaled(match.x, X, y), abs=1e-4)


def test_gradients_equal_a_loop_over_pairs_and_need_their_rescaling():
    X, y = standardised("mtcars")
    rises, runs = np.zeros((2, 10))
    for i, k in combinations(range(32), 2):
        step = X[i] - X[k]
        for j in np.flatnonzero(np.isclose(abs(step), abs(step).max())):
            rises[j] += step[j] * (y[i] - y[k])
            runs[j] += step[j] ** 2
    assert 1 - np.mean((y - X @ (rises / runs)) ** 2) == pytest.approx(-7.7, abs=0.05)
    assert slopes("mtcars", "gradients") == pytest.approx(rescaled(rises / runs, X, y))


def test_gradients_from_sampled_pairs_recover_the_slopes_of_independent_predictors():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 3)) * [1, 2, 0.5]
    result = fitted(X, 3 + X @ [1, -0.5, 0] + rng.normal(size=20_000), "gradients")
    assert list(result.coefficients.gradients) == pytest.approx([3, 1, -0.5, 0], abs=0.04)
    assert f"sample of {gradients.MOST_PAIRS:,} pairs" in result.notes[0]


@pytest.mark.parametrize("orient", [True, False])
@pytest.mark.parametrize(
    ("method", "form"),
    [
        ("nonnegative", np.exp),
        ("bounded", lambda free: 0.05 + 0.25 * special.expit(free)),
        ("simplex", special.softmax),
    ],
)
def test_constrained_slopes_are_the_limits_of_the_parameterisations(method, form, orient):
    X, y = standardised("swiss")
    signs = np.sign(y @ X) if orient else 1
    searches = [  # from one start, a parameter may run off to where its slope is flat
        optimize.minimize(lambda free: np.mean((y - X * signs @ form(free)) ** 2), start, tol=1e-11)
        for start in np.random.default_rng(0).uniform(-2, 0, size=(4, 5))
    ]
    free = min(searches, key=lambda search: search.fun).x
    found = slopes("swiss", method, bounds=(0.05, 0.3), orient=orient)
    assert found == pytest.approx(signs * form(free), abs=1e-4)


def test_a_slope_at_the_end_of_its_range_raises_the_residuals_by_the_tolerance():
    X, y = data("swiss")

    def residual(X, y):
        return np.std(y - LinearRegression().fit(X, y).predict(X))

    for name, ends in fitted(X, y, "ols", tolerance=0.1).ranges.iterrows():
        for slope in (ends.lower, ends.upper):
            rest = residual(X.drop(columns=name), y - slope * X[name])
            assert rest / residual(X, y) == pytest.approx(1.1)
        assert ends.lower < ends.ols < ends.upper


@pytest.mark.parametrize(("name", "ratio"), [("mtcars", 1.12), ("longley", 4.22)])
def test_residual_ratios_are_those_of_the_residuals(name, ratio):
    X, y = data(name)
    result = fitted(X, y)
    residuals = y.to_numpy()[:, None] - X.assign(Intercept=1) @ result.coefficients
    direct = np.sqrt((residuals**2).mean())
    assert result.table.residual_ratio.to_numpy() == pytest.approx(direct / direct["ols"])
    assert result.table.r2.to_numpy() == pytest.approx(1 - direct**2 / y.var(ddof=0))
    assert result.table.residual_ratio["shapley"] == pytest.approx(ratio, abs=0.005)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_the_elastic_net_game_is_monotone_and_worth_the_best_penalised_fit(l1_ratio):
    frame, (X, y) = dataset("swiss"), standardised("swiss")
    game = elastic_net_game(frame, "Fertility", penalty=0.1, l1_ratio=l1_ratio)
    part = X[:, [0, 2, 3]]
    model = ElasticNet(0.1, l1_ratio=l1_ratio, tol=1e-12) if l1_ratio else Ridge(alpha=4.7)
    b = model.fit(part, y).coef_
    expected = model.score(part, y) - 0.1 * (2 * l1_ratio * abs(b).sum() + (1 - l1_ratio) * b @ b)
    assert game({"Agriculture", "Education", "Catholic"}) == pytest.approx(expected)
    worths = {coalition: game(coalition) for coalition in game.coalitions()}
    assert min(worths[s | {p}] - worths[s] for s in worths for p in game.players) > -1e-10


def test_the_elastic_net_game_tends_to_the_r2_game():
    formula, frame = "y ~ a + b + region", survey()
    found = cg.shapley(elastic_net_game(formula, frame, weights="w", penalty=1e-9)).to_series()
    expected = importance(formula, frame, weights="w").table.shapley
    pd.testing.assert_series_equal(found, expected, check_names=False, atol=1e-7)


@pytest.mark.parametrize("l1_ratio", [1e-6, 1e-10, 1e-320])
def test_the_tuned_elastic_net_tends_to_the_tuned_ridge(l1_ratio):
    found = slopes("swiss", "elastic_net", l1_ratio=l1_ratio)
    assert found == pytest.approx(slopes("swiss", "ridge"), abs=0.02)
