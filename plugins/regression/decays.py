"""The search for each series' rate of decay, and a bootstrap test that repeats it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

GRID = np.arange(20) / 20
# Added to correlations, since two series' stocks may coincide at some rates.
RIDGE = 1e-11
# A change of rate must explain this part of the outcome, so that rounding cannot keep it going.
LEAST_GAIN = 1e-12
# An update loses digits as a stock's variance inflation grows, so above this we factorise anew.
MOST_INFLATION = 1e3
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
        outcome: What they predict.
        rates: (series, candidates).
        lags: How many of the outcome's own lags are in every model.
        burn_in: How many rows no model uses.
    """

    def __init__(
        self,
        series: Sequence[np.ndarray],
        outcome: np.ndarray,
        rates: np.ndarray,
        lags: int,
        burn_in: int,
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
        self._searched = np.ptp(rates, axis=1) > 0
        self._outcome = _standardised(outcome)
        observed = self._outcomes(self._outcome[None])
        self._observed = {tested: self._nested(observed, tested) for tested in self._order}

    def best_rates(self) -> np.ndarray:
        """The best of the searches that start without one series, as each test's does."""
        best = min((full for _, full in self._observed.values()), key=lambda end: end.squares[0])
        return self._rates.ravel()[np.sort(best.choice[0])]

    def statistic(self, tested: int) -> float:
        """The F for one series, with the rates searched for with it and without it."""
        return self._statistics(*self._observed[tested]).item()

    def p_value(self, tested: int, replicates: int, rng: np.random.Generator) -> float:
        """How often outcomes drawn from the model without a series give it as large an F."""
        from scipy.signal import lfilter

        outcome, (null, _) = self._outcome, self._observed[tested]
        own = lagged(outcome, self._lags, self._burn_in)
        own -= own.mean(axis=1, keepdims=True)
        columns = np.vstack([own[:-1], self._stocks[null.choice[0]]]).T
        slopes = np.linalg.lstsq(columns, own[-1])[0]
        residuals, feedback = own[-1] - columns @ slopes, np.append(1, -slopes[: self._lags])

        observed, as_large = self.statistic(tested), 0
        cells = own.size + len(self._among) * (len(own) + 1) + 2 * len(self._order) ** 2
        step = max(BATCH_CELLS // cells, 1)
        for start in range(0, replicates, step):
            drawn = rng.choice(residuals, (min(step, replicates - start), len(residuals)))
            # The model is linear, so a copy differs from the data by the filtered change in shocks.
            copies = np.tile(outcome, (len(drawn), 1))
            copies[:, self._burn_in :] += lfilter([1], feedback, drawn - residuals)
            statistics = self._statistics(*self._nested(self._outcomes(copies), tested))
            as_large += int((statistics >= observed).sum())
        return (1 + as_large) / (1 + replicates)

    def _statistics(self, null: Found, full: Found) -> np.ndarray:
        freedom = self._stocks.shape[1] - len(self._order) - self._lags - 1
        return freedom * np.maximum(null.squares - full.squares, 0) / full.squares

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

    def _descend(self, copies: Outcomes, start: np.ndarray, series: list[int]) -> Found:
        """Give each series in turn its best rate, until none can do better."""
        found = Found(start.copy(), copies.squares.copy())
        if not series:
            return found
        # Where every rate is given, one step still has to find the squares.
        places = np.flatnonzero(self._searched[series]).tolist() or [0]
        fits, live = Fits(self._among, copies, start), np.arange(len(start))
        unchanged, turns = np.zeros(len(start), dtype=int), cycle(places)
        while (searching := unchanged < len(places)).any():
            if searching.mean() < 0.75:  # dropping copies moves memory, so it waits for several
                fits.keep(searching)
                live, unchanged = live[searching], unchanged[searching]
            place = next(turns)
            first, last = self._candidates[series[place], [0, -1]]
            moved = fits.improve(place, slice(first, last + 1))
            found.choice[live, place], found.squares[live] = fits.choice[:, place], fits.squares
            unchanged = np.where(moved, 1, unchanged + 1)
        return found


class Fits:
    """Each copy's regression on its chosen stocks, updated when one of them is replaced.

    Trying a series' rates then costs series² for each, where solving anew would cost series³.

    Args:
        among: The correlations of all stocks.
        copies: The outcomes.
        start: (copies, series), the stocks that are chosen first.
    """

    def __init__(self, among: np.ndarray, copies: Outcomes, start: np.ndarray) -> None:
        self._among, self._copies, self._rows = among, copies, np.arange(len(start))
        self.choice, self.squares = start.copy(), np.full(len(start), np.inf)
        self._on_lags = copies.on_lags[self._rows[:, None], start]
        self._with_outcome = copies.with_stocks[self._rows[:, None], start]
        # (copies, series, series): each row weights the chosen stocks, given the lags, into one
        # vector of an orthonormal basis.
        self._basis = self._fresh_basis(self._rows)

    def keep(self, kept: np.ndarray) -> None:
        """Drop the other copies."""
        self.choice, self.squares = self.choice[kept], self.squares[kept]
        self._rows, self._basis = self._rows[kept], self._basis[kept]
        self._on_lags, self._with_outcome = self._on_lags[kept], self._with_outcome[kept]

    def improve(self, place: int, candidates: slice) -> np.ndarray:
        """Put the best of the candidates in this place, and tell which copies that changed."""
        on_lags = self._copies.on_lags[self._rows, candidates]
        with_outcome = self._copies.with_stocks[self._rows, candidates]
        across = np.ascontiguousarray(self._among[:, candidates]).take(self.choice, axis=0)
        across -= _product(self._on_lags, on_lags.swapaxes(1, 2))
        # Coordinates in the basis: the candidates', the outcome's, and those of the direction
        # that only the stock in this place spans, which the others must do without.
        stocks = self._basis @ across
        outcome = (self._basis @ self._with_outcome[:, :, None])[:, :, 0]
        alone = self._basis[:, :, place]
        inflation = np.vecdot(alone, alone)
        alone = alone / np.sqrt(inflation)[:, None]
        outcome -= alone * np.vecdot(alone, outcome)[:, None]
        along, explained = (np.stack([alone, outcome], axis=1) @ stocks).swapaxes(0, 1)
        variances = 1 + RIDGE - np.einsum("bcl,bcl->bc", on_lags, on_lags)
        variances += along**2 - np.einsum("bkc,bkc->bc", stocks, stocks)
        variances = np.maximum(variances, RIDGE)
        without = self._copies.squares[self._rows] - np.vecdot(outcome, outcome)
        squares = without[:, None] - (with_outcome - explained) ** 2 / variances

        every, best = np.arange(len(squares)), squares.argmin(axis=1)
        held = self.choice[:, place] - candidates.start
        # A move must beat the last one as it was recorded, or rounding could lead in a circle.
        current = np.where(np.isinf(self.squares), squares[every, held], self.squares)
        moved = (squares[every, best] < current - LEAST_GAIN) & (best != held)
        self.squares = np.where(moved, squares[every, best], current)
        if not len(movers := np.flatnonzero(moved)):
            return moved

        new = movers, best[movers]
        self.choice[movers, place] = best[movers] + candidates.start
        self._on_lags[movers, place] = on_lags[new]
        self._with_outcome[movers, place] = with_outcome[new]
        # That direction turns to the new stock's residual on the others.
        basis, alone, spread = self._basis[movers], alone[movers], np.sqrt(variances[new])[:, None]
        on_others = stocks[movers, :, best[movers]] - alone * along[new][:, None]
        turn = -((on_others / spread + alone)[:, None] @ basis)[:, 0]
        turn[:, place] += 1 / spread[:, 0]
        basis += _product(alone[:, :, None], turn[:, None])
        self._basis[movers] = basis
        inflation = np.maximum(inflation[movers], 1 / variances[new])
        if len(inexact := movers[inflation > MOST_INFLATION]):
            self._basis[inexact] = self._fresh_basis(inexact)
        return moved

    def _fresh_basis(self, rows: np.ndarray) -> np.ndarray:
        choice, on_lags = self.choice[rows], self._on_lags[rows]
        among = self._among[choice[:, :, None], choice[:, None]]
        among -= _product(on_lags, on_lags.swapaxes(1, 2))
        return np.linalg.inv(np.linalg.cholesky(among))


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`, which is slow for stacks of outer products."""
    return np.einsum("bil,blj->bij", left, right) if left.shape[2] == 1 else left @ right


def _standardised(series: np.ndarray) -> np.ndarray:
    centred = series - series.mean(axis=-1, keepdims=True)
    centred /= np.ptp(centred, axis=-1, keepdims=True)  # or squares may overflow
    centred /= np.sqrt(np.einsum("...t,...t->...", centred, centred))[..., None]
    return centred
