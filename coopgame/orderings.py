"""Admissible orderings of a partial order, drawn exactly uniformly and in opposed pairs.

Give each item a time between 0 and 1, uniformly among the times that keep the order. Sorting by
time then gives every admissible ordering the same chance. The second of a pair is made from
1 − u wherever the first used the random number u, so unconstrained items arrive in reverse.
"""

from __future__ import annotations

from collections import defaultdict
from math import inf

import numpy as np

from coopgame.partial_order import PartialOrder, PrefixCounter, members
from coopgame.prefixes import Lattice, listable_count

# Coupling takes about the square of the longest chain in sweeps, so deep orders are walked.
DEEP = 5
FIRST_SWEEPS = 16
# Items times pairs that are coupled at once, to stay in the processor's cache.
COUPLED_CELLS = 1 << 14


class ArrivalTimes:
    """Draws times. Only pieces that split neither into strands nor into stages take any work."""

    def __init__(self, order: PartialOrder) -> None:
        self._count = order.count
        # Each step ranks some items: a piece by its sampler, or stages by their earlier times.
        self._steps: list[tuple[np.ndarray, _Coupling | _Walk | np.ndarray]] = []
        bound, order = order.bound()
        waiting = order.strands(order.everything)
        while waiting:
            if (strand := waiting.pop()).bit_count() == 1:
                continue
            if len(stages := order.stages(strand)) == 1:
                self._steps.append((bound[list(members(strand))], _sampler(order, strand)))
                continue
            numbers = np.repeat(np.arange(len(stages)), [stage.bit_count() for stage in stages])
            items = [item for stage in stages for item in members(stage)]
            self._steps.append((bound[items], numbers))
            waiting += [part for stage in stages for part in order.strands(stage)]

    def draw(self, pairs: int, rng: np.random.Generator) -> np.ndarray:
        """Times (pairs, 2, items)."""
        times = _opposed(rng.random((pairs, self._count)))
        for items, step in reversed(self._steps):  # the innermost first
            if isinstance(step, np.ndarray):
                within = times[..., items]
                orderings = np.lexsort([within, np.broadcast_to(step, within.shape)])
            else:
                orderings = step.draw(pairs, rng)
            fresh = np.sort(_opposed(rng.random((pairs, len(items)))))
            np.put_along_axis(times, items[orderings], fresh, axis=2)
        return times


def _sampler(order: PartialOrder, strand: int) -> _Coupling | _Walk:
    before = order.matrix(strand)
    depths = np.zeros(len(before), dtype=int)
    for item in np.argsort(before.sum(axis=0)):
        depths[item] = depths[before[:, item]].max(initial=-1) + 1
    if depths.max() >= DEEP and listable_count(order, strand, PrefixCounter()) < inf:
        return _Walk(before)
    return _Coupling(before, depths)


class _Walk:
    """Picks each next item with its exact chance, from the list of all prefixes."""

    def __init__(self, before: np.ndarray) -> None:
        self._lattice = Lattice(before)

    def draw(self, pairs: int, rng: np.random.Generator) -> np.ndarray:
        lattice, count = self._lattice, len(self._lattice.bits)
        uniforms = _opposed(rng.random((pairs, count))).reshape(-1, count)
        orderings = np.empty(uniforms.shape, dtype=int)
        keys = np.zeros(2 * pairs, lattice.bits.dtype)
        for size in range(count):
            at = lattice.starts[size] + np.searchsorted(lattice.keys[size], keys)
            bounds = np.cumsum(lattice.turns[:, at] * ~lattice.held[:, at], axis=0)
            reached = (bounds > 0) & (bounds >= uniforms[:, size] * bounds[-1])
            orderings[:, size] = reached.argmax(axis=0)
            keys |= lattice.bits[orderings[:, size]]
        return orderings.reshape(pairs, 2, count)


class _Coupling:
    """Coupling from the past (Propp and Wilson, 1996), which needs no counting.

    A sweep redraws each time uniformly between those of the item's neighbours. That keeps the
    distribution, and later times stay later. So runs from all zeros and from all ones enclose a
    run that has gone on forever, and once they are close enough they give away its ordering.
    """

    def __init__(self, before: np.ndarray, depths: np.ndarray) -> None:
        self._count = count = len(before)
        paths = before.astype(np.float32)
        adjacent = before & (paths @ paths == 0)
        alike = defaultdict(list)
        for item in range(count):
            # Two more rows hold the times 0 and 1, for items that lack a neighbour.
            earlier = np.flatnonzero(adjacent[:, item]).tolist() or [count]
            later = np.flatnonzero(adjacent[item]).tolist() or [count + 1]
            alike[depths[item], len(earlier), len(later)].append((item, earlier, later))
        self._groups = [list(map(np.array, zip(*alike[key], strict=True))) for key in sorted(alike)]

    def draw(self, pairs: int, rng: np.random.Generator) -> np.ndarray:
        most = max(COUPLED_CELLS // self._count, 1)
        sizes = [min(most, pairs - start) for start in range(0, pairs, most)]
        return np.concatenate([self._settled(size, rng) for size in sizes])

    def _settled(self, pairs: int, rng: np.random.Generator) -> np.ndarray:
        orderings = np.empty((pairs, 2, self._count), dtype=int)
        pending = np.arange(pairs)
        epochs: list[tuple[int, int, np.ndarray]] = []
        while len(pending):
            # Start twice as far back. The later sweeps must reuse their random numbers.
            sweeps = sum(epoch[0] for epoch in epochs) or FIRST_SWEEPS
            epochs.insert(0, (sweeps, int(rng.integers(2**63)), pending))
            low, high = self._bounds(epochs, pending)
            orderings[pending] = found = np.argsort(low)
            low, high = (np.take_along_axis(bound, found, axis=2) for bound in (low, high))
            pending = pending[(high[..., :-1] > low[..., 1:]).any(axis=(1, 2))]
        return orderings

    def _bounds(self, epochs: list[tuple[int, int, np.ndarray]], pending: np.ndarray) -> np.ndarray:
        """The lowest and highest times (2, pending pairs, 2, items) that the sweeps can end in."""
        times = np.zeros((self._count + 2, 2, 2, len(pending)))  # items, bounds, sides, pairs
        times[: self._count, 1] = times[-1] = 1
        for sweeps, seed, drawn_for in epochs:
            rng, columns = np.random.default_rng(seed), np.searchsorted(drawn_for, pending)
            for _ in range(sweeps):
                uniforms = _opposed(rng.random((self._count, len(drawn_for))).take(columns, axis=1))
                for items, earlier, later in self._groups:
                    start, end = times[earlier].max(axis=1), times[later].min(axis=1)
                    times[items] = start + uniforms[items, None] * (end - start)
        return times[: self._count].transpose(1, 3, 2, 0)


def _opposed(uniforms: np.ndarray) -> np.ndarray:
    return np.stack([uniforms, 1 - uniforms], axis=1)
