"""Turn the tables and vectors that people write into worths in binary order."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sized
from itertools import count
from typing import Any

import numpy as np

from coopgame.coalitions import Players, as_players, describe, in_fixed_order, size_order
from coopgame.errors import InputError, UnknownName
from coopgame.worths import checked_worths


def index_table(
    table: Mapping[Any, Any] | Iterable[tuple[Any, Any]], players: Iterable[Hashable] | int | None
) -> tuple[Players, dict[int, Any]]:
    """The players, and each listed coalition's worth by its table index."""
    pairs = table.items() if hasattr(table, "items") else table
    try:
        entries = [(_members(key), worth) for key, worth in pairs]
    except (TypeError, ValueError):
        raise InputError(
            "a table maps coalitions to worths, as in {('a',): 1, ('a', 'b'): 5}; "
            "for a plain list of worths use Game.from_vector"
        ) from None
    if players is None:
        smallest_first = sorted((members for members, _ in entries), key=len)
        players = dict.fromkeys(member for members in smallest_first for member in members)
    labels = as_players(players)
    bit = {player: 1 << position for position, player in enumerate(labels)}

    by_index: dict[int, Any] = {}
    for members, worth in entries:
        try:
            index = sum(map(bit.__getitem__, members))
        except KeyError as error:
            raise UnknownName.among(error.args[0], labels, "player") from None
        if index.bit_count() < len(members):
            raise InputError(f"the coalition {members!r} lists a player twice")
        if index in by_index and not np.array_equal(by_index[index], worth):
            raise InputError(
                f"the table gives {describe_index(index, labels)} two worths: "
                f"{by_index[index]!r} and {worth!r}"
            )
        by_index[index] = worth
    indices = list(by_index)
    worths = checked_worths(
        list(by_index.values()), len(indices), lambda row: describe_index(indices[row], labels)
    )
    return labels, {0: np.zeros(worths.shape[1:], dtype=int)[()]} | dict(
        zip(indices, worths, strict=True)
    )


def _members(key: Any) -> tuple[Hashable, ...]:
    is_coalition = isinstance(key, tuple | list | set | frozenset)
    return tuple(in_fixed_order(key)) if is_coalition else (key,)


def complete_table(players: Players, by_index: Mapping[int, Any]) -> list[Any]:
    """The worths of all coalitions, none of which may be missing."""
    missing = (1 << len(players)) - len(by_index)
    if missing:
        first = next(index for index in count() if index not in by_index)
        others = f" and {missing - 1:,} more" if missing > 1 else ""
        raise InputError(
            f"the table lacks {describe_index(first, players)}{others}; "
            "list every coalition, or pass default= for those left out"
        )
    return [by_index[index] for index in range(len(by_index))]


def with_default(by_index: Mapping[int, Any], default: Any) -> Callable[[np.ndarray], list[Any]]:
    """A function from boolean rows to their worths, which are `default` unless they are listed."""
    checked_worths([default], 1, lambda _: "a coalition left out (default=)")
    if np.shape(default) not in ((), shape := np.shape(by_index[0])):
        raise InputError(f"default= has shape {np.shape(default)}, but the worths {shape}")
    default = np.broadcast_to(default, shape)[()]

    def look_up(coalitions: np.ndarray) -> list[Any]:
        packed = np.packbits(coalitions, axis=1, bitorder="little")
        return [by_index.get(int.from_bytes(row, "little"), default) for row in packed]

    return look_up


def vector_table(
    worths: Any, order: str, players: Iterable[Hashable] | int | None
) -> tuple[Players, np.ndarray]:
    """The players, and a copy of the worths in binary order with the empty coalition first."""
    if order not in ("binary", "size"):
        raise InputError(
            "order must be 'binary' (1, 2, 12, 3, 13, ...) or 'size' (1, 2, 3, 12, 13, ...), "
            f"not {order!r}"
        )
    if not isinstance(worths, Sized):
        raise InputError(f"worths must be a sequence or an array, not {type(worths).__name__}")
    length = len(worths)
    player_count = max((length - 1).bit_length(), 1)
    omitted = (1 << player_count) - length  # 1 when the vector leaves out the empty coalition
    if omitted > 1:
        raise InputError(f"n players need 2^n or 2^n − 1 worths, but there are {length}")
    labels = as_players(player_count if players is None else players)
    if len(labels) != player_count:
        raise InputError(f"{length} worths describe {player_count} players, not {len(labels)}")

    indices = size_order(player_count)[omitted:] if order == "size" else None

    def name(row: int) -> str:
        return describe_index(row + omitted if indices is None else int(indices[row]), labels)

    given = checked_worths(worths, length, name)
    table = np.empty((1 << player_count, *given.shape[1:]), dtype=given.dtype)
    table[0] = given[0] * 0
    table[slice(omitted, None) if indices is None else indices] = given
    return labels, table


def describe_index(index: int, players: Players) -> str:
    """The coalition at a table index, in words."""
    return describe((index >> position & 1 for position in range(len(players))), players)
