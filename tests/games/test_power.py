"""Power indices, against their definitions on sets and against published figures."""

from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pytest
from matplotlib.figure import Figure

import coopgame as cg
from coopgame.games import Unanimity, WeightedVoting, random_game
from tests import oracles
from tests.figures import texts_shown

INDICES = [cg.shapley_shubik, cg.deegan_packel, cg.johnston, cg.public_good]


def shares(game, groups, credit):
    earned = [sum(credit(group) for group in groups if p in group) for p in game.players]
    return [Fraction(own, sum(earned)) for own in earned]


@pytest.mark.parametrize("seed", range(24))
def test_everything_follows_its_definition(seed):
    game = random_game("abcdef"[: 1 + seed % 6], family="simple", rng=seed)
    winners = [coalition for coalition in game.coalitions() if game(coalition)]
    minimal = [s for s in winners if not any(t < s for t in winners)]
    critical = [{p for p in s if s - {p} not in winners} for s in winners]
    expected = [
        oracles.shapley_by_orderings(game),
        shares(game, minimal, lambda group: Fraction(1, len(group))),
        shares(game, critical, lambda group: Fraction(1, len(group))),
        shares(game, minimal, lambda group: 1),
    ]
    for index, values in zip(INDICES, expected, strict=True):
        assert index(game, fractions=True).values.tolist() == values
        assert index(game).values.tolist() == list(map(float, values))
    assert cg.minimal_winning_coalitions(game) == minimal
    assert set(cg.veto_players(game)) == frozenset.intersection(*winners)
    assert set(cg.dummies(game)) == set(game.players).difference(*minimal)


@pytest.mark.parametrize(
    ("index", "published"),
    [
        (cg.deegan_packel, [0.2222222, 0.1066667, 0.1488889, 0.1211111]),
        (cg.johnston, [0.6216216, 0.1291291, 0.0774775, 0.0334835]),
        (cg.public_good, [0.1851852, 0.1111111, 0.1481481, 0.1296296]),
    ],
)
def test_the_european_parliament_of_2004_matches_r_coopgames_vignette(index, published):
    game = WeightedVoting([277, 198, 68, 40, 39, 27, 15, 68], quota=367)
    np.testing.assert_allclose(index(game).values[:4], published, atol=1e-7)


@pytest.mark.parametrize(
    "solution", [*INDICES, cg.minimal_winning_coalitions, cg.dummies, cg.veto_players]
)
@pytest.mark.parametrize(
    ("worths", "reason"),
    [
        ([0, 2, 0, 1], "the coalition {'a'} is worth 2"),
        ([0, 0, 0.5, 1], "the coalition {'b'} is worth 0.5"),
        ([1, 1, 1, 1], "is worth 0 more than the empty one"),
        ([0, 0, 0, 0], "the coalition {'a', 'b'} is worth 0"),
        (np.zeros((4, 2)), "shape"),
    ],
)
def test_a_game_that_is_not_simple_is_refused_with_the_reason(solution, worths, reason):
    with pytest.raises(cg.Undefined, match=reason):
        solution(cg.Game.from_vector(worths, order="binary", players="ab"))


@pytest.mark.parametrize("index", INDICES)
def test_worths_count_from_the_baseline_and_may_be_rounded(index):
    game = cg.Game.from_vector([0.4, 1.4, 0.4, 1.4], order="binary")  # 1.4 − 0.4 < 1
    assert cg.is_simple(game)
    assert (index(game).values.tolist(), index(game).baseline) == ([1, 0], 0.4)


@pytest.mark.parametrize(
    ("worths", "holds"),
    [
        ([65535.1, 65536.1, 65535.1, 65536.1], True),  # the baseline's rounding passes 1e-12
        ([0, 1 + 1e-9, 0, 1], False),
        ([0, 0, 0, 1e13], False),
        ([0, 1, 1, 1, 1, 0, 1, 1], False),
    ],
)
def test_the_indices_take_the_games_that_is_simple_accepts(worths, holds):
    game = cg.Game.from_vector(worths, order="binary")
    assert cg.is_simple(game).holds is holds
    with nullcontext() if holds else pytest.raises(cg.Undefined):
        cg.johnston(game)


def test_a_member_who_hurts_is_named():
    game = cg.Game.from_table({("c",): 1, ("a", "c"): 1, tuple("abc"): 1}, players="abc", default=0)
    with pytest.raises(cg.Undefined, match=r"\{'c'\} wins, and loses once 'b' joins"):
        cg.johnston(game)


def test_a_closed_form_does_not_make_a_game_simple():
    with pytest.raises(cg.Undefined):
        cg.shapley_shubik(cg.games.Glove(2, 2))


def test_veto_players_take_one_evaluation_each_and_the_two_ends():
    game = oracles.Recorded(Unanimity(3000, {5, 2999}))
    assert cg.veto_players(game) == (5, 2999)
    assert len(game.seen) == 3002


@pytest.mark.parametrize("solution", [*INDICES, cg.minimal_winning_coalitions, cg.dummies])
def test_a_game_past_the_limit_is_refused_before_any_evaluation(solution):
    game = oracles.Recorded(Unanimity(26))
    with pytest.raises(cg.TooLarge, match="25 players"):
        solution(game)
    assert not game.seen


def test_the_plot_puts_each_index_against_weight_and_keeps_labels_as_text():
    ax = cg.plots.power(WeightedVoting({"$a$": 3, "b": 1, "c": 1}, 4), ax=Figure())
    _, shapley, banzhaf = ax.lines
    np.testing.assert_allclose(shapley.get_xydata(), [[0.6, 2 / 3], [0.2, 1 / 6], [0.2, 1 / 6]])
    np.testing.assert_allclose(banzhaf.get_ydata(), [0.6, 0.2, 0.2])
    assert {"$a$", "b, c", "Banzhaf index"} <= set(texts_shown(ax.figure))


def test_the_plot_matches_weights_and_indices_by_name():
    game, index = Unanimity("ab"), cg.Allocation(["b", "a"], [1, 4])
    ax = cg.plots.power(game, index, weights={"b": 3, "a": 1}, ax=Figure())
    assert ax.lines[1].get_xydata().tolist() == [[0.25, 0.8], [0.75, 0.2]]
    with pytest.raises(cg.InputError, match="pass weights="):
        cg.plots.power(game)


def test_the_plot_of_a_double_majority_uses_the_populations():
    ax = cg.plots.power(WeightedVoting([(1, 3), (1, 1)], (1, 3)), ax=Figure())
    assert ax.lines[1].get_xdata().tolist() == [0.75, 0.25]


def test_ready_made_games_of_any_size_know_their_veto_players():
    weights = np.ones((60_000, 2), dtype=int)
    weights[7, 0] = weights[9, 1] = 60_000
    weights[8, 0] = 59_999  # the others just make up for it
    assert cg.veto_players(WeightedVoting(weights, quota=(119_998, 60_000))) == (7, 9)
    assert cg.veto_players(Unanimity(60_000, {5, 59_999})) == (5, 59_999)
