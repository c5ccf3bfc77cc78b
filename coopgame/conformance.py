"""A check that a game keeps the contract that solvers rely on."""

from __future__ import annotations

from fractions import Fraction
from itertools import permutations
from typing import Any

import numpy as np

from coopgame.allocation import Allocation
from coopgame.coalitions import as_rows, describe
from coopgame.errors import InputError, TooLarge
from coopgame.game import Game, evaluate_checked
from coopgame.requests import (
    Banzhaf,
    BySize,
    GivenSizeWeights,
    OrderingAverage,
    Request,
    Restricted,
    Shapley,
)
from coopgame.solvers.evaluator import BATCH_MEMBERSHIPS, Evaluator
from coopgame.solvers.exact import Exact
from coopgame.solvers.permutation import Permutation
from coopgame.solvers.protocol import solve
from coopgame.solvers.sampling import as_generator

MOST_PLAYERS_ENUMERATED = 14
MOST_PLAYERS_PERMUTED = 6
# A sampled reference reads 200 n² booleans.
MOST_PLAYERS_SAMPLED = 2_000
SAMPLED_PAIRS = 100
# A sampled comparison fails beyond this many standard errors, so that false alarms are rare.
ALARM = 6


def check_game(game: Game, *, rng: Any = 0, rtol: float = 1e-8) -> None:
    """Raise `InputError` unless a game's worths repeat and its hooks agree with `evaluate`.

    Worths are compared on random coalitions, asked for twice, in another order and alone. Closed
    forms are held against enumeration up to 14 players, and ordering estimates against all
    orderings up to 6; in larger games both are held against sampling. Each hook is asked for the
    Shapley value, for contributions by size, and for values with precedence and with unions.
    Closed forms are also asked for the Banzhaf value and for one other semivalue. A game that
    defines either of these two hooks may have up to 2,000 players.

    Args:
        game: The game to check.
        rng: A seed or a NumPy generator.
        rtol: The difference allowed, relative to the spread of the worths.

    Examples:
        >>> import random
        >>> check_game(Game.from_function(3, lambda coalition: random.random()))
        Traceback (most recent call last):
        coopgame.errors.InputError: the game's worths do not repeat: ...
    """
    check = _Check(game, as_generator(rng), rtol)
    check.worths_repeat()
    check.blocks()
    if not (hooks := [h for h in ("closed_form", "ordering_estimates") if _defines(game, h)]):
        return
    if check.count > MOST_PLAYERS_SAMPLED:
        raise TooLarge(
            f"checking {hooks[0]} is limited to {MOST_PLAYERS_SAMPLED:,} players, not "
            f"{check.count:,}; check a smaller game of the same class"
        )
    for request in _requests(check.count):
        check.closed_form(request)
        if "ordering_estimates" in hooks:
            check.ordering_estimates(request)
    check.closed_form(Banzhaf())
    rising = (Fraction(2 * size + 1, check.count**2) for size in range(check.count))
    check.closed_form(GivenSizeWeights(tuple(rising)))


def _defines(game: Game, hook: str) -> bool:
    return getattr(getattr(game, hook), "__func__", None) is not getattr(Game, hook)


def _requests(count: int) -> list[OrderingAverage]:
    if count == 1:
        return [Shapley(), BySize()]
    # Structures that bind many players, so that a hook which ignores them is far off.
    precedence = [(later + 1, later) for later in range(0, count - 1, 2)]
    unions = [range(0, count, 3), range(1, count, 3)]
    return [
        Shapley(),
        BySize(),
        Restricted.of(count, precedence=precedence),
        Restricted.of(count, unions, precedence=[(1, 0)]),
    ]


def _all_orderings(count: int, request: Request) -> np.ndarray:
    """The orderings that a request draws, which are all equally likely."""
    orderings = np.array(list(permutations(range(count))))
    if not isinstance(request, Restricted):
        return orderings
    kept = np.count_nonzero(np.diff(request.union_of[orderings]), axis=1) < len(request.unions)
    arrivals = np.argsort(orderings)
    for earlier, later in request.precedence:
        kept &= arrivals[:, earlier] < arrivals[:, later]
    return orderings[kept]


class _Check:
    def __init__(self, game: Game, rng: np.random.Generator, rtol: float) -> None:
        self.game, self.rng = game, rng
        self.players = Evaluator(game).players
        self.count = len(self.players)
        self.without_hooks = Game.from_batch(self.players, game.evaluate, kind=game.kind)
        self.references: dict[Request, Allocation] = {}
        # Sizes spread from the empty coalition to the grand one.
        self.sample = rng.random((32, self.count)) < np.linspace(0, 1, 32)[:, None]
        self.worths = self._evaluate(self.sample)
        self.outputs = self.worths.shape[1:]
        rounding = 1e-14 * np.abs(self.worths).max(axis=0)
        self.tolerance = rtol * np.ptp(self.worths, axis=0) + rounding

    def worths_repeat(self) -> None:
        problem = "the game's worths do not repeat"
        again = self._evaluate(self.sample[::-1])[::-1]
        self._compare_worths(problem, self.sample, again, self.worths)
        alone = np.concatenate([self._evaluate(row[None]) for row in self.sample[::4]])
        self._compare_worths(problem, self.sample[::4], alone, self.worths[::4])

    def blocks(self) -> None:
        most = min(self.count, (BATCH_MEMBERSHIPS // self.count).bit_length())
        for free in sorted({0, 1, *(min(most, size) for size in (3, 6, 10))}):
            members = as_rows(np.arange(1 << free), free)
            distinct = {row.tobytes(): row for row in self.sample[[0, 12, 20, -1], free:]}
            for fixed in distinct.values():
                if (block := self.game.block_worths(fixed.copy())) is not None:
                    coalitions = np.hstack([members, np.tile(fixed, (len(members), 1))])
                    problem = "block_worths disagrees with evaluate"
                    self._compare_worths(problem, coalitions, block, self._evaluate(coalitions))

    def closed_form(self, request: Request) -> None:
        if (values := self.game.closed_form(request)) is not None:
            self._compare_values(
                "closed_form", request, np.asarray([values], dtype=float), sampled=False
            )

    def ordering_estimates(self, request: OrderingAverage) -> None:
        exhaustive = self.count <= MOST_PLAYERS_PERMUTED
        if exhaustive:
            orderings = _all_orderings(self.count, request)
        else:  # one of each pair, so that the estimates are independent
            orderings = request.draw_pairs(self.count, 4 * SAMPLED_PAIRS, self.rng)[:, 0]
        if (estimates := self.game.ordering_estimates(orderings, request)) is None:
            return
        estimates = np.asarray(estimates, dtype=float)
        self._compare_values("ordering_estimates", request, estimates, sampled=not exhaustive)

    def _evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        return evaluate_checked(self.game, coalitions).astype(float)

    def _reference(self, request: Request) -> Allocation:
        if request not in self.references:
            sampler = Permutation(budget=2 * SAMPLED_PAIRS * self.count)
            method = Exact() if self.count <= MOST_PLAYERS_ENUMERATED else sampler
            found = solve(self.without_hooks, request, method=method, rng=self.rng)
            self.references[request] = found
        return self.references[request]

    def _compare_worths(
        self, problem: str, coalitions: np.ndarray, found: Any, expected: np.ndarray
    ) -> None:
        found = np.asarray(found, dtype=float)
        if (row := _first_difference(problem, found, expected, self.tolerance)) is not None:
            coalition = describe(coalitions[row], self.players)
            raise InputError(f"{problem}: {coalition} got {expected[row]} and then {found[row]}")

    def _compare_values(
        self, hook: str, request: Request, answers: np.ndarray, *, sampled: bool
    ) -> None:
        """Hold the mean of `answers` (m, players, *outputs) to the truth."""
        problem = f"{hook} disagrees with evaluate on the {request.name}"
        is_by_size = isinstance(request, BySize)
        if is_by_size and answers.shape[1:] != (shape := (self.count, self.count, *self.outputs)):
            raise InputError(f"{problem}: the shape is {answers.shape[1:]}, not {shape}")
        if is_by_size and self.count > MOST_PLAYERS_ENUMERATED:
            # Sampling every size is n times the work, so only their mean is checked.
            answers, request = answers.mean(axis=2), Shapley()
        reference = self._reference(request)
        error = _sampling_error(answers) if sampled else 0.0
        found, expected = answers.mean(axis=0), reference.values.astype(float)
        tolerance = self.tolerance
        if found.shape == expected.shape:
            tolerance = tolerance + ALARM * np.hypot(error, reference.standard_error)
        if (row := _first_difference(problem, found, expected, tolerance)) is not None:
            raise InputError(
                f"{problem}: {self.players[row]!r} gets {found[row]}, not {expected[row]}"
            )
        # The total has no sampling error, so it catches what the noise above would hide.
        if isinstance(request, OrderingAverage) and not is_by_size:
            gain = self.worths[-1] - self.worths[0]
            for total in answers.sum(axis=1):
                if (abs(total - gain) > self.count * self.tolerance).any():
                    raise InputError(f"{problem}: the values sum to {total}, not {gain}")


def _sampling_error(estimates: np.ndarray) -> np.ndarray:
    # A player who is rarely pivotal may show no spread at all, so allow for missed swings.
    missed = 2 * np.ptp(estimates, axis=0).max(axis=0) / len(estimates)
    return estimates.std(axis=0) / np.sqrt(len(estimates)) + missed


def _first_difference(
    problem: str, found: np.ndarray, expected: np.ndarray, tolerance: Any
) -> int | None:
    if found.shape != expected.shape:
        raise InputError(f"{problem}: the shape is {found.shape}, not {expected.shape}")
    rows = np.argwhere(~(np.abs(found - expected) <= tolerance))  # NaN differs from everything
    return int(rows[0, 0]) if len(rows) else None
