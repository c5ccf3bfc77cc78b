"""Three exact ways to total what a player adds, in games that hinge on the absentees' weight.

Each gives integers (types, n): for t = 0, ..., n − 1, the sum over all sets of t other absentees of
what is lost when a player of that type stays away too. Costs are in estimated nanoseconds.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from math import inf, prod
from typing import NamedTuple

import numpy as np

from coopgame.coalitions import as_rows, counts_by_size
from coopgame.games.amounts import subset_sums

MOST_CELLS = 1 << 24
MOST_PLAYERS_BY_TYPES = 20_000
MOST_PLAYERS_BY_HALVES = 40


class Absences(NamedTuple):
    """A game in which players of equal weights are one type.

    A coalition is worth 1 if its absentees weigh at most the slack under every rule, and else 0.

    Attributes:
        weights: Integers (types, rules).
        counts: How many players each type has.
        slack: An integer for each rule.
        ramp: There is one rule, and the worth is max(slack + 1 − the absentees' weight, 0).
    """

    weights: np.ndarray
    counts: list[int]
    slack: list[int]
    ramp: bool = False

    @property
    def player_count(self) -> int:
        return sum(self.counts)

    def integer_type(self) -> type:
        """A type that holds any sum of worths over coalitions of one size."""
        bits = self.player_count + (self.slack[0].bit_length() if self.ramp else 0)
        return np.int64 if bits <= 64 else object

    def without_head_counts(self) -> tuple[np.ndarray, list[int], int]:
        """The weights and slack of rules that tell players apart, and the most absentees."""
        most, kept = self.player_count, []
        for rule, (weights, slack) in enumerate(zip(self.weights.T, self.slack, strict=True)):
            if not self.ramp and (weights == weights[0]).all() and weights[0]:
                most = min(most, slack // int(weights[0]))
            else:
                kept.append(rule)
        if not kept:
            return np.zeros((len(self.counts), 1), dtype=np.int64), [0], most
        return self.weights[:, kept], [self.slack[rule] for rule in kept], most


Plan = tuple[float, Callable[[Absences], np.ndarray]]


def cheapest(game: Absences) -> Plan:
    """The least estimated cost, which is `inf` if no way fits in memory, and that way."""
    costs = {
        by_types: _cost_by_types(game),
        by_table: _cost_by_table(game),
        by_halves: _cost_by_halves(game),
    }
    way = min(costs, key=costs.__getitem__)
    return costs[way], way


def binomials(count: int) -> np.ndarray:
    """C(count, k) for k = 0, ..., count, as Python integers."""
    return np.array(list(counts_by_size(count)), dtype=object)


def by_types(game: Absences) -> np.ndarray:
    """Enumerate how many of each type are absent. For few types, whatever their weights."""
    absent = [np.arange(count + 1) for count in game.counts]
    loads = (
        reduce(np.add.outer, [rule[[t]] * numbers for t, numbers in enumerate(absent)])
        for rule in game.weights.T
    )
    if game.ramp:
        worths = np.maximum(game.slack[0] + 1 - next(loads), 0)
    else:
        met = [load <= slack for load, slack in zip(loads, game.slack, strict=True)]
        worths = reduce(np.logical_and, met).astype(np.int8)

    dtype = game.integer_type()
    ways: list[np.ndarray] = [binomials(count).astype(dtype) for count in game.counts]
    totals: np.ndarray = np.zeros((len(game.counts), game.player_count), dtype=dtype)
    for own, count in enumerate(game.counts):
        losses = -np.diff(worths, axis=own)
        cells = np.nonzero(losses)
        others = [*ways[:own], binomials(count - 1).astype(dtype), *ways[own + 1 :]]
        sets = prod(row[numbers] for row, numbers in zip(others, cells, strict=True))
        np.add.at(totals[own], sum(cells), sets * losses[cells].astype(dtype))
    return totals


def _cost_by_types(game: Absences) -> float:
    types, count = len(game.counts), game.player_count
    if count > MOST_PLAYERS_BY_TYPES or (cells := prod(c + 1 for c in game.counts)) > MOST_CELLS:
        return inf
    # Unless the worths are a ramp, only a surface of the grid has losses.
    losses = cells if game.ramp else cells / (max(game.counts) + 1)
    product = 4 if game.integer_type() is np.int64 else 30 + count**1.5 / 30
    load = 100 if game.weights.dtype == object else 4
    return types * (20_000 + count**2 / 10 + cells * load + losses * types * product)


def by_table(game: Absences) -> np.ndarray:
    """Count the sets of absentees by size and weight, once, and then take each type out again."""
    weights, slack, most = game.without_head_counts()
    weights, lengths = weights.astype(np.int64), np.array(slack) + 1
    table: np.ndarray = np.zeros((most + 1, *lengths), dtype=game.integer_type())
    table.flat[0] = 1
    for before, shift in enumerate(np.repeat(weights, game.counts, axis=0)):
        sizes = min(before + 1, most)
        later, earlier = (slice(w, None) for w in shift), map(slice, lengths - shift)
        table[1 : sizes + 1, *later] += table[:sizes, *earlier]
    for axis in [1, 1] if game.ramp else range(1, table.ndim):
        np.cumsum(table, axis=axis, out=table)

    # table[t, x] is now the total worth with t absentees, if the slack were x. Without one player
    # of weight w, it is others[t, x] = table[t, x] − others[t − 1, x − w].
    others = previous = np.zeros((most + 1, len(weights)), dtype=table.dtype)
    for steps in reversed(range(most + 1)):
        left = np.array(slack) - steps * weights  # (types, rules)
        previous, others = others, table[:, *np.maximum(left, 0).T] * (left >= 0).all(axis=1)
        others[1:] -= previous[:-1]
    others[:most] -= previous[:most]
    totals = np.zeros((game.player_count + 1, len(weights)), dtype=table.dtype)
    totals[: most + 1] = others
    return totals[:-1].T


def _cost_by_table(game: Absences) -> float:
    _, slack, most = game.without_head_counts()
    if (cells := (most + 1) * prod(length + 1 for length in slack)) > MOST_CELLS:
        return inf
    count = game.player_count
    addition = 1 if game.integer_type() is np.int64 else 20 + count / 30
    return count * (20_000 + addition * (cells + 3 * most * len(game.counts)))


def by_halves(game: Absences) -> np.ndarray:
    """Match the subsets of one half of the players with those of the other. For any weights."""
    weights, slack, most = game.without_head_counts()
    count, weights = game.player_count, np.repeat(weights, game.counts, axis=0)
    halves = weights[: count // 2], weights[count // 2 :]
    limits = np.array(slack, dtype=weights.dtype)
    # The winning coalitions by number of absentees: those that lack each player, and then all.
    first, second = (_winners(*pair, limits) for pair in (halves, halves[::-1]))
    winners = np.vstack([first[:-1], second])
    winners[:, most + 1 :] = 0
    lacking = winners[np.cumsum(game.counts) - 1]
    return (winners[-1] - lacking)[:, :-1] - lacking[:, 1:]


def _winners(own: np.ndarray, other: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """Winning coalitions (own players + 1, absentees) that lack each player, then all."""
    room, loads = slack - subset_sums(own), subset_sums(other)
    matches = (_sorted_matches if len(slack) == 1 else _compared_matches)(room, loads)
    sizes = np.bitwise_count(np.arange(len(room)))
    winners = np.zeros((len(own) + 1, len(own) + len(other) + 1), dtype=np.int64)
    for size in range(len(own) + 1):
        sets = np.flatnonzero(sizes == size)
        members = as_rows(sets | len(room), len(own) + 1)  # the extra bit is in every set
        counted = np.einsum("sp,st->pt", members, matches(sets), dtype=np.int64)
        winners[:, size : size + len(other) + 1] += counted
    return winners


# Each gives a function from sets of one half to how many of the other's, by size, fit beside them.


def _sorted_matches(room: np.ndarray, loads: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    order = np.argsort(loads[:, 0])
    lighter = np.zeros((len(loads) + 1, len(loads).bit_length()), dtype=np.int32)
    lighter[np.arange(1, len(lighter)), np.bitwise_count(order)] = 1
    np.cumsum(lighter, axis=0, out=lighter)
    places = np.searchsorted(loads[order, 0], room[:, 0], side="right")
    return lambda sets: lighter[places[sets]]


def _compared_matches(room: np.ndarray, loads: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    # Ranks compare as the weights do, and are small integers however large those are.
    ranks = [np.unique(rule, return_inverse=True)[1] for rule in np.vstack([room, loads]).T]
    room, loads = np.split(np.array(ranks, dtype=np.int32), [len(room)], axis=1)
    sizes = np.bitwise_count(np.arange(loads.shape[1]))
    groups = [loads.compress(sizes == size, axis=1) for size in range(sizes.max() + 1)]

    def count(sets: np.ndarray, group: np.ndarray) -> np.ndarray:
        fits = reduce(np.logical_and, map(np.greater_equal.outer, room[:, sets], group))
        return np.bitwise_count(np.packbits(fits, axis=1)).sum(axis=1, dtype=np.int64)

    def matches(sets: np.ndarray) -> np.ndarray:
        chunks = np.split(sets, range(256, len(sets), 256))
        return np.block([[count(chunk, group)[:, None] for group in groups] for chunk in chunks])

    return matches


def _cost_by_halves(game: Absences) -> float:
    if game.ramp or (count := game.player_count) > MOST_PLAYERS_BY_HALVES:
        return inf
    rules = len(game.without_head_counts()[1])
    sorting = count * (30_000 + 2 ** (count / 2) * (200 if game.weights.dtype == object else 25))
    return sorting if rules == 1 else sorting + 10_000 * count**2 + 0.6 * rules * 2**count
