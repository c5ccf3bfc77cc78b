"""Who must come before whom: a partial order, its pieces, and the number of its prefixes.

An ordering is *admissible* if it keeps the order. A *prefix* is a set that can start one: it
holds everything that comes before its members. Sets of items are bit masks in Python's integers.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from graphlib import TopologicalSorter
from math import inf

import numpy as np

# Counting prefixes is #P-hard, so it gives up after this many looks at an item.
MOST_COUNTING_STEPS = 80_000


class PartialOrder:
    """Items 0, ..., count − 1, with pairs (earlier, later). A cycle raises `CycleError`.

    The sets for each item take count² bits in all, so they are made only when they are needed.

    Attributes:
        everything: The set of all items.
    """

    def __init__(self, count: int, pairs: Iterable[tuple[int, int]]) -> None:
        self.count, self.everything = count, (1 << count) - 1
        before: dict[int, list[int]] = {}
        for earlier, later in pairs:
            before.setdefault(later, []).append(earlier)
        ordering = TopologicalSorter(before).static_order()
        # Each pair follows all that lead to its earlier item.
        self._pairs = [(earlier, later) for later in ordering for earlier in before.get(later, ())]

    @cached_property
    def up_to(self) -> list[int]:
        """For each item, the set of itself and all that must come before it."""
        return _reached(self.count, self._pairs)

    @cached_property
    def onward(self) -> list[int]:
        """For each item, the set of itself and all that must come after it."""
        return _reached(self.count, [(later, earlier) for earlier, later in self._pairs[::-1]])

    @cached_property
    def related(self) -> list[int]:
        """For each item, the set of itself and all that must come before or after it."""
        return [a | b for a, b in zip(self.up_to, self.onward, strict=True)]

    def bound(self) -> tuple[np.ndarray, PartialOrder]:
        """The items that are in some pair, ascending, and the order among these alone."""
        items, places = np.unique(np.array(self._pairs, dtype=int), return_inverse=True)
        earlier, later = places.reshape(-1, 2).T.tolist()
        return items, PartialOrder(len(items), zip(earlier, later, strict=True))

    def strands(self, items: int) -> list[int]:
        """`items` cut into the smallest sets between which the order says nothing."""
        return _connected(items, self.related)

    def stages(self, items: int) -> list[int]:
        """`items` cut into the smallest sets that each come wholly before the next."""
        stages = _connected(items, {item: ~self.related[item] for item in members(items)})
        return sorted(stages, key=lambda stage: self.up_to[next(members(stage))].bit_count())

    def matrix(self, items: int) -> np.ndarray:
        """Booleans (items, items): whether the row must come before the column."""
        chosen = list(members(items))
        rows = [[self.onward[a] >> b & 1 and a != b for b in chosen] for a in chosen]
        return np.array(rows, dtype=bool)


class PrefixCounter:
    """Counts prefixes, within one allowance of work for all that it is asked."""

    def __init__(self) -> None:
        self._steps = 0
        self._known: dict[tuple[PartialOrder, int], float] = {}

    def count(self, order: PartialOrder, items: int) -> float:
        """How many prefixes `items` have, with none and all of them; `inf` if it gives up."""
        if self._steps > MOST_COUNTING_STEPS:
            return inf
        self._steps += items.bit_count()
        total = 1.0
        for strand in order.strands(items):
            if strand.bit_count() <= 2:
                total *= strand.bit_count() + 1
                continue
            if (order, strand) not in self._known:
                # A prefix lacks the pivot and all after it, or has the pivot and all before it.
                pivot = _most_related(order, strand)
                lacking = self.count(order, strand & ~order.onward[pivot])
                having = self.count(order, strand & ~order.up_to[pivot])
                self._known[order, strand] = lacking + having
            total *= self._known[order, strand]
        return total


def members(items: int) -> Iterator[int]:
    """The items of a set, in ascending order."""
    while items:
        lowest = items & -items
        yield lowest.bit_length() - 1
        items ^= lowest


def _reached(count: int, steps: Iterable[tuple[int, int]]) -> list[int]:
    sets = [1 << item for item in range(count)]
    for source, target in steps:
        sets[target] |= sets[source]
    return sets


def _most_related(order: PartialOrder, items: int) -> int:
    return max(
        members(items),
        key=lambda i: (order.up_to[i] & items).bit_count() * (order.onward[i] & items).bit_count(),
    )


def _connected(items: int, neighbours: Sequence[int] | Mapping[int, int]) -> list[int]:
    pieces = []
    while items:
        before = items
        waiting = items & -items
        items ^= waiting
        while waiting and items:
            item = waiting.bit_length() - 1
            reached = neighbours[item] & items
            waiting ^= reached | 1 << item
            items ^= reached
        pieces.append(before ^ items)
    return pieces
