"""The maximised likelihood of every subset of predictors, as a game."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import coopgame as cg
from coopgame import requests
from coopgame.plugins._importance.subset_game import Costs, gains_along
from coopgame.plugins.classification.likelihood import Likelihood
from coopgame.plugins.classification.statistics import Statistic

MOST_CHEAP_PAIRS = 128
POWERS = np.arange(1, 4)
# From here on, orderings are numerous enough to seed a generator without repeats that matter.
MANY_PLAYERS = 10


class Fitting(NamedTuple):
    """The pseudo-R², about how long one fit takes, and whether to use the compiled loop."""

    statistic: Statistic
    seconds: float
    compiled: bool


class LikelihoodGame(cg.Game):
    """v(S) = a pseudo-R² of the model with the columns of S and those that are always in.

    Args:
        likelihood: It has one or more copies of its weights, and each copy is an output.
        players: Each player's columns.
        always: Columns that are in every model.
        fitting: How they are fitted and scored.
        linear: A least-squares game with the same players and outputs, and with `chains`.
        outputs: The shape of a worth.
        shuffled: If given, the outputs instead: some columns, and the likelihood with them moved.
    """

    thread_safe = True

    def __init__(
        self,
        likelihood: Likelihood,
        players: Mapping[Hashable, Sequence[int]],
        always: Sequence[int],
        fitting: Fitting,
        linear: Any,
        outputs: tuple[int, ...] = (),
        shuffled: Sequence[tuple[list[int], Likelihood]] = (),
    ) -> None:
        super().__init__(players)
        self._likelihood, self._fitting, self._shuffled = likelihood, fitting, shuffled
        self._linear, self._outputs, self._always = linear, outputs, list(always)
        self._owners = np.zeros((len(players), likelihood.sample.width), dtype=bool)
        for owned, columns in zip(self._owners, players.values(), strict=True):
            owned[list(columns)] = True

    @property
    def costs(self) -> Costs:
        """What solving takes, for the choice of a method."""
        count, fit = len(self.players), self._fitting.seconds
        return Costs(fit * 2.0 ** min(count, 99), fit, ordering=1.3 * fit * count)

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        members = np.asarray(coalitions, dtype=bool) @ self._owners
        members[:, self._always] = True
        statistic, _, compiled = self._fitting
        worths = self._likelihood.worths(members, statistic, compiled)
        if not self._shuffled:
            return worths.reshape(len(members), *self._outputs)
        # Half the models lack the columns that a copy moves, and so are those of the data.
        worths = worths.repeat(len(self._shuffled), axis=1)
        for own, (columns, likelihood) in zip(worths.T, self._shuffled, strict=True):
            if (differs := members[:, columns].any(axis=1)).any():
                own[differs] = likelihood.worths(members[differs], statistic, compiled)[:, 0]
        return worths

    def ordering_estimates(self, orderings: np.ndarray, request: Any) -> np.ndarray | None:
        """Marginal contributions, with a cheap stand-in for the game as a control variate.

        The likelihood is close to a smooth function of the least-squares fit. That stand-in is
        averaged over many more orderings, and only its difference from the game over these.
        """
        if (spread := self._cheap_orderings(orderings, request)) is None:
            return None
        differences = self._chains(orderings) - self._stand_in(orderings)
        means = [gains_along(many, self._stand_in(many)).mean(axis=0) for many in spread]
        return gains_along(orderings, differences) + means

    def _cheap_orderings(self, orderings: np.ndarray, request: Any) -> Any:
        """For each ordering, many more from the same distribution; `None` if there is no way."""
        count = len(self.players)
        ratio = self.costs.ordering / self._linear.costs.ordering
        pairs = int(np.clip(ratio / 8, 1, MOST_CHEAP_PAIRS))

        def draw(seed: Any) -> np.ndarray:
            return request.draw_pairs(count, pairs, np.random.default_rng(seed)).reshape(-1, count)

        if isinstance(request, requests.Shapley):  # a uniform ordering, rearranged, is uniform
            return orderings[:, draw(0)]
        if isinstance(request, requests.Restricted) and count >= MANY_PLAYERS:
            return map(draw, orderings)
        return None

    def _chains(self, orderings: np.ndarray) -> np.ndarray:
        """The worths (orderings, players + 1, *outputs) of each ordering's prefixes."""
        count = len(self.players)
        chains = np.empty((len(orderings), count + 1, *self._outputs))
        chains[:, 0], chains[:, -1] = self._ends
        prefixes = np.argsort(orderings)[:, None, :] < np.arange(1, count)[:, None]
        if count > 1:
            inner = chains[:, 1:-1]
            inner[:] = self.evaluate(prefixes.reshape(-1, count)).reshape(inner.shape)
        return chains

    @cached_property
    def _ends(self) -> np.ndarray:
        return self.evaluate(np.repeat([[False], [True]], len(self.players), axis=1))

    def _stand_in(self, orderings: np.ndarray) -> np.ndarray:
        fits = self._linear.chains(orderings)
        return fits * np.polynomial.polynomial.polyval(fits, self._curve)

    @cached_property
    def _curve(self) -> np.ndarray:
        """The polynomial in the least-squares fit whose gains best match the first output's.

        It rests on orderings of its own, so that the estimates stay unbiased.
        """
        count = len(self.players)
        pilot = requests.Shapley().draw_pairs(count, 1, np.random.default_rng(1))[0]
        fits, worths = (
            chains.reshape(2, count + 1, -1)[..., 0]
            for chains in (self._linear.chains(pilot), self._chains(pilot))
        )
        gains = np.diff(fits[..., None] ** POWERS, axis=1).reshape(-1, len(POWERS))
        return np.linalg.lstsq(gains, np.diff(worths).ravel(), rcond=1e-5)[0]
