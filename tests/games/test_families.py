"""Each family's worths against its definition, and its closed forms against enumeration."""

from fractions import Fraction
from itertools import permutations

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import coopgame as cg
from coopgame import games
from tests import oracles

BIRMINGHAM_COSTS = [
    65899,
    76725,
    95200,
    97200,
    97436,
    98142,
    102496,
    104849,
    113322,
    115440,
    117676,
]
BIRMINGHAM_MOVEMENTS = [42, 9555, 288, 303, 151, 1315, 505, 1128, 151, 112, 22]


def drawn_bankruptcy(rng, count):
    claims = rng.integers(0, 9, count)
    return games.Bankruptcy(claims, rng.integers(claims.sum() + 1))


def drawn_airport(rng, count):
    return games.Airport(rng.integers(0, 5, count) ** rng.integers(1, 4))


def drawn_glove(rng, count):
    return games.Glove(rng.integers(1, 4), min(count, 4))


def drawn_unanimity(rng, count):
    return games.Unanimity(count, rng.integers(count, size=3).tolist())


@pytest.mark.parametrize("draw", [drawn_bankruptcy, drawn_airport, drawn_glove, drawn_unanimity])
def test_closed_forms_are_the_fractions_that_enumeration_gives(draw):
    rng = np.random.default_rng(0)
    for count in [1, 2, 3, 4, 5, 6, 7] * 4:
        game = draw(rng, count)
        plain = cg.Game.from_batch(game.players, game.evaluate, kind=game.kind)
        for solution in (cg.shapley, cg.banzhaf, cg.nucleolus):
            found = solution(game, fractions=True)
            assert found.method == "closed form"
            assert found.items() == solution(plain, fractions=True).items()
    cg.check_game(cloudpickle.loads(cloudpickle.dumps(game)))


@pytest.mark.parametrize("unit", [1, Fraction(1, 3), 0.1, np.pi, 10**30])
def test_worths_have_the_type_of_the_inputs(unit):
    made = {
        games.Bankruptcy([2 * unit, 4 * unit], 4 * unit): 4,
        games.Airport([2 * unit, 4 * unit]): 4,
        games.Assignment([[2 * unit, 4 * unit], [0, 2 * unit]]): 4,
    }
    for game, grand in made.items():
        cg.check_game(game)
        assert game(game.players) == grand * unit
        assert isinstance(game(game.players), Fraction if unit == 10**30 else type(unit))
        assert (cg.shapley(game).values.dtype == object) == (unit in (Fraction(1, 3), 10**30))


@pytest.mark.parametrize(
    ("estate", "awards"),
    [(100, [Fraction(100, 3)] * 3), (200, [50, 75, 75]), (300, [50, 100, 150])],
)
def test_the_nucleolus_of_a_bankruptcy_is_the_talmuds_table(estate, awards):
    game = games.Bankruptcy([100, 200, 300], estate)
    assert cg.nucleolus(game, fractions=True).values.tolist() == awards


def test_decimal_claims_do_not_round():
    game = games.Bankruptcy([40, 32, 11, 73.3, 54.95, 81.1], 176)
    assert game({0, 1, 2, 5}) == 47.75
    for method in (None, cg.Exact()):
        assert cg.shapley(game, method=method, fractions=True)[3] == Fraction(53161, 1200)


def test_an_estate_may_be_the_float_sum_of_the_claims():
    game = games.Bankruptcy([0.1, 0.2], 0.1 + 0.2)
    assert game(set()) == 0
    assert cg.nucleolus(game).values.tolist() == [0.1, 0.2]


def test_sixty_claims_in_cents_agree_with_sampling_and_with_the_dual_problem():
    cents = np.random.default_rng(0).integers(1, 20_000, 60)
    game = games.Bankruptcy(cents / 100, 2000)
    phi = cg.shapley(game).values
    sampled = cg.shapley(game, method=cg.Permutation(budget=300_000), rng=0)
    assert (abs(phi - sampled.values) < 4 * sampled.standard_error).all()
    assert phi.sum() == pytest.approx(2000, rel=1e-12)
    losses = cg.shapley(games.Bankruptcy(cents, cents.sum() - 200_000)).values
    np.testing.assert_allclose(100 * phi + losses, cents, rtol=1e-9)


def test_birmingham_airport_has_littlechilds_fees():
    game = games.Airport(BIRMINGHAM_COSTS, BIRMINGHAM_MOVEMENTS)
    assert (len(game.players), game.kind, game({(1, 9554), (0, 0)})) == (13_572, "cost", 76725)
    phi, fees = cg.shapley(game), cg.nucleolus(game, fractions=True)
    assert [round(phi[kind, 0], 2) for kind in (0, 1, 8, 10)] == [4.86, 5.66, 44.80, 162.24]
    assert fees[0, 0] == fees[7, 0] == Fraction(104849, 13288)
    assert fees[10, 21] == Fraction(2661599203, 25725568)


def test_counts_follow_their_names():
    game = games.Airport({"a": 1, "b": 2}, pd.Series({"b": 2, "a": 1}))
    assert game.players == (("a", 0), ("b", 0), ("b", 1))


@pytest.mark.parametrize("solution", [cg.shapley, cg.banzhaf, cg.nucleolus])
def test_large_games_in_floats_agree_with_fractions(solution, monkeypatch):
    made = [games.Airport(np.random.default_rng(0).random(200) ** 9), games.Glove(90, 110)]
    exact = [solution(game, fractions=True).values.astype(float) for game in made]
    monkeypatch.setattr(games.airport, "MOST_TERMS_IN_FRACTIONS", 100)
    monkeypatch.setattr(games.markets, "MOST_TERMS_IN_FRACTIONS", 100)
    for game, expected in zip(made, exact, strict=True):
        np.testing.assert_allclose(solution(game).values, expected, rtol=1e-9)


def test_an_assignment_is_worth_its_best_pairing():
    profits = np.random.default_rng(0).integers(0, 20, (3, 4))
    game = games.Assignment(profits)
    for coalition in game.coalitions():
        present = np.array([player in coalition for player in game.players])
        open_pairs = profits * np.outer(present[:3], present[3:])
        best = max(open_pairs[range(3), sellers].sum() for sellers in permutations(range(4), 3))
        assert game(coalition) == best


@pytest.mark.parametrize("base", [0, 10**16, 0.25])
def test_a_larger_assignment_matches_each_coalition_as_its_table_does(base):
    game = games.Assignment(base + np.random.default_rng(0).integers(0, 9, (10, 9)))
    fixed = np.arange(15) % 3 > 0
    rows = np.array([[k >> bit & 1 for bit in range(4)] + list(fixed) for k in range(16)], bool)
    assert game.evaluate(rows).tolist() == game.block_worths(fixed).tolist()


def test_a_frame_names_buyers_and_sellers():
    game = games.Assignment(pd.DataFrame([[1, 5]], index=["ann"], columns=["x", "y"]))
    assert (game.players, game({"ann", "y"})) == (("ann", "x", "y"), 5)


@pytest.mark.parametrize("dtype", [int, float])
@pytest.mark.parametrize("seed", range(4))
def test_linear_production_agrees_with_a_program_for_each_coalition(dtype, seed):
    rng = np.random.default_rng(seed)
    owned, needs = rng.integers(0, 4, (5, 4)), rng.integers(0, 3, (5, 4))
    needs[:, 0] += ~needs.any(axis=1)
    owned[:, 3] *= seed > 0  # a resource that nobody has
    prices = rng.integers(0, 6, 5)
    game = games.LinearProduction(owned.astype(dtype), needs, prices)
    for coalition, worth in game.to_series().items():
        best = -linprog(-prices, needs.T, owned[list(coalition)].sum(axis=0)).fun
        assert isinstance(worth, Fraction if dtype is int else float)
        assert worth == pytest.approx(best, abs=1e-12)
    cg.check_game(game)


def test_linear_production_in_floats_does_not_depend_on_units():
    rng = np.random.default_rng(0)
    owned, needs, prices = (rng.integers(1, 99, shape) for shape in [(10, 4), (6, 4), 6])
    units, batches = np.array([1e-12, 1, 1e12, 1e5]), 10.0 ** np.arange(-9, 9, 3)
    scaled = games.LinearProduction(
        owned * units, needs * np.outer(batches, units), prices * batches
    )
    exact = games.LinearProduction(owned * Fraction(1, 3), needs * Fraction(1, 3), prices)
    np.testing.assert_allclose(scaled.to_series(), exact.to_series().astype(float), rtol=1e-11)


@pytest.mark.parametrize(
    ("owned", "need", "price", "worth"),
    [
        (1.0, 1.0, 1e308, 1e308),  # though the two together overflow
        (1e308, 1e308, 1e300, 1e300),
        (1e300, 1e-300, 1e-300, 1e300),
        (1e-300, 1e300, 1e308, 1e-292),
    ],
)
def test_production_gives_any_worth_that_a_float_can_hold(owned, need, price, worth):
    game = games.LinearProduction([[owned], [owned]], [[need], [2 * (need / 4)]], [price, 0])
    assert game(set()) == 0
    assert game({0}) == pytest.approx(worth, rel=1e-12, abs=0)


def test_resources_and_prices_follow_their_names():
    owned = pd.DataFrame({"flour": [9, 0], "butter": [0, 4]}, index=["mill", "dairy"])
    needs = pd.DataFrame({"butter": [0, 2], "flour": [2, 1]}, index=["bread", "cake"])
    game = games.LinearProduction(owned, needs, {"cake": 5, "bread": 1})
    assert game({"mill", "dairy"}) == Fraction(27, 2)


def is_superadditive(game):
    worths = oracles.worths_of(game)
    return all(worths[s] + worths[t] <= worths[s | t] for s in worths for t in worths if not s & t)


@pytest.mark.parametrize(
    ("family", "holds"),
    [
        ("monotone", oracles.is_monotone),
        ("superadditive", is_superadditive),
        ("convex", oracles.is_convex),
        ("simple", oracles.is_simple),
    ],
)
def test_a_random_game_is_in_its_family_and_repeats_with_its_seed(family, holds):
    for seed in range(20):
        game = games.random_game(1 + seed % 5, family=family, rng=seed)
        assert holds(game)
        assert game(set()) == 0
    first, again, other = (games.random_game(6, family=family, rng=seed) for seed in (1, 1, 2))
    assert oracles.worths_of(first) == oracles.worths_of(again) != oracles.worths_of(other)
    assert not holds(games.random_game(5, rng=0))
    assert oracles.is_convex(first) == (family == "convex")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: games.Bankruptcy([1, 2], 4), "exceeds the claims, 3"),
        (lambda: games.Bankruptcy([1, 2], -1), "the estate cannot be negative"),
        (lambda: games.Bankruptcy({"a": (1, 2)}, 1), "must be one number"),
        (lambda: games.Airport({"a": None}), "the cost of 'a' is None"),
        (lambda: games.Airport([1, 2], [1]), "one count each"),
        (lambda: games.Airport([1, 2], [1, 1.5]), "whole number"),
        (lambda: games.Airport({"a": 1}, {"b": 1}), "only one has 'a'"),
        (lambda: games.Airport([1], [10**12]), "limited to"),
        (lambda: games.Glove(0, 2), "each side"),
        (lambda: games.Glove(["a"], ["a"]), "duplicate player"),
        (lambda: games.Assignment([1, 2]), "a row of numbers"),
        (lambda: games.Assignment([[]]), "has no numbers"),
        (lambda: games.Unanimity("ab", {"c"}), "no player 'c'"),
        (lambda: games.Unanimity("ab", []), "at least one"),
        (lambda: games.LinearProduction([[1]], {"air": [0]}, [1]), "'air' needs no resource"),
        (lambda: games.LinearProduction([[1, 2]], [[1], [2]], [1]), r"shape \(1, 2\)"),
        (lambda: games.random_game(3, family="convx"), "did you mean 'convex'"),
        (lambda: games.random_game(40), "limited to 24"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(cg.InputError, match=message):
        make()
