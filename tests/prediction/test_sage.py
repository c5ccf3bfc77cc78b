"""Global importance by loss, against brute force with scikit-learn's metrics."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

import coopgame as cg
from coopgame.plugins import regression
from coopgame.plugins.prediction import loss, sage
from tests.oracles import shapley_by_orderings
from tests.prediction.oracle import marginal_worths

RNG = np.random.default_rng(0)
DATA = RNG.normal(size=(50, 4)) + RNG.normal(size=(50, 1))
ROWS, BACKGROUND, WEIGHTS = DATA[:30], DATA[30:], RNG.random(20)


def model(x):
    return x[:, 0] * x[:, 1] + np.sin(x[:, 2:].sum(axis=1))


Y = model(ROWS) + RNG.normal(size=30)


def brute_force(predict, metric, weights=None, groups=([0], [1], [2], [3])):
    def worth(members):
        known = [column for player in members for column in groups[player]]
        return -float(metric(marginal_worths(predict, ROWS, BACKGROUND, [known], weights)[0]))

    return np.array(shapley_by_orderings(cg.Game.from_function(len(groups), worth)), dtype=float)


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        (None, metrics.mean_squared_error),
        ("absolute_error", metrics.mean_absolute_error),
        (lambda y, found: (y - found).clip(0), partial(metrics.mean_pinball_loss, alpha=1)),
    ],
)
def test_a_regression_matches_brute_force(name, metric):
    found = sage(model, ROWS, Y, BACKGROUND, loss=name, weights=WEIGHTS, groups={"g": [1, 3]})
    expected = brute_force(model, partial(metric, Y), WEIGHTS, [[0], [1, 3], [2]])
    np.testing.assert_allclose(found.values, expected)
    assert found.players == ("x0", "g", "x2")
    cg.check_game(found.game)


@pytest.mark.parametrize("classes", [["no", "yes"], ["c", "a", "b"], [False, True]])
def test_a_classifier_matches_brute_force_on_log_loss(classes):
    labels = np.array(classes)[Y.argsort().argsort() * len(classes) // 30]
    fitted = LogisticRegression().fit(ROWS, labels)
    expected = brute_force(fitted.predict_proba, partial(metrics.log_loss, labels))
    np.testing.assert_allclose(sage(fitted, ROWS, labels, BACKGROUND).values, expected)


def test_a_function_may_give_the_chance_of_one_class():
    def chance(x):
        return expit(model(x))

    found = sage(chance, ROWS, Y > 0, BACKGROUND, loss="log_loss")
    np.testing.assert_allclose(found.values, brute_force(chance, partial(metrics.log_loss, Y > 0)))


def test_the_losses_of_several_outputs_add(monkeypatch):
    alone = sage(model, ROWS, Y, BACKGROUND)
    monkeypatch.setattr(loss, "PREDICTION_CELLS", 100)
    both = sage(lambda x: np.outer(model(x), [1, 2]), ROWS, np.outer(Y, [1, 2]), BACKGROUND)
    np.testing.assert_allclose(both.values, 5 * alone.values)


def test_least_squares_in_the_gaussian_game_gives_the_shares_of_r_squared():
    found = sage(LinearRegression().fit(ROWS, Y), ROWS, Y, ROWS, game="gaussian")
    shares = regression.importance(ROWS, Y, bootstrap=0).table["shapley"].sort_index()
    np.testing.assert_allclose(found.values / Y.var(), shares, atol=1e-8)


@pytest.mark.parametrize("method", [cg.Kernel(80), cg.Permutation(100)], ids=repr)
def test_sampled_values_add_up_and_their_intervals_cover(method):
    data = np.random.default_rng(1).normal(size=(40, 10))
    run = partial(sage, model, data[:32], model(data[:32]), data[32:])
    exact, covered = run().values, []
    for seed in range(20):
        found = run(method=method, rng=seed)
        low, high = found.interval()
        covered.append((low <= exact) & (exact <= high))
        assert found.values.sum() == pytest.approx(exact.sum())
        assert found.evaluations <= method.budget
    assert 0.92 <= np.mean(covered) < 1


def test_constant_features_get_exactly_zero():
    data = np.column_stack([DATA, np.ones(50)])
    found = sage(model, data[:30], Y, data[30:], method=cg.Kernel(12), rng=0)
    assert found.values[:4].all()
    assert found.values[4] == 0
    assert not sage(model, np.ones((30, 4)), Y, np.ones(4)).values.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": Y[1:]}, "X has 30 rows"),
        ({"y": np.r_[Y[1:], np.nan]}, "missing values"),
        ({"y": np.r_[Y[1:], np.inf]}, "infinite"),
        ({"y": ["a"] * 30}, "must be numbers"),
        ({"X": pd.DataFrame(ROWS), "y": pd.Series(Y)[::-1]}, "different indexes"),
        ({"loss": "hinge"}, "loss must be"),
        ({"loss": metrics.mean_squared_error}, "one number for each row"),
        ({"loss": "log_loss", "y": Y > 0}, "needs probabilities"),
        ({"model": LogisticRegression().fit(ROWS, Y > 0), "y": [2] * 30}, "model's classes"),
    ],
)
def test_bad_input_is_named(options, message):
    given = {"model": lambda x: model(np.asarray(x)), "X": ROWS, "y": Y, "background": BACKGROUND}
    with pytest.raises(cg.InputError, match=message):
        sage(**given | options)


def test_the_default_fits_a_surrogate_only_where_predictions_outweigh_it():
    data = np.random.default_rng(1).normal(size=(130, 14))
    rows, background = data[:64], data[64:]
    assert sage(model, rows, model(rows), background, rng=0).method == cg.Surrogate.name
    assert sage(model, rows[:9], model(rows[:9]), background, rng=0).method == cg.Kernel.name


def test_a_loss_that_overflows_is_refused_with_the_cause():
    rows = np.eye(3)
    with pytest.raises(cg.InputError, match=r"the loss is inf .* change their units"):
        sage(lambda x: 1e200 * x[:, 0], rows, 1e200 * rows[:, 0], rows)
