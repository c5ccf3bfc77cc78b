"""Solve a game of many rows in parts, so that memory stays flat and samples go further."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

import coopgame as cg
from coopgame import requests
from coopgame.plugins.prediction.deep.solver import Deep
from coopgame.plugins.prediction.games import PredictionGame
from coopgame.plugins.prediction.marginal import MarginalGame
from coopgame.plugins.prediction.pairs import PartsGame
from coopgame.plugins.prediction.solution import Solution, side_by_side
from coopgame.plugins.prediction.table import ARRAY_CELLS

Solve = Callable[[cg.Game], cg.Allocation]

# Enumerate up to this many players, and more while the job is at most this many predictions.
ALWAYS_EXACT_PLAYERS, EXACT_PREDICTIONS = 11, 1 << 21
# Enumeration skips repeated inputs if that leaves less than this share of them.
SHARE_WORTH_SKIPPING = 0.75
# Otherwise sample this many coalitions for each player, and no fewer than this.
BUDGET_PER_PLAYER, LEAST_BUDGET = 24, 600
# With more players than this, Kernel's own arithmetic outweighs the predictions that it saves.
MOST_KERNEL_PLAYERS = 400
# Fitting a surrogate to one output takes about as long as this many quick predictions a coalition.
PREDICTIONS_PER_FIT = 256
# The most outputs of one part, and the most worths of its sample.
PART_OUTPUTS, PART_CELLS = 100, 1 << 21
# A sampler's errors differ between background rows. With a sample of its own for each of this many
# parts of the background they largely cancel, at no further cost in predictions.
INDEPENDENT_SAMPLES = 16
# Kernel's bias does not cancel. Below this budget a player, it would outgrow the standard errors.
LEAST_BUDGET_TO_SPLIT = 6
# With at most this many pairs of rows, times outputs, the parts are solved as one game.
MOST_JOINT_PAIRS = 1 << 10


def solve_rows(game: PredictionGame, method: cg.Solver | None, rng: Any, n_jobs: int) -> Solution:
    """The Shapley values of every row."""
    seed = int(cg.as_generator(rng).integers(1 << 63))
    shape = (len(game.rows), len(game.players), *game.baseline.shape)
    if isinstance(method, Deep):  # it reads the network once for all rows
        no_errors = np.zeros(shape)
        return Solution(method.by_row(game), no_errors, no_errors, method.name, method.method)
    solution = Solution.zeros(shape)
    if method is None and (values := game.closed_form(requests.Shapley())) is not None:
        return replace(solution, values=values.swapaxes(0, 1), method=game.closed_form_name)
    if isinstance(game, MarginalGame) and _should_skip_repeats(game, method):
        return _solve_pairs(game, solution, method or cg.Exact(), n_jobs)

    with cg.Progress(len(game.rows), unit="rows") as progress:
        for rows, relevant in _alike_rows(game, method):
            if not (owners := dict(compress(game.owners.items(), relevant))):
                continue
            solver = method or default_method(
                len(owners), game, len(game.rows) * game.baseline.size
            )
            parts = independent_parts(len(game.background), solver, len(owners))
            orders = _orders(parts, len(owners), seed)
            is_joint = _should_join(game, len(rows), parts)
            solve = partial(cg.shapley, method=solver, rng=[seed, 0], n_jobs=n_jobs)
            by_parts = _together if is_joint else _in_turn
            outputs = game.baseline.size * (parts if is_joint else 1)
            # Every chunk has the same samples, so equal rows get equal values.
            for chunk in _chunks(rows, outputs, solver, len(owners)):
                fewer = replace(game, rows=game.rows[chunk], owners=owners)
                solution.put(np.ix_(chunk, relevant), by_parts(fewer, orders, solve), orders)
                progress.advance(len(chunk))
    return solution


def default_method(player_count: int, game: PredictionGame, outputs: int) -> cg.Solver:
    """Enumeration while that is cheap, and otherwise the most accurate sampler for its time.

    `outputs` is how many worths are made from a coalition's predictions.
    """
    if _is_cheap(1 << player_count, game):
        return cg.Exact()
    budget = max(BUDGET_PER_PLAYER * player_count, LEAST_BUDGET)
    if player_count > MOST_KERNEL_PLAYERS:
        return cg.Permutation(budget)
    predictions, fits = len(game.rows) * len(game.background), outputs * INDEPENDENT_SAMPLES
    return cg.Surrogate(budget) if predictions >= PREDICTIONS_PER_FIT * fits else cg.Kernel(budget)


def independent_parts(count: int, solver: Any, player_count: int) -> int:
    """How many parts of `count` rows get a sample of their own: one, unless the budget is fixed."""
    is_split = isinstance(solver, cg.Sampler) and solver.rtol is None
    if isinstance(solver, cg.Kernel) and solver.budget is not None:
        is_split &= solver.budget >= LEAST_BUDGET_TO_SPLIT * player_count
    return min(count, INDEPENDENT_SAMPLES) if is_split else 1


def relevant_players(game: PredictionGame, method: Any) -> np.ndarray:
    """The players to solve for: (rows, players). The others get exactly 0."""
    # Other solutions than Shapley's may change when a null player leaves.
    return game.relevant_players() | (not isinstance(method, cg.Exact | cg.Sampler | None))


def _is_cheap(coalitions: float, game: PredictionGame) -> bool:
    pairs = len(game.rows) * len(game.background)
    return coalitions <= max(1 << ALWAYS_EXACT_PLAYERS, EXACT_PREDICTIONS / pairs)


def _should_skip_repeats(game: MarginalGame, method: Any) -> bool:
    if not isinstance(method, cg.Exact | None):
        return False
    count, inputs = int(game.relevant_players().any(axis=0).sum()), game.distinct_inputs()
    is_exact = _is_cheap(inputs, game) if method is None else count <= method.max_players
    return is_exact and inputs / SHARE_WORTH_SKIPPING < 1 << count


def _solve_pairs(game: MarginalGame, solution: Solution, solver: Any, n_jobs: int) -> Solution:
    """Values are linear in the game, so a row's are the weighted mean of its pairs'."""
    with cg.Progress(len(game.rows) * len(game.background), unit="pairs of rows") as progress:
        for pairs in game.pair_games():
            found = cg.shapley(pairs, method=solver, n_jobs=n_jobs)
            weights = game.weights[pairs.draws]
            weighted = np.einsum("kp...,p->kp...", found.values.astype(float), weights)
            np.add.at(solution.values, (pairs.rows, pairs.members), weighted)
            solution.evaluations = max(solution.evaluations, found.evaluations)
            progress.advance(len(weights))
    return solution


def _orders(parts: int, player_count: int, seed: int) -> np.ndarray:
    """The players' order in each part. Shuffling them turns one sample into independent ones."""
    orders = np.tile(np.arange(player_count), (parts, 1))
    orders[1:] = np.random.default_rng([seed, 1]).permuted(orders[1:], axis=1)
    return orders


def _should_join(game: PredictionGame, rows: int, parts: int) -> bool:
    """Whether a part alone would give the model too few rows to repay a call."""
    pairs = rows * len(game.background) * game.baseline.size
    is_small = pairs <= MOST_JOINT_PAIRS and pairs * len(game.table.names) <= ARRAY_CELLS
    return parts > 1 and is_small and isinstance(game, MarginalGame)


def _together(game: PredictionGame, orders: np.ndarray, solve: Solve) -> cg.Allocation:
    return solve(PartsGame.of(game, orders))


def _in_turn(game: PredictionGame, orders: np.ndarray, solve: Solve) -> cg.Allocation:
    """As `_together`, but with a game for each part."""
    found, shares = [], []
    for part, order in enumerate(orders):
        background, weights = (own[part :: len(orders)] for own in (game.background, game.weights))
        owners = {game.players[place]: game.owners[game.players[place]] for place in order}
        shares.append(share := weights.sum())
        piece = replace(game, owners=owners, background=background, weights=weights / share)
        found.append(solve(piece))
    return side_by_side(found, shares)


def _chunks(rows: np.ndarray, outputs: int, solver: Any, player_count: int) -> list[np.ndarray]:
    """Runs of rows that are few enough to solve together."""
    budget = int(getattr(solver, "budget", None) or 200 * player_count)
    length = max(min(PART_OUTPUTS, PART_CELLS // budget) // outputs, 1)
    return np.array_split(rows, -(-len(rows) // length))


def _alike_rows(game: PredictionGame, method: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows to which the same players could matter, and those players."""
    relevant = relevant_players(game, method)
    if (relevant == relevant[0]).all():
        yield np.arange(len(relevant)), relevant[0]
        return
    patterns, numbers = np.unique(relevant, axis=0, return_inverse=True)
    ends = np.bincount(numbers.reshape(-1)).cumsum()
    in_order = np.argsort(numbers.reshape(-1), kind="stable")
    yield from zip(np.split(in_order, ends[:-1]), patterns, strict=True)
