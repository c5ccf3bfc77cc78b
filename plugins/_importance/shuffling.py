"""Shuffle a predictor's rows, to see what it would get if it had no bearing on the outcome."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.model import Shuffle


class Shuffler:
    """The shuffles of one design, whose players have these values.

    Attributes:
        pools: The positions of players that fare alike when shuffled, and so share their shuffles.
            They have equally many columns and margins, and vary between clusters to a like degree.
    """

    def __init__(self, design: Design, values: np.ndarray, rng: np.random.Generator) -> None:
        self._design, self._runs, self._rng = design, list(design.players.values()), rng
        self._clusters = None
        if design.clusters is not None:
            _, codes, self._sizes = np.unique(
                design.clusters, return_inverse=True, return_counts=True
            )
            self._clusters = codes.astype(np.min_scalar_type(codes.max()))  # which sorts by radix
            self._by_cluster = np.argsort(self._clusters, kind="stable")
        pools: dict[Hashable, list[int]] = {}
        players = list(design.players)
        for position in np.argsort(abs(values), kind="stable").tolist():
            run = self._runs[position]
            margins = sum(later == players[position] for _, later in design.precedence)
            pools.setdefault((len(run), margins, self._clustering(run)), []).append(position)
        self.pools = list(pools.values())

    def draw(self, pool: list[int], copies: range) -> tuple[list[int], list[Shuffle]]:
        """Which of a pool's players is shuffled in each copy, and how.

        The weaker half take turns. Shuffling a strong predictor would leave more of the outcome
        unexplained, and so overstate what a weak one gets by chance beside it.
        """
        turns = [pool[copy % ((len(pool) + 1) // 2)] for copy in copies]
        return turns, [Shuffle(self._runs[turn], self._sources()) for turn in turns]

    def _sources(self) -> np.ndarray:
        """Rows in random order; with clusters, each takes all its rows from one other."""
        rows = self._rng.permutation(self._design.rows)
        if self._clusters is None:
            return rows
        # The order within a cluster is random too, or stacked brands would stay on their own rows.
        rows = rows[np.argsort(self._clusters[rows], kind="stable")]
        clusters, starts = self._clusters[rows], np.cumsum(self._sizes) - self._sizes
        donors = self._rng.permutation(len(starts))[clusters]
        places = np.arange(len(rows)) - starts[clusters] + self._rng.integers(len(rows))
        sources = np.empty_like(rows)
        sources[self._by_cluster] = rows[starts[donors] + places % self._sizes[donors]]
        return sources

    def _clustering(self, run: list[int]) -> int:
        """About how much clusters can inflate these columns' chance fit, in steps of √2."""
        if self._clusters is None:
            return 0
        effects = []
        for column in (self._design.columns[j].astype(float) for j in run):
            centred = np.nan_to_num(column - np.nanmean(column))
            sums = np.bincount(self._clusters, centred)
            effects.append(sums @ sums / (centred @ centred or 1))
        return round(2 * np.log2(1 + np.mean(effects)))
