"""Sampling of paired orderings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from coopgame.errors import InputError
from coopgame.requests import (
    BySize,
    Normalized,
    OrderingAverage,
    Position,
    Request,
    Semivalue,
)
from coopgame.solvers.draws import Draws
from coopgame.solvers.evaluator import BATCH_MEMBERSHIPS, FEWEST_BATCHES
from coopgame.solvers.link_orderings import LinkOrderings
from coopgame.solvers.sampling import Estimate, Estimator, Sampler
from coopgame.solvers.size_sample import SizeSample

if TYPE_CHECKING:
    from coopgame.solvers.evaluator import Evaluator


@dataclass(frozen=True)
class Permutation(Sampler):
    """Average marginal contributions over random orderings, each paired with its reverse.

    The estimate is unbiased. In every run the values sum to v(N) − v(∅) and a null player gets
    0, and games with only pairwise interactions are solved exactly. A pair of orderings costs
    2(n − 1) evaluations; standard errors need two pairs, and are infinite from one.

    With precedence or unions, the second of a pair is an admissible ordering opposed to the
    first. Contributions by size take n(n − 1) evaluations a draw, unless the game has a hook.

    Other semivalues, such as Banzhaf's, need only the start of each ordering: a coalition whose
    size is drawn by the weights, and which informs every player's value. That estimate is unbiased
    too, but gives a null player 0 only on average. It is exact if the budget covers all coalitions.

    Args:
        budget: The most evaluations to use. By default 200 a player, or 100,000 a player if
            `rtol` is given.
        rtol: Stop once every 95% interval's half-width is at most `rtol` times the largest
            absolute value.

    References:
        Castro, Gómez and Tejada (2009), Polynomial calculation of the Shapley value based on
        sampling.

    Examples:
        >>> import coopgame as cg
        >>> game = cg.Game.from_batch(50, lambda rows: rows.sum(axis=1) ** 2)
        >>> cg.shapley(game, method=cg.Permutation(budget=1_000), rng=0)[7]
        50.0
    """

    name = "permutation sampling"

    def serves(self, request: Request) -> bool:
        return isinstance(request, OrderingAverage | Semivalue | Normalized | Position)

    def least_budget(self, player_count: int) -> int:
        return 2 * player_count

    def start(
        self, evaluator: Evaluator, request: Any, ends: np.ndarray, rng: np.random.Generator
    ) -> Estimator:
        if isinstance(request, BySize):
            return _Circles(evaluator, request, ends, rng, ceiling=self.budget or np.inf)
        if isinstance(request, Position):
            return LinkOrderings(evaluator, request, ends, rng)
        if not isinstance(request, OrderingAverage):
            return SizeSample(evaluator, request, ends, rng)
        return _PairedOrderings(evaluator, request, ends, rng)


class _PairedOrderings:
    def __init__(
        self,
        evaluator: Evaluator,
        request: OrderingAverage,
        ends: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._evaluator, self._request, self._ends, self._rng = evaluator, request, ends, rng
        self._count = len(evaluator.players)
        self._shape = (self._count, *ends.shape[1:])
        self._draws = Draws()

    def spend(self, budget: int) -> Estimate:
        if self._count == 1:
            gain = np.diff(self._ends, axis=0).reshape(self._shape)
            return Estimate(gain, np.zeros_like(gain), np.inf)
        self._sample(budget)
        return self._draws.estimate(scale=np.abs(self._ends).max(axis=0))

    def _sample(self, budget: int) -> None:
        while (orderings := self._next_orderings(budget, self._pairs_at_once)) is not None:
            estimates = self._own_estimates(orderings)
            if estimates is None:
                estimates = marginal_contributions(self._evaluator, orderings, self._ends)
            self._add_pairs(estimates)

    @property
    def _pairs_at_once(self) -> int:
        # Several batches at a time keep workers busy, within the memory that coalitions may take.
        evaluator, count = self._evaluator, self._count
        at_once = min(FEWEST_BATCHES * evaluator.batch_size, 4 * evaluator.capacity)
        return max(min(at_once, 4 * BATCH_MEMBERSHIPS // count) // (2 * (count - 1)), 1)

    def _next_orderings(self, budget: int, most_pairs: int) -> np.ndarray | None:
        if not (affordable := (budget - self._evaluator.evaluations) // (2 * (self._count - 1))):
            return None
        pairs = self._request.draw_pairs(self._count, min(affordable, most_pairs), self._rng)
        return pairs.reshape(-1, self._count)

    def _own_estimates(self, orderings: np.ndarray) -> np.ndarray | None:
        estimates = self._evaluator.ordering_estimates(orderings, self._request)
        if estimates is not None and estimates.shape[1:] != self._shape:
            raise InputError(
                f"ordering_estimates gave shape {estimates.shape} for the {self._request.name}, "
                f"not {(len(orderings), *self._shape)}; return None for a request it does not know"
            )
        return estimates

    def _add_pairs(self, estimates: np.ndarray) -> None:
        self._draws.add((estimates[::2] + estimates[1::2]).astype(float) / 2)


class _Circles(_PairedOrderings):
    """Contributions by size: from the game's hook, or else from players seated in a circle.

    One ordering shows each player at one size only. Its n rotations show each at every size, and
    their reverses pass through the same coalitions, the arcs of the circle, at no further cost.
    """

    def __init__(self, *arguments: Any, ceiling: float) -> None:
        super().__init__(*arguments)
        self._shape = (self._count, *self._shape)
        self._ceiling = ceiling
        self._declined = False

    def _sample(self, budget: int) -> None:
        count, at_once = self._count, max(self._pairs_at_once // self._count, 1)
        while not self._declined:
            if (orderings := self._next_orderings(budget, at_once)) is None:
                return
            if (estimates := self._own_estimates(orderings)) is None:
                self._declined = True
            else:
                self._add_pairs(estimates)
        cost = count * (count - 1)
        if not self._draws.count:  # there is no estimate before the first circle
            budget = max(budget, least := self._evaluator.evaluations + cost)
            if least > self._ceiling:
                raise InputError(
                    f"a budget of {self._ceiling:,} is too small: contributions by size need at "
                    f"least {least:,} evaluations for {count:,} players"
                )
        while (circles := min((budget - self._evaluator.evaluations) // cost, at_once)) > 0:
            self._draws.add(self._around(self._request.draw_pairs(count, circles, self._rng)[:, 0]))

    def _around(self, circles: np.ndarray) -> np.ndarray:
        """The mean of joining an arc at its two ends: (circles, players, sizes, *outputs)."""
        seats = np.arange(count := self._count)
        seated = circles.argsort(axis=1)
        rotations = ((seated[:, None] - seats[:, None]) % count).reshape(-1, count)  # arrivals
        parts = np.array_split(rotations, -(-len(rotations) // (2 * self._pairs_at_once)))
        arcs = np.concatenate([_chain_worths(self._evaluator, part, self._ends) for part in parts])
        arcs = arcs.reshape(len(circles), count, *arcs.shape[1:])  # by first seat and length
        at_start = arcs[:, :, 1:] - np.roll(arcs, -1, axis=1)[:, :, :-1]
        at_end = np.diff(arcs, axis=2)[:, (seats[:, None] - seats) % count, seats]
        return ((at_start + at_end) / 2)[np.arange(len(circles))[:, None], seated]


def marginal_contributions(
    evaluator: Evaluator, orderings: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """What each player adds on arriving: (orderings, players, *outputs), in player order."""
    arrivals = np.argsort(orderings, axis=1)
    gains = np.diff(_chain_worths(evaluator, arrivals, ends), axis=1)
    return gains[np.arange(len(orderings))[:, None], arrivals]


def _chain_worths(evaluator: Evaluator, arrivals: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The worths (orderings, players + 1, *outputs) of the first 0, 1, ... players to arrive."""
    length, count = arrivals.shape
    narrow = np.min_scalar_type(count)  # comparing narrow integers is several times faster
    arrivals, sizes = arrivals.astype(narrow)[:, None], np.arange(count, dtype=narrow)[:, None]
    chains = np.empty((length, count + 1, *ends.shape[1:]))
    chains[:, 0], chains[:, -1] = ends
    # All sizes go at once, short of thousands of players.
    step = max(8 * BATCH_MEMBERSHIPS // arrivals.size, 1)
    for start in range(1, count, step):
        prefixes = arrivals < sizes[start : start + step]
        inner = chains[:, start : start + prefixes.shape[1]]
        inner[:] = evaluator.worths(prefixes.reshape(-1, count)).reshape(inner.shape)
    return chains
