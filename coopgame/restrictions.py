"""Unions and precedence as users write them, checked and turned into partial orders."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from graphlib import CycleError
from itertools import pairwise
from typing import Any

from coopgame.coalitions import (
    MOST_PLAYERS_IN_TURN,
    Players,
    in_fixed_order,
    position_finder,
    positions_of,
)
from coopgame.errors import InputError, TooLarge
from coopgame.partial_order import PartialOrder

Unions = Iterable[Iterable[Hashable]] | Mapping[Any, Iterable[Hashable]]
Precedence = Iterable[Sequence[Hashable]]
Pairs = tuple[tuple[int, int], ...]
Partition = tuple[tuple[int, ...], ...]


def as_partition(unions: Unions, players: Players) -> Partition:
    """Every player's position in one union, in ascending order within and between unions."""
    if not _is_collection(unions):
        raise InputError(f"unions must be a list or a mapping of collections, not {unions!r}")
    found: list[tuple[int, ...]] = []
    placed: set[int] = set()
    find = position_finder(players)
    for union in unions.values() if isinstance(unions, Mapping) else unions:
        if not _is_collection(union):
            raise InputError(f"a union is a collection of players: write [{union!r}]")
        positions = sorted(set(find(in_fixed_order(union))))
        if shared := placed.intersection(positions):
            raise InputError(f"unions must not overlap, but {players[min(shared)]!r} is in two")
        placed.update(positions)
        found.append(tuple(positions))
    found += [(position,) for position in range(len(players)) if position not in placed]
    return tuple(sorted(filter(None, found)))


def as_pairs(precedence: Precedence, players: Players) -> Pairs:
    """Distinct pairs of positions (earlier, later), in ascending order."""
    if not _is_collection(precedence) or isinstance(precedence, Mapping):
        raise InputError(f"precedence must be a list of pairs (earlier, later), not {precedence!r}")
    names: list[Hashable] = []
    for pair in precedence:
        ordered = _is_collection(pair) and not isinstance(pair, set | frozenset)
        if not ordered or len(both := tuple(pair)) != 2:
            raise InputError(f"precedence must list pairs (earlier, later), but holds {pair!r}")
        names += both
    positions = positions_of(names, players)
    if (named := len(set(positions))) > MOST_PLAYERS_IN_TURN:  # their order takes named² bits
        raise TooLarge(f"precedence may name {MOST_PLAYERS_IN_TURN:,} players, not {named:,}")
    return tuple(sorted(set(zip(positions[::2], positions[1::2], strict=True))))


def nested_orders(
    unions: Partition, pairs: Pairs, players: Players
) -> tuple[PartialOrder, list[PartialOrder]]:
    """The order among the unions, and the order within each."""
    named = {player for pair in pairs for player in pair}
    place = {
        player: (number, seat)
        for number, union in enumerate(unions)
        for seat, player in enumerate(union)
        if player in named
    }
    # Each link remembers a pair that asked for it, to name in an error.
    across: dict[tuple[int, int], tuple[int, int]] = {}
    within: dict[int, dict[tuple[int, int], tuple[int, int]]] = {}
    for pair in pairs:
        (union, seat), (later_union, later_seat) = place[pair[0]], place[pair[1]]
        if union == later_union:
            within.setdefault(union, {})[seat, later_seat] = pair
        else:
            across[union, later_union] = pair

    def order(count: int, links: dict[tuple[int, int], tuple[int, int]]) -> PartialOrder:
        try:
            return PartialOrder(count, links)
        except CycleError as error:
            cycle = [links[link] for link in pairwise(error.args[1])]
        steps = ", ".join(f"{players[a]!r} before {players[b]!r}" for a, b in cycle)
        closed = {a for a, _ in cycle} == {b for _, b in cycle}
        reason = "" if closed else ", since the members of a union arrive together"
        raise InputError(f"precedence has a cycle{reason}: {steps}")

    free = {size: order(size, {}) for size in set(map(len, unions))}
    return order(len(unions), across), [
        order(len(union), within[number]) if number in within else free[len(union)]
        for number, union in enumerate(unions)
    ]


def _is_collection(thing: object) -> bool:
    return isinstance(thing, Iterable) and not isinstance(thing, str | bytes)
