"""Choose between enumeration and sampling, and solve a model's games."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import coopgame as cg
from coopgame import requests
from coopgame.plugins._importance.subset_game import SubsetGame

# Enumerate while that takes up to about this long, and otherwise sample for about this long.
# Times come from the games' cost estimates and never from a clock, so results repeat.
EXACT_SECONDS, SAMPLING_SECONDS = 6.0, 2.0
THREADS_SECONDS = 0.005
FEWEST_PAIRS, MOST_PAIRS = 16, 10_000
# A smaller total is rounding, and has no shares.
LEAST_TOTAL = 1e-14


@dataclass(frozen=True)
class Solving:
    """How games with the same players are solved.

    Attributes:
        request: The Shapley value, or its mean over restricted orderings.
        method: The caller's solver, which is always obeyed; `None` leaves the choice to this.
        n_jobs: How many threads may work.
    """

    request: requests.Request
    method: cg.Solver | None
    n_jobs: int

    def choose(self, game: Any, copies: int = 1) -> cg.Solver:
        """The solver for `game`, when `copies` outputs as costly as its own are to be solved."""
        if self.method is not None:
            return self.method
        if self.is_enumerable(game, copies):
            return cg.Exact()
        pairs = SAMPLING_SECONDS / (2 * copies * game.costs.ordering)
        return paired(game, int(np.clip(pairs, FEWEST_PAIRS, MOST_PAIRS)))

    def is_enumerable(self, game: Any, copies: int) -> bool:
        """Whether that many outputs can be solved exactly in seconds."""
        count = getattr(self.request, "coalition_count", None)
        seconds = game.costs.enumeration if count is None else count * game.costs.coalition
        return bool(copies * seconds <= EXACT_SECONDS)

    def solve(
        self, game: cg.Game, method: cg.Solver, rng: Any, request: requests.Request | None = None
    ) -> cg.Allocation:
        """The values, as floats."""
        # Interpreted loops look slow to the solver's clock, but would not repay loading threads.
        is_small = isinstance(game, SubsetGame) and game.seconds_to_enumerate < THREADS_SECONDS
        n_jobs = 1 if is_small and isinstance(method, cg.Exact) else self.n_jobs
        found = cg.solve(game, request or self.request, method=method, rng=rng, n_jobs=n_jobs)
        if found.values.dtype != object:
            return found
        baseline = np.asarray(found.baseline, dtype=float)
        return replace(found, values=found.values.astype(float), baseline=baseline)


def paired(game: cg.Game, pairs: int) -> cg.Permutation:
    """The sampler that draws this many pairs of orderings."""
    return cg.Permutation(budget=2 + 2 * pairs * max(len(game.players) - 1, 1))


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks along the last axis, 1 for the largest; values equal but for rounding tie."""
    rounding = 1e-11 * abs(values).max(axis=-1, keepdims=True)
    order = np.argsort(-values, axis=-1)
    ordered = np.take_along_axis(values, order, axis=-1)
    is_new = np.diff(ordered, axis=-1, prepend=np.inf) < -rounding
    places = np.maximum.accumulate(is_new * np.arange(1, values.shape[-1] + 1), axis=-1)
    return np.take_along_axis(places, np.argsort(order, axis=-1), axis=-1)


def shares(values: np.ndarray) -> np.ndarray:
    """Values over their total, along the last axis; NaN unless there is a total to share."""
    totals = values.sum(axis=-1, keepdims=True)
    return values / np.where(totals > LEAST_TOTAL, totals, np.nan)
