"""Games with a worth for each pair of an explained row and a background row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import coopgame as cg
from coopgame.plugins.prediction.games import PredictionGame


@dataclass(frozen=True, eq=False, repr=False)
class PairGame(cg.Game):
    """v(S) = f(x_S, b_rest), for pairs of rows x and b that all differ in equally many players.

    Player k stands for the k-th player in which a pair differs. Worths are (pairs, *outputs).

    Attributes:
        whole: The game that this is a part of.
        rows: Each pair's place among its explained rows.
        draws: Each pair's place in its background.
        members: The places of the players that differ: (this game's players, pairs).
    """

    whole: PredictionGame
    rows: np.ndarray
    draws: np.ndarray
    members: np.ndarray

    @property
    def players(self) -> tuple[int, ...]:  # type: ignore[override]
        return tuple(range(len(self.members)))

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        whole, table, count = self.whole, self.whole.table, len(self.rows)
        explained, background = whole.rows[self.rows], whole.background[self.draws]
        worths = np.empty((len(coalitions), count, *whole.baseline.shape))
        is_grand, is_empty = coalitions.all(axis=1), ~coalitions.any(axis=1)
        worths[is_grand] = whole.predictions[explained]
        worths[is_empty] = whole.predictions[background]

        between = np.flatnonzero(~is_grand & ~is_empty)
        step = max(table.batch_rows // count, 1)
        for start in range(0, len(between), step):
            batch = between[start : start + step]
            known = self._known(coalitions[batch])
            found = whole.predictor(self._inputs(known, explained, background))
            worths[batch] = found.reshape(-1, *worths.shape[1:])
        return worths

    def _known(self, coalitions: np.ndarray) -> np.ndarray:
        """Which cells come from the explained row: (columns, coalitions, pairs)."""
        bits, cell_bits = self._bits
        return cell_bits[:, None] & (coalitions @ bits)[:, None] > 0

    @cached_property
    def _bits(self) -> tuple[np.ndarray, np.ndarray]:
        """Each player's bit; and each cell's, which is none where the two rows agree."""
        bits, count = 1 << np.arange(len(self.members)), len(self.rows)
        bits = bits.astype(np.min_scalar_type(bits[-1]))
        by_player = np.zeros((len(self.whole.players), count), dtype=bits.dtype)
        by_player[self.members, np.arange(count)] = bits[:, None]
        return bits, self.whole.by_column(by_player)

    def _inputs(self, known: np.ndarray, explained: np.ndarray, background: np.ndarray) -> Any:
        """Multiplying by `known` (columns, coalitions, pairs) is far faster than `np.where`."""
        table = self.whole.table
        if not isinstance(table.columns, np.ndarray) or table.columns.dtype.kind not in "biuf":
            positions = known * (explained - background) + background
            return table.cells(positions.reshape(len(known), -1))
        # A number's code is its bits, so the exclusive or swaps one for the other exactly.
        own, other = (table.codes.take(side[None], axis=1) for side in (explained, background))
        cells = known * (own ^ other)
        cells ^= other
        return table.as_input(cells.reshape(len(known), -1).view(table.columns.dtype))


@dataclass(frozen=True, eq=False, repr=False)
class PartsGame(PairGame):
    """The marginal games of parts of the background, each with the players in an order of its own.

    One sample of coalitions then serves every part as a sample of its own, and the model gets all
    parts' rows in one call. Worths are weighted sums: (parts, rows, *outputs). Make one by `of`.

    Attributes:
        part_count: Background row k belongs to part k modulo this.
    """

    part_count: int

    @classmethod
    def of(cls, whole: PredictionGame, orders: np.ndarray) -> PartsGame:
        """In each part, player k stands for the k-th of its order (parts, players)."""
        rows, draws = np.indices((len(whole.rows), len(whole.background))).reshape(2, -1)
        return cls(whole, rows, draws, orders[draws % len(orders)].T, len(orders))

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        whole, parts = self.whole, np.arange(self.part_count)[:, None]
        weights = whole.weights * (np.arange(len(whole.weights)) % self.part_count == parts)
        shape = len(coalitions), len(whole.rows), len(whole.weights), -1
        sums = weights @ super().evaluate(coalitions).reshape(shape)
        return sums.swapaxes(1, 2).reshape(shape[0], len(parts), shape[1], *whole.baseline.shape)

    def _known(self, coalitions: np.ndarray) -> np.ndarray:
        by_part = self.whole.by_column(coalitions.T[self._seats])  # (columns, parts, coalitions)
        return by_part.swapaxes(1, 2).take(self.draws % self.part_count, axis=2)

    @cached_property
    def _seats(self) -> np.ndarray:
        """The place of each of the whole's players in each part's order: (players, parts)."""
        return self.members[:, : self.part_count].argsort(axis=0)
