"""The fitted values of every subset of predictors, as one small vector-valued game."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

import coopgame as cg
from coopgame import requests
from coopgame.plugins._importance.rotations import NEGLIGIBLE
from coopgame.plugins._importance.subset_game import Costs, gains_along

# Entries of the residuals that are worked on at a time, so that they stay in cache.
CACHED_ENTRIES = 1 << 16
# Long rows of lanes are quicker, but wide models cannot afford their memory.
FEWEST_LANES, MOST_ENTRIES = 32, 1 << 22
# Columns whose every combination is this long have no residual that is negligible.
WELL_SPANNED = 1e-6


class ProjectionGame(cg.Game):
    """v(S) = the projection f of the outcome on the columns of S and those that are always in.

    Projections are taken by modified Gram–Schmidt, on residuals (columns, coordinates, lanes)
    whose last column is the outcome and whose lanes are separate models.

    Args:
        factor: (coordinates, columns), with the cross products of centred columns of unit
            length, the outcome last.
        players: Each player's columns.
        always: Columns that are in every model.
        products: Follow f with the products fₖfₗ for k ≤ l, which squared errors need.
    """

    thread_safe = True

    def __init__(
        self,
        factor: np.ndarray,
        players: Mapping[Hashable, Sequence[int]],
        always: Sequence[int] = (),
        *,
        products: bool = False,
    ) -> None:
        super().__init__(players)
        self.pairs = np.triu_indices(len(factor) if products else 0)
        self._outcome = factor[:, -1:]
        self._widths = np.array([len(run) for run in players.values()])
        self._owners = np.repeat(np.arange(len(players)), self._widths)
        columns = [*always, *(column for run in players.values() for column in run), -1]
        self._start = _entered(factor.T[columns, :, None], len(always))
        stretches = np.linalg.svd(self._start[:-1, :, 0], compute_uv=False)
        self._has_full_rank = (stretches > WELL_SPANNED).sum() == len(self._owners)

    @property
    def costs(self) -> Costs:
        """What solving takes, for the choice of a method."""
        columns, height, _ = self._start.shape
        worth = 1.5e-8 * (height + len(self.pairs[0]))
        chain = 3e-9 * height * columns**2
        enumeration = (worth + 1e-8 * height) * 2.0 ** min(len(self.players), 99)
        return Costs(enumeration, chain + worth, ordering=chain + worth * len(self.players))

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        ends = []
        for members in self._chunks(np.asarray(coalitions, dtype=bool)[:, self._owners]):
            residuals = self._start
            for is_member in members.T:
                residuals = _without(residuals[0] * is_member, residuals[1:])
            ends.append(residuals[-1])
        return self._worths(np.hstack(ends))

    def block_worths(self, fixed: np.ndarray) -> np.ndarray:
        """A tree: each free player doubles the lanes, so most have few columns left."""
        free = len(self.players) - len(fixed)
        count = int(self._widths[:free].sum())
        inside = count + np.flatnonzero(np.repeat(fixed, self._widths[free:]))
        residuals = _entered(self._start[[*inside, *range(count), -1]], len(inside))
        for width in self._widths[:free]:
            residuals = np.concatenate([residuals[width:], _entered(residuals, width)], axis=2)
        return self._worths(residuals[-1])

    def ordering_estimates(self, orderings: np.ndarray, request: Any) -> np.ndarray | None:
        """Marginal contributions along each ordering, from one pass over its columns."""
        if isinstance(request, requests.BySize):
            return None
        return np.concatenate([gains_along(o, self._chains(o)) for o in self._chunks(orderings)])

    def _chains(self, orderings: np.ndarray) -> np.ndarray:
        """The worths (orderings, players + 1, outputs) of each ordering's prefixes."""
        sequences = np.argsort(np.argsort(orderings, axis=1)[:, self._owners], axis=1)
        steps = self._steps(sequences)
        ends = np.pad(np.cumsum(self._widths[orderings], axis=1), [(0, 0), (1, 0)])
        prefixes = steps[ends, :, np.arange(len(orderings))[:, None]]
        return self._worths(prefixes.reshape(ends.size, -1).T).reshape(*ends.shape, -1)

    def _steps(self, sequences: np.ndarray) -> np.ndarray:
        """The outcome's residuals (steps, coordinates, lanes) after 0, 1, ... of these columns."""
        if self._has_full_rank:  # LAPACK is much quicker, but cannot skip a dependent column
            outcome = self._start[-1, :, 0]
            bases = np.linalg.qr(self._start[sequences, :, 0].swapaxes(1, 2))[0]
            fitted = np.cumsum(bases * (outcome @ bases)[:, None], axis=2).T
            return outcome[:, None] - np.pad(fitted, [(1, 0), (0, 0), (0, 0)])
        sequences = np.pad(sequences, [(0, 0), (0, 1)], constant_values=-1)
        residuals = np.ascontiguousarray(self._start[sequences, :, 0].transpose(1, 2, 0))
        steps = np.empty_like(residuals)
        for count in range(len(steps)):
            steps[count] = residuals[-1]
            residuals = _entered(residuals, 1)
        return steps

    def _chunks(self, rows: np.ndarray) -> list[np.ndarray]:
        size = max(self._start.size, len(self.pairs[0]))
        step = max(CACHED_ENTRIES // size, min(FEWEST_LANES, MOST_ENTRIES // size), 1)
        return [rows[start : start + step] for start in range(0, len(rows), step)]

    def _worths(self, residuals: np.ndarray) -> np.ndarray:
        """The worths (lanes, outputs) for the outcome's residuals (coordinates, lanes)."""
        fitted = (self._outcome - residuals).T
        height, start = fitted.shape[1], 0
        worths = np.empty((len(fitted), height + len(self.pairs[0])))
        worths[:, :height] = fitted
        fitted, products = worths[:, :height], worths[:, height:]
        for k in range(height if products.size else 0):
            np.multiply(fitted[:, k, None], fitted[:, k:], out=products[:, start:][:, : height - k])
            start += height - k
        return worths


def _entered(residuals: np.ndarray, count: int) -> np.ndarray:
    """The residuals of the other columns, once the first `count` are in the model."""
    for _ in range(count):
        residuals = _without(residuals[0], residuals[1:])
    return residuals


def _without(direction: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The columns less their projections on a direction; one that is only rounding has none."""
    squares = np.einsum("h...,h...->...", direction, direction)
    slopes = np.einsum("h...,ch...->c...", direction, columns)
    slopes /= np.where(squares > NEGLIGIBLE, squares, np.inf)
    return columns - slopes[:, None] * direction
