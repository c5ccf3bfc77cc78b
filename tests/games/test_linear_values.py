"""Exact linear values, against their definitions and published figures."""

from fractions import Fraction
from math import comb

import networkx as nx
import numpy as np
import pytest

import coopgame as cg
from tests.games import by_definition as oracle
from tests.games.by_definition import drawn, graph_on
from tests.oracles import Recorded, shapley_by_orderings


def rising(game):
    count = len(game.players)
    return [Fraction(2 * size + 1, count**2) for size in range(count)]


def binomial(game):
    others = len(game.players) - 1
    return [Fraction(comb(others, size), 2**others) for size in range(others + 1)]


def ranks(game):
    return range(1, len(game.players) + 1)


def ring(game):
    return graph_on(game, len(game.players))


def halves(game):
    return [game.players[::2], game.players[1::2]]


def within_halves(game):
    found = {}
    for half in filter(None, halves(game)):
        values = shapley_by_orderings(cg.Game.from_function(half, game))
        found.update(zip(half, values, strict=True))
    return [found[player] for player in game.players]


def equal_shares(game, kept):
    rest = Fraction(game(game.players) - game([]) - sum(kept), len(kept))
    return [own + rest for own in kept]


# Each solution, what makes its second argument, and its definition.
VALUES = {
    "banzhaf": (None, lambda game: oracle.semivalue(game, binomial(game))),
    "semivalue": (rising, oracle.semivalue),
    "weighted_shapley": (ranks, oracle.weighted_shapley),
    "solidarity": (None, oracle.solidarity),
    "equal_division": (None, lambda game: equal_shares(game, [0] * len(game.players))),
    "equal_surplus": (None, lambda g: equal_shares(g, [g({i}) - g([]) for i in g.players])),
    "aumann_dreze": (halves, lambda game, _: within_halves(game)),
    "myerson": (ring, oracle.myerson),
    "position_value": (ring, oracle.position_value),
}
each_value = pytest.mark.parametrize("name", VALUES)


def arguments(name, game):
    return (game,) if VALUES[name][0] is None else (game, VALUES[name][0](game))


def solved(name, game, **options):
    return getattr(cg, name)(*arguments(name, game), **options)


def defined(name, game):
    return VALUES[name][1](*arguments(name, game))


@each_value
@pytest.mark.parametrize(
    ("count", "kind"), [(1, "profit"), (2, "cost"), (5, "profit"), (6, "cost")]
)
def test_a_value_is_what_its_definition_says(name, count, kind):
    game = drawn(count, count, kind=kind)
    exact, rounded, expected = (
        solved(name, game, fractions=True),
        solved(name, game),
        defined(name, game),
    )
    assert list(exact.values) == expected
    assert {type(value) for value in exact.values} == {Fraction}
    assert rounded.values.dtype == float
    np.testing.assert_allclose(rounded.values, np.array(expected, float), atol=1e-12)
    assert (exact.baseline, rounded.baseline, rounded.players) == (3, 3, game.players)


@each_value
def test_one_fraction_among_the_worths_gives_fractions(name):
    game = cg.Game.from_function(5, lambda s: Fraction(1, 3) if not s else len(s) ** 2)
    values = list(solved(name, game).values)
    assert values == defined(name, game)
    assert {type(value) for value in values} == {Fraction}


@each_value
def test_huge_integers_do_not_overflow(name):
    small = drawn(4)
    game = cg.Game.from_function(small.players, lambda s: small(s) * 10**18)
    assert list(solved(name, game, fractions=True).values) == defined(name, game)
    np.testing.assert_allclose(
        solved(name, game).values / 1e18, solved(name, small).values, atol=1e-12
    )


@each_value
def test_each_output_is_solved_by_itself(name):
    game = drawn(4, outputs=(2, 3))
    one = cg.Game.from_function(game.players, lambda s: game(s)[1, 2])
    np.testing.assert_allclose(
        solved(name, game).values[:, 1, 2], solved(name, one).values, atol=1e-12
    )


def test_published_values_are_reproduced():
    votes = np.array([4, 4, 4, 2, 2, 1])
    council = cg.Game.from_batch(6, lambda rows: rows @ votes >= 12)
    assert list(cg.banzhaf(council, normalized=True, fractions=True).values * 21) == [
        5,
        5,
        5,
        3,
        3,
        0,
    ]
    security = cg.Game.from_batch(15, lambda rows: rows @ ([7] * 5 + [1] * 10) >= 39)
    assert list(cg.banzhaf(security, fractions=True).values[4:6] * 2**14) == [848, 84]
    printed = [28.0285, 27.0297, 24.5264, 32.5247, 30.1952, 33.6954]
    assert list(cg.solidarity(oracle.bankruptcy()).values) == pytest.approx(printed, abs=1e-4)
    unions = cg.aumann_dreze(oracle.bankruptcy(), [[0, 2], [1, 3, 4]])
    assert list(unions.values * 60) == [0, 640, 0, 997, 997, 0]


def test_normalized_banzhaf_values_sum_to_the_gain_or_are_undefined():
    game = drawn(5)
    assert cg.banzhaf(game, normalized=True, fractions=True).values.sum() == game(game.players) - 3
    with pytest.raises(cg.Undefined, match="sum to zero"):
        cg.banzhaf(cg.Game.from_batch(3, lambda rows: rows @ [0.1, 0.2, -0.3]), normalized=True)


class Additive(cg.Game):
    error = 0

    def evaluate(self, coalitions):
        return coalitions @ np.arange(len(self.players)) + 5

    def closed_form(self, request):
        if isinstance(request, cg.requests.Semivalue):
            return np.arange(len(self.players)) + self.error * (request == cg.requests.Banzhaf())
        return None


def test_a_closed_form_serves_normalized_banzhaf_values_and_sums_of_games():
    assert cg.banzhaf(Additive(100), normalized=True, fractions=True)[7] == 7
    assert cg.banzhaf(3 * Additive(100) - Additive(range(99, -1, -1)))[7] == 3 * 7 - 92


@pytest.mark.parametrize("count", [1, 5, 30])
def test_check_game_holds_banzhaf_closed_forms(count):
    game = Additive(count)
    cg.check_game(game)
    game.error = 0.01
    with pytest.raises(cg.InputError, match="Banzhaf"):
        cg.check_game(game)


def test_weighted_shapley_keeps_its_digits_where_dividends_are_huge():
    majority = cg.Game.from_batch(17, lambda rows: rows.sum(axis=1) > 8)
    np.testing.assert_allclose(cg.weighted_shapley(majority, [0.1] * 17).values, 1 / 17, rtol=1e-13)


def test_weights_are_matched_by_label():
    game = drawn(3)
    by_label = cg.weighted_shapley(game, {"c": 3, "a": 1, "b": 2}, fractions=True)
    assert list(by_label.values) == oracle.weighted_shapley(game, [1, 2, 3])


def test_myerson_evaluates_each_connected_coalition_once_and_no_other():
    game = Recorded(cg.Game.from_batch(12, lambda rows: rows.sum(axis=1) ** 2))
    cg.myerson(game, nx.path_graph(12))
    assert len(set(game.seen)) == 1 + 12 * 13 // 2
    assert len(game.seen) <= len(set(game.seen)) + 1


def test_the_position_value_counts_parallel_links_and_any_number_of_players():
    game = drawn(3)
    graph = nx.MultiGraph(["ab", "ab", "bc"])
    assert list(cg.position_value(game, graph, fractions=True).values) == oracle.position_value(
        game, graph
    )
    large = cg.Game.from_batch(200, lambda rows: rows.sum(axis=1) ** 2)
    values = cg.position_value(large, [(0, 199), (199, 70)]).values
    assert list(values[[0, 199, 70, 1]]) == [2.5, 4, 2.5, 1]


@pytest.mark.parametrize("name", ["solidarity", "weighted_shapley", "myerson", "position_value"])
def test_a_game_that_is_too_large_is_refused_before_any_evaluation(name):
    game = Recorded(cg.Game.from_function(26, len))
    with pytest.raises(cg.TooLarge, match="25"):
        solved(name, game)
    assert not game.seen


@pytest.mark.parametrize(
    ("name", "argument", "message"),
    [
        ("semivalue", [0.25] * 3, "sum to 1"),
        ("semivalue", [0.5, 0.5], "expected 3"),
        ("semivalue", [1.5, -0.5, 0], "negative"),
        ("semivalue", [1, 0, np.nan], "finite"),
        ("semivalue", {0: 1, 1: 0, 2: 0}, "sequence"),
        ("weighted_shapley", [1, 0, 1], "'b' has 0"),
        ("weighted_shapley", {"a": 1, "b": 1}, "no weight for 'c'"),
        ("weighted_shapley", {"a": 1, "b": 1, "c": 1, "z": 1}, "no player 'z'"),
        ("myerson", nx.DiGraph(["ab"]), "undirected"),
        ("myerson", nx.empty_graph("z"), "no player 'z'"),
        ("position_value", [("a", "b", "c")], "a pair"),
        ("aumann_dreze", [["a", "b"], ["b"]], "overlap"),
    ],
)
def test_bad_input_is_named(name, argument, message):
    with pytest.raises(cg.InputError, match=message):
        getattr(cg, name)(drawn(3), argument)


@pytest.mark.parametrize("unit", [1, 0.5, Fraction(1, 3)])
def test_many_small_unions_each_share_their_own_worth(unit):
    rng = np.random.default_rng(0)
    weights, scales = rng.integers(1, 9, 300), np.array([1, -2]) * unit
    game = cg.Game.from_batch(300, lambda rows: 7 + np.outer((rows @ weights) ** 2, scales))
    unions = np.split(rng.permutation(300)[:240], np.cumsum([5] * 8 + [3] * 20 + [2] * 69))
    totals = weights.copy()
    for union in unions:
        totals[union] = weights[union].sum()
    phi = cg.aumann_dreze(game, [union.tolist() for union in unions])
    assert abs(phi.values - np.outer(weights * totals, scales)).max() < 1e-9
    assert (phi.values.dtype == object) == isinstance(unit, Fraction)
    assert phi.baseline.tolist() == [7, 7]


def test_lone_players_are_evaluated_together():
    calls = []
    game = cg.Game.from_batch(2000, lambda rows: calls.append(len(rows)) or rows.sum(axis=1) ** 2)
    phi = cg.aumann_dreze(game, [[0, 1]])
    assert phi.values.tolist() == [2, 2] + [1] * 1998
    assert phi.evaluations == sum(calls) < 2020
    assert len(calls) < 100
