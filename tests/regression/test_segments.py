"""Segments against fits on their own rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import coopgame as cg
from coopgame.plugins.regression import importance
from tests.regression.oracle import refitted_shapley, survey
from tests.regression.refits import drivers, limits, mean_gains, r2_of, recorded_draws


@pytest.mark.parametrize("statistic", ["r2", "adjusted_r2"])
def test_each_segment_equals_a_fit_on_its_rows(statistic):
    frame, options = survey(), {"weights": "w", "always": ["c"]}
    frame.loc[::11, "a"] = np.nan
    result = importance("y ~ a * b + sex", frame, by="region", statistic=statistic, **options)
    for name, rows in frame.dropna().groupby("region"):
        terms, table = ["a", "b", "a:b", "sex"], result.segments.loc[name]
        expected = refitted_shapley(rows, "y", terms, adjusted=statistic != "r2", **options)
        assert table.shapley.to_dict() == pytest.approx(expected)
        assert (table.rows.a, table.total.a) == pytest.approx((len(rows), sum(expected.values())))


@pytest.mark.parametrize("of", ["share", "shapley"])
def test_intervals_and_differences_are_those_of_refitted_resamples(of, monkeypatch):
    frame, draws = survey(), recorded_draws(monkeypatch)
    result = importance(
        "y ~ a + b", frame, by="region", weights="w", interval="percentile", bootstrap=20, rng=0
    )
    columns, values = ["lower", "upper"] if of == "shapley" else ["share_lower", "share_upper"], {}
    for name in ["east", "north", "south"]:
        weights = frame.w * (frame.region == name)
        found = pd.DataFrame([mean_gains(r2_of(frame, weights * c), "ab") for c in [1, *draws]])
        values[name] = found.div(found.sum(axis=1), axis=0) if of == "share" else found
        assert result.segments.loc[name, columns].to_numpy() == pytest.approx(
            limits(values[name][1:])
        )
    differences = result.segment_differences(of)
    assert len(differences) == 6
    for (predictor, first, second), row in differences.iterrows():
        point, *others = (values[first] - values[second])["ab".index(predictor)]
        lower, upper = limits(others)
        assert row.tolist() == pytest.approx([point, lower, upper, lower * upper > 0])


def test_a_small_segment_has_a_higher_floor():
    sizes = ["large"] * 900 + ["small"] * 100
    segments = importance(drivers(1000, [0]), "y", by=sizes, bootstrap=200, rng=0).segments
    expected = [stats.beta.ppf(0.95, 0.5, (rows - 2) / 2) for rows in (900, 100)]
    assert segments.shuffled.tolist() == pytest.approx(expected, rel=0.3)


def test_a_segment_of_few_clusters_is_named_in_a_warning():
    units = np.arange(200) // 5
    by = np.where(units < 10, "few", "many")
    with pytest.warns(
        cg.CoopGameWarning, match="segment 'few': The intervals from only 10 clusters"
    ):
        importance(drivers(200, [1, 1]), "y", by=by, cluster=units, bootstrap=10, rng=0)


def test_a_predictor_that_is_constant_in_a_segment_gets_nothing_there():
    frame = survey()
    frame.loc[frame.sex == "f", "b"] = 0.1
    with pytest.warns(cg.CoopGameWarning, match="segment 'f': Constant"):
        segments = importance("y ~ a + b", frame, by="sex", bootstrap=10, rng=0).segments
    assert segments.loc[("f", "b"), ["shapley", "lower", "upper"]].tolist() == pytest.approx(
        [0, 0, 0]
    )


def test_a_segment_with_a_constant_outcome_is_named_in_the_error():
    frame = survey()
    frame.loc[frame.sex == "m", "y"] = 1
    with pytest.raises(cg.InputError, match="in the segment 'm', the outcome 'y' is constant"):
        importance("y ~ a + b", frame, by="sex")
