"""The marginal game: unknown features take a background row's values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from coopgame import requests
from coopgame.plugins.prediction.games import PredictionGame
from coopgame.plugins.prediction.pairs import PairGame

# This many pairs of rows are compared at a time, unless they would be more cells than this ...
COMPARED_PAIRS, COMPARED_CELLS = 10_000, 1 << 21
# ... and they are solved this many outputs at a time.
PAIR_OUTPUTS = 1 << 11


class MarginalGame(PredictionGame):
    """v(S) = Σ_b w_b f(x_S, b_rest), over the background's rows b. Also called interventional."""

    def inputs(
        self, known: list[np.ndarray], rows: np.ndarray, background: np.ndarray
    ) -> Iterator[Any]:
        # The positions (2, pairs) of an unknown cell and of a known one.
        sources = np.stack(np.broadcast_arrays(background, rows[:, None])).reshape(2, -1)
        matrix = self.table.columns
        if not isinstance(matrix, np.ndarray):
            for part in known:
                yield self.table.cells(sources[part.astype(np.intp)].reshape(len(part), -1))
            return
        # A column of a coalition's rows is then one copy of a run of memory.
        runs = matrix.take(sources, axis=1).reshape(2 * len(matrix), -1)
        first_runs = 2 * np.arange(len(matrix))[:, None]
        for part in known:
            yield self.table.as_input(runs.take(first_runs + part, axis=0).reshape(len(part), -1))

    def flagged_players(self, by_column: np.ndarray) -> np.ndarray:
        read = np.zeros_like(by_column)
        read[self.predictor.used] = by_column[self.predictor.used]
        return self.by_player(read)

    def closed_form(self, request: requests.Request) -> np.ndarray | None:
        if not isinstance(request, requests.Shapley | requests.Restricted):
            return None
        if not self.predictor.is_before_link:
            return None
        if self.slopes is not None:
            values = self.by_player(self.linear_effects(self.slopes))
        elif self.predictor.model.is_additive:
            values = self._additive_values()
        else:
            return None
        return self.adding_up(values, self.rounding)

    def distinct_inputs(self) -> float:
        """The mean over pairs of rows of 2^d, where d is the number of players that differ."""
        counts = (differs.sum(axis=0) for *_, differs in self._compared_pairs())
        total = sum(np.exp2(count.clip(max=100)).sum() for count in counts)
        return total / (len(self.rows) * len(self.background))

    def pair_games(self) -> Iterator[PairGame]:
        """Small games whose weighted values add up to this one's, with no input repeated."""
        length = max(PAIR_OUTPUTS // self.baseline.size, 1)
        for rows, draws, differs in self._compared_pairs():
            counts = differs.sum(axis=0)
            for count in np.unique(counts[counts > 0]):
                alike = np.flatnonzero(counts == count)
                for pairs in np.array_split(alike, -(-len(alike) // length)):
                    members = differs[:, pairs].T.nonzero()[1].reshape(-1, count).T
                    yield PairGame(self, rows[pairs], draws[pairs], members)

    def _compared_pairs(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Places among the rows and in the background, and who differs: (players, pairs)."""
        codes = self.table.codes
        every_row, every_draw = np.arange(len(self.rows)), np.arange(len(self.background))
        for rows, draws in self.tiles(min(COMPARED_PAIRS, COMPARED_CELLS // len(codes))):
            differs = codes[:, self.rows[rows], None] != codes[:, None, self.background[draws]]
            places = np.broadcast_arrays(every_row[rows, None], every_draw[draws])
            by_player = self.flagged_players(differs.reshape(len(codes), -1))
            yield places[0].ravel(), places[1].ravel(), by_player

    def _additive_values(self) -> np.ndarray:
        """What each player alone adds to one background row, less the background's mean of that."""
        everyone = np.concatenate([self.rows, self.background])
        against_one = replace(self, rows=everyone, background=everyone[-1:], weights=np.ones(1))
        alone = against_one.evaluate(np.eye(len(self.players), dtype=bool))
        means = np.tensordot(alone[:, len(self.rows) :], self.weights, axes=(1, 0))
        return alone[:, : len(self.rows)] - means[:, None]
