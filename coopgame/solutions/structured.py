"""Values for players who stand in some structure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from coopgame import requests
from coopgame.allocation import Allocation
from coopgame.coalitions import MOST_PLAYERS_IN_TURN, as_rows
from coopgame.errors import InputError, TooLarge
from coopgame.game import Game
from coopgame.restrictions import as_partition
from coopgame.solutions.semivalues import shapley
from coopgame.solvers.evaluator import BATCH_MEMBERSHIPS, Evaluator
from coopgame.solvers.exact import Exact
from coopgame.solvers.protocol import Solver, solve
from coopgame.solvers.sampling import Sampler, as_generator
from coopgame.transforms.members import subgame_at
from coopgame.worths import joined_worths

if TYPE_CHECKING:
    from coopgame.restrictions import Partition, Precedence, Unions


def owen(
    game: Game,
    unions: Unions,
    precedence: Precedence = (),
    *,
    method: Solver | None = None,
    fractions: bool = False,
    rng: Any = None,
    n_jobs: int = 1,
) -> Allocation:
    """φᵢ = the mean of v(S ∪ i) − v(S) over the orderings in which each union arrives together.

    The members of a union share what it gets, as one player, in the game among the unions.

    Args:
        game: Any game.
        unions: Collections of players, or a mapping from names to them. A player who is left out
            is a union of one.
        precedence: Pairs (earlier, later). A pair within a union orders its members, and a pair
            across two unions orders those.
        method: `Exact()` or `Permutation(...)`. The default is as for `shapley`.
        fractions: Give exact fractions. `Fraction` worths give them unasked.
        rng: A seed or a NumPy generator, for the sampler.
        n_jobs: How many processes evaluate the game. It never changes the answer.

    References:
        Owen (1977), Values of games with a priori unions.

    Examples:
        >>> import coopgame as cg
        >>> majority = cg.Game.from_function("abc", lambda coalition: len(coalition) >= 2)
        >>> cg.owen(majority, [["a", "b"]]).values
        array([0.5, 0.5, 0. ])
    """
    request = requests.Restricted.of(Evaluator(game).players, unions, precedence)
    request = replace(request, name="Owen value")
    return solve(game, request, method=method, fractions=fractions, rng=rng, n_jobs=n_jobs)


def aumann_dreze(
    game: Game,
    unions: Unions,
    *,
    method: Solver | None = None,
    fractions: bool = False,
    rng: Any = None,
    n_jobs: int = 1,
) -> Allocation:
    """φᵢ = the Shapley value of i in the subgame of its own union.

    Each union shares what it earns alone. The limits of `shapley` apply to one union at a time,
    and unions times players may be up to 2,500,000,000.

    Args:
        game: Any game.
        unions: As for `owen`.
        method: As for `shapley`. The unions share a sampler's budget in proportion to their sizes.
        fractions: Give exact fractions. `Fraction` worths give them unasked.
        rng: A seed or a NumPy generator, for the samplers.
        n_jobs: How many processes evaluate the game. It never changes the answer.

    References:
        Aumann and Drèze (1974), Cooperative games with coalition structures.

    Examples:
        >>> import coopgame as cg
        >>> game = cg.Game.from_function("abc", lambda coalition: len(coalition) ** 2)
        >>> cg.aumann_dreze(game, [["a", "b"]]).values
        array([2., 2., 1.])
    """
    evaluator = Evaluator(game, n_jobs=n_jobs)
    players = evaluator.players
    # The largest goes first, so that one that is too large is refused at once.
    partition = tuple(sorted(as_partition(unions, players), key=len, reverse=True))
    if len(partition) * len(players) > MOST_PLAYERS_IN_TURN**2:
        raise TooLarge(
            f"the Aumann–Drèze value is limited to {MOST_PLAYERS_IN_TURN**2:,} unions times "
            f"players, not {len(partition):,} times {len(players):,}; a lone player is a union"
        )
    generator = None if method is None else as_generator(rng)

    def within(batch: Partition, fractions: bool) -> Allocation:
        if len(batch) > 1:
            return _side_by_side(evaluator, batch, method, fractions)
        part, solver = subgame_at(game, batch[0]), _for_union(method, len(batch[0]), len(players))
        return shapley(part, method=solver, fractions=fractions, rng=generator, n_jobs=n_jobs)

    with evaluator:
        solved = {}
        for batch in _batches(evaluator, partition, method):
            solved[batch] = part = within(batch, fractions)
            evaluator.outputs = part.values.shape[1:]  # which sets the size of the next batch
        # One union may have fractions, and another only integers.
        has_fractions = any(part.values.dtype == object for part in solved.values())
        parts = [
            within(batch, fractions=True) if has_fractions and part.values.dtype != object else part
            for batch, part in solved.items()
        ]
    order = np.argsort(np.concatenate(partition))
    freedom = [np.broadcast_to(part.degrees_of_freedom, part.values.shape) for part in parts]
    return Allocation(
        players,
        np.concatenate([part.values for part in parts])[order],
        standard_error=np.concatenate([part.standard_error for part in parts])[order],
        degrees_of_freedom=np.concatenate(freedom)[order],
        baseline=parts[0].baseline,
        evaluations=sum(part.evaluations for part in parts),
        name="Aumann–Drèze value",
        method=parts[0].method,
    )


def _batches(evaluator: Evaluator, unions: Partition, method: Solver | None) -> Iterator[Partition]:
    """Unions of one size, as many at a time as can be enumerated in one batch, or else singly."""
    is_exact = method is None or isinstance(method, Exact)
    for size, group in groupby(unions, len):
        alike, start = tuple(group), 0
        while start < len(alike):
            rows = min(evaluator.capacity, BATCH_MEMBERSHIPS // len(evaluator.players))
            count = max(rows >> size, 1) if is_exact else 1
            yield alike[start : start + count]
            start += count


def _side_by_side(
    evaluator: Evaluator, unions: Partition, method: Solver | None, fractions: bool
) -> Allocation:
    """The members' values, union by union, from one game that has an output for each union."""
    count, size, before = len(unions), len(unions[0]), evaluator.evaluations
    inside = as_rows(np.arange(1, 1 << size), size)
    rows = np.zeros((len(inside), count, len(evaluator.players)), dtype=bool)
    rows[:, np.arange(count)[:, None], unions] = inside[:, None]
    evaluator.progress.total = before + 1 + len(inside) * count
    empty = evaluator.worths(np.zeros_like(rows[0, :1]))
    worths = evaluator.worths(rows.reshape(-1, rows.shape[2]))
    table = joined_worths([empty.repeat(count, axis=0), worths]).reshape(
        -1, count, *empty.shape[1:]
    )
    phi = shapley(Game.from_vector(table, order="binary"), method=method, fractions=fractions)
    return Allocation(
        tuple(range(count * size)),
        np.concatenate(phi.values.swapaxes(0, 1)),
        baseline=phi.baseline[0],
        evaluations=evaluator.evaluations - before,
        method=phi.method,
    )


def _for_union(method: Solver | None, size: int, player_count: int) -> Solver | None:
    if not isinstance(method, Sampler) or method.budget is None:
        return method
    if (share := int(method.budget) * size // player_count) < (least := method.least_budget(size)):
        raise InputError(
            f"a budget of {method.budget:,} is too small: these unions need at least "
            f"{-(-least * player_count // size):,} evaluations"
        )
    return replace(method, budget=share)
