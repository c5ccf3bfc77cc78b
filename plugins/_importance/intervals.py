"""Bootstrap intervals for any function of the Shapley values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

# If a smaller share of the resamples is defined, those are too select to give an interval.
LEAST_DEFINED = 0.5


@dataclass(frozen=True)
class Resamples:
    """Shapley values (parts, players) of the data and of its resamples; NaN where undefined.

    Part 0 is all the rows, and each other part is a segment.

    Attributes:
        point: Of the data.
        replicates: (resamples, parts, players).
        jackknife: With each block of rows left out, for BCa; `None` for the others.
        level: The intervals' confidence level.
        sampling_error: The largest standard error that sampled orderings add to a replicate.
        freedom: Each part's degrees of freedom, for the default intervals; `None` for the others.
    """

    point: np.ndarray
    replicates: np.ndarray
    jackknife: np.ndarray | None
    level: float
    sampling_error: float
    freedom: np.ndarray | None

    def interval(
        self,
        statistic: Callable[[np.ndarray], np.ndarray],
        parts: Sequence[Any],
        bounds: tuple[float, float] = (-np.inf, np.inf),
    ) -> np.ndarray:
        """Limits (2, *shape) for a statistic that maps (..., parts, players) to (..., *shape).

        It reads these `parts`, each an index or indices along its last axis. The allowance for
        chance fit takes no limit beyond `bounds`.
        """
        plain = self.percentiles(statistic, parts, self.replicates)
        if self.freedom is None:
            return plain
        moved = self.percentiles(statistic, parts, self.without_chance).clip(*bounds)
        return envelope(plain, moved, statistic(self.point))

    @cached_property
    def without_chance(self) -> np.ndarray:
        """The replicates, less twice their bias.

        Chance fit takes the estimate from the truth, and a resample as far again from the estimate.
        It adds to values, so it is removed from those, before any ratio of them is taken.
        """
        return self.replicates - 2 * (_mean(self.replicates) - self.point)

    def percentiles(
        self,
        statistic: Callable[[np.ndarray], np.ndarray],
        parts: Sequence[Any],
        replicates: np.ndarray,
    ) -> np.ndarray:
        """A statistic's limits among these replicates, with no allowance for chance fit."""
        draws = np.sort(statistic(replicates), axis=0)  # NaN last
        defined = (~np.isnan(draws)).sum(axis=0)
        last = np.maximum(defined - 1, 0)
        tails = np.array([1 - self.level, 1 + self.level]).reshape(2, *[1] * (draws.ndim - 1)) / 2
        if self.jackknife is not None:
            tails = _adjusted(tails, draws, statistic(self.point), statistic(self.jackknife))
        places = tails * last
        if self.freedom is not None:  # by Weibull's rule, so that few resamples cover as many do
            tails = _expanded(tails, self.freedom[list(parts)].min(axis=0))
            places = np.clip(tails * (defined + 1) - 1, 0, last)
        below = np.take_along_axis(draws, np.floor(places).astype(int), axis=0)
        above = np.take_along_axis(draws, np.ceil(places).astype(int), axis=0)
        limits = below + (above - below) * (places % 1)
        return np.where(defined < LEAST_DEFINED * len(draws), np.nan, limits)


def envelope(first: np.ndarray, second: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The least intervals (2, *shape) that hold two others and a point."""
    ends = np.concatenate([first, second, point[None]])
    return np.stack([ends.min(axis=0), ends.max(axis=0)])


def _mean(draws: np.ndarray) -> np.ndarray:
    """Along the first axis, of those that are defined."""
    return np.nansum(draws, axis=0) / np.maximum((~np.isnan(draws)).sum(axis=0), 1)


def _expanded(tails: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Tail probabilities at which normal draws reach Student's limits, after Hesterberg (2015)."""
    from scipy.special import ndtr, stdtrit

    return ndtr(np.sqrt(1 + 1 / freedom) * stdtrit(freedom, tails))


def _adjusted(
    tails: np.ndarray, draws: np.ndarray, point: np.ndarray, jackknife: np.ndarray
) -> np.ndarray:
    """Tail probabilities corrected for bias and skew, after Efron (1987)."""
    from scipy.special import ndtr, ndtri

    count = np.maximum((~np.isnan(draws)).sum(axis=0), 1)
    below = ((draws < point).sum(axis=0) + (draws <= point).sum(axis=0)) / 2
    bias = ndtri(np.clip(below, 0.5, count - 0.5) / count)

    influence = np.nan_to_num(_mean(jackknife) - jackknife)
    spread = (influence**2).sum(axis=0) ** 1.5
    acceleration = (influence**3).sum(axis=0) / (6 * np.where(spread > 0, spread, np.inf))
    shifted = bias + ndtri(tails)
    return ndtr(bias + shifted / np.maximum(1 - acceleration * shifted, 1e-9))
