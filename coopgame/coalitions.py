"""Players, and coalitions in their three forms: sets, boolean rows and table indices.

A table lists coalitions in *binary order*: player i belongs to coalition number k when bit i of
k is set.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import accumulate, compress
from numbers import Integral
from typing import Any

import numpy as np

from coopgame.errors import InputError, TooLarge, UnknownName

Players = tuple[Hashable, ...]

MOST_PLAYERS, MOST_SINGLES = 10_000_000, 20_000
# A coalition for each player is n² booleans, which even the cheapest game reads in seconds here.
MOST_PLAYERS_IN_TURN = 50_000


def as_players(players: int | Iterable[Hashable]) -> Players:
    """Distinct labels as a tuple; a count n stands for 0, ..., n − 1."""
    if isinstance(players, Integral):
        if (count := int(players)) > MOST_PLAYERS:
            raise TooLarge(f"a game is limited to {MOST_PLAYERS:,} players, not {count:,}")
        players = range(count)
    if isinstance(players, np.ndarray):
        players = players.tolist()
    if not isinstance(players, Iterable):
        raise InputError(f"players must be labels or a count, not {players!r}")
    labels = tuple(in_fixed_order(players))
    if not labels:
        raise InputError("a game needs at least one player")
    try:
        distinct = set(labels)
    except TypeError as error:
        raise InputError(f"players' labels must be hashable: {error}") from None
    if len(distinct) < len(labels):
        [(repeated, _)] = Counter(labels).most_common(1)
        raise InputError(f"duplicate player {repeated!r}: each player needs a label of its own")
    return labels


def in_fixed_order(labels: Iterable[Any]) -> Iterable[Any]:
    """Sort a set, whose own order changes from one run of Python to the next."""
    if not isinstance(labels, set | frozenset):
        return labels
    if all(isinstance(label, str) for label in labels) or all(
        isinstance(label, Integral) for label in labels
    ):
        return sorted(labels)
    return sorted(labels, key=repr)


def positions_of(members: Iterable[Hashable], players: Players) -> list[int]:
    """Where each of `members` stands among the players."""
    return position_finder(players)(members)


def position_finder(players: Players) -> Callable[[Iterable[Hashable]], list[int]]:
    """`positions_of` for many collections, which goes through the players only once."""
    position = {player: index for index, player in enumerate(players)}

    def find(members: Iterable[Hashable]) -> list[int]:
        try:
            return [position[member] for member in members]
        except KeyError as error:
            raise UnknownName.among(error.args[0], players, "player") from None
        except TypeError as error:
            raise InputError(f"expected the labels of single players: {error}") from None

    return find


def as_rows(indices: np.ndarray, count: int) -> np.ndarray:
    """Table indices (m,) as boolean rows (m, count)."""
    octets = np.ascontiguousarray(indices, dtype="<u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=count, bitorder="little").view(bool)


def as_indices(coalitions: np.ndarray) -> np.ndarray:
    """Boolean rows (m, n) as table indices (m,), for n below 64."""
    return np.asarray(coalitions, dtype=bool) @ (1 << np.arange(coalitions.shape[1]))


def single_rows(count: int) -> np.ndarray:
    """Each player alone, as boolean rows (count, count)."""
    if count > MOST_SINGLES:
        raise TooLarge(
            f"this needs each player's worth alone, which is limited to {MOST_SINGLES:,} players, "
            f"not {count:,}"
        )
    return np.eye(count, dtype=bool)


def counts_by_size(count: int) -> Iterator[int]:
    """C(count, k) for k = 0, ..., count, one at a time, since together they take count² bits."""
    return accumulate(range(count), lambda ways, k: ways * (count - k) // (k + 1), initial=1)


def size_order(count: int) -> np.ndarray:
    """Table indices of all coalitions, by size and then lexicographically."""
    # Lexicographic order is descending binary order with the first player as the highest bit.
    reversed_bits = np.zeros(1, dtype=np.int64)
    for player in reversed(range(count)):
        reversed_bits = np.concatenate([reversed_bits, reversed_bits + (1 << player)])
    descending = reversed_bits[::-1]
    return descending[np.argsort(np.bitwise_count(descending), kind="stable")]


def describe(coalition: Iterable[object], players: Players) -> str:
    """A boolean row in words, for a message."""
    members = [repr(member) for member in compress(players, coalition)]
    if len(members) > 12:
        members[10:] = [f"... {len(members) - 10} more"]
    return f"the coalition {{{', '.join(members)}}}" if members else "the empty coalition"
