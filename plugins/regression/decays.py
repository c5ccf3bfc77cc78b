"""The search for each series' rate of decay, and a bootstrap test that repeats it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

GRID = np.arange(20) / 20
# Added to correlations, since two series' stocks may coincide at some rates.
RIDGE = 1e-11
# A change of rate must explain this part of the outcome, so that rounding cannot keep it going.
LEAST_GAIN = 1e-12
BATCH_CELLS = 1 << 21


class Outcomes(NamedTuple):
    """The cross products of copies of the outcome, given its own lags. Copies come first.

    Attributes:
        on_lags: (copies, stocks, lags), each stock's coordinates in the span of the lags.
        with_stocks: (copies, stocks), the products of the stocks and the outcome's residuals.
        squares: The sum of those squared residuals.
    """

    on_lags: np.ndarray
    with_stocks: np.ndarray
    squares: np.ndarray


class Found(NamedTuple):
    """Each copy's chosen stocks (copies, series), and its residual sum of squares on them."""

    choice: np.ndarray
    squares: np.ndarray


def stock(series: np.ndarray, decay: float) -> np.ndarray:
    """zₜ = xₜ₋₁ + λzₜ₋₁, with x centred and z₀ = 0."""
    from scipy.signal import lfilter

    return lfilter([0, 1], [1, -decay], series - series.mean())


def lagged(outcomes: np.ndarray, lags: int, burn_in: int) -> np.ndarray:
    """Lags 1, 2, ... and last the outcome itself: (..., lags + 1, rows after the burn-in)."""
    end = outcomes.shape[-1]
    shifts = [*range(1, lags + 1), 0]
    return np.stack([outcomes[..., burn_in - lag : end - lag] for lag in shifts], axis=-2)


class Search:
    """Every series' stock at every rate that it may have, and regressions on choices of them.

    Args:
        series: The predictors.
        rates: (series, candidates).
        lags: How many of the outcome's own lags are in every model.
        burn_in: How many rows no model uses.
    """

    def __init__(
        self, series: Sequence[np.ndarray], rates: np.ndarray, lags: int, burn_in: int
    ) -> None:
        self._rates, self._lags, self._burn_in = rates, lags, burn_in
        # Filled a row at a time, since each copy of the whole is twenty of the data.
        self._stocks = np.empty((rates.size, len(series[0]) - burn_in))
        for row, rate in enumerate(rates.flat):
            self._stocks[row] = _standardised(stock(series[row // rates.shape[1]], rate)[burn_in:])
        self._among = self._stocks @ self._stocks.T + RIDGE * np.eye(rates.size)
        self._candidates = np.arange(rates.size).reshape(rates.shape)
        # The order of a search can decide where it ends, so it must not be that of the columns.
        persistence = [z[1:] @ z[:-1] for z in self._stocks[self._candidates[:, 0]]]
        self._order = np.argsort(persistence).tolist()

    def best_rates(self, outcome: np.ndarray) -> np.ndarray:
        """The best of the searches that start without one series, as each test's does."""
        copies = self._outcomes(outcome[None])
        ends = [self._nested(copies, tested)[1] for tested in self._order]
        best = min(ends, key=lambda end: end.squares[0])
        return self._rates.ravel()[np.sort(best.choice[0])]

    def statistics(self, outcomes: np.ndarray, tested: int) -> np.ndarray:
        """Each copy's F for one series, with the rates searched for with it and without it."""
        null, full = self._nested(self._outcomes(outcomes), tested)
        freedom = self._stocks.shape[1] - len(self._order) - self._lags - 1
        return freedom * np.maximum(null.squares - full.squares, 0) / full.squares

    def p_value(
        self, outcome: np.ndarray, tested: int, replicates: int, rng: np.random.Generator
    ) -> float:
        """How often outcomes drawn from the model without a series give it as large an F."""
        from scipy.signal import lfilter

        outcome = _standardised(outcome)
        null, _ = self._nested(self._outcomes(outcome[None]), tested)
        own = lagged(outcome, self._lags, self._burn_in)
        own -= own.mean(axis=1, keepdims=True)
        columns = np.vstack([own[:-1], self._stocks[null.choice[0]]]).T
        slopes = np.linalg.lstsq(columns, own[-1])[0]
        residuals, feedback = own[-1] - columns @ slopes, np.append(1, -slopes[: self._lags])

        observed, as_large = self.statistics(outcome[None], tested), 0
        step = max(BATCH_CELLS // (own.size + len(self._among) * (columns.shape[1] + 1)), 1)
        for start in range(0, replicates, step):
            drawn = rng.choice(residuals, (min(step, replicates - start), len(residuals)))
            # The model is linear, so a copy differs from the data by the filtered change in shocks.
            copies = np.tile(outcome, (len(drawn), 1))
            copies[:, self._burn_in :] += lfilter([1], feedback, drawn - residuals)
            as_large += int((self.statistics(copies, tested) >= observed).sum())
        return (1 + as_large) / (1 + replicates)

    def _outcomes(self, outcomes: np.ndarray) -> Outcomes:
        own = _standardised(lagged(outcomes, self._lags, self._burn_in))
        lower = np.linalg.cholesky(own @ own.swapaxes(1, 2))
        products = (own.reshape(-1, own.shape[2]) @ self._stocks.T).reshape(*own.shape[:2], -1)
        on_lags = np.linalg.solve(lower[:, :-1, :-1], products[:, :-1])
        with_stocks = products[:, -1] - (lower[:, -1:, :-1] @ on_lags)[:, 0]
        return Outcomes(on_lags.swapaxes(1, 2), with_stocks, lower[:, -1, -1] ** 2)

    def _nested(self, copies: Outcomes, tested: int) -> tuple[Found, Found]:
        """The best models without a series and, starting from that, with it."""
        others = [series for series in self._order if series != tested]
        start = np.tile(self._candidates[[tested, *others], 0], (len(copies.squares), 1))
        null = self._descend(copies, start[:, 1:], others)
        start[:, 1:] = null.choice
        return null, self._descend(copies, start, [tested, *others])

    def _descend(self, copies: Outcomes, choice: np.ndarray, series: list[int]) -> Found:
        """Give each series in turn its best rate, until none can do better."""
        choice, squares = choice.copy(), copies.squares.copy()
        unchanged, place = np.zeros(len(choice), dtype=int), 0
        while len(active := np.flatnonzero(unchanged < len(series))):
            candidates = self._candidates[series[place]]
            others = np.delete(choice[active], place, axis=1)
            found = self._squares(copies, active, others, candidates)
            current = found[np.arange(len(active)), choice[active, place] - candidates[0]]
            moves = found.min(axis=1) < current - LEAST_GAIN
            choice[active[moves], place] = candidates[found.argmin(axis=1)[moves]]
            squares[active] = np.where(moves, found.min(axis=1), current)
            unchanged[active] = np.where(moves, 1, unchanged[active] + 1)
            place = (place + 1) % len(series)
        return Found(choice, squares)

    def _squares(
        self, copies: Outcomes, active: np.ndarray, others: np.ndarray, candidates: np.ndarray
    ) -> np.ndarray:
        """Residual sums of squares (active, candidates) on the others and each candidate."""
        rows, own = active[:, None], slice(candidates[0], candidates[-1] + 1)  # quick to gather
        others_on_lags, own_on_lags = copies.on_lags[rows, others], copies.on_lags[active, own]
        among = self._among[others[:, :, None], others[:, None]]
        among -= others_on_lags @ others_on_lags.swapaxes(1, 2)
        across = self._among[others, own] - others_on_lags @ own_on_lags.swapaxes(1, 2)
        right = np.concatenate([across, copies.with_stocks[rows, others, None]], axis=2)
        slopes = np.linalg.solve(among, right)
        explained = np.einsum("bkc,bkc->bc", right, slopes)
        covariances = copies.with_stocks[active, own] - (slopes[:, None, :, -1] @ across)[:, 0]
        variances = 1 + RIDGE - (own_on_lags**2).sum(axis=2) - explained[:, :-1]
        gains = covariances**2 / np.maximum(variances, RIDGE)
        return copies.squares[rows] - explained[:, -1:] - gains


def _standardised(series: np.ndarray) -> np.ndarray:
    centred = series - series.mean(axis=-1, keepdims=True)
    centred /= np.ptp(centred, axis=-1, keepdims=True)  # or squares may overflow
    centred /= np.sqrt(np.einsum("...t,...t->...", centred, centred))[..., None]
    return centred
