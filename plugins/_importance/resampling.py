"""Solve a model again on resampled and on shuffled rows, many copies to a game."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import coopgame as cg
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.intervals import Resamples
from coopgame.plugins._importance.model import Model
from coopgame.plugins._importance.options import Options
from coopgame.plugins._importance.r2_game import R2Game
from coopgame.plugins._importance.shuffling import Shuffler
from coopgame.plugins._importance.solving import Solving, paired

MOST_COPIES, MOST_SAMPLED_COPIES = 250, 50
MOST_COUNTS, MOST_PRODUCTS = 1 << 25, 1 << 21
JACKKNIFE_BLOCKS = 200
SHUFFLES = 200
# Sampled orderings may add this much to a replicate's spread, which widens an interval by 2% ...
SAMPLING_NOISE = 0.2
# ... as long as all replicates take no more than about this many seconds.
SAMPLED_SECONDS = 60
PILOT_PAIRS, FEWEST_PAIRS = 8, 4


class Part(NamedTuple):
    """All the rows, or one segment: its model, its rows among all, its game and its values."""

    model: Model
    rows: np.ndarray | slice
    game: Any
    allocation: cg.Allocation


class Bootstrap:
    """The resamples of one analysis. Every part sees the same ones, so parts can be compared."""

    def __init__(
        self, parts: Sequence[Part], options: Options, solving: Solving, rng: np.random.Generator
    ) -> None:
        self._parts, self._options, self._solving = parts, options, solving
        # Separate streams, so that the method does not change which rows are drawn.
        self._rows_rng, self._orderings_rng = map(
            np.random.default_rng, rng.integers(2**63, size=2)
        )
        self._design = design = parts[0].model.design
        self._units = np.arange(design.rows) if design.clusters is None else design.clusters
        self._unit_count = int(self._units.max()) + 1

        self._replicates = int(options.bootstrap or 0)
        self._blocks = min(self._unit_count, JACKKNIFE_BLOCKS) * (options.interval == "bca")
        self._shufflers = [
            Shuffler(part.model.design, part.allocation.values, self._rows_rng) for part in parts
        ]
        self._shuffles = min(self._replicates, SHUFFLES)
        self._copies = (self._replicates + self._blocks) * len(parts)
        self._copies += self._shuffles * sum(len(shuffler.pools) for shuffler in self._shufflers)

        game = parts[0].game
        self.is_exact = isinstance(solving.choose(game, self._copies), cg.Exact)
        self._chunk = batch_length(design, MOST_COPIES if self.is_exact else MOST_SAMPLED_COPIES)
        self._sampling_error = 0.0
        self._progress = cg.Progress(self._copies, unit="resamples")
        self._method = solving.method or cg.Exact()

    def run(self) -> tuple[Resamples, np.ndarray]:
        """The resamples, and the values (parts, players) that shuffled players stay below."""
        if self._solving.method is None and not self.is_exact:
            self._method = self._sampler()
        with self._progress:
            replicates = self._solve_all(self._drawn, self._replicates)
            jackknife = self._solve_all(self._left_out(), self._blocks) if self._blocks else None
            floors = np.array(list(map(self._noise_floors, self._parts, self._shufflers)))
        point = np.array([part.allocation.values for part in self._parts])
        level, error = self._options.level, self._sampling_error
        return Resamples(point, replicates, jackknife, level, error, self._freedom()), floors

    def _freedom(self) -> np.ndarray | None:
        """Each part's residual degrees of freedom, or its clusters less one if that is fewer."""
        if self._options.interval != "auto":
            return None
        residual = [part.model.design.rows - part.model.reduction.rank for part in self._parts]
        units = [np.count_nonzero(np.bincount(self._units[part.rows])) for part in self._parts]
        return np.maximum(np.minimum(residual, units) - 1, 1)

    def _drawn(self, copies: range) -> np.ndarray:
        return drawn_counts(self._design, len(copies), self._rows_rng)

    def _left_out(self) -> Callable[[range], np.ndarray]:
        blocks = (self._rows_rng.permutation(self._unit_count) % self._blocks)[self._units]
        return lambda copies: (blocks != np.array(copies)[:, None]).astype(np.uint8)

    def _chunks(self, total: int) -> Iterator[range]:
        return (range(total)[start : start + self._chunk] for start in range(0, total, self._chunk))

    def _solve_all(self, counts_of: Callable[[range], np.ndarray], total: int) -> np.ndarray:
        values = np.empty((total, len(self._parts), len(self._design.players)))
        for copies in self._chunks(total):
            counts = counts_of(copies)
            for index, part in enumerate(self._parts):
                values[copies, index], errors = self._solve(part, counts, self._method)
                if not np.isnan(errors).all():
                    typical = np.sqrt(np.nanmean(errors**2, axis=0)).max()
                    self._sampling_error = max(self._sampling_error, float(typical))
                self._progress.advance(len(copies))
        return values

    def _solve(
        self, part: Part, counts: np.ndarray, method: cg.Solver
    ) -> tuple[np.ndarray, np.ndarray]:
        """Values and their standard errors, each (copies, players)."""
        counts = counts[:, part.rows]
        if self.is_exact:
            game, usable = part.model.reweighted_game(counts)
            start = np.zeros(1)
        else:  # on the same orderings, a change from the data has little sampling error
            game, usable = part.model.reweighted_game(np.vstack([np.ones_like(counts[0]), counts]))
            game, usable, start = _Changes(_rough(game)), usable[1:], part.allocation.values
        found = self._solving.solve(game, method, self._orderings_rng)
        undefined = np.where(usable, 0, np.nan)[:, None]
        return start + found.values.T + undefined, found.standard_error.T + undefined

    def _sampler(self) -> cg.Solver:
        """A sampler whose noise is small beside the spread of the replicates."""
        part = self._parts[0]
        counts = self._rows_rng.spawn(1)[0].poisson(size=(20, self._unit_count))[:, self._units]
        values, errors = self._solve(part, counts, paired(part.game, PILOT_PAIRS))
        usable = ~np.isnan(values).any(axis=1)
        pairs = PILOT_PAIRS
        if usable.sum() > 1:
            spread = values[usable].var(axis=0)
            noise = (errors[usable] ** 2).mean(axis=0)
            ratio = np.quantile(noise / np.where(spread > 1e-24, spread, np.inf), 0.9)
            pairs = int(np.ceil(PILOT_PAIRS * ratio / SAMPLING_NOISE**2))
        affordable = int(SAMPLED_SECONDS / (2 * self._copies * part.game.costs.ordering))
        return paired(part.game, max(min(pairs, affordable), FEWEST_PAIRS))

    def _noise_floors(self, part: Part, shuffler: Shuffler) -> np.ndarray:
        floors = np.empty(len(self._design.players))
        for pool in shuffler.pools:
            values = []
            for copies in self._chunks(self._shuffles):
                turns, shuffles = shuffler.draw(pool, copies)
                game = _rough(part.model.shuffled_game(shuffles))
                found = self._solving.solve(game, self._method, self._orderings_rng)
                values.append(found.values[turns, np.arange(len(turns))])
                self._progress.advance(len(turns))
            # By Weibull's rule, one more shuffle exceeds this with probability 1 − level.
            floors[pool] = np.quantile(np.hstack(values), self._options.level, method="weibull")
        return floors


def batch_length(design: Design, most: int = MOST_COPIES, cell_bytes: int = 1) -> int:
    """How many copies of the data fit in memory together, at so many bytes for each row."""
    by_rows = MOST_COUNTS // (cell_bytes * design.rows)
    return max(min(most, by_rows, MOST_PRODUCTS // (len(design.columns) + 1) ** 2), 1)


def drawn_counts(design: Design, copies: int, rng: np.random.Generator) -> np.ndarray:
    """How often each row is drawn, by itself or with its cluster: (copies, rows)."""
    units = design.rows if design.clusters is None else int(design.clusters.max()) + 1
    if units < 2:
        raise cg.InputError("the bootstrap needs at least two clusters")
    counts = np.empty((copies, design.rows), dtype=np.uint8)
    for row in counts:
        times = np.bincount(rng.integers(units, size=units), minlength=units)
        row[:] = times if design.clusters is None else times[design.clusters]
    return counts


def _rough(game: Any) -> Any:
    """One singular copy would otherwise deny all the others the better sampler."""
    return game.with_ridge() if isinstance(game, R2Game) else game


class _Changes(cg.Game):
    """Each output of a game after the first, less the first."""

    def __init__(self, game: cg.Game) -> None:
        super().__init__(game.players)
        self._game, self.thread_safe = game, game.thread_safe

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        worths = self._game.evaluate(coalitions)
        return worths[..., 1:] - worths[..., :1]

    def ordering_estimates(self, orderings: np.ndarray, request: Any) -> np.ndarray | None:
        estimates = self._game.ordering_estimates(orderings, request)
        return None if estimates is None else estimates[..., 1:] - estimates[..., :1]
