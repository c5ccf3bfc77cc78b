"""The bootstrap, segments, members of groups, and sampled values."""

from itertools import product

import numpy as np
import pytest

import coopgame as cg
from coopgame.plugins._importance import solving
from coopgame.plugins._importance.model import Shuffle
from coopgame.plugins.classification import importance
from tests.classification.oracle import (
    FAMILIES,
    bounded_log_likelihood,
    fitted,
    log_likelihood,
    outcome_for,
    refitted,
    sample,
)
from tests.regression.refits import drivers, limits, mean_gains, recorded_draws

GAMES = [
    *((model, "mcfadden") for model in FAMILIES),
    ("logit", "nagelkerke"),
    ("linearized", "r2"),
    ("discriminant", "mahalanobis"),
    *product(["discriminant"], ["pillai", "wilks", "hotelling_lawley"]),
]
every_game = pytest.mark.parametrize(("model", "statistic"), GAMES)


def sample_for(model, statistic):
    is_manova = model == "discriminant" and statistic != "mahalanobis"
    return sample("multinomial" if is_manova else model)


@every_game
def test_intervals_are_those_of_the_resampled_rows(model, statistic, monkeypatch):
    frame, draws = sample_for(model, statistic), recorded_draws(monkeypatch)
    options = {"model": model, "statistic": statistic, "weights": "w"}
    table = importance(
        "y ~ a + sex", frame, interval="percentile", bootstrap=10, rng=0, **options
    ).table
    resamples = (frame.loc[frame.index.repeat(counts)] for counts in draws)
    values = [importance("y ~ a + sex", rows, **options).table.shapley for rows in resamples]
    assert table[["lower", "upper"]].to_numpy() == pytest.approx(limits(values), abs=1e-8)
    assert 0 < table.shuffled.a < table.shapley.a


def test_resamples_that_lack_a_rare_level_or_are_separated_by_it_count(monkeypatch):
    frame, draws = sample("logit"), recorded_draws(monkeypatch)
    frame["rare"] = frame.index.isin([frame.y.idxmin(), frame.y.idxmax()])
    table = importance("y ~ a + rare", frame, interval="percentile", bootstrap=20, rng=0).table

    def values(counts):
        rows = frame.loc[frame.index.repeat(counts)]
        null = bounded_log_likelihood(rows, [])
        return mean_gains(lambda t: 1 - bounded_log_likelihood(rows, t) / null, ["a", "rare"])

    assert {np.count_nonzero(counts[frame.rare]) for counts in draws} == {0, 1, 2}
    expected = limits([*map(values, draws)])
    assert table[["lower", "upper"]].to_numpy() == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("model", ["multinomial", "ordinal", "discriminant"])
def test_resamples_that_lack_a_class_are_counted_and_left_out(model, monkeypatch):
    frame, draws = sample("multinomial"), recorded_draws(monkeypatch)
    frame.loc[frame.a.sort_values().index[[50, 80, 110]], "y"] = 3
    with pytest.warns(cg.CoopGameWarning, match="resamples the fit was undefined"):
        result = importance("y ~ a", frame, model=model, interval="percentile", bootstrap=40, rng=0)
    whole = [counts for counts in draws if counts[frame.y == 3].any()]
    assert f"In {40 - len(whole)} of 40" in result.warnings[0]
    totals = [[importance("y ~ a", frame, model=model, weights=c).total] for c in whole]
    assert result.table[["lower", "upper"]].to_numpy() == pytest.approx(limits(totals), abs=1e-8)


@pytest.mark.parametrize("model", ["multinomial", "ordinal"])
def test_a_segment_is_fitted_on_the_classes_that_it_has(model):
    frame = sample(model).query("y != 1 or sex == 'f'")
    found = importance("y ~ a + c", frame, model=model, by="sex").segments.shapley["m"]
    assert [*found] == pytest.approx(refitted(model, frame[frame.sex == "m"], ["a", "c"]), abs=1e-8)


def test_members_of_a_group_get_their_owen_values():
    frame = sample("logit")
    members = importance("y ~ a + b + c", frame, groups={"g": ["a", "b"]}).members
    null = log_likelihood("logit", frame, [])
    expected = mean_gains(
        lambda terms: 1 - log_likelihood("logit", frame, terms) / null,
        [*"abc"],
        admits=lambda ordering: ordering[1] != 2,
    )
    assert [*members.iloc[:2, 0]] == pytest.approx(expected[:2], abs=1e-8)


@every_game
def test_every_game_conforms(model, statistic):
    options = {"model": model, "statistic": statistic, "always": ["d"], "weights": "w"}
    cg.check_game(importance("y ~ a + b + region", sample_for(model, statistic), **options).game)


def many(model, count):
    frame = drivers(200, np.linspace(-0.3, 0.6, count))
    return frame.assign(y=outcome_for(model, frame.y))


@pytest.mark.parametrize("model", [*FAMILIES, "discriminant"])
@pytest.mark.parametrize("interaction", ["", " + x0:x8"])
def test_sampled_values_are_within_their_errors(model, interaction):
    formula, frame = f"y ~ {' + '.join(f'x{k}' for k in range(9))}{interaction}", many(model, 9)
    exact = importance(formula, frame, model=model)
    sampled = importance(formula, frame, model=model, method=cg.Permutation(budget=500), rng=0)
    misses = abs(sampled.table.shapley - exact.table.shapley) / sampled.table.standard_error
    assert 0.1 < misses.max() < 4.5
    assert sampled.total == pytest.approx(exact.total)


@pytest.mark.parametrize(
    ("model", "statistic"), [("logit", None), ("poisson", None), ("discriminant", "mahalanobis")]
)
def test_sampling_intervals_cover_as_often_as_they_say(model, statistic, monkeypatch):
    exact = importance(many(model, 10), "y", model=model, statistic=statistic)
    method, truth = cg.Permutation(budget=500), exact.allocation.values
    bits = 1 << np.arange(10)  # each subset is fitted once, for all the runs
    worths = exact.game.evaluate(np.arange(1024)[:, None] & bits > 0)
    monkeypatch.setattr(type(exact.game), "evaluate", lambda _, rows: worths[rows @ bits])
    runs = [cg.shapley(exact.game, method=method, rng=seed) for seed in range(60)]
    covered = [(low <= truth) & (truth <= high) for low, high in (run.interval() for run in runs)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_many_predictors_are_sampled_unasked_and_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(solving, "SAMPLING_SECONDS", 0.01)
    frame = drivers(600, np.linspace(-0.2, 0.2, 30)).eval("y = y > 0")
    alone, threaded = (importance(frame, "y", rng=0, n_jobs=jobs) for jobs in (1, 2))
    assert alone.table.equals(threaded.table)
    assert alone.table.standard_error.between(1e-7, 0.01 * alone.total).all()
    fit = fitted("logit", frame.y * 1, frame.drop(columns="y"))
    assert alone.total == pytest.approx(fit.prsquared, abs=1e-8)


def test_a_shuffled_game_equals_those_of_the_shuffled_data():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 3))
    y = x.sum(axis=1) + rng.logistic(size=80) > 0
    shuffles = [Shuffle([column], rng.permutation(80)) for column in (0, 2)]
    game = importance(x, y)._analysis.parts[0].model.shuffled_game(shuffles)
    for found, (columns, sources) in zip(cg.shapley(game).values.T, shuffles, strict=True):
        moved = x.copy()
        moved[:, columns] = x[sources][:, columns]
        assert found == pytest.approx(importance(moved, y).table.shapley.to_numpy(), abs=1e-8)
