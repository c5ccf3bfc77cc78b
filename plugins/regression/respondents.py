"""`individual_drivers`: each predictor's part in each row's prediction or fit."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame import requests
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.linear import LinearModel
from coopgame.plugins._importance.moments import Moments
from coopgame.plugins._importance.options import Options, check_choice
from coopgame.plugins._importance.solving import Solving, ranks
from coopgame.plugins._importance.specification import as_names
from coopgame.plugins._importance.tables import player_index
from coopgame.plugins.regression.respondent_game import FitGame, PredictionGame
from coopgame.plugins.regression.sources import design_of_rows
from coopgame.plugins.regression.variant import Variant, share_table

# The small game's outputs are correlated, so their errors do not give a row's. The spread of this
# many independent runs does.
RUNS = 20
# Each run of the game of fit holds a number for each player and pair of columns.
MOST_NUMBERS_A_RUN = 1 << 21


def individual_drivers(
    source: Any,
    data: Any = None,
    *,
    game: Literal["prediction", "fit"] = "prediction",
    factors: Iterable[Hashable] | None = None,
    weights: Any = None,
    groups: Mapping[Hashable, Iterable[Hashable]] | None = None,
    always: Iterable[Hashable] | None = None,
    missing: Literal["drop", "not_applicable"] | None = None,
    missing_codes: Any = None,
    method: cg.Solver | None = None,
    rng: Any = None,
    n_jobs: int = -1,
) -> IndividualDrivers:
    """For each row i, the Shapley value of uᵢ(S) = ŷᵢ(S) − ȳ, where ŷ(S) is the OLS fit on S.

    These are the Gaussian conditional SHAP values of the linear model. The arguments are those
    of `importance`, and:

    Args:
        game: `"fit"` divides vᵢ(S) = [(yᵢ − ȳ)² − (yᵢ − ŷᵢ(S))²]/SST instead, each row's part
            of R².
        method: By default one small game serves all rows, and is sampled if enumerating it would
            take more than seconds. A sampler named here plays every row's own game, which takes
            time in proportion to the rows.

    References:
        A reconstruction after Lipovetsky (2020), on key drivers for individual respondents.

    Examples:
        >>> import pandas as pd
        >>> swiss = pd.read_csv("examples/swiss.csv")
        >>> drivers = individual_drivers("Fertility ~ Education + Catholic", swiss)
        >>> drivers.values.iloc[0].round(2).to_dict()
        {'Education': -0.41, 'Catholic': -3.86}
    """
    options = Options.among(locals())
    check_choice("game", game, ["prediction", "fit"])
    check_choice("missing", missing, [None, "drop", "not_applicable"])
    design = design_of_rows(source, data, options).arranged(groups, as_names(always))
    # The products are thin, and on a busy machine BLAS's threads make them ten times slower.
    with cg.one_blas_thread():
        return IndividualDrivers(design, options, is_fit=game == "fit")


class IndividualDrivers(Variant):
    """Each row's key drivers.

    Attributes:
        values: Rows × predictors. With the baseline, a row sums to its prediction, or in the
            fit game to its part of R².
        baseline: For each row, the same from no predictor but those that are always in.
        game: The game, with an output for each row.
        method: `"exact"`, or the sampler that was used.
    """

    _in_units = ("mean_absolute",)

    def __init__(self, design: Design, options: Options, *, is_fit: bool) -> None:
        self._model = model = LinearModel(
            design, Moments([*design.columns, design.outcome], design.weights)
        )
        request: requests.Request = requests.Shapley()
        if design.precedence:
            request = requests.Restricted.of(tuple(design.players), precedence=design.precedence)
        self._solving, self._is_fit = Solving(request, options.method, options.n_jobs), is_fit
        self._seed = int(options.rng.integers(2**63))
        # The design's columns may be views of a frame that the caller goes on to change.
        self.game: PredictionGame = (
            FitGame(model) if is_fit else PredictionGame(model, [c.copy() for c in design.columns])
        )
        assert design.index is not None
        self._index = design.index if design.kept.all() else design.index[design.kept]
        self._weights = None if design.weights is None else design.weights.copy()

        self._runs = self._solve_small_game()
        self._direct = None if self._runs else self._solve_directly(self.game)
        self.method: str = (self._runs[0] if self._direct is None else self._direct).method
        own = self._from_runs(self.game) if self._direct is None else self._direct.values
        self.values: pd.DataFrame = self._frame(own, self._index)
        super().__init__(model)

    @cached_property
    def baseline(self) -> pd.Series:
        worths = self.game(()) + (0 if self._is_fit else self._model.reduction.means[-1])
        return pd.Series(worths, self._index, name="baseline")

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Within each row, 1 for the largest value; in the prediction game, of either sign."""
        values = self.values.to_numpy()
        return self._frame(ranks(values if self._is_fit else abs(values)).T, self._index)

    @cached_property
    def standard_error(self) -> pd.DataFrame:
        """The sampling error of each of `values`; zeros if they are exact."""
        if self._direct is not None:
            return self._frame(self._direct.standard_error, self._index)
        runs = np.array([run.values for run in self._runs])
        with cg.one_blas_thread():
            return self._frame(self.game.standard_errors(runs), self._index)

    @cached_property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        """The `shapley` value of R² and its `share`, beside a summary of the rows' values.

        `mean_absolute` is their mean size, and `ranked_first` the part of the rows in which the
        predictor has rank 1.
        """
        game, weights = self._model.game(self._model.design.players), self._weights
        overall = self._solving.solve(game, self._solving.choose(game), self._seed)
        return share_table(overall).assign(
            mean_absolute=np.average(abs(self.values), axis=0, weights=weights),
            ranked_first=np.average(self.ranks == 1, axis=0, weights=weights),
        )

    def explain(self, rows: Any) -> pd.DataFrame:
        """The values of new rows, which need no outcome; NaN for a row with a gap."""
        if self._is_fit:
            raise cg.InputError(
                'the fit game divides the R² of the fitted rows; new rows need game="prediction"'
            )
        recipe = self._model.design.recipe
        assert recipe is not None
        frame = recipe.frame(rows)
        columns = np.array(recipe.columns(frame), dtype=float)
        values = np.full((len(self.game.players), len(frame)), np.nan)
        if (complete := ~np.isnan(columns).any(axis=0)).any():
            game = PredictionGame(self._model, list(columns[:, complete]))
            found = self._from_runs(game) if self._runs else self._solve_directly(game).values
            values[:, complete] = found
        return self._frame(values, frame.index)

    def _solve_small_game(self) -> list[cg.Allocation]:
        """One exact solution, or independent estimates; none for a solver of the caller's."""
        solving, small = self._solving, self.game.projections
        if solving.method is not None and not isinstance(solving.method, cg.Exact):
            return []
        if isinstance(method := solving.choose(small), cg.Exact):
            return [solving.solve(small, method, None)]
        if len(small.players) * len(small.pairs[0]) > MOST_NUMBERS_A_RUN:
            columns = len(self._model.design.columns)
            raise cg.TooLarge(
                f'game="fit" takes about 160 columns at most, not {columns:,}; '
                'join some in groups=, or use game="prediction"'
            )
        method = solving.choose(small, copies=RUNS)
        streams = np.random.default_rng(self._seed).spawn(RUNS)
        return [solving.solve(small, method, stream) for stream in streams]

    def _from_runs(self, game: PredictionGame) -> np.ndarray:
        return game.by_row(np.mean([run.values for run in self._runs], axis=0))

    def _solve_directly(self, game: PredictionGame) -> cg.Allocation:
        assert self._solving.method is not None
        return self._solving.solve(game, self._solving.method, self._seed)

    def _frame(self, by_player: np.ndarray, index: pd.Index) -> pd.DataFrame:
        writable = np.require(by_player, requirements="W")
        return pd.DataFrame(writable.T, index, player_index(self.game.players), copy=False)

    def _headline(self) -> str:
        subject = "fit" if self._is_fit else "prediction"
        return (
            f"{self.outcome}: drivers of each row's {subject} ({self.rows:,} rows, {self.method})"
        )
