"""The surrogate solver, and the closed forms of its models, against enumeration."""

from itertools import combinations

import numpy as np
import pytest

import coopgame as cg
from coopgame.solvers.surrogates import process
from coopgame.solvers.surrogates.covariances import Index, Interactions, Triples
from coopgame.solvers.surrogates.rules import Rules
from tests.oracles import Recorded, unanimity_sum

RNG = np.random.default_rng(0)


def solve(game, budget, seed=0, sampler=cg.Surrogate):
    return cg.shapley(game, method=sampler(budget), rng=seed)


def error(sampler, game, budget, seeds=4):
    exact = cg.shapley(game).values
    return np.mean([(solve(game, budget, s, sampler).values - exact) ** 2 for s in range(seeds)])


def enumerated(function, count):
    """The values of a function of rows of 1 and −1."""
    return cg.shapley(cg.Game.from_batch(count, lambda rows: function(2.0 * rows - 1))).values


def smooth_game(count=14, seed=0):
    rng = np.random.default_rng(seed)
    inner, outer = rng.normal(size=(count, 6)) / 2, rng.normal(size=6)
    return cg.Game.from_batch(count, lambda rows: np.tanh(rows @ inner) @ outer)


@pytest.mark.parametrize("count", [5, 12])
@pytest.mark.parametrize("kind", [Triples, Interactions, Index])
def test_each_covariance_knows_its_own_values(kind, count):
    importance, knots = RNG.dirichlet(np.ones(count)), RNG.choice([-1.0, 1.0], (7, count))
    extra = (RNG.normal(size=count), knots) if kind is Index else ()
    model, weights = kind(importance, *extra), RNG.normal(size=7)
    for part, scales in enumerate(np.eye(len(model.variances(knots)))):
        expected = enumerated(lambda x, part=part: model.between(x, knots)[part] @ weights, count)
        np.testing.assert_allclose(model.values(knots, weights, scales), expected, rtol=1e-8)
        own = model.between(knots, knots)[part].diagonal()
        np.testing.assert_allclose(model.variances(knots)[part], own)


def test_the_growth_of_triples_is_their_derivative():
    importance, rows = RNG.dirichlet(np.ones(6)), RNG.choice([-1.0, 1.0], (7, 6))
    above, below = (
        Triples(importance + step * np.eye(6)[2]).between(rows, rows)[0] for step in (1e-6, -1e-6)
    )
    growth = Triples(importance).growth(rows) * np.outer(rows[:, 2], rows[:, 2])
    np.testing.assert_allclose(growth, (above - below) / 2e-6, atol=1e-7)


def test_the_steepness_of_an_index_is_its_derivative():
    direction, rows = RNG.normal(size=6), RNG.choice([-1.0, 1.0], (7, 6))
    index, weights = Index(np.full(6, 1 / 6), direction, rows), RNG.normal(size=7)
    step = 1e-6 * direction / (direction @ direction)
    above, below = (index.between(moved, rows)[0] @ weights for moved in (rows + step, rows - step))
    steepness = index.steepness(rows, rows, weights, np.ones(2))
    np.testing.assert_allclose(steepness, (above - below) / 2e-6, atol=1e-6)


def test_rules_know_their_own_values():
    table = np.array([[1, 1, 1, 0, 0], [1, -1, 0, 1, -1], [0, -1, -1, 0, 1]], dtype=np.float32)
    rules = Rules(table, np.array([2.0, -1.0, 0.5]))
    np.testing.assert_allclose(rules.values(), enumerated(rules.terms, 5).T, atol=1e-7)


@pytest.mark.parametrize("budget", [42, 80, 400, 3001])
def test_values_are_efficient_and_within_the_budget(budget):
    game = Recorded(unanimity_sum(20, terms=60, outputs=(2,))[0])
    phi = solve(game, budget)
    assert len(set(game.seen)) == len(game.seen) == phi.evaluations <= budget
    np.testing.assert_allclose(phi.values.sum(axis=0), game(game.players) - game([]), atol=1e-12)


def test_the_error_falls_to_zero_as_the_table_runs_out():
    game = cg.Game.from_vector(np.random.default_rng(1).normal(size=2**9), order="binary")
    errors = [error(cg.Surrogate, game, budget) for budget in (120, 300, 480, 512)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1e-25


@pytest.mark.parametrize(
    ("game", "gain"),
    [
        (unanimity_sum(16, terms=20)[0], 100),
        (cg.games.WeightedVoting(dict(enumerate(range(1, 19))), quota=100), 1.3),
        (smooth_game(), 1.3),
    ],
    ids=["teams", "vote", "smooth"],
)
def test_structure_is_worth_many_evaluations(game, gain):
    assert gain * error(cg.Surrogate, game, 700) < error(cg.Kernel, game, 700)


def test_dense_triples_are_learnt_from_fewer_pairs_than_there_are_triples():
    rng, triples = np.random.default_rng(3), np.array([*combinations(range(13), 3)])
    dividends = rng.normal(size=len(triples)) * rng.lognormal(size=13)[triples].prod(axis=1)
    game = cg.Game.from_batch(13, lambda rows: rows[:, triples].all(axis=2) @ dividends)
    assert 1000 * error(cg.Surrogate, game, 520) < error(cg.Kernel, game, 520)


@pytest.mark.parametrize("budget", [100, 500])
def test_pure_noise_costs_little_against_kernel(budget):
    game = cg.Game.from_vector(np.random.default_rng(2).normal(size=2**12), order="binary")
    assert error(cg.Surrogate, game, budget, 12) < 1.5 * error(cg.Kernel, game, budget, 12)


def test_95_percent_intervals_cover_90_to_98_percent():
    covered = []
    for seed in range(30):
        game = smooth_game(seed=seed)
        exact, (low, high) = cg.shapley(game).values, solve(game, 280, seed).interval()
        covered.append((low < exact) & (exact < high))
    assert 0.90 < np.mean(covered) < 0.98


def test_intervals_allow_for_an_index_aimed_by_the_same_small_sample():
    covered = []
    for seed in range(60):
        count = 10 + seed % 3
        weights = np.random.default_rng(seed).exponential(size=count)
        vote = cg.Game.from_batch(count, lambda rows, w=weights: 1.0 * (rows @ w > 0.6 * w.sum()))
        exact, (low, high) = cg.shapley(vote).values, solve(vote, 10 * count, seed).interval()
        covered.extend((low < exact) & (exact < high))
    assert 0.90 < np.mean(covered) < 0.98


def product_game(rng):
    """Its extreme coalitions are of middling size, and so are seldom in the sample."""
    logs = np.log1p(rng.uniform(-0.3, 0.6, size=12))
    return cg.Game.from_batch(12, lambda rows: np.exp(rows @ logs))


def airport_game(rng):
    """Many sets of rules match its sample, and differ on a few small coalitions."""
    costs = rng.exponential(size=12)
    return cg.Game.from_batch(12, lambda rows: (rows * costs).max(axis=1))


@pytest.mark.parametrize(("kind", "budget"), [(product_game, 300), (airport_game, 600)])
def test_intervals_allow_for_errors_that_no_residual_shows(kind, budget):
    covered = []
    for seed in range(20):
        game = kind(np.random.default_rng(seed))
        exact, (low, high) = cg.shapley(game).values, solve(game, budget, seed).interval()
        covered.append((low < exact) & (exact < high))
    assert np.mean(covered) > 0.88


def test_outputs_are_solved_as_if_alone():
    first, second = smooth_game(seed=1), smooth_game(seed=2)
    both = cg.Game.from_batch(
        14,
        lambda rows: np.column_stack([first.evaluate(rows), 0 * rows[:, 0], second.evaluate(rows)]),
    )
    expected = np.column_stack([solve(first, 300).values, np.zeros(14), solve(second, 300).values])
    np.testing.assert_allclose(solve(both, 300).values, expected, atol=1e-6)


@pytest.mark.parametrize(("unit", "shift"), [(1e-120, 0), (1e120, 0), (1, 1e6)])
def test_the_unit_and_the_baseline_do_not_matter(unit, shift):
    game = smooth_game()
    moved = cg.Game.from_batch(14, lambda rows: game.evaluate(rows) * unit + shift)
    np.testing.assert_allclose(solve(moved, 300).values / unit, solve(game, 300).values, atol=1e-5)


def test_rows_beyond_those_fitted_still_correct_the_estimate(monkeypatch):
    monkeypatch.setattr(process, "MOST_FITTED", 100)
    game = smooth_game(10)
    assert error(cg.Surrogate, game, 1000) < error(cg.Surrogate, game, 200) / 30


def test_rtol_is_met():
    game = smooth_game()
    phi, exact = cg.shapley(game, method=cg.Surrogate(rtol=0.01), rng=0), cg.shapley(game).values
    assert phi.evaluations < 2**14 / 2
    assert abs(phi.values - exact).max() < 0.02 * abs(exact).max()


def test_hundreds_of_players_work():
    game, expected = unanimity_sum(300, terms=30, largest=4)
    ours, plain = (solve(game, 3000, 0, sampler).values for sampler in (cg.Surrogate, cg.Kernel))
    assert np.sum((ours - expected) ** 2) < np.sum((plain - expected) ** 2)


def test_too_many_players_are_refused_before_the_budget_is_spent():
    game = Recorded(cg.Game.from_batch(1001, lambda rows: rows.sum(axis=1)))
    with pytest.raises(cg.TooLarge, match=r"1,000 players.*cg\.Kernel"):
        solve(game, 10_000)
    assert len(game.seen) <= 2
