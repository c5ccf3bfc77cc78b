"""The games of a tree ensemble, which know their own Shapley values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from coopgame import requests
from coopgame.plugins.prediction.games import PredictionGame
from coopgame.plugins.prediction.marginal import MarginalGame
from coopgame.plugins.prediction.trees.ensemble import Ensemble
from coopgame.plugins.prediction.trees.summing import Job

# A path-dependent game is evaluated for about this many nodes, coalitions and rows at a time.
EVALUATED_CELLS = 1 << 20


@dataclass(frozen=True, eq=False, repr=False)
class TreeGame(PredictionGame):
    """What both games share.

    Attributes:
        ensemble: The trees.
        n_jobs: How many threads solve them.
    """

    ensemble: Ensemble
    n_jobs: int = field(kw_only=True)

    closed_form_name = "TreeSHAP"

    def closed_form(self, request: requests.Request) -> np.ndarray | None:
        if not isinstance(request, requests.Shapley):
            return None
        values = self.ensemble.as_outputs(self._solved(order=1)[:, :, 0])
        return self.adding_up(values, 10 * self.ensemble.tolerance)

    def pair_indices(self) -> np.ndarray:
        halves = self._solved(order=2)
        return self.ensemble.as_outputs(halves + halves.swapaxes(1, 2))

    def _solved(self, order: int) -> np.ndarray:
        ensemble, count = self.ensemble, len(self.players)
        players = self.by_column(np.arange(count))[ensemble.columns]
        rows = ensemble.numbers.take(self.rows, axis=1)
        return Job(ensemble.forest, players, count, rows, self._draws(), order).run(self.n_jobs)

    def _draws(self) -> tuple[np.ndarray, np.ndarray] | None:
        return self.ensemble.numbers.take(self.background, axis=1), self.weights


class InterventionalGame(TreeGame, MarginalGame):
    """The marginal game. Its worths still come from the model itself."""


class PathDependentGame(TreeGame):
    """v(S) = the mean prediction if a row goes both ways, by cover, at questions outside S.

    Its `background` is one row that nothing reads.
    """

    @cached_property
    def baseline(self) -> np.ndarray:
        return self.ensemble.as_outputs(self.ensemble.forest.mean, is_prediction=True)

    def relevant_players(self) -> np.ndarray:
        return np.ones((len(self.rows), len(self.players)), dtype=bool)

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        coalitions = np.asarray(coalitions, dtype=bool)
        nodes = max((len(tree.asks) for tree in self.ensemble.forest.trees), default=1)
        parts = -(-len(coalitions) * nodes * len(self.rows) // EVALUATED_CELLS)
        batches = np.array_split(coalitions, max(min(parts, len(coalitions)), 1))
        worths = np.concatenate([self._worths(batch) for batch in batches])
        worths[coalitions.all(axis=1)] = self.predictions[self.rows]
        return worths

    def inputs(self, known: Any, rows: np.ndarray, background: np.ndarray) -> Iterator[Any]:
        raise NotImplementedError("this game makes no rows for the model")

    def _worths(self, coalitions: np.ndarray) -> np.ndarray:
        ensemble = self.ensemble
        is_known = self.by_column(coalitions.T)[ensemble.columns]
        totals = ensemble.forest.averaged(is_known, ensemble.numbers.take(self.rows, axis=1))
        return ensemble.as_outputs(totals, is_prediction=True)

    def _draws(self) -> None:
        return None
