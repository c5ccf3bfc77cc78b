"""Each row's drivers, against least squares refitted on every subset."""

import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import coopgame as cg
from coopgame.plugins.regression import importance, individual_drivers
from tests.regression.oracle import dataset, survey

CARS = "mpg ~ disp + hp + wt"


def refitted_values(frame, blocks, game, *, weights, always=(), before=()):
    """Mean gains (rows, players) over the orderings that keep the pairs in `before`."""
    y, roots = frame.y.to_numpy(), np.sqrt(weights)
    centred = y - np.average(y, weights=weights)

    def worth(players):
        columns = np.column_stack([np.ones(len(y)), *always, *(blocks[p] for p in players)])
        fitted = columns @ np.linalg.lstsq(columns * roots[:, None], centred * roots)[0]
        gain = weights * (centred**2 - (centred - fitted) ** 2) / (weights @ centred**2)
        return fitted if game == "prediction" else gain

    gains = [
        [worth(order[: order.index(p) + 1]) - worth(order[: order.index(p)]) for p in blocks]
        for order in permutations(blocks)
        if all(order.index(first) < order.index(second) for first, second in before)
    ]
    return np.mean(gains, axis=0).T


def many_drivers(rows, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 1))
    return X, X @ rng.normal(size=width) + rng.normal(size=rows)


def test_the_mazda_has_the_published_values():
    drivers = individual_drivers(CARS, dataset("mtcars"))
    assert drivers.values.iloc[0].tolist() == pytest.approx([1.0737, 0.9813, 1.4244], abs=5e-5)
    assert drivers.ranks.iloc[0].tolist() == [2, 3, 1]
    assert not drivers.standard_error.any(axis=None)


def test_both_games_add_up_to_the_shares_of_r_squared():
    cars, shares = dataset("mtcars"), [0.268448, 0.233423, 0.324965]
    centred = cars.mpg - cars.mpg.mean()
    drivers, fit = individual_drivers(CARS, cars), individual_drivers(CARS, cars, game="fit")
    assert (centred @ drivers.values / (centred @ centred)).tolist() == pytest.approx(shares, 1e-5)
    assert fit.values.sum().tolist() == pytest.approx(shares, 1e-5)
    assert fit.table["shapley"].tolist() == pytest.approx(shares, 1e-5)
    assert round((fit.values < 0).mean(axis=None), 2) == 0.27
    assert (fit.ranks.idxmin(axis=1) == fit.values.idxmax(axis=1)).all()
    assert (drivers.ranks.idxmin(axis=1) == drivers.values.abs().idxmax(axis=1)).all()


@pytest.mark.parametrize("game", ["prediction", "fit"])
@pytest.mark.parametrize("formula", ["y ~ a + region + b", "y ~ a + region + b + a:b"])
def test_weights_factors_controls_and_interactions_match_refits(game, formula):
    frame = survey()
    blocks = {"a": frame.a, "region": pd.get_dummies(frame.region).to_numpy(float), "b": frame.b}
    before = [("a", "a:b"), ("b", "a:b")] if ":" in formula else []
    blocks |= {"a:b": frame.a * frame.b} if before else {}
    expected = refitted_values(
        frame, blocks, game, weights=frame.w.to_numpy(), always=[frame.c], before=before
    )
    drivers = individual_drivers(formula, frame, game=game, weights="w", always=["c"])
    np.testing.assert_allclose(drivers.values, expected, atol=1e-12)


def test_values_and_baseline_sum_to_the_prediction_of_new_rows_too():
    import statsmodels.formula.api as smf

    frame, new = survey(), survey(10, seed=1).set_axis([*"abcdefghij"])
    fit = smf.ols("y ~ a + np.log(d) + region", frame).fit()
    drivers = individual_drivers("y ~ a + log(d) + region", frame)
    np.testing.assert_allclose(drivers.values.sum(axis=1) + drivers.baseline, fit.fittedvalues)
    new.loc["c", "a"] = np.nan
    values = drivers.explain(new.drop(columns="y"))
    predictions = values.sum(axis=1, skipna=False) + frame.y.mean()
    pd.testing.assert_series_equal(predictions, fit.predict(new))
    pd.testing.assert_frame_equal(drivers.explain(frame), drivers.values)


def test_large_samples_recover_the_conditional_values_of_the_true_model():
    rng = np.random.default_rng(0)
    X = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 100_000)
    drivers = individual_drivers(X, X[:, 0] + rng.normal(size=len(X)))
    # Alone, x1 predicts 0.6·x1; after x0 it adds nothing.
    np.testing.assert_allclose(drivers.explain(np.eye(2)), [[1, 0], [-0.3, 0.3]], atol=0.01)


@pytest.mark.parametrize("game", ["prediction", "fit"])
def test_the_games_hooks_agree_with_their_worths(game):
    drivers = individual_drivers("y ~ a + region + b + c + sex", survey(30), game=game, always="d")
    cg.check_game(drivers.game.projections)
    cg.check_game(drivers.game)
    enumerated = cg.shapley(drivers.game, method=cg.Exact())
    np.testing.assert_allclose(enumerated.values.T, drivers.values, atol=1e-12)


def test_order_and_units_do_not_matter_and_copies_get_equal_values():
    frame = survey().assign(copy=lambda f: 3 * f.a, same=1.0)
    with pytest.warns(cg.CoopGameWarning):
        plain = individual_drivers("y ~ a + b + copy + same", frame).values
    with pytest.warns(cg.CoopGameWarning):
        other = individual_drivers("y ~ same + copy + b + a", frame.assign(b=1e16 * frame.b)).values
    np.testing.assert_allclose(other[plain.columns], plain, atol=1e-12)
    np.testing.assert_allclose(plain["a"], plain["copy"], atol=1e-12)
    np.testing.assert_allclose(plain["same"], 0, atol=1e-14)


def test_raw_powers_of_a_year_still_sum_to_their_fit():
    steps = np.arange(35)
    X, y = (1990.0 + steps[:, None]) ** np.arange(1, 5), np.sin(steps / 3)
    total = individual_drivers(X, y, game="fit").values.to_numpy().sum()
    assert total == pytest.approx(0.5813, abs=1e-4)


@pytest.mark.parametrize("game", ["prediction", "fit"])
@pytest.mark.parametrize("method", [None, cg.Permutation(budget=1500)])
def test_sampling_errors_have_the_size_of_the_errors(game, method, monkeypatch):
    data = many_drivers(200, 10)
    exact = individual_drivers(*data, game=game).values
    monkeypatch.setattr("coopgame.plugins._importance.solving.EXACT_SECONDS", 0)
    monkeypatch.setattr("coopgame.plugins._importance.solving.SAMPLING_SECONDS", 0)
    sampled = individual_drivers(*data, game=game, method=method, rng=0)
    assert sampled.method == "permutation sampling"
    assert 0.7 < ((sampled.values - exact) / sampled.standard_error).to_numpy().std() < 1.3
    np.testing.assert_allclose(sampled.values.sum(axis=1), exact.sum(axis=1), atol=1e-10)
    if game == "prediction":
        np.testing.assert_allclose(sampled.explain(data[0]), sampled.values)


def test_forty_drivers_are_sampled_and_agree_with_importance(monkeypatch):
    monkeypatch.setattr("coopgame.plugins._importance.solving.SAMPLING_SECONDS", 0.2)
    X, y = many_drivers(500, 40)
    drivers, centred = individual_drivers(X, y, rng=0), y - y.mean()
    shares = importance(X, y, method=cg.Kernel(budget=3000), rng=1).table["shapley"]
    np.testing.assert_allclose(centred @ drivers.values / (centred @ centred), shares, atol=0.01)
    assert (drivers.standard_error > 0).all(axis=None)


def test_dropped_rows_keep_the_others_labels_and_the_result_is_its_own():
    frame = survey().set_axis(range(100, 220))
    frame.loc[105, "a"] = np.nan
    drivers = pickle.loads(pickle.dumps(individual_drivers("y ~ a + b", frame)))
    assert drivers.values.index.equals(frame.index.drop(105))
    assert "Dropped 1 of 120" in repr(drivers)

    X, y = many_drivers(50, 3)
    drivers = individual_drivers(X, y)
    X[:] = 0
    np.testing.assert_allclose(cg.shapley(drivers.game).values.T, drivers.values)


def test_names_stay_text_in_a_notebook():
    frame = survey().rename(columns={"a": "<b>a", "y": "<i>y"})
    page = individual_drivers(frame[["<b>a", "b"]], frame["<i>y"])._repr_html_()
    assert "&lt;b&gt;a" in page
    assert "<i>" not in page


def test_what_cannot_be_done_is_refused():
    frame = survey()
    with pytest.raises(cg.InputError, match="game= must be"):
        individual_drivers("y ~ a", frame, game="loss")
    with pytest.raises(cg.InputError, match="missing= must be"):
        individual_drivers("y ~ a", frame, missing="not_asked")
    with pytest.raises(cg.InputError, match="new rows need"):
        individual_drivers("y ~ a", frame, game="fit").explain(frame)


@pytest.mark.filterwarnings("ignore::coopgame.CoopGameWarning")
@pytest.mark.parametrize("game", ["prediction", "fit"])
def test_orderings_agree_with_the_worths_when_columns_are_copies(game):
    frame = survey(30).assign(copy=lambda f: 3 * f.a)
    cg.check_game(individual_drivers("y ~ a + b + copy + c", frame, game=game).game.projections)


def test_a_game_of_fit_that_would_fill_the_memory_is_refused():
    with pytest.raises(cg.TooLarge, match="160 columns at most, not 170"):
        individual_drivers(*many_drivers(400, 170), game="fit")
