"""`granger_koyck`: which series help to predict another, through lags that die away."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.plugins._importance.coefficients import Estimator
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.diagnostics import data_remarks
from coopgame.plugins._importance.options import Options
from coopgame.plugins._importance.reduction import reduce_columns
from coopgame.plugins._importance.specification import match_term
from coopgame.plugins._importance.tables import player_index
from coopgame.plugins.regression.decays import GRID, Search, lagged, stock
from coopgame.plugins.regression.sources import design_of_rows
from coopgame.plugins.regression.timeline import check_timeline
from coopgame.plugins.regression.variant import Variant, share_table

LONGEST_BURN_IN, MOST_SERIES = 50, 100
# Of resamples × series³ × series whose decay is searched for. This many take a few minutes.
MOST_STEPS = 4 * 10**9
# A random walk's estimated root is within this many 1/rows of 1 in 95% of samples (Dickey–Fuller).
UNIT_ROOT_MARGIN = 14.1


@dataclass(frozen=True, kw_only=True)
class _SeriesOptions(Options):
    time: Any = None

    @property
    def reserved(self) -> list[Any]:
        return [] if self.time is None else [self.time]


def granger_koyck(
    source: Any,
    data: Any = None,
    *,
    time: Any = None,
    lags: int = 1,
    decay: float | Mapping[Hashable, float] | None = None,
    burn_in: int | None = None,
    bootstrap: int | None = 999,
    factors: Iterable[Hashable] | None = None,
    missing_codes: Any = None,
    method: cg.Solver | None = None,
    rng: Any = None,
    n_jobs: int = -1,
) -> GrangerKoyck:
    """Fit yₜ = c + Σₗ αₗyₜ₋ₗ + Σⱼ θⱼzⱼₜ, where zⱼₜ = xⱼ,ₜ₋₁ + λⱼzⱼ,ₜ₋₁, and test each θⱼ = 0.

    The game is the R² that the stocks z add to the outcome's own lags. A series that is merely
    correlated with a cause gets a share too: read causality from `last` and `p_value`.
    The series must be stationary and evenly spaced. Each column is a player.

    The arguments are those of `importance`, and:

    Args:
        time: A column's name, or a time for each row. By default, the index.
        lags: How many of the outcome's own lags are in every model.
        decay: λ for all series, or for some by name. The others' is the best of 0, 0.05, ..., 0.95.
        burn_in: How many rows only start the stocks. By default 50, or a fifth of a short series.
        bootstrap: How many series to draw from the model without a predictor, for its `p_value`.
            Each repeats the search for λ. `None` leaves the test out. 999 serve up to 44 series
            whose λ is searched for; more series need fewer.

    References:
        A reconstruction after Lipovetsky (2016), from Granger (1969) and Koyck (1954).

    Examples:
        >>> import numpy as np
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(2000, 2))
        >>> y = np.convolve(X[:, 0], [0, *0.6 ** np.arange(30)])[:2000] + rng.normal(size=2000)
        >>> table = granger_koyck(X, y, rng=0).table
        >>> table["decay"].tolist()[0], (table["p_value"] < 0.05).tolist()
        (0.6, [True, False])
    """
    options = _SeriesOptions.among({**locals(), "missing": "drop"})
    design = design_of_rows(source, data, options).by_column(None)
    check_timeline(design, time, source, data)
    burn_in = _checked_burn_in(design, lags, burn_in)
    rates = _rates(design, decay)
    _check_bootstrap_size(rates, options.bootstrap or 0)
    _check_series(design, lags, burn_in)
    with cg.one_blas_thread():  # the products are too thin to repay threads
        return GrangerKoyck(design, options, rates, lags, burn_in)


class GrangerKoyck(Variant):
    """Each series' lagged effect on the outcome.

    Attributes:
        table: A row for each series; see the columns below.
        own_lags: The coefficients α.
        baseline: The R² of the outcome's own lags.
        total: What the series add to it, and the `shapley` column sums to.
        game: The R² game of the stocks, in which the empty coalition is worth `baseline`.

    | Column | Meaning |
    | --- | --- |
    | `decay` | λ, the part of an effect that is left one step later |
    | `ols` | θ by least squares, the effect after one step |
    | `adjusted` | θ by Shapley value regression |
    | `long_run` | θ/((1 − λ)(1 − Σα)), the final effect of a lasting rise by one unit |
    | `shapley`, `share` | The series' part of `total` |
    | `last` | The R² that it adds to all the others |
    | `f_statistic` | Of θ = 0. After a search for λ it does not follow the F distribution |
    | `p_value` | From the bootstrap, for each series on its own |
    """

    _in_units = ("decay", "ols", "adjusted", "long_run", "f_statistic")

    def __init__(
        self, design: Design, options: Options, rates: np.ndarray, lags: int, burn_in: int
    ) -> None:
        search = Search(design.columns, design.outcome, rates, lags, burn_in)
        decays, count = search.best_rates(), len(design.columns)
        frozen = _stock_design(design, decays, lags, burn_in)
        estimator = Estimator(frozen, replace(options, always=frozen.always))
        whole, found = estimator.analysis.parts[0], estimator.estimate()
        theta, own_lags = np.split(found.least_squares[0, 1:], [count])
        cautions = _stationarity_cautions(frozen, own_lags)

        self.own_lags: pd.Series = pd.Series(own_lags, player_index(frozen.always))
        self.game: cg.Game = whole.game
        self.baseline: float = whole.allocation.baseline
        self.total: float = float(whole.allocation.values.sum())
        effects = {
            "decay": decays,
            "ols": theta,
            "adjusted": found.params[0, 1 : count + 1],
            "long_run": theta / ((1 - decays) * (1 - own_lags.sum())),
        }
        self.table = pd.DataFrame(effects, player_index(design.terms)).join(
            share_table(whole.allocation)
        )
        self.table["last"] = estimator.model.measures(self.game)["last"]().clip(0)
        self.table["f_statistic"] = [search.statistic(j) for j in range(count)]
        if replicates := options.bootstrap:
            # Every test draws the same rows, so the order of the columns changes none.
            seed, p_values = options.rng.integers(2**63), []
            with cg.Progress(count, unit="tests") as progress:
                for tested in range(count):
                    rng = np.random.default_rng(seed)
                    p_values.append(search.p_value(tested, replicates, rng))
                    progress.advance(1)
            self.table["p_value"] = p_values
        note = "A share is no sign of causality: a series that resembles a cause gets one too."
        super().__init__(estimator.model, [note], cautions)

    def _headline(self) -> str:
        return (
            f"{self.outcome}: R² = {self.baseline:.4f} from its own past, and {self.total:.4f} "
            f"more from the series ({self.rows:,} rows)"
        )


def _checked_burn_in(design: Design, lags: Any, burn_in: Any) -> int:
    if not isinstance(lags, int | np.integer) or lags < 1:
        raise cg.InputError(f"lags= is a whole number from 1 up, not {lags!r}")
    if burn_in is None:
        burn_in = max(min(LONGEST_BURN_IN, design.rows // 5), lags)
    if not isinstance(burn_in, int | np.integer) or burn_in < lags:
        raise cg.InputError(f"burn_in= is a whole number of at least lags={lags}, not {burn_in!r}")
    if (count := len(design.columns)) > MOST_SERIES:
        raise cg.TooLarge(f"the model has {count:,} series; the limit is {MOST_SERIES}")
    if design.rows < (least := burn_in + 2 * (lags + count + 1)):
        raise cg.InputError(
            f"{count} series with lags={lags} and burn_in={burn_in} need at least {least:,} rows, "
            f"not {design.rows:,}"
        )
    return int(burn_in)


def _check_bootstrap_size(rates: np.ndarray, replicates: int) -> None:
    count, searched = len(rates), int(np.count_nonzero(np.ptp(rates, axis=1)))
    # With every decay given, a test still fits its models once.
    if replicates > (most := MOST_STEPS // (count**3 * max(searched, 1))):
        advice = ", use fewer series, or fix decay=" if searched else " or use fewer series"
        raise cg.TooLarge(
            f"testing {count} series with {replicates:,} resamples each would take too long; "
            f"lower bootstrap= to {most:,} (None leaves the tests out){advice}"
        )


def _check_series(design: Design, lags: int, burn_in: int) -> None:
    plain = _stock_design(design, np.zeros(len(design.columns)), lags, burn_in)
    names = [*plain.terms, design.outcome_name]
    # The outcome comes twice, so that one which is fitted exactly is found too.
    if entangled := reduce_columns([*plain.columns, *[plain.outcome] * 2], None).entangled:
        raise cg.InputError(
            f"{cg.listed(names[c] for c in entangled)} are constant after the burn-in or determine "
            "one another, so their effects cannot be told apart"
        )


def _rates(design: Design, decay: Any) -> np.ndarray:
    """The candidates (series, rates). A given rate is repeated to fill its row."""
    if decay is None:
        decay = {}
    elif not isinstance(decay, Mapping):
        decay = dict.fromkeys(design.terms, decay)
    rates = np.tile(GRID, (len(design.terms), 1))
    for name, rate in decay.items():
        if (term := match_term(name, design.terms)) is None:
            raise cg.UnknownName.among(name, design.terms, "series")
        if not (isinstance(rate, Real) and 0 <= float(rate) < 1):
            raise cg.InputError(f"decay= must be at least 0 and below 1, not {rate!r}")
        rates[design.terms[term]] = rate
    return rates if np.ptp(rates, axis=1).any() else rates[:, :1]


def _stock_design(design: Design, decays: np.ndarray, lags: int, burn_in: int) -> Design:
    """The stocks at these rates, and then the outcome's lags as controls."""
    stocks = [stock(x, rate)[burn_in:] for x, rate in zip(design.columns, decays, strict=True)]
    *own, outcome = lagged(design.outcome, lags, burn_in)
    names = [f"{design.outcome_name}[t-{lag}]" for lag in range(1, lags + 1)]
    terms = design.terms | {name: [len(stocks) + k] for k, name in enumerate(names)}
    columns, all_names = [*stocks, *own], [*design.names, *names]
    start = (
        f"The burn-in takes the first {burn_in:,} of {design.rows:,} complete rows, "
        f"which leaves {len(outcome):,} to fit."
    )
    return replace(
        design,
        outcome=outcome,
        columns=columns,
        names=all_names,
        terms=terms,
        always=tuple(names),
        # The rows that were left out are told here, each kind with its own reason.
        remarks=(*data_remarks(design), start),
        kept=np.ones(len(outcome), dtype=bool),
    )


def _stationarity_cautions(design: Design, own_lags: np.ndarray) -> list[str]:
    root = abs(np.roots([1, *-own_lags])).max()
    if root >= 1:
        raise cg.InputError(
            f"the outcome {design.outcome_name!r} is not stationary: its own lags have a root of "
            f"{root:.3f}; model its differences instead"
        )
    if root < 1 - UNIT_ROOT_MARGIN / design.rows:
        return []
    return [
        f"With a root of {root:.3f} in {design.rows:,} rows, {design.outcome_name!r} may not be "
        "stationary; the tests and long-run effects would then mislead. Try its differences."
    ]
