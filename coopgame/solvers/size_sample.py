"""Semivalues from a sample of coalitions, each of which informs every player's value.

With weights w by size, a semivalue is Σ_s of the mean of cᵢ(S)·v(S) over the coalitions of size s,
where cᵢ(S) is w(s − 1)·n/s for a member and −w(s)·n/(n − s) for anyone else. Sizes with few
coalitions are enumerated. The others are drawn in proportion to the spread of c.

A regression of the worths on the members and the size has a semivalue that is known exactly, so
only its residuals are left to sampling. No draw's residual comes from a fit that saw that draw,
which keeps the estimate unbiased.
"""

from __future__ import annotations

from itertools import combinations, islice
from math import comb, prod
from typing import TYPE_CHECKING, Any

import numpy as np

from coopgame.requests import Normalized, Semivalue
from coopgame.solvers.evaluator import BATCH_CELLS, BATCH_MEMBERSHIPS
from coopgame.solvers.sampling import Estimate
from coopgame.solvers.workers import one_blas_thread

if TYPE_CHECKING:
    from coopgame.solvers.evaluator import Evaluator

# The regression is fitted to the first draws: this many a player, within the memory allowed.
FITTED_DRAWS, FEWEST_FITTED, FITTED_CELLS = 40, 2_000, 1 << 24
# Its time grows as the cube of the players. Past this many it fits the size alone.
MOST_PLAYERS_FITTED = 2_000
# The effect of size is a broken line, with a knot for every so many draws.
DRAWS_A_KNOT, MOST_KNOTS = 30, 60
# Past this many players, mending a row of coin tosses is quicker than shuffling one.
MOST_PLAYERS_SHUFFLED = 1_000


class SizeSample:
    """One run of the estimator. Worths are held as (coalitions, outputs), less v(∅)."""

    def __init__(
        self,
        evaluator: Evaluator,
        request: Semivalue | Normalized,
        ends: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._evaluator, self._request, self._rng = evaluator, request, rng
        self._count = count = len(evaluator.players)
        self._shape = (count, *ends.shape[1:])
        self._empty, self._gain = ends[0].ravel(), (ends[1] - ends[0]).ravel()
        self._at_once = max(BATCH_MEMBERSHIPS // 4 // max(count, prod(ends.shape[1:])), 1)

        semivalue = request.semivalue if isinstance(request, Normalized) else request
        weights = semivalue.float_weights(count)
        # With symmetric weights, c changes its sign from a coalition to the complement. Drawing
        # both then cancels all pairwise interactions.
        self._paired = np.allclose(weights, weights[::-1], rtol=1e-12, atol=0)
        self._share = np.arange(count + 1) / count
        self._inside, self._outside = np.zeros((2, count + 1))  # c by size, for sizes 1 to n − 1
        self._inside[1:-1] = weights[:-1] / self._share[1:-1]
        self._outside[1:-1] = -weights[1:] / (1 - self._share[1:-1])
        self._known = np.tile(weights[-1] * self._gain, (count, 1))
        self._chances: Any = None

        self._draws, self._varied = 0, False
        self._sums, self._squares, self._with_total = np.zeros((3, *self._known.shape))
        self._largest = np.zeros_like(self._gain)

    def spend(self, budget: int) -> Estimate:
        if self._chances is None:
            self._enumerate_small_sizes(budget - self._evaluator.evaluations)
        if not self._chances.any():
            return self._finished(self._known, self._squares, self._with_total, np.inf)
        while affordable := (budget - self._evaluator.evaluations) // (1 + self._paired):
            if self._draws:
                rows, sizes, worths = self._draw(min(affordable, self._at_once))
                residuals = worths - self._features(rows, sizes) @ self._slopes
                self._add(rows, sizes, residuals, len(rows) * self._slopes)
            else:
                most = max(FITTED_DRAWS * self._count, FEWEST_FITTED)
                drawn = self._draw(min(affordable, most, FITTED_CELLS // self._count))
                with one_blas_thread():  # on a busy machine its threads wait more than they work
                    self._fit(*drawn)

        # A rare swing may have been missed, so the error allows for one more of the largest seen.
        # If the sample saw none at all, the grand coalition shows how large one can be.
        swing = np.where(self._varied, self._largest, np.abs(self._gain))
        missed = (self._spread * swing) ** 2
        values = self._known + self._sums / self._draws
        variances = (self._squares + missed) / self._draws**2
        covariances = (self._with_total + missed) / self._draws**2
        return self._finished(values, variances, covariances, max(self._draws - 1, 1))

    def _enumerate_small_sizes(self, budget: int) -> None:
        count, share = self._count, self._share
        spreads = np.hypot(self._inside * np.sqrt(share), self._outside * np.sqrt(1 - share))
        # Past 64 from either end there are more coalitions than any budget.
        counts = {s: comb(count, min(s, count - s, 64)) for s in np.flatnonzero(spreads).tolist()}
        everything, total = sum(counts.values()) <= budget, spreads.sum()
        for size, number in counts.items():
            spread = spreads[min(size, count - size)] if self._paired else spreads[size]
            if everything or 2 * number <= int(budget * spread / total):
                self._known += self._sum_over(size) / number
                counts[size] = 0
        spreads[[size for size, number in counts.items() if not number]] = 0
        self._spread = spreads.sum()  # the root mean square of a draw's coefficients
        self._chances = spreads / (self._spread or 1)

    def _sum_over(self, size: int) -> np.ndarray:
        total, members = np.zeros_like(self._known), combinations(range(self._count), size)
        while batch := list(islice(members, self._at_once)):
            rows = np.zeros((len(batch), self._count), dtype=bool)
            np.put_along_axis(rows, np.array(batch), True, axis=1)
            total += np.where(rows, self._inside[size], self._outside[size]).T @ self._worths(rows)
        return total

    def _worths(self, rows: np.ndarray) -> np.ndarray:
        return self._evaluator.worths(rows).astype(float).reshape(len(rows), -1) - self._empty

    def _draw(self, draws: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sizes = self._rng.choice(self._count + 1, size=draws, p=self._chances)
        rows = random_rows(sizes, self._count, self._rng)
        worths = self._worths(rows)
        if self._paired:
            worths = (worths - self._worths(~rows)) / 2
        self._varied |= (worths != worths[0]).any(axis=0)
        return rows, sizes, worths

    def _fit(self, rows: np.ndarray, sizes: np.ndarray, worths: np.ndarray) -> None:
        draws, count, share = len(rows), self._count, self._share
        self._members = count if count <= MOST_PLAYERS_FITTED else 0
        self._by_size = _broken_lines(self._chances, min(draws // DRAWS_A_KNOT + 2, MOST_KNOTS))
        if self._paired:
            self._by_size = (self._by_size - self._by_size[::-1]) / 2

        features = self._features(rows, sizes)
        # The ridge matters only while draws are scarce, and it does not depend on what was drawn.
        ridge = np.full(features.shape[1], 1e-9)
        scarcity = min(features.shape[1] / draws, 1) ** 6
        ridge[: self._members] += 0.3 * scarcity * (self._chances @ (share * (1 - share)))
        pulls = np.linalg.solve(features.T @ features + np.diag(draws * ridge), features.T)
        self._slopes = pulls @ worths
        leverages = np.einsum("df,fd->d", features, pulls)
        left_out = (worths - features @ self._slopes) / (1 - leverages)[:, None]
        self._add(rows, sizes, left_out, draws * self._slopes - pulls @ left_out)

    def _features(self, rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return np.hstack(
            [rows[:, : self._members] - self._share[sizes, None], self._by_size[sizes]]
        )

    def _fitted_values(self, slopes: np.ndarray) -> np.ndarray:
        """The part of a regression's semivalue that comes from the sizes that are drawn."""
        share, drawn, count = self._share, self._chances > 0, self._count
        mean_coefficient = drawn * (self._inside * share + self._outside * (1 - share))
        values = mean_coefficient @ self._by_size @ slopes[self._members :]
        if self._members:
            contrast = drawn @ ((self._inside - self._outside) * share * (1 - share))
            own = slopes[:count]
            values = values + (own - own.mean(axis=0)) * contrast * count / (count - 1)
        return values

    def _add(
        self, rows: np.ndarray, sizes: np.ndarray, residuals: np.ndarray, summed_slopes: np.ndarray
    ) -> None:
        # A draw has two coefficients, so they are never spelt out for each player.
        inside, outside = (
            np.array([self._inside[sizes], self._outside[sizes]]) / self._chances[sizes]
        )
        totals = (inside * sizes + outside * (self._count - sizes))[:, None]
        found = np.zeros((3 * residuals.shape[1], self._count))
        step = max(BATCH_CELLS // self._count, len(found))  # floats that stay in the cache
        for side, coefficients in ((rows, inside), (~rows, outside)):
            terms = coefficients[:, None] * residuals
            terms = np.hstack([terms, terms**2, terms * totals * residuals])
            for start in range(0, len(rows), step):
                found += terms[start : start + step].T @ side[start : start + step].astype(float)
        sums, squares, with_total = np.hsplit(found.T, 3)
        self._draws += len(rows)
        self._sums += self._fitted_values(summed_slopes) + sums
        self._squares += squares
        self._with_total += with_total
        self._largest = np.maximum(self._largest, np.abs(residuals).max(axis=0))

    def _finished(
        self, values: np.ndarray, variances: np.ndarray, covariances: np.ndarray, freedom: float
    ) -> Estimate:
        """The estimate, normalized if asked. `covariances` are those with the values' total."""
        if isinstance(self._request, Normalized):
            total, total_variance = values.sum(axis=0), covariances.sum(axis=0)
            shares = self._request.scaled(values, 1.0, sampled=bool(self._draws))
            variances = variances - 2 * shares * covariances + shares**2 * total_variance
            variances = np.maximum(variances, 0) * (self._gain / total) ** 2
            # Dividing by a total that may well be zero can give anything.
            variances[:, total**2 < 4 * total_variance] = np.inf
            values = shares * self._gain
        errors = np.sqrt(variances)
        return Estimate(values.reshape(self._shape), errors.reshape(self._shape), freedom)


def random_rows(sizes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Boolean rows (m, count), each uniform among the coalitions of its size."""
    if count <= MOST_PLAYERS_SHUFFLED:
        return rng.permuted(np.arange(count) < sizes[:, None], axis=1)
    # Both steps treat all players alike, so all coalitions of a size are equally likely.
    octets = np.frombuffer(rng.bytes(len(sizes) * count), np.uint8).reshape(-1, count)
    rows = octets < (255 * sizes / count).round().astype(np.uint8)[:, None]
    for row, size in zip(rows, sizes.tolist(), strict=True):
        surplus = int(np.count_nonzero(row)) - size
        too_many = (row if surplus > 0 else ~row).nonzero()[0]
        row[rng.choice(too_many, abs(surplus), replace=False, shuffle=False)] = surplus < 0
    return rows


def _broken_lines(chances: np.ndarray, most_knots: int) -> np.ndarray:
    """A basis (sizes, knots) of the lines that bend at quantiles of the size."""
    knots = np.unique(np.searchsorted(chances.cumsum(), (np.arange(most_knots) + 0.5) / most_knots))
    if len(knots) == 1:
        knots = np.append(knots, knots + 1)
    sizes = np.arange(len(chances))
    left = np.clip(np.searchsorted(knots, sizes) - 1, 0, len(knots) - 2)
    along = (sizes - knots[left]) / np.diff(knots)[left]
    basis = np.zeros((len(sizes), len(knots)))
    basis[sizes, left], basis[sizes, left + 1] = 1 - along, along
    return basis
