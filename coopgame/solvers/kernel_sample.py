"""A sample of coalitions, stratified by size, each paired with its complement."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from coopgame.errors import TooLarge

if TYPE_CHECKING:
    from coopgame.solvers.evaluator import Evaluator

# The pairs of a stratum smaller than this can be numbered.
COUNTABLE = 1 << 62
# Multiples of this, modulo 1, spread evenly however few are taken.
GOLDEN_RATIO = (1 + 5**0.5) / 2
# A stratum is balanced while it has this many times the pairs drawn, so that repeats are rare.
ROOMY = 20
# More rounds of balancing than this gain little.
MOST_ROUNDS = 8
# A random pair keeps two given players together two times in three, which is the likeliest way to
# lose rank. With 2n pairs and this many more, the chance that all of them do is below 1e-12.
# The fit checks the rank all the same.
SPARE_PAIRS = 64
# The fit inverts a matrix of players by players, and the sample holds budget × players booleans.
MOST_PLAYERS, MOST_MEMBERSHIPS = 10_000, 4_000_000_000


class PairSample:
    """Distinct pairs of a coalition and its complement, with their worths. It can be extended.

    A pair is known by its smaller coalition, and the pairs of one size form a stratum. All sizes
    share the budget equally, each until it has no pairs left. Where there is room to choose, the
    coalitions are balanced. A small sample starts with all the single players, so that a linear
    fit has full rank. The sample treats all players alike and never depends on the worths.

    Attributes:
        coalitions: The smaller coalition of each pair, as boolean rows (pairs, players).
        sizes: Their sizes (pairs,).
        worths: Of each coalition and of its complement (pairs, 2, *outputs).
    """

    def __init__(self, evaluator: Evaluator, rng: np.random.Generator) -> None:
        self._evaluator, self._rng = evaluator, rng
        self._count = count = len(evaluator.players)
        self._binomials = _binomials(count)
        # Indexed by size. A pair of halves is known by the half without the last player.
        self._capacities = np.full(count // 2 + 1, COUNTABLE)
        self._capacities[: self._binomials.shape[1]] = self._binomials[count]
        self._capacities[0] = 0
        self._sizes_covered = np.where(2 * np.arange(count // 2 + 1) == count, 1, 2)
        self._capacities[(self._sizes_covered == 1) & (self._capacities < COUNTABLE)] //= 2
        self._drawn = np.zeros_like(self._capacities)
        self._singles_first = False

        self.coalitions = np.empty((0, count), dtype=bool)
        self.sizes = np.empty(0, dtype=np.int64)
        self.worths = np.empty((0, 2, *(evaluator.outputs or ())))

    @property
    def is_complete(self) -> bool:
        """Whether the sample holds every pair."""
        return bool((self._drawn == self._capacities).all())

    def extend(self, budget: int) -> None:
        """Draw and evaluate more pairs, until the evaluator has used `budget` or none are left."""
        more = (budget - self._evaluator.evaluations) // 2
        pairs = min(len(self.sizes) + more, sum(self._capacities.tolist()))
        if pairs <= len(self.sizes):
            return
        if self._count > MOST_PLAYERS or 2 * pairs * self._count > MOST_MEMBERSHIPS:
            raise TooLarge(
                f"a sample of {2 * pairs:,} coalitions of {self._count:,} players is too large to "
                f"hold (at most {MOST_PLAYERS:,} players, and {MOST_MEMBERSHIPS:,} for the two "
                "multiplied); use cg.Permutation, which holds none"
            )
        self._singles_first |= pairs < 2 * self._count + SPARE_PAIRS
        wanted = self._allot(pairs)
        self._add_balanced(np.where(wanted <= self._capacities // ROOMY, wanted - self._drawn, 0))
        self._add_uniform(wanted - self._drawn)

        new = self.coalitions[len(self.worths) :]
        both = np.stack([new, ~new], axis=1).reshape(-1, self._count)
        worths = self._evaluator.worths(both).astype(float, copy=False)
        self.worths = np.concatenate([self.worths, worths.reshape(-1, *self.worths.shape[1:])])

    def size_shares(self) -> np.ndarray:
        """How many of the sizes 1, ..., n − 1 each pair stands for (pairs,).

        A size that has no pair yet is represented by the nearest that has.
        """
        present = np.flatnonzero(self._drawn)
        nearest = np.searchsorted((present[1:] + present[:-1]) / 2, np.arange(1, len(self._drawn)))
        covered = np.bincount(present[nearest], self._sizes_covered[1:])
        return covered[self.sizes] / self._drawn[self.sizes]

    def weights(self) -> np.ndarray:
        """Each pair's weight in Kernel SHAP's regression (pairs,)."""
        return self.size_shares() / (self.sizes * (self._count - self.sizes))

    def unseen_shares(self) -> np.ndarray:
        """The part of each pair's stratum that is not in the sample (pairs,)."""
        return 1 - self._drawn[self.sizes] / self._capacities[self.sizes]

    def _allot(self, pairs: int) -> np.ndarray:
        """How many of the first `pairs` pairs each size gets: never fewer as `pairs` grows."""
        # Sizes take turns at a steady pace, out of step, so that a small sample spans them all.
        strata = np.arange(len(self._capacities))
        pace, delay = self._sizes_covered, strata * GOLDEN_RATIO % 1
        horizon = pairs // self._count + 1
        while True:
            turns = np.minimum(np.ceil(horizon * pace - delay).astype(np.int64), self._capacities)
            if self._singles_first:
                turns[1] = self._capacities[1]
            if turns.sum() >= pairs:
                break
            horizon *= 2
        sizes = np.repeat(strata, turns)
        turn = np.arange(len(sizes)) - (turns.cumsum() - turns)[sizes]
        times = np.where(
            self._singles_first & (sizes == 1), -1, (turn + delay[sizes]) / pace[sizes]
        )
        return np.bincount(sizes[np.argpartition(times, pairs - 1)[:pairs]], minlength=len(strata))

    def _add_balanced(self, numbers: np.ndarray) -> None:
        """Add this many balanced pairs of each size, less any repeats."""
        if not numbers.any():
            return
        sizes = np.repeat(np.arange(len(numbers)), numbers)
        new = _balanced(sizes, self._count, self._rng)
        new[(2 * sizes == self._count) & new[:, -1]] ^= True
        packed = np.packbits(np.concatenate([self.coalitions, new]), axis=1)
        _, firsts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)
        fresh = np.sort(firsts)[len(self.sizes) :] - len(self.sizes)
        self._add(new[fresh], sizes[fresh])

    def _add_uniform(self, numbers: np.ndarray) -> None:
        """Add this many pairs of each countable size, at random from those that are left."""
        numbers = numbers[: self._binomials.shape[1]]
        if not numbers.any():
            return
        ranks = [self._free_ranks(size, number) for size, number in enumerate(numbers) if number]
        sizes = np.repeat(np.arange(len(numbers)), numbers)
        self._add(_unrank(np.concatenate(ranks), sizes, self._binomials), sizes)

    def _free_ranks(self, size: int, number: int) -> np.ndarray:
        ranks = self._rng.choice(self._capacities[size] - self._drawn[size], number, replace=False)
        if self._drawn[size]:
            taken = np.sort(_rank(self.coalitions[self.sizes == size], self._binomials))
            # From a position among the free ranks to the rank: step over the taken ones below it.
            ranks += np.searchsorted(taken - np.arange(len(taken)), ranks, side="right")
        return ranks

    def _add(self, coalitions: np.ndarray, sizes: np.ndarray) -> None:
        self.coalitions = np.concatenate([self.coalitions, coalitions])
        self.sizes = np.concatenate([self.sizes, sizes])
        self._drawn += np.bincount(sizes, minlength=len(self._drawn))


def _balanced(sizes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Coalitions of these sizes, in which players and couples of players occur about equally often.

    Each takes the players with the lowest random scores. Round by round, the scores lean towards
    the directions that the coalitions so far have covered least.
    """
    coalitions = np.empty((len(sizes), count), dtype=bool)
    # Each round inverts a matrix, which only pays with enough rows.
    length = max(-(-len(sizes) // MOST_ROUNDS), count // 2)
    covered = np.eye(count)  # starting from less, the rounds overshoot
    shares = sizes[:, None] / count
    spreads = np.sqrt(shares * (1 - shares) * len(sizes))
    for start in range(0, len(sizes), length):
        block = slice(start, start + length)
        rows = coalitions[block]
        scores = rng.standard_normal(rows.shape)
        if start:
            scores = _leaning(scores, covered)
        places = np.arange(len(rows))[:, None], scores.argsort(axis=1)
        rows[places] = np.arange(count) < sizes[block, None]
        if start + length < len(sizes):
            standardised = (rows - shares[block]) / spreads[block]
            covered += standardised.T @ standardised
    return coalitions


def _leaning(scores: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """scores × covered⁻⁴. Solving is quicker than inverting only for fewer rows than players."""
    square = covered @ covered
    if len(scores) < len(covered):
        return np.linalg.solve(square @ square, scores.T).T
    return scores @ np.linalg.inv(square @ square)


@lru_cache(maxsize=8)
def _binomials(count: int) -> np.ndarray:
    """C(players, size) as (count + 1, sizes), for the sizes up to count/2 that are countable."""
    columns = [np.ones(count + 1, dtype=np.int64)]
    while len(columns) <= count // 2 and columns[-1][:-1].sum(dtype=float) < COUNTABLE:
        columns.append(np.concatenate([[0], columns[-1][:-1].cumsum()]))
    return np.stack(columns, axis=1)


def _rank(coalitions: np.ndarray, binomials: np.ndarray) -> np.ndarray:
    """The place of each coalition, in binary order, among those of its size."""
    players = np.arange(coalitions.shape[1])
    return np.sum(binomials[players, coalitions.cumsum(axis=1)], axis=1, where=coalitions)


def _unrank(ranks: np.ndarray, sizes: np.ndarray, binomials: np.ndarray) -> np.ndarray:
    """The coalitions that have these ranks among those of their sizes, which ascend."""
    ranks = ranks.copy()
    coalitions = np.zeros((len(ranks), len(binomials) - 1), dtype=bool)
    for place in range(sizes[-1], 0, -1):  # each coalition's last member first
        rows = np.arange(sizes.searchsorted(place), len(sizes))
        members = binomials[:, place].searchsorted(ranks[rows], side="right") - 1
        coalitions[rows, members] = True
        ranks[rows] -= binomials[members, place]
    return coalitions
