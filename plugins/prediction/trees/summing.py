"""Sum the trees' values over runs of rows, on threads, in an order that never changes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product

import numpy as np

import coopgame as cg
from coopgame.plugins.prediction.trees.by_background import add_by_background, background_run
from coopgame.plugins.prediction.trees.by_cover import add_by_cover
from coopgame.plugins.prediction.trees.forest import Forest
from coopgame.plugins.prediction.trees.grove import Grove
from coopgame.plugins.prediction.trees.pieces import (
    all_answers,
    look_up,
    merged,
    pieces,
    table_questions,
)

Draws = Iterable[tuple[np.ndarray, np.ndarray]]

# A run has this many rows, or more if they look their values up, or as many as the background ...
RUN_ROWS, LOOK_UP_ROWS = 2_048, 16_384
# ... unless one tree's answers, or one task's totals, would be more than this.
MOST_ANSWERS, MOST_TOTALS = 1 << 26, 1 << 24
# Up to this many rows, with the background, go through a grove at a time rather than a tree.
MOST_ROWS_BY_GROVE = 256
# Work of more nodes times rows than this is cut in at least this many tasks.
SMALL_WORK, FEWEST_TASKS = 1 << 20, 8


@dataclass(frozen=True, eq=False)
class Job:
    """What to compute.

    Attributes:
        forest: The model.
        players: The player behind each line.
        player_count: How many there are.
        rows: The explained rows' numbers (lines, rows).
        background: The background's and their weights, or `None` to go by cover.
        order: 1 for Shapley values, or 2 for the interaction indices of pairs.
    """

    forest: Forest
    players: np.ndarray
    player_count: int
    rows: np.ndarray
    background: tuple[np.ndarray, np.ndarray] | None
    order: int

    def run(self, n_jobs: int) -> np.ndarray:
        """(outputs, players, 1 or players, rows). A pair's index is split over two places."""
        count = self.rows.shape[1]
        is_few = count + self._draw_count <= MOST_ROWS_BY_GROVE
        trees = [own for own in (self.forest.groves if is_few else self.forest.trees) if own.depth]
        sizes, length = [len(tree.asks) for tree in trees], self._run_length(trees)
        runs = [slice(start, min(start + length, count)) for start in range(0, count, length)]
        is_small = sum(sizes) * count < SMALL_WORK
        groups = 1 if is_small else -(-FEWEST_TASKS // len(runs))
        tasks = list(product(runs, [trees[first::groups] for first in range(groups)]))

        totals = self._zeros(len(self.forest.offsets), self.player_count, count)
        pool = ThreadPoolExecutor(1 if is_small else _thread_count(n_jobs))
        try:
            with cg.Progress(len(tasks), unit="parts") as progress:
                parts = (map if is_small else pool.map)(self._part, *zip(*tasks, strict=True))
                for (rows, _), part in zip(tasks, parts, strict=True):
                    totals[..., rows] += part
                    progress.advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
        return totals

    @property
    def _draw_count(self) -> int:
        return 0 if self.background is None else len(self.background[1])

    def _run_length(self, trees: Sequence[Grove]) -> int:
        draws = self._draw_count
        shallow = sum(table_questions(tree, self.rows.shape[1], draws) > 0 for tree in trees)
        wanted = max(LOOK_UP_ROWS if 2 * shallow > len(trees) else RUN_ROWS, draws)
        nodes = max((len(tree.asks) for tree in trees), default=1)
        cells = len(self.forest.offsets) * self.player_count**self.order
        longest = max(min(wanted, MOST_ANSWERS // nodes, MOST_TOTALS // cells), 1)
        return -(-self.rows.shape[1] // -(-self.rows.shape[1] // longest))  # runs of equal length

    def _part(self, rows: slice, trees: Sequence[Grove]) -> np.ndarray:
        count = rows.stop - rows.start
        totals = self._zeros(len(self.forest.offsets), self.player_count, count)
        for tree in trees:
            questions, own = tree.questions, totals[tree.outputs]
            answers, players = questions.answers(self.rows, rows), self.players[questions.lines]
            draws = self._draws(tree, count)
            if not (most := table_questions(tree, count, self._draw_count)):
                self._add(tree, players, answers, draws, own)
                continue
            draws = list(draws)
            for piece, asked in pieces(tree, most):
                involved = np.array(list(set(players[asked].tolist())))
                places = (players[asked, None] == involved).argmax(axis=1)
                table = self._zeros(len(own), len(involved), 1 << len(asked))
                fewer = [merged(given[asked], weights) for given, weights in draws]
                self._add(piece, places, all_answers(len(asked)), fewer, table)
                look_up(table, involved, asked, answers, own)
        return totals

    def _draws(self, tree: Grove, rows: int) -> Draws:
        """The background's answers and weights, in runs that can meet this many rows at once."""
        if self.background is None:
            return
        numbers, weights = self.background
        length = background_run(tree.depth, rows, len(weights))
        length = min(length, max(MOST_ANSWERS // len(tree.asks), 1))
        for start in range(0, len(weights), length):
            run = slice(start, start + length)
            yield tree.questions.answers(numbers, run), weights[run]

    def _add(
        self,
        tree: Grove,
        players: np.ndarray,
        answers: np.ndarray,
        draws: Draws,
        totals: np.ndarray,
    ) -> None:
        if self.order > totals.shape[1]:  # a lone player has no partner
            return
        if self.background is None:
            add_by_cover(tree, players, answers, totals)
        for given, weights in draws:
            add_by_background(tree, players, np.hstack([answers, given]), weights, totals)

    def _zeros(self, outputs: int, players: int, rows: int) -> np.ndarray:
        return np.zeros((outputs, players, players ** (self.order - 1), rows))


def _thread_count(n_jobs: int) -> int:
    if n_jobs == 1:
        return 1
    from joblib import cpu_count

    return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)
