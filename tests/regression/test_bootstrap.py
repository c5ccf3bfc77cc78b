"""Intervals against refitted resamples, SciPy and relaimpo; coverage and the shuffled floor."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import coopgame as cg
from coopgame.plugins.regression import importance
from tests.regression.oracle import dataset, survey
from tests.regression.refits import (
    drivers,
    limits,
    mean_gains,
    population_values,
    r2_of,
    recorded_draws,
    residuals,
)

LIMITS, SHARE_LIMITS = ["lower", "upper"], ["share_lower", "share_upper"]


def test_swiss_intervals_are_near_those_of_relaimpo():
    # relaimpo 2.2-7, percentiles of 2,000 resamples of its own.
    table = importance(
        dataset("swiss"), "Fertility", interval="percentile", bootstrap=4000, rng=0
    ).table
    assert table.lower.tolist() == pytest.approx(
        [0.0311, 0.0900, 0.0761, 0.0344, 0.0350], abs=0.012
    )
    assert table.upper.tolist() == pytest.approx([0.1084, 0.2790, 0.3920, 0.2450, 0.2444], abs=0.02)


@pytest.mark.parametrize(
    ("terms", "players", "options"),
    [
        ("a + b + region", ["a", "b", "region"], {}),
        ("a + b + region", ["a", "b", "region"], {"weights": "w", "cluster": "unit"}),
        ("a + b + c", [["a", "b"], "c"], {"groups": {"g": ["a", "b"]}, "always": ["region"]}),
        ("a * region + b", ["a", "region", "a:region", "b"], {"weights": "w"}),
        ("a + rare + level", ["a", "rare", "level"], {}),
    ],
    ids=str,
)
def test_intervals_are_percentiles_of_refitted_resamples(terms, players, options, monkeypatch):
    frame, draws = survey(), recorded_draws(monkeypatch)
    frame["unit"] = np.random.default_rng(0).integers(30, size=120)
    frame["rare"] = frame.index == 7
    frame["level"] = ["alone", *frame.sex[1:]]  # the reference level is the rare one
    table = importance(
        f"y ~ {terms}", frame, interval="percentile", bootstrap=20, rng=0, **options
    ).table
    weights = frame.w if "weights" in options else 1
    always = options.get("always", [])
    values = np.array([mean_gains(r2_of(frame, weights * c), players, always) for c in draws])
    assert any(counts[7] == 0 for counts in draws)
    assert table[LIMITS].to_numpy() == pytest.approx(limits(values), abs=1e-10)
    shares = values / values.sum(axis=1, keepdims=True)
    assert table[["share_lower", "share_upper"]].to_numpy() == pytest.approx(
        limits(shares), abs=1e-10
    )


def test_resamples_of_ill_conditioned_columns_keep_their_precision(monkeypatch):
    year, draws = np.arange(35.0), recorded_draws(monkeypatch)
    raw = pd.DataFrame({f"p{k}": (1990 + year) ** k for k in range(1, 5)})
    result = importance(raw, np.sin(year / 3), bootstrap=20, rng=0)
    centred = pd.DataFrame({f"p{k}": (year / 17 - 1) ** k for k in range(1, 5)})
    totals = [r2_of(centred.assign(y=np.sin(year / 3)), counts)(list(raw)) for counts in draws]
    assert result._analysis.resamples.replicates[:, 0].sum(axis=1) == pytest.approx(
        totals, abs=1e-5
    )


def test_clusters_are_drawn_whole(monkeypatch):
    frame, draws = survey(), recorded_draws(monkeypatch)
    units = np.arange(120) % 25
    importance("y ~ a + b", frame, cluster=units, bootstrap=10, rng=0)
    for counts in draws:
        assert counts.tolist() == counts[units].tolist()
        assert counts[:25].sum() == 25


def test_ranks_and_differences_come_from_the_same_resamples(monkeypatch):
    frame, draws, names = survey(60), recorded_draws(monkeypatch), ["d", "a", "b", "c"]
    result = importance(frame[names], frame.y, interval="percentile", bootstrap=50, rng=0)
    values = pd.DataFrame([mean_gains(r2_of(frame, c), names) for c in draws], columns=names)
    ranks = np.sort(values.rank(axis=1, ascending=False), axis=0)
    assert result.table.rank_lower.tolist() == ranks[1].tolist()  # the 2nd and 49th of 50
    assert result.table.rank_upper.tolist() == ranks[48].tolist()

    differences, point = result.differences(), result.table.shapley
    assert list(differences.index) == list(combinations(point.sort_values().index[::-1], 2))
    for (first, second), row in differences.iterrows():
        lower, upper = limits(values[first] - values[second])
        assert row.tolist() == pytest.approx(
            [point[first] - point[second], lower, upper, lower > 0]
        )
    assert differences.clear.nunique() == 2


@pytest.mark.parametrize(("rows", "tolerance"), [(40, 1e-9), (500, 1e-3)])
def test_bca_equals_scipys_on_the_same_resamples(rows, tolerance):
    """Past 200 rows the jackknife leaves out blocks, and so is only close."""
    frame = drivers(rows, [1, 0.3]) ** 3
    result = importance(frame, "y", bootstrap=500, interval="bca", level=0.9, rng=0)

    def first_value(kept):
        (_, between, first), (_, _, second), _ = np.corrcoef(frame.to_numpy()[kept].T)
        both = (first**2 + second**2 - 2 * between * first * second) / (1 - between**2)
        return (first**2 + both - second**2) / 2

    data = [np.arange(rows)]
    earlier = stats.bootstrap(data, first_value, n_resamples=2, method="percentile")
    earlier.bootstrap_distribution = result._analysis.resamples.replicates[:, 0, 0]
    expected = stats.bootstrap(
        data, first_value, n_resamples=0, bootstrap_result=earlier, confidence_level=0.9
    ).confidence_interval
    assert result.table.loc["x0", LIMITS].tolist() == pytest.approx(
        list(expected), abs=5 * tolerance
    )


def test_the_default_also_spans_the_refitted_resamples_less_twice_their_bias(monkeypatch):
    frame, draws, names = survey(), recorded_draws(monkeypatch), ["a", "b", "c"]
    result = importance(frame[names], frame.y, by=frame.sex, bootstrap=100, level=0.8, rng=0)
    found = []
    for sex in ("f", "m"):
        is_in = frame.sex == sex
        point, *values = (mean_gains(r2_of(frame, is_in * c), names) for c in [1, *draws])
        found.append((np.array([values, values - 2 * (np.mean(values, 0) - point)]), is_in.sum()))

    def spanned(both, rows):
        freedom = rows - 4
        tail = stats.norm.cdf(stats.t.ppf(0.1, freedom) * np.sqrt(1 + 1 / freedom))
        lower, upper = np.quantile(both, [tail, 1 - tail], axis=1, method="weibull")
        return np.c_[lower.min(axis=0), upper.max(axis=0)]

    (women, rows), (men, other_rows) = found
    table, shares = result.segments.loc["f"], women / women.sum(-1, keepdims=True).clip(1e-14)
    assert table[LIMITS].to_numpy() == pytest.approx(spanned(women, rows).clip(0))
    assert table[SHARE_LIMITS].to_numpy() == pytest.approx(spanned(shares, rows).clip(0, 1))
    assert result.segment_differences(of="shapley")[LIMITS].to_numpy() == pytest.approx(
        spanned(women - men, min(rows, other_rows))
    )


def test_with_four_rows_a_column_the_default_covers_a_leader_and_noise_alike():
    slopes, hits = np.array([1, 0.5, 0, 0, 0, 0]), {"auto": [], "percentile": []}
    values, shares = slopes**2 / 2.25, slopes**2 / 1.25
    for seed in range(50):
        frame = drivers(24, slopes, seed, correlation=0)
        for interval, own in hits.items():
            table = importance(frame, "y", bootstrap=100, interval=interval, rng=seed).table
            own.append(table.lower.le(values) & table.upper.ge(values))
            own.append(table.share_lower.le(shares) & table.share_upper.ge(shares))
            assert table.lower.min() >= 0
            assert table.share_upper.max() <= 1
    assert np.mean(hits["percentile"][1::2], axis=0)[0] < 0.6  # the leader's share
    for kind in (hits["auto"][::2], hits["auto"][1::2]):
        assert np.mean(kind, axis=0).min() > 0.85
        assert np.mean(kind) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("interval", ["auto", "percentile", "bca"])
def test_intervals_cover_the_population_values(interval):
    slopes, hits = np.array([1, 0.5, 0.2]), []
    truth = population_values(slopes)
    for seed in range(100):
        options = {"bootstrap": 200, "level": 0.8, "interval": interval, "rng": seed}
        table = importance(drivers(150, slopes, seed), "y", **options).table
        hits.append((table.lower <= truth) & (truth <= table.upper))
    assert np.mean(hits) == pytest.approx(0.8, abs=0.07)


def test_the_floor_of_a_noise_driver_is_its_null_quantile():
    """Its gain is χ²/n of what is unexplained: 1 before the strong driver, 0.1 after."""
    frame = drivers(2000, [3, 0], correlation=0)
    floors = [importance(frame, "y", bootstrap=200, rng=k).table.shuffled.x1 for k in range(8)]
    first, last = np.random.default_rng(0).normal(size=(2, 100_000))
    gains = ((0.9**0.5 * first + 0.1**0.5 * last) ** 2 + 0.1 * last**2) / 2 / 2000
    assert np.mean(floors) == pytest.approx(np.quantile(gains, 0.95), rel=0.15)


def test_a_factor_has_the_floor_of_its_degrees_of_freedom():
    frame = drivers(1000, [0]).assign(level=[*"abcdefghij"] * 100)
    floors = importance(frame, "y", bootstrap=200, rng=0).table.shuffled
    assert floors.tolist() == pytest.approx(stats.chi2.ppf(0.95, [1, 9]) / 1000, rel=0.25)


def test_floors_are_calibrated_within_and_between_unequal_clusters():
    exceeded = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        units = np.repeat(np.arange(40), rng.integers(2, 12, 40))
        between, effect = rng.normal(size=(2, 40))[:, units]
        within, noise = rng.normal(size=(2, len(units)))
        options = {"cluster": units, "bootstrap": 40, "level": 0.7, "rng": seed}
        table = importance(np.c_[between, within], 2 * effect + noise, **options).table
        exceeded.append(table.shapley > table.shuffled)
    assert np.mean(exceeded, axis=0) == pytest.approx([0.3, 0.3], abs=0.12)


def test_shuffling_respondents_does_not_leave_stacked_brands_in_place():
    frame = drivers(300, [1]).assign(brand=[*"abc"] * 100, respondent=np.arange(300) // 3)
    frame["y"] += 2 * (frame.brand == "a")
    table = importance("y ~ x0 + brand", frame, cluster="respondent", bootstrap=100, rng=0).table
    assert table.shuffled.brand < table.shapley.brand / 5


def test_resamples_with_a_constant_outcome_are_counted_and_left_out(monkeypatch):
    frame, draws = survey(30), recorded_draws(monkeypatch)
    frame["y"] = (frame.index < 2).astype(float)
    with pytest.warns(cg.CoopGameWarning, match="resamples the fit was undefined") as caught:
        table = importance("y ~ a + b", frame, interval="percentile", bootstrap=50, rng=0).table
    values = [mean_gains(r2_of(frame, c), ["a", "b"]) for c in draws if c[:2].any()]
    assert f"In {50 - len(values)} of 50" in str(caught[0].message)
    assert table[LIMITS].to_numpy() == pytest.approx(limits(values))


def test_a_total_that_may_be_zero_leaves_shares_without_limits():
    frame = drivers(100, [0, 0])
    frame["y"] = residuals(frame, ["x0", "x1"], np.ones(100)) + 0.17 * frame.x0  # R² near 0.03
    table = importance(frame, "y", statistic="adjusted_r2", bootstrap=500, rng=0).table
    assert table[["share", *LIMITS]].notna().all(axis=None)
    assert table[["share_lower", "share_upper"]].isna().all(axis=None)


def test_too_few_rows_or_clusters_get_a_warning():
    with pytest.warns(cg.CoopGameWarning, match="only 9 rows can be fitted perfectly"):
        importance(drivers(9, [1] * 5), "y", bootstrap=10, rng=0)
    with pytest.warns(cg.CoopGameWarning, match="only 6 clusters"):
        importance(drivers(60, [1, 1]), "y", cluster=np.arange(60) % 6, bootstrap=10, rng=0)
