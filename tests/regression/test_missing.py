"""The modes that keep rows with gaps, against population values and direct estimates."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import coopgame as cg
from coopgame.plugins.regression import importance
from tests.regression.oracle import survey
from tests.regression.refits import (
    drivers,
    limits,
    mean_gains,
    population_values,
    r2_of,
    recorded_draws,
)

ESTIMATING = ["not_asked", "pairwise"]


def with_gaps(frame, columns, share=0.2, seed=0):
    hidden = np.random.default_rng(seed).random((len(frame), len(columns))) < share
    return frame.assign(**frame[columns].mask(hidden))


def split_questionnaire(rows, slopes, seed):
    """Each respondent answers three of the items, which correlate 0.7."""
    frame = drivers(rows, slopes, seed, correlation=0.7)
    order = np.random.default_rng(seed + 1).random((rows, len(slopes))).argsort(axis=1)
    return frame.drop(columns="y").where(order < 3).assign(y=frame.y)


def test_not_applicable_credits_a_driver_for_the_rows_that_it_applies_to():
    rng, reach = np.random.default_rng(0), np.array([1, 0.5, 0.25])
    x = np.where(rng.random((50_000, 3)) < reach, rng.normal(size=(50_000, 3)), np.nan)
    y = np.nansum(x, axis=1) + rng.normal(size=50_000)
    values = importance(x, y, missing="not_applicable").table.shapley
    assert values.tolist() == pytest.approx(reach / 2.75, abs=0.007)
    assert importance(x, y, missing="drop").table.shapley.tolist() == pytest.approx(
        [0.25] * 3, abs=0.02
    )


def test_not_applicable_equals_refits_with_indicators_and_any_fill(monkeypatch):
    frame, draws = with_gaps(survey(), ["a", "region"]), recorded_draws(monkeypatch)
    frame["b"] = frame.b.mask(frame.a.isna())  # skipped together, so the indicators coincide
    options = {
        "missing": "not_applicable",
        "weights": "w",
        "by": "sex",
        "interval": "percentile",
        "bootstrap": 10,
        "rng": 0,
    }
    result = importance("y ~ a + b + region", frame, **options)
    filled = frame.fillna({"a": 7, "b": -3, "region": "none"}).assign(asked=frame.a.notna())
    players = [["a", "asked"], ["b", "asked"], "region"]
    for table, rows in [(result.table, 1), (result.segments.loc["f"], frame.sex == "f")]:
        point, *others = (
            mean_gains(r2_of(filled, frame.w * rows * c), players) for c in [1, *draws]
        )
        assert table.shapley.tolist() == pytest.approx(point)
        assert table[["lower", "upper"]].to_numpy() == pytest.approx(limits(others))


def test_a_sign_comes_from_the_rows_where_the_driver_applies():
    frame = drivers(400, [0.5]).assign(half=np.arange(400) < 200)
    frame["x0"] = (frame.x0 + 10 * frame.half).mask(frame.index % 2 == 0)
    frame["y"] -= 5 * frame.x0.notna()
    segments = importance("y ~ x0", frame, by="half", missing="not_applicable").segments
    assert segments.sign.tolist() == [1, 1]


@pytest.mark.parametrize("missing", ESTIMATING)
def test_a_split_questionnaire_recovers_the_population_values(missing):
    slopes = np.array([0.6, 0.4, 0.3, 0.1, 0])
    result = importance(split_questionnaire(20_000, slopes, 0), "y", missing=missing)
    assert result.table.shapley.tolist() == pytest.approx(population_values(slopes, 0.7), abs=0.008)
    assert (result.rows, result.dropped) == (20_000, 0)


def test_not_asked_maximises_the_weighted_gaussian_likelihood():
    frame = with_gaps(survey(), ["a", "b"], 0.3)
    data, weights = frame[["a", "b", "y"]].to_numpy(), frame.w.to_numpy()
    observed = ~np.isnan(data)

    def covariance(parameters):
        root = np.zeros((3, 3))
        root[np.tril_indices(3)] = parameters[3:]
        return root @ root.T

    def loss(parameters):
        total = 0
        for seen in np.unique(observed, axis=0):
            rows = (observed == seen).all(axis=1)
            law = stats.multivariate_normal(
                parameters[:3][seen], covariance(parameters)[seen][:, seen]
            )
            total -= weights[rows] @ law.logpdf(data[rows][:, seen])
        return total / len(data)

    best = covariance(optimize.minimize(loss, [0, 0, 1, 1, 0, 1, 0, 0, 2]).x)
    expected = importance("y ~ a + b", pd.DataFrame(best, [*"aby"], [*"aby"])).table.shapley
    found = importance("y ~ a + b", frame, weights="w", missing="not_asked").table.shapley
    assert found.tolist() == pytest.approx(expected.tolist(), abs=1e-4)


def test_pairwise_uses_the_correlations_of_pandas():
    frame = with_gaps(survey()[[*"abcy"]], [*"abc"])
    found = importance(frame, "y", missing="pairwise").table.shapley
    assert found.tolist() == pytest.approx(importance(frame.corr(), "y").table.shapley.tolist())


@pytest.mark.parametrize("missing", ESTIMATING)
def test_resamples_and_segments_are_estimated_afresh(missing, monkeypatch):
    frame, draws = with_gaps(survey(300), [*"abc"], 0.15), recorded_draws(monkeypatch)
    options = {"missing": missing, "weights": "w"}
    result = importance(
        "y ~ a + b + c", frame, by="sex", interval="percentile", bootstrap=10, rng=0, **options
    )
    for table, rows in [(result.table, 1), (result.segments.loc["f"], frame.sex == "f")]:
        copies = (frame.loc[frame.index.repeat(rows * c)].reset_index() for c in [1, *draws])
        point, *others = (importance("y ~ a + b + c", c, **options).table.shapley for c in copies)
        assert table.shapley.tolist() == pytest.approx(point.tolist())
        assert table[["lower", "upper"]].to_numpy() == pytest.approx(limits(others), abs=1e-4)


@pytest.mark.parametrize("missing", ESTIMATING)
def test_the_floor_rests_on_the_rows_that_have_the_driver(missing):
    frame = with_gaps(drivers(1000, [0]), ["x0"], 0.75, seed=1)
    floor = importance(frame, "y", missing=missing, bootstrap=200, rng=0).table.shuffled.x0
    assert floor == pytest.approx(stats.chi2.ppf(0.95, 1) / frame.x0.count(), rel=0.3)


def test_not_asked_lets_duplicates_share_equally():
    frame = with_gaps(survey(), ["a", "b"]).eval("twin = 2 * a")
    with pytest.warns(cg.CoopGameWarning, match="duplicate"):
        result = importance("y ~ a + twin + b", frame, missing="not_asked")
    assert result.table.shapley.a == pytest.approx(result.table.shapley.twin)
    assert result.total == pytest.approx(importance("y ~ a + b", frame, missing="not_asked").total)


def test_contradictory_pairwise_correlations_are_refused():
    x, gap = np.arange(10.0), np.full(10, np.nan)
    frame = pd.DataFrame({"a": np.r_[x, x, gap], "b": np.r_[x, gap, x], "c": np.r_[gap, x, -x]})
    with pytest.raises(cg.InputError, match="contradict"):
        importance(frame, np.sin(np.arange(30)), missing="pairwise")


@pytest.mark.parametrize("missing", ESTIMATING)
def test_items_that_are_never_asked_together_are_named(missing):
    frame = survey()
    frame["b"] = frame.b.mask(frame.sex == "f")
    with pytest.raises(cg.InputError, match="segment 'f', only 0 rows have 'b',"):
        importance("y ~ a + b", frame, by="sex", missing=missing)
    frame["a"] = frame.a.mask(frame.sex == "m")
    with pytest.raises(cg.InputError, match="only 0 rows have 'a' and 'b'"):
        importance("y ~ a + b", frame, missing=missing)


def test_too_few_rows_for_em_are_an_error_and_not_a_perfect_fit():
    frame = drivers(25, [0.2] * 12)
    with pytest.raises(cg.InputError, match="too few rows have the predictors together"):
        importance(with_gaps(frame, list(frame)[:-1]), "y", missing="not_asked")


def test_resamples_in_which_em_slides_to_a_perfect_fit_are_left_out():
    frame = drivers(100, [0.1] * 35)
    frame = with_gaps(frame, list(frame)[:-1], 0.05, seed=5)
    options = {"method": cg.Permutation(budget=300), "bootstrap": 10, "rng": 0}
    with pytest.warns(cg.CoopGameWarning, match="undefined.*there are no intervals"):
        result = importance(frame, "y", missing="not_asked", **options)
    assert result.table.filter(regex="lower|upper").isna().all(axis=None)
    assert not result.differences().clear.any()
