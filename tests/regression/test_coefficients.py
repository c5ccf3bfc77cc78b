"""Adjusted coefficients: reference values, an independent optimiser, and their properties."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes

import coopgame as cg
from coopgame.plugins.regression import shapley_regression
from tests.regression.adjusting import adjusted, equicorrelated, trust_region, with_correlations
from tests.regression.oracle import dataset, refitted_shapley, survey
from tests.regression.refits import mean_gains, r2_of

CARS, FRAME = dataset("mtcars"), survey()
SUPPRESSED = with_correlations([[1, 0.6, 0.5], [0.6, 1, 0], [0.5, 0, 1]])


def public(name):
    if name == "diabetes":
        return load_diabetes(return_X_y=True)
    frame = dataset(name).select_dtypes("number")
    outcome = frame.pop({"mtcars": "mpg", "longley": "Employed", "swiss": "Fertility"}[name])
    return frame.to_numpy(), outcome.to_numpy()


def standardized(*data, **options):
    return shapley_regression(*data, **options).table["standardized"].to_numpy()[1:]


def drawn(seed, width):
    rng = np.random.default_rng(seed)
    mixing = np.eye(width) + rng.choice([0.01, 0.3, 3]) * rng.normal(size=(width, width))
    predictors = rng.normal(size=(rng.choice([12, 40, 200]), width)) @ mixing
    signal = predictors @ rng.normal(size=width)
    noise = rng.choice([0, 0.3, 3]) * signal.std() * rng.normal(size=len(signal))
    return predictors, signal + noise


samples = st.builds(drawn, st.integers(0, 2**32), st.integers(2, 6))


def test_mtcars_gives_its_reference_values():
    fit = shapley_regression("mpg ~ disp + hp + wt", CARS)
    assert_allclose(fit.table.shapley[1:], [0.268448, 0.233423, 0.324965], atol=1e-6)
    assert_allclose(fit.table.standardized[1:], [-0.319921, -0.297965, -0.356773], atol=1e-6)
    assert fit.params["Intercept"] == pytest.approx(34.59231, abs=1e-5)
    assert fit.rsquared == pytest.approx(0.811977, abs=1e-6)
    assert fit.table.net_effect.sum() == pytest.approx(fit.rsquared)
    assert 1 - fit.resid.var() / CARS.mpg.var() == pytest.approx(fit.rsquared)


def test_a_suppressor_gets_a_negative_coefficient():
    table = shapley_regression(*SUPPRESSED).table[1:]
    assert_allclose(table.shapley, [0.3203125, 0.0703125])
    assert_allclose(table.standardized, [0.7494, -0.3260], atol=5e-5)


@pytest.mark.parametrize(
    ("name", "best", "own", "error_ratios"),
    [
        ("mtcars", 0.869, 0.836, (0.04, 0.10)),
        ("longley", 0.995, 0.920, (0.01, 0.71)),
        ("swiss", 0.707, 0.620, (0.41, 1.26)),
        ("diabetes", 0.518, 0.474, (0.12, 1.01)),
    ],
)
@pytest.mark.filterwarnings("ignore:Most resamples")
def test_public_data_give_their_fits_and_standard_errors(name, best, own, error_ratios):
    fit = shapley_regression(*public(name), bootstrap=300, rng=0)
    assert (fit.ols_rsquared, fit.rsquared) == pytest.approx((best, own), abs=5e-4)
    ratios = (fit.table.bootstrap_se / fit.table.ols_bootstrap_se)[1:]
    assert (ratios.min(), ratios.max()) == pytest.approx(error_ratios, rel=0.2, abs=0.02)


@pytest.mark.parametrize(
    ("name", "errors"),
    [("mtcars", (2.68, 2.66)), ("longley", (1.11, 1.09)), ("swiss", (8.35, 8.49))],
)
@pytest.mark.filterwarnings("ignore:The ratio rule")
def test_public_data_give_their_leave_one_out_errors(name, errors):
    predictors, outcome = public(name)
    for rule, expected in zip(["net_effects", "scaled_ratio"], errors, strict=True):
        predictions = [
            shapley_regression(predictors, outcome, weights=1 - out, rule=rule).predict(row)
            for out, row in zip(np.eye(len(outcome)), predictors, strict=True)
        ]
        error = np.sqrt(np.mean((np.ravel(predictions) - outcome) ** 2))
        assert error == pytest.approx(expected, abs=0.005)


def test_diabetes_gives_its_ten_fold_error():
    predictors, outcome = public("diabetes")
    residuals = [
        outcome[out] - shapley_regression(predictors[~out], outcome[~out]).predict(predictors[out])
        for out in np.arange(len(outcome)) % 10 == np.arange(10)[:, None]
    ]
    assert np.sqrt(np.mean(np.concatenate(residuals) ** 2)) == pytest.approx(56.5, abs=0.5)


@pytest.mark.parametrize(
    ("rows", "truth", "errors"),
    [(30, [0.3] * 6, (1.04, 1.13)), (1000, [1, 1, -1, 0.5, 0, 0], (1.22, 1.00))],
)
def test_it_beats_ols_on_few_rows_with_like_effects_and_loses_on_many(rows, truth, errors):
    rng, among = np.random.default_rng(0), 0.8 + 0.2 * np.eye(6)
    tables = [shapley_regression(*equicorrelated(rng, rows, truth)).table for _ in range(300)]
    for column, expected in zip(["coefficient", "ols"], errors, strict=True):
        misses = np.array([table[column] for table in tables]) - [0, *truth]
        squares = 1 + misses[:, 0] ** 2 + (misses[:, 1:] @ among * misses[:, 1:]).sum(axis=1)
        assert np.sqrt(squares).mean() == pytest.approx(expected, abs=0.02)
    if truth[2] == -1:
        assert np.mean([t.coefficient.iloc[3] for t in tables]) == pytest.approx(0.21, abs=0.01)


def test_predictors_without_effect_keep_a_coefficient_and_a_large_t():
    correlations = 0.8 + 0.2 * np.eye(7)
    correlations[-1, :-1] = correlations[:-1, -1] = correlations[0, :-1] / np.sqrt(2)
    limit = np.sqrt(2) * standardized(*with_correlations(correlations))
    assert_allclose(limit, [0.351, *[0.136] * 5], atol=5e-4)
    data = equicorrelated(np.random.default_rng(0), 1000, [1, 0, 0, 0, 0, 0])
    assert shapley_regression(*data, bootstrap=300, rng=0).tvalues[2:].min() > 11


def test_it_agrees_with_trust_region_least_squares_or_finds_a_lower_minimum():
    agreements, disagreeing_starts = 0, 0
    for seed in range(60):
        predictors, outcome = drawn(seed, 2 + seed % 4)
        fit, correlations = (
            shapley_regression(predictors, outcome),
            np.corrcoef(predictors.T, outcome),
        )
        slopes, mismatch = trust_region(correlations[:-1, :-1], correlations[:-1, -1])
        assert fit.mismatch <= mismatch * (1 + 1e-6) + 1e-18
        agreements += np.allclose(fit.table.standardized[1:], slopes, atol=1e-5)
        disagreeing_starts += fit.starts_disagree
        assert fit.starts_disagree == ("several minima" in repr(fit))
    assert agreements >= 58
    assert 0 < disagreeing_starts < 30


@pytest.mark.parametrize("seed", [26, 252, 723])
def test_it_goes_on_where_all_three_starts_miss_the_lowest_minimum(seed):
    predictors, outcome = drawn(seed, 5)
    correlations = np.corrcoef(predictors.T, outcome)
    _, mismatch = trust_region(correlations[:-1, :-1], correlations[:-1, -1])
    assert shapley_regression(predictors, outcome).mismatch == pytest.approx(mismatch)


@given(samples, st.randoms())
def test_the_order_of_columns_does_not_matter(sample, random):
    predictors, outcome = sample
    order = random.sample(range(predictors.shape[1]), predictors.shape[1])
    expected = standardized(predictors, outcome)[order]
    assert_allclose(standardized(predictors[:, order], outcome), expected, atol=1e-6)


@given(samples, st.integers(0, 2**32))
def test_units_and_origins_do_not_matter(sample, seed):
    rng, data = np.random.default_rng(seed), np.column_stack(sample)
    units = rng.choice([-1, 1], data.shape[1]) * 10 ** rng.uniform(-6, 6, data.shape[1])
    moved = (data + rng.uniform(-50, 50, data.shape[1])) * units
    fit, expected = shapley_regression(moved[:, :-1], moved[:, -1]), shapley_regression(*sample)
    assert_allclose(fit.resid / units[-1], expected.resid, atol=1e-5 * sample[1].std())


@given(samples, st.sampled_from([1, -1, 2.54]))
def test_duplicated_columns_get_equal_coefficients(sample, multiple):
    predictors, outcome = sample
    with pytest.warns(cg.CoopGameWarning, match="cannot tell their effects apart"):
        slopes = standardized(np.column_stack([predictors, multiple * predictors[:, 0]]), outcome)
    assert slopes[0] == pytest.approx(np.sign(multiple) * slopes[-1], abs=1e-6)


@given(samples, st.sampled_from(["net_effects", "ratio", "scaled_ratio"]))
@pytest.mark.filterwarnings("ignore:The ratio rule")
def test_orthogonal_predictors_give_ols(sample, rule):
    predictors = np.linalg.qr(sample[0] - sample[0].mean(axis=0))[0] + 1
    expected = sm.OLS(sample[1], sm.add_constant(predictors)).fit().params
    params = shapley_regression(predictors, sample[1], rule=rule).params
    assert_allclose(params, expected, atol=1e-9 * abs(expected).max())


def test_a_factor_scores_the_weighted_means_of_its_levels():
    frame = FRAME.assign(e=np.log(FRAME.d))
    fit = shapley_regression("y ~ a + e + region", frame, weights="w")
    assert [*fit.params.index] == ["Intercept", "a", "e", "region[north]", "region[south]"]
    means = (frame.y * frame.w).groupby(frame.region).sum() / frame.w.groupby(frame.region).sum()
    scores = frame[["a", "e"]].assign(region=frame.region.map(means - means.iloc[0]))
    shares = mean_gains(r2_of(frame, frame.w), ["a", "e", "region"])
    *params, multiple = adjusted(scores, frame.y, frame.w, shares, rescale=False)
    assert_allclose(fit.params, [*params, *multiple * (means[1:] - means.iloc[0])], atol=1e-6)
    assert_allclose(fit.table.shapley[1:], [*shares[:2], shares[2] / 2, shares[2] / 2])
    assert fit.rsquared == pytest.approx(fit.table.net_effect.sum())

    columns = np.column_stack([frame.a, frame.e, pd.get_dummies(frame.region).values[:, 1:]])
    wls = sm.WLS(frame.y, sm.add_constant(columns), frame.w).fit()
    assert_allclose(fit.table.ols, wls.params)
    assert fit.ols_rsquared == pytest.approx(wls.rsquared)


def test_an_interaction_shares_what_its_main_effects_leave_of_it():
    shares = np.array([*refitted_shapley(FRAME, "y", ["a", "b", "c", "a:b"]).values()])
    rest = sm.OLS(FRAME.a * FRAME.b, sm.add_constant(FRAME[["a", "b"]])).fit()
    *params, last = adjusted(FRAME[[*"abc"]].assign(ab=rest.resid), FRAME.y, shares=shares)
    expected = [*(params - last * np.append(rest.params, 0)), last]
    assert_allclose(shapley_regression("y ~ a + b + c + a:b", FRAME).params, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("terms", "options"),
    [
        ("a + region", {"rule": "scaled_ratio"}),
        ("a * region + b", {"weights": "w"}),
        ("a * b + region * sex", {}),
        ("a * region", {"always": ["region"]}),
        ("a + b + region", {"missing": "not_applicable"}),
    ],
)
def test_the_fit_depends_on_no_reference_level_and_no_origin(terms, options):
    frame = FRAME.assign(region=FRAME.region.mask((FRAME.index < 9) & ("missing" in options)))
    names = {"north": "a", "south": "z", frame.region.dropna().min(): "m"}
    other = frame.assign(region=frame.region.map(names), a=frame.a + 50)
    other["sex"] = frame.sex == frame.sex.min()
    first, second = (shapley_regression(f"y ~ {terms}", f, **options) for f in (frame, other))
    assert_allclose(first.fittedvalues, second.fittedvalues, atol=1e-6)


def test_controls_are_partialled_out_and_keep_least_squares():
    fit = shapley_regression("y ~ a + b + c", FRAME, always=["d"])
    controls = sm.add_constant(FRAME.d)
    *predictors, outcome = (sm.OLS(FRAME[name], controls).fit().resid for name in "abcy")
    assert_allclose(
        fit.params[[*"abc"]], adjusted(np.transpose(predictors), outcome)[1:], atol=1e-6
    )
    assert_allclose(fit.resid @ controls, 0, atol=1e-9)
    assert 1 - fit.resid.var() / FRAME.y.var() == pytest.approx(fit.rsquared)


def test_the_ratio_rule_divides_shares_by_correlations():
    fit = shapley_regression("mpg ~ disp + hp + wt", CARS, rule="ratio")
    expected = fit.table.shapley[1:] / CARS[["disp", "hp", "wt"]].corrwith(CARS.mpg)
    assert_allclose(fit.table.standardized[1:], expected)


def test_the_ratio_rule_warns_of_a_weak_correlation_and_refuses_none():
    def weak(correlation):
        return with_correlations([[1, 0.6, 0.5], [0.6, 1, correlation], [0.5, correlation, 1]], 100)

    shapley_regression(*weak(0.201), rule="ratio")
    with pytest.warns(cg.CoopGameWarning, match="within 2/√n of 0") as caught:
        shapley_regression(*weak(0.199), rule="ratio")
    assert caught[0].filename == __file__
    with pytest.raises(cg.Undefined, match="correlation with the outcome, which is 0"):
        shapley_regression(*SUPPRESSED, rule="ratio")


def test_a_constant_predictor_gets_zero_and_changes_nothing():
    with pytest.warns(cg.CoopGameWarning, match="explaining nothing: 'k'"):
        fit = shapley_regression("y ~ a + b + k", FRAME.assign(k=7), bootstrap=20, rng=0)
    assert_allclose(fit.params, [*shapley_regression("y ~ a + b", FRAME).params, 0], atol=1e-9)
    assert np.isnan(fit.tvalues["k"])


def test_an_unrelated_outcome_gets_its_mean():
    predictors, outcome = with_correlations([[1, 0.6, 0], [0.6, 1, 0], [0, 0, 1]])
    assert_allclose(shapley_regression(predictors, outcome + 3).params, [3, 0, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("y ~ a", FRAME.assign(y=1)), {}, "constant"),
        (("region ~ a", FRAME), {}, "classification"),
        (("y ~ a", FRAME[["a", "y"]].corr()), {}, "rows themselves"),
        (("y ~ a", FRAME), {"rule": "best"}, "rule= must be"),
        (("y ~ a", FRAME), {"cluster": "region"}, "without bootstrap="),
        (("y ~ a + Intercept", FRAME.assign(Intercept=FRAME.b)), {}, "same name"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, options, message):
    with pytest.raises(cg.InputError, match=message):
        shapley_regression(*arguments, **options)
