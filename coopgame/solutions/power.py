"""Power indices, and the players and coalitions that stand out in a simple game."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import compress
from math import factorial

import numpy as np

from coopgame.allocation import Allocation
from coopgame.coalitions import MOST_PLAYERS_IN_TURN, Players, as_rows
from coopgame.errors import TooLarge
from coopgame.game import Game
from coopgame.requests import Dummies, ShapleyShubik, Vetoes
from coopgame.solutions.simple import SimpleTable, checked_wins
from coopgame.solvers.evaluator import BATCH_MEMBERSHIPS, Evaluator
from coopgame.solvers.protocol import closed_form
from coopgame.tables import describe_index

MOST_COALITIONS_LISTED = 1_000_000


def shapley_shubik(game: Game, *, fractions: bool = False) -> Allocation:
    """φᵢ = the share of all orderings in which i turns a losing coalition into a winning one.

    It is the Shapley value of a simple game.

    Args:
        game: A simple game of up to 25 players, or a larger `cg.games.WeightedVoting`.
        fractions: Return `Fraction` values.

    Raises:
        Undefined: If the game is not simple: monotone, with v(S) − v(∅) = 0 or 1, and 1 for N.

    References:
        Shapley and Shubik (1954), A method for evaluating the distribution of power in a committee
        system.

    Examples:
        >>> import coopgame as cg
        >>> cg.shapley_shubik(cg.games.WeightedVoting([3, 2, 1], quota=4), fractions=True)[0]
        Fraction(2, 3)
    """
    name = ShapleyShubik.name
    if (known := closed_form(game, ShapleyShubik(), fractions=fractions)) is not None:
        return known
    table = SimpleTable(game, f"the {name}{' in fractions' * fractions}")
    count, sizes = len(table.players), table.sizes()
    orderings = [factorial(size - 1) * factorial(count - size) for size in range(1, count + 1)]
    return table.index(name, sizes, orderings, fractions)


def deegan_packel(game: Game, *, fractions: bool = False) -> Allocation:
    """ρᵢ = the mean, over the minimal winning coalitions S, of 1/|S| if i is in S, and else 0.

    Args:
        game: A simple game of up to 25 players. Any other raises `Undefined`.
        fractions: Return `Fraction` values.

    References:
        Deegan and Packel (1978), A new index of power for simple n-person games.

    Examples:
        >>> import coopgame as cg
        >>> cg.deegan_packel(cg.games.WeightedVoting([3, 2, 1], quota=4)).values
        array([0.5 , 0.25, 0.25])
    """
    table = SimpleTable(game, "the Deegan–Packel index")
    return table.index("Deegan–Packel index", table.minimal_sizes(), table.equal_parts(), fractions)


def public_good(game: Game, *, fractions: bool = False) -> Allocation:
    """hᵢ ∝ the number of minimal winning coalitions that i is in. The values sum to 1.

    The options and limits are those of `deegan_packel`.

    References:
        Holler (1982), Forming coalitions and measuring voting power.

    Examples:
        >>> import coopgame as cg
        >>> cg.public_good(cg.games.WeightedVoting([2, 1, 1, 1], quota=3), fractions=True)[0]
        Fraction(1, 3)
    """
    table = SimpleTable(game, "the public good index")
    ones = [1] * len(table.players)
    return table.index("Public good index", table.minimal_sizes(), ones, fractions)


def johnston(game: Game, *, fractions: bool = False) -> Allocation:
    """γᵢ ∝ Σ 1/c(S) over the winning S that lose without i, where c(S) counts such members.

    The values sum to 1. The options and limits are those of `deegan_packel`.

    References:
        Johnston (1978), On the measurement of power: some reactions to Laver.

    Examples:
        >>> import coopgame as cg
        >>> cg.johnston(cg.games.WeightedVoting([3, 2, 1], quota=4), fractions=True)[0]
        Fraction(2, 3)
    """
    table = SimpleTable(game, "the Johnston index")
    return table.index("Johnston index", table.critical_counts(), table.equal_parts(), fractions)


def minimal_winning_coalitions(game: Game) -> list[frozenset[Hashable]]:
    """The winning coalitions that lose without any one member, by size and then in player order.

    For simple games of up to 25 players that have up to a million of them.

    References:
        Taylor and Zwicker (1999), Simple Games.

    Examples:
        >>> import coopgame as cg
        >>> game = cg.games.WeightedVoting({"a": 3, "b": 2, "c": 1}, quota=4)
        >>> [sorted(coalition) for coalition in cg.minimal_winning_coalitions(game)]
        [['a', 'b'], ['a', 'c']]
    """
    table = SimpleTable(game, "the list of minimal winning coalitions")
    if len(indices := np.flatnonzero(table.minimal_sizes())) > MOST_COALITIONS_LISTED:
        raise TooLarge(
            f"there are {len(indices):,} minimal winning coalitions, and at most "
            f"{MOST_COALITIONS_LISTED:,} are listed"
        )
    rows = as_rows(indices, len(table.players))
    order = np.lexsort([*~rows.T[::-1], rows.sum(axis=1)])
    return [frozenset(compress(table.players, row.tobytes())) for row in rows[order]]


def veto_players(game: Game) -> Players:
    """The players i of a simple game with v(N ∖ i) = 0, who are in every winning coalition.

    Only ∅, N and each N ∖ i are evaluated, and `Undefined` is raised if these show that the game is
    not simple. It may have 50,000 players, or any number if it is `WeightedVoting` or `Unanimity`.

    References:
        Taylor and Zwicker (1999), Simple Games.

    Examples:
        >>> import coopgame as cg
        >>> cg.veto_players(cg.games.WeightedVoting({"a": 3, "b": 2, "c": 1}, quota=4))
        ('a',)
    """
    if (known := closed_form(game, Vetoes())) is not None:
        return tuple(compress(known.players, known.values))
    evaluator, title = Evaluator(game), "a veto"
    players, count = evaluator.players, len(evaluator.players)
    if count > MOST_PLAYERS_IN_TURN:
        raise TooLarge(
            "the search for veto players leaves each player out in turn, which is limited to "
            f"{MOST_PLAYERS_IN_TURN:,} players, not {count:,}"
        )
    ends = evaluator.worths(np.repeat([[False], [True]], count, axis=1))
    positions, everyone = np.arange(count), (1 << count) - 1
    step = max(BATCH_MEMBERSHIPS // count, 1)
    without = [
        evaluator.worths(positions != absent[:, None])
        for absent in np.split(positions, range(step, count, step))
    ]

    def name(row: int) -> str:
        index = 0 if row == 0 else everyone & ~(1 << row - 1)
        return describe_index(index, players)

    wins = checked_wins(np.concatenate([ends[:1], *without, ends[1:]]), title, name)
    return tuple(compress(players, ~wins[1:-1]))


def dummies(game: Game) -> Players:
    """The players of a simple game who never turn a losing coalition into a winning one.

    The limits and errors are those of `shapley_shubik`.

    References:
        Taylor and Zwicker (1999), Simple Games.

    Examples:
        >>> import coopgame as cg
        >>> cg.dummies(cg.games.WeightedVoting({"a": 2, "b": 2, "c": 2, "d": 1}, quota=4))
        ('d',)
    """
    if (known := closed_form(game, Dummies())) is not None:
        return tuple(compress(known.players, known.values))
    table = SimpleTable(game, "the search for dummies")
    return tuple(compress(table.players, (not swings.any() for swings in table.swings())))
