"""Sampled explanations, on a model of 30 features whose values are known."""

import numpy as np
import pytest
from scipy.stats import t as student

import coopgame as cg
from coopgame.plugins.prediction import explain, solving
from coopgame.solvers import workers
from tests.prediction.oracle import marginal_shap

RNG = np.random.default_rng(0)
DATA = RNG.normal(size=(36, 30))
ROWS, WEIGHTS = DATA[:4], RNG.random(32)
# Where the background's rows are alike, so are their biases, and these then do not cancel.
BACKGROUNDS = {"varied": DATA[4:], "alike": DATA[4] + DATA[4:] / 100}
BACKGROUND = BACKGROUNDS["varied"]
TEAMS = [RNG.choice(30, 6, replace=False) for _ in range(10)] + [*np.arange(30).reshape(5, 6)]
SAMPLERS = [None, cg.Kernel(120), cg.Kernel(180), cg.Permutation(240)]


def term(x):
    return np.tanh(x.sum(axis=1))


def model(x):
    return sum(term(x[:, team]) for team in TEAMS)


def exact_values(background, weights=None):
    values = np.zeros(ROWS.shape)
    for team in TEAMS:
        values[:, team] += marginal_shap(term, ROWS[:, team], background[:, team], weights)
    return values


@pytest.mark.parametrize("method", SAMPLERS, ids=repr)
@pytest.mark.parametrize("background", BACKGROUNDS.values(), ids=BACKGROUNDS)
def test_95_percent_intervals_cover_about_that_often(method, background):
    exact, covered = exact_values(background, WEIGHTS), []
    for seed in range(5):
        found = explain(model, ROWS, background, weights=WEIGHTS, method=method, rng=seed)
        margin = student.ppf(0.975, found.degrees_of_freedom) * found.standard_error
        covered.append(abs(found.values - exact) <= margin)
    assert 0.92 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize("method", SAMPLERS, ids=repr)
def test_values_add_up_and_none_is_set_to_zero(method):
    found = explain(model, ROWS, BACKGROUND, weights=WEIGHTS, method=method, rng=0)
    baseline = np.average(model(BACKGROUND), weights=WEIGHTS)
    np.testing.assert_allclose(found.values.sum(axis=1), model(ROWS) - baseline, atol=1e-12)
    assert found.values.all()
    assert found.standard_error.all()


def test_independent_samples_halve_the_squared_error(monkeypatch):
    def squared_error():
        found = [explain(model, ROWS, BACKGROUND, rng=seed).values for seed in range(3)]
        return np.mean((found - exact_values(BACKGROUND)) ** 2)

    in_parts = squared_error()
    monkeypatch.setattr(solving, "INDEPENDENT_SAMPLES", 1)
    assert in_parts < squared_error() / 2


@pytest.mark.parametrize("sampler", [cg.Kernel, cg.Permutation])
@pytest.mark.parametrize("budget", [62, 119, 301])
def test_the_budget_bounds_the_rows_that_the_model_sees(sampler, budget):
    calls = []
    found = explain(
        lambda x: calls.append(len(x)) or model(x), ROWS, BACKGROUND, method=sampler(budget), rng=0
    )
    assert found.evaluations <= budget
    assert budget / 2 < sum(calls) / (len(ROWS) * len(BACKGROUND)) <= budget


def test_rtol_is_met():
    found = explain(model, ROWS, BACKGROUND, method=cg.Kernel(rtol=0.05), rng=0)
    assert (1.96 * found.standard_error <= 0.05 * abs(found.values).max(1, keepdims=True)).all()


def test_a_row_gets_the_same_values_in_any_company(monkeypatch):
    together = explain(model, ROWS, BACKGROUND, rng=3)
    monkeypatch.setattr(solving, "PART_OUTPUTS", 1)
    apart = explain(model, ROWS[::-1], BACKGROUND, rng=3)
    np.testing.assert_allclose(apart.values[::-1], together.values, atol=1e-12)
    assert not np.allclose(explain(model, ROWS, BACKGROUND, rng=4).values, together.values)


def test_each_output_is_sampled_as_if_alone():
    both = explain(lambda x: np.outer(model(x), [1, -1e-9]), ROWS, BACKGROUND, rng=0)
    alone = explain(model, ROWS, BACKGROUND, rng=0)
    np.testing.assert_allclose(both.values, alone.values[..., None] * [1, -1e-9])
    np.testing.assert_allclose(both.standard_error, alone.standard_error[..., None] * [1, 1e-9])


def test_processes_do_not_change_the_answer(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_BEFORE_PROCESSES", 0)
    monkeypatch.setattr(workers, "SECONDS_WORTH_MOVING", 0)
    one, two = (
        explain(lambda x: np.sin(x.sum(axis=1)), ROWS, BACKGROUND[:3], rng=0, n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    np.testing.assert_array_equal(one.values, two.values)
    np.testing.assert_array_equal(one.standard_error, two.standard_error)


@pytest.mark.parametrize(
    ("width", "method"), [(11, "exact"), (24, "Kernel SHAP"), (401, "permutation sampling")]
)
def test_the_default_method_follows_the_number_of_features(width, method):
    rows = np.random.default_rng(0).normal(size=(3, width))
    found = explain(lambda x: x.sum(axis=1) ** 2, rows[0], rows[1:], rng=0)
    expected = np.mean([(rows[0] - other) * (rows[0] + other).sum() for other in rows[1:]], axis=0)
    assert found.method == method
    np.testing.assert_allclose(found.values[0], expected, atol=1e-8)


@pytest.mark.parametrize("method", [cg.Kernel(180), cg.Permutation(240)])
def test_a_few_rows_get_in_few_calls_what_they_get_among_many(method):
    calls = []

    def two_outputs(x):
        calls.append(len(x))
        return np.column_stack([model(x), term(x[:, :9])])

    options = {"weights": WEIGHTS, "groups": {"pair": [0, 5]}, "method": method, "rng": 0}
    few = explain(two_outputs, DATA[:2], BACKGROUND, **options)
    assert len(calls) < 10
    many = explain(two_outputs, DATA[:20], BACKGROUND, **options)
    for name in ("values", "standard_error"):
        np.testing.assert_allclose(getattr(few, name), getattr(many, name)[:2], atol=1e-12)


@pytest.mark.parametrize("unit", [1e-200, 1e-100, 1e100, 1e200])
def test_intervals_scale_with_the_predictions(unit):
    plain, scaled = (
        explain(lambda x, u=u: u * model(x), ROWS[:1], BACKGROUND, rng=0) for u in (1, unit)
    )
    np.testing.assert_allclose(np.divide(scaled.interval(), unit), plain.interval(), atol=1e-9)
