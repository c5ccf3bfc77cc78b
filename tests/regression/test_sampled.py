"""Sampled values and intervals against exact ones, and the choice of a method."""

import numpy as np
import pandas as pd
import pytest

import coopgame as cg
from coopgame.plugins._importance import solving
from coopgame.plugins.regression import importance
from tests.regression.oracle import survey
from tests.regression.refits import drivers

FORMULA = "y ~ a + b + c + d + region + sex + w"


@pytest.mark.parametrize("options", [{}, {"statistic": "adjusted_r2"}, {"folds": 3}], ids=str)
@pytest.mark.parametrize("formula", [FORMULA, FORMULA + " + a:b + d:region"])
def test_sampled_values_are_within_their_errors(formula, options):
    exact = importance(formula, survey(), rng=0, **options)
    sampled = importance(formula, survey(), method=cg.Permutation(budget=2000), rng=0, **options)
    assert "standard_error" not in exact.table
    misses = abs(sampled.table.shapley - exact.table.shapley) / sampled.table.standard_error
    assert 0.1 < misses.max() < 4
    assert sampled.total == pytest.approx(exact.total)


def test_standard_errors_match_the_spread_over_seeds():
    frame, method = drivers(200, np.linspace(-0.5, 1, 10)), cg.Permutation(budget=600)
    exact = importance(frame, "y").table.shapley
    tables = [importance(frame, "y", method=method, rng=seed).table for seed in range(40)]
    scores = np.array([(table.shapley - exact) / table.standard_error for table in tables])
    assert scores.std() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("interval", ["percentile", "bca"])
@pytest.mark.parametrize("seconds", [0, 1e-3], ids=["all sampled", "only resamples sampled"])
def test_sampled_resamples_give_the_exact_intervals(interval, seconds, monkeypatch):
    frame = drivers(400, np.linspace(-0.3, 1, 12))
    options = {"by": np.arange(400) % 2, "bootstrap": 1000, "interval": interval, "rng": 0}
    exact = importance(frame, "y", **options)
    monkeypatch.setattr(solving, "EXACT_SECONDS", seconds)
    monkeypatch.setattr(solving, "SAMPLING_SECONDS", 0.05)
    sampled = importance(frame, "y", **options)
    assert (sampled.method == "exact") == bool(seconds)
    for found, expected in [(sampled.table, exact.table), (sampled.segments, exact.segments)]:
        misses = abs(found - expected)[["lower", "upper"]].max(axis=1)
        assert 0 < (misses / (expected.upper - expected.lower)).max() < 0.1
        assert found.shuffled.tolist() == pytest.approx(expected.shuffled.tolist(), rel=0.15)


@pytest.mark.parametrize("solver", [cg.Permutation, cg.Kernel])
def test_an_explicit_method_is_obeyed_for_values_segments_and_resamples(solver, monkeypatch):
    frame, used, solve = drivers(300, np.linspace(0, 1, 11)), [], cg.solve
    options = {"by": np.arange(300) % 2, "bootstrap": 50, "rng": 0}
    exact = importance(frame, "y", **options).table

    def recording(*arguments, method, **rest):
        used.append((method, found := solve(*arguments, method=method, **rest)))
        return found

    monkeypatch.setattr(cg, "solve", recording)
    table = importance(frame, "y", method=(method := solver(budget=1000)), **options).table
    assert len(used) > 3
    assert all(own is method and found.evaluations <= 1000 for own, found in used)
    assert (abs(table.shapley - exact.shapley) < 4 * table.standard_error).all()
    assert (abs(table.upper - exact.upper) < 0.15 * (exact.upper - exact.lower)).all()


def test_many_predictors_are_sampled_unasked(monkeypatch):
    """With equal correlations all round, symmetry gives each the same value."""
    monkeypatch.setattr(solving, "SAMPLING_SECONDS", 0.05)
    correlations = pd.DataFrame(0.5 + 0.5 * np.eye(81)).rename(columns=str, index=str)
    result = importance(correlations, "0")
    assert result.method == "permutation sampling"
    assert result.table.shapley.tolist() == pytest.approx([0.5**2 / (1 + 79 * 0.5)] * 80)


@pytest.mark.parametrize("method", [None, cg.Permutation(budget=500)], ids=["exact", "sampled"])
@pytest.mark.parametrize("folds", [None, 3])
def test_the_seed_alone_decides_the_answer(method, folds):
    def table(rng, n_jobs):
        options = {"method": method, "folds": folds, "bootstrap": 20, "n_jobs": n_jobs}
        return importance(FORMULA, survey(), rng=rng, **options).table

    pd.testing.assert_frame_equal(table(1, 1), table(1, 2), check_exact=True)
    assert (table(1, 1).upper != table(2, 1).upper).all()
