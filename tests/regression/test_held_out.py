"""Out-of-sample R² against refitting on the training rows."""

import numpy as np
import pandas as pd
import pytest

import coopgame as cg
from coopgame.plugins.regression import held_out, importance
from tests.regression.oracle import survey
from tests.regression.refits import drivers, limits, mean_gains, recorded_draws, residuals

TERMS = ["a", "b", "region"]
FORMULA = "y ~ a + b + region"
IS_TEST = np.arange(200) >= 120


def held_out_r2(frame, masks, weights=1.0):
    """The R² on the rows of each mask, with the fit and the mean taken from the others."""
    weights = np.asarray(weights) * np.ones(len(frame))

    def error(terms):
        return sum(weights * m @ residuals(frame, terms, weights * ~m) ** 2 for m in masks)

    return lambda terms: 1 - error(terms) / error([])


@pytest.fixture
def folds(monkeypatch):
    """A list that gains a mask for each fold that is drawn."""
    masks, draw = [], held_out.random_folds

    def recording(*arguments):
        labels = draw(*arguments)
        masks.extend(labels == fold for fold in np.unique(labels))
        return labels

    monkeypatch.setattr(held_out, "random_folds", recording)
    return masks


@pytest.mark.parametrize("kind", ["test", "folds"])
def test_values_segments_and_intervals_equal_refits(kind, folds, monkeypatch):
    frame, draws = survey(200), recorded_draws(monkeypatch)
    options = {
        "weights": "w",
        "always": ["c"],
        "by": "sex",
        "interval": "percentile",
        "bootstrap": 10,
        "rng": 0,
    }
    if kind == "test":
        result = importance(FORMULA, frame[~IS_TEST], test=frame[IS_TEST], **options)
    else:
        result = importance(FORMULA, frame, folds=3, **options)
    masks = folds or [IS_TEST]
    assert result.baseline == pytest.approx(held_out_r2(frame, masks, frame.w)(["c"]))
    for table, rows in [(result.table, 1), (result.segments.loc["m"], frame.sex == "m")]:
        fits = (held_out_r2(frame, masks, frame.w * rows * counts) for counts in [1, *draws])
        point, *others = (mean_gains(fit, TERMS, ["c"]) for fit in fits)
        assert table.shapley.tolist() == pytest.approx(point)
        assert table[["lower", "upper"]].to_numpy() == pytest.approx(limits(others))


def test_as_many_folds_as_rows_give_the_press_statistic():
    import statsmodels.formula.api as smf

    frame = survey(40)
    press = smf.ols("y ~ a * region", frame).fit().get_influence().ess_press
    null = smf.ols("y ~ 1", frame).fit().get_influence().ess_press
    assert importance("y ~ a * region", frame, folds=40, rng=0).total == pytest.approx(
        1 - press / null
    )


def test_a_cluster_stays_in_one_fold(folds):
    units = np.arange(120) % 24
    importance(FORMULA, survey(), folds=4, cluster=units, rng=0)
    assert [len(set(units[mask])) for mask in folds] == [6] * 4


def test_rows_with_gaps_leave_both_sets():
    frame = survey(200)
    frame.loc[[3, 150], "a"] = np.nan
    found = importance(FORMULA, frame[~IS_TEST], test=frame[IS_TEST]).table.shapley
    complete = frame.dropna()
    assert found.tolist() == pytest.approx(
        mean_gains(held_out_r2(complete, [complete.index >= 120]), TERMS)
    )


@pytest.mark.parametrize("name", ["aaa", "zzz"], ids=["the reference", "the last"])
def test_a_level_that_training_lacks_gets_the_mean_effect(name):
    frame = survey(200)
    is_new = frame.index >= 190
    dummies = pd.get_dummies(frame.region, dtype=float)
    dummies[is_new] = np.average(dummies[~IS_TEST], axis=0, weights=frame.w[~IS_TEST])
    fit = held_out_r2(frame.join(dummies), [IS_TEST], frame.w)
    frame.loc[is_new, "region"] = name
    with pytest.warns(cg.CoopGameWarning, match="'region' that the training rows lack"):
        result = importance(FORMULA, frame[~IS_TEST], test=frame[IS_TEST], weights="w")
    assert result.table.shapley.tolist() == pytest.approx(
        mean_gains(fit, ["a", "b", list(dummies)])
    )
    cg.check_game(result.game)


@pytest.mark.filterwarnings("ignore:Some held-out rows", "ignore:These predictors duplicate")
@pytest.mark.parametrize("formula", [FORMULA, "y ~ a * region", "y ~ sex * region"])
@pytest.mark.parametrize("rare_rows", [1, 3])
def test_nothing_depends_on_whether_a_rare_level_is_the_reference(formula, rare_rows):
    tables = []
    for name in ["aaa", "zzz"]:
        frame = survey()
        frame.loc[: rare_rows - 1, "region"] = name
        result = importance(formula, frame, folds=3, bootstrap=30, rng=0)
        tables.append(result.table[["shapley", "lower", "upper"]])
    pd.testing.assert_frame_equal(*tables)


def test_duplicates_share_equally():
    frame = survey(200).eval("twin = 1 - a")
    with pytest.warns(cg.CoopGameWarning, match="duplicate"):
        result = importance("y ~ a + twin + b", frame[~IS_TEST], test=frame[IS_TEST])
    expected = mean_gains(held_out_r2(frame, [IS_TEST]), ["a", "twin", "b"])
    assert result.table.shapley.tolist() == pytest.approx(expected)


def test_predictors_that_only_the_test_rows_tell_apart_are_refused():
    frame = survey(200)
    frame.loc[~IS_TEST, "b"] = frame.a
    with pytest.raises(cg.InputError, match="no single prediction"):
        importance(FORMULA, frame[~IS_TEST], test=frame[IS_TEST])
    with pytest.raises(cg.InputError, match="no single prediction"):
        importance(drivers(10, [1] * 7), "y", folds=2, rng=0)


def test_a_bad_cell_is_placed_in_its_own_set():
    good = survey(40)
    bad = good.assign(a=good.a.mask(good.index == 5, np.inf))
    with pytest.raises(cg.InputError, match=r"infinite in data row 6 of the test set$"):
        importance(FORMULA, good, test=bad)
    with pytest.raises(cg.InputError, match=r"infinite in data row 6$"):
        importance(FORMULA, bad, test=good)
    with pytest.raises(cg.InputError, match="at least two complete rows or clusters"):
        importance(FORMULA, good, folds=2, cluster=np.zeros(40))
