"""Games among some of a game's players, or among groups of them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from coopgame.coalitions import as_players, position_finder, positions_of
from coopgame.errors import InputError
from coopgame.game import Game, evaluate_checked
from coopgame.restrictions import Unions, as_partition
from coopgame.transforms.derived import Derived, players_of


def subgame(game: Game, players: Iterable[Hashable]) -> Game:
    """w(S) = v(S) for S within `players`: the game with everyone else absent.

    Args:
        game: Any game.
        players: Those who stay, in the order wanted. A set keeps the game's order.

    Examples:
        >>> subgame(Game.from_function("abc", len), {"c", "a"})
        <Game: profit game of 'a' and 'c'>
    """
    labels = players_of(game)
    if isinstance(players, str) or not isinstance(players, Iterable):
        raise InputError(f"a subgame takes a collection of players: write [{players!r}]")
    positions = positions_of(as_players(players), labels)
    if isinstance(players, set | frozenset):
        positions.sort()
    return subgame_at(game, positions)


def subgame_at(game: Game, positions: Sequence[int]) -> Game:
    """The subgame of the players at these positions."""
    return _Represented(game, [game.players[p] for p in positions], [[p] for p in positions])


def grouped(game: Game, groups: Unions) -> Game:
    """w(T) = v(all members of the groups in T): the quotient game, in which each group is a player.

    Args:
        game: Any game.
        groups: A mapping from names to collections of players, or the collections alone, which
            are then labelled by the tuples of their members. A player who is left out stays as
            it is. The new players stand in the order of their first members.

    References:
        Owen (1977), Values of games with a priori unions.

    Examples:
        >>> grouped(Game.from_function("abc", len), {"pair": ["a", "b"]})({"pair", "c"})
        3
    """
    labels, names = players_of(game), {}
    if isinstance(groups, Mapping):
        groups = {name: list(g) if isinstance(g, Iterator) else g for name, g in groups.items()}
    partition, find = as_partition(groups, labels), position_finder(labels)
    for name, members in groups.items() if isinstance(groups, Mapping) else ():
        if not (positions := find(members)):
            raise InputError(f"the group {name!r} has no members")
        names[min(positions)] = name
    players = [
        names.get(group[0], tuple(labels[p] for p in group) if group[1:] else labels[group[0]])
        for group in partition
    ]
    return _Represented(game, players, partition)


class _Represented(Derived):
    """Each player stands for some of the original's. Those for whom nobody stands are absent."""

    def __init__(
        self, game: Game, players: Sequence[Hashable], members: Sequence[Sequence[int]]
    ) -> None:
        super().__init__(game, players)
        self._owner = np.full(len(game.players), len(players))
        for player, positions in enumerate(members):
            self._owner[list(positions)] = player

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        with_nobody = np.zeros((len(coalitions), len(self.players) + 1), dtype=bool)
        with_nobody[:, :-1] = coalitions
        return evaluate_checked(self.original, with_nobody.take(self._owner, axis=1))
