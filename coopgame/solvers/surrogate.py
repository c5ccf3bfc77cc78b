"""Shapley values from a model of the game, corrected by its residuals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from coopgame.errors import TooLarge
from coopgame.solvers.kernel import Kernel, KernelRun
from coopgame.solvers.kernel_sample import PairSample
from coopgame.solvers.sampling import Estimate
from coopgame.solvers.workers import one_blas_thread

if TYPE_CHECKING:
    from coopgame.solvers.evaluator import Evaluator

MOST_PLAYERS = 1_000
# With fewer pairs than this beside one and a half for each player, there is nothing to learn from.
SPARE_PAIRS = 12
# A size whose coalitions are all known adds no error, but still shows how the game varies.
LEAST_UNSEEN = 0.2
# Rules that leave no residuals are right, however few rows prove them. So their doubt is at most
# this many standard errors of a mean of the residuals, those of fully known sizes included.
MOST_FRAGILITY = 1.5
# An output whose errors are below this part of its values is already solved.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Surrogate(Kernel):
    """Fit a model to `Kernel`'s sample, solve it exactly, and add `Kernel`'s estimate of the rest.

    It needs the fewest evaluations, and is for games in which they are costly: its own work takes
    from a hundredth of a second to a second for each output. The model is a Gaussian process with
    sparse rules, smooth interactions and a function of one index, and has nothing to tune. Where it
    fits nothing, the result is close to `Kernel`'s.

    The values are efficient in every run, and exact at a budget of 2^n. They are not additive over
    games, and have a small bias that fades with the budget. For up to 1,000 players.

    Args:
        budget: The most evaluations to use. By default 200 a player, or 100,000 a player if
            `rtol` is given.
        rtol: Stop once every 95% interval's half-width is at most `rtol` times the largest
            absolute value.

    References:
        Witter, Liu and Musco (2025), Regression-adjusted Monte Carlo estimators for Shapley values
        and probabilistic values. Fumagalli et al. (2026), An odd estimator for Shapley values.

    Examples:
        >>> import coopgame as cg
        >>> team = cg.Game.from_batch(30, lambda rows: 10 * rows[:, :5].all(axis=1))
        >>> for sampler in cg.Kernel, cg.Surrogate:  # the exact value is 2
        ...     print(round(cg.shapley(team, method=sampler(budget=600), rng=0)[0], 2))
        2.08
        2.0
    """

    name = "surrogate model"

    def start(
        self, evaluator: Evaluator, request: Any, ends: np.ndarray, rng: np.random.Generator
    ) -> _SurrogateRun:
        if (count := len(evaluator.players)) > MOST_PLAYERS:
            raise TooLarge(
                f"Surrogate is limited to {MOST_PLAYERS:,} players, not {count:,}; use cg.Kernel"
            )
        return _SurrogateRun(PairSample(evaluator, rng), ends)


class _SurrogateRun(KernelRun):
    def spend(self, budget: int) -> Estimate:
        first, sample = super().spend(budget), self.sample
        pairs, count = sample.coalitions.shape
        if sample.is_complete or pairs < 1.5 * count + SPARE_PAIRS:
            return first
        from coopgame.solvers.surrogates.process import fit_odd_part

        # The empty and the grand coalition are one more pair.
        rows = np.where(np.vstack([sample.coalitions, np.zeros(count, dtype=bool)]), 1.0, -1.0)
        worths = np.concatenate([sample.worths, self.ends[None]]).reshape(pairs + 1, 2, -1)
        drawn_weights, unseen_shares = sample.weights(), sample.unseen_shares()
        weights = drawn_weights * np.maximum(unseen_shares, LEAST_UNSEEN)
        weights = np.append(weights, weights.max())
        values, errors, degrees = (np.array(part).reshape(count, -1) for part in first)
        shares, unseen = drawn_weights / drawn_weights.sum(), unseen_shares.mean()
        gains = worths[-1, 1] - worths[-1, 0]
        for output in np.flatnonzero(errors.max(axis=0) > ROUNDING * abs(values).max(axis=0)):
            with one_blas_thread():  # the matrices are small, and NumPy's and SciPy's would fight
                model = fit_odd_part(rows, worths[..., output], weights, values[:, output])
                # The residuals give the correction; left out in turn, they show its error.
                odd = np.column_stack([model.residuals, model.left_out])[:-1]
                gain = np.full(2, gains[output] - model.values.sum())
                rest = self.estimate(np.stack([odd, -odd], axis=1), gain)
            values[:, output] = model.values + rest.values[:, 0]
            noise = np.hypot.reduce(shares * model.left_out[:-1])
            fragility = unseen**0.5 * min(model.fragility, MOST_FRAGILITY * noise)
            hidden = np.hypot(model.overreach, fragility)
            errors[:, output] = np.hypot(rest.standard_error[:, 1], hidden)
            degrees[:, output] = np.asarray(rest.degrees_of_freedom)[:, 1]
        return Estimate(*(part.reshape(first.values.shape) for part in (values, errors, degrees)))
