"""Input that once gave a wrong answer, a stray exception or a full memory."""

from fractions import Fraction

import numpy as np
import pytest

import coopgame as cg

GAME = cg.Game.from_function("abc", lambda members: len(members) ** 2)
MASKED = np.ma.masked_equal([1, 2, 3], 2)


def counting(players, worth=lambda sizes: sizes):
    return cg.Game.from_batch(players, lambda rows: worth(rows.sum(axis=1)))


CASES = {
    r"\{0, 1, 2\} is masked": lambda: cg.shapley(counting(3, lambda s: np.ma.masked_equal(s, 3))),
    r"\{0\} is masked": lambda: cg.shapley(
        cg.Game.from_function(2, lambda s: np.ma.masked_equal([len(s), 5], 1))
    ),
    r"\{1\} is masked": lambda: cg.Game.from_vector(MASKED, order="size"),
    "claim of 1 is masked": lambda: cg.games.Bankruptcy(MASKED, 1),
    "cannot be masked": lambda: cg.Allocation("abc", MASKED),
    "must be numbers": lambda: cg.Allocation("abc", ["x", "y", "z"]),
    "single players": lambda: GAME([["a"]]),
    "no player": lambda: cg.shapley(GAME)[["a"]],
    "level must": lambda: cg.shapley(GAME).interval(None),
    "max_players must": lambda: cg.Exact(max_players=None),
    "10,000,000 players": lambda: counting(10**10),
    "not 1,000,000,000": lambda: cg.games.Glove(1, 10**9),
    "sampler's floats": lambda: cg.shapley(
        cg.Game.from_function(3, lambda s: 10**400 * len(s)), method=cg.Kernel()
    ),
    "must be one number": lambda: cg.games.Bankruptcy({"a": [Fraction(1, 2)]}, 1),
    "must be a row of numbers": lambda: cg.games.Assignment({"a": Fraction(1, 2)}),
    "20,000 players": lambda: cg.equal_surplus(counting(20_001)),
    "50,000 players, not 50,001": lambda: cg.veto_players(counting(50_001)),
    "unions times players": lambda: cg.aumann_dreze(counting(50_001), []),
    "precedence may name": lambda: cg.shapley(
        counting(50_002), precedence=[(p, p + 1) for p in range(0, 50_002, 2)]
    ),
    "Owen value needs too many": lambda: cg.owen(counting(200_000), [[0, 1]]),
    "checking closed_form is limited": lambda: cg.check_game(cg.games.Unanimity(2_001)),
    "profits overflow": lambda: cg.games.LinearProduction([[4.0]], [[1]], [1e308])({0}),
    "too large to hold": lambda: cg.shapley(counting(60), method=cg.Kernel(10**12)),
    "at most 10,000 players": lambda: cg.shapley(counting(10_001), method=cg.Kernel(20_004)),
}


@pytest.mark.parametrize("message", CASES)
def test_the_error_names_the_cause(message):
    with pytest.raises(cg.InputError, match=message):
        CASES[message]()


def test_a_mask_that_hides_nothing_is_harmless():
    assert cg.Game.from_vector(np.ma.array([1, 2, 4], mask=False), order="size")({0, 1}) == 4


def test_sums_that_overflow_are_an_error_and_not_an_answer():
    with np.errstate(all="ignore"), pytest.raises(cg.InputError, match="overflow"):
        cg.shapley(counting(4, lambda sizes: sizes**2 * 1e307))
