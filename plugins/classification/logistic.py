"""A likelihood model of one design: logit, probit, multinomial, ordinal or Poisson."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

import coopgame as cg
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.model import Model, Shuffle
from coopgame.plugins._importance.reduction import Reduction
from coopgame.plugins.classification.bases import TOO_FAR
from coopgame.plugins.classification.discriminant import DiscriminantModel
from coopgame.plugins.classification.families import Family, Multinomial, Poisson
from coopgame.plugins.classification.likelihood import Likelihood
from coopgame.plugins.classification.likelihood_game import Fitting, LikelihoodGame
from coopgame.plugins.classification.outcomes import indicators
from coopgame.plugins.classification.sample import Sample
from coopgame.plugins.classification.statistics import Statistic

MOST_SEPARATING_SETS = 5
MOST_PARAMETERS = 1_000
# The loss without predictors is about the lightest class's share, and is rounded at 1e-16.
LEAST_CLASS_SHARE = 1e-9
# Loading numba takes about this long and halves the work, so two such jobs repay it.
SECONDS_BEFORE_COMPILING = 0.5


class LikelihoodModel(Model):
    """A pseudo-R² by maximum likelihood. The design's outcome is class codes from 0, or counts.

    `resamples` is how many will be solved besides the data, for the size of the job.
    """

    def __init__(
        self,
        design: Design,
        family: type[Family],
        statistic: Statistic,
        offsets: np.ndarray | None,
        resamples: int = 0,
    ) -> None:
        self._copies = 1 + resamples
        self.design, self.statistic = design, statistic.title
        self._family, self._statistic, self._offsets = family, statistic, offsets
        self._scores = indicators(design.outcome) if family is Multinomial else [design.outcome]
        if (parameters := len(self._scores) * len(design.columns)) > MOST_PARAMETERS:
            raise cg.TooLarge(
                f"the model has {parameters:,} slopes, and the limit for a likelihood is "
                f'{MOST_PARAMETERS:,}; use model="discriminant"'
            )
        self._check_class_weights()
        # BLAS's threads gain nothing on products this narrow, and go on spinning while we solve.
        with cg.one_blas_thread():
            self._linear = DiscriminantModel(design, self._scores, "pillai", missing=None)
            self.reduction = self._linear.reduction
            self._likelihood = self._on(design.columns, self.reduction)
            self._check_remoteness()
            self.cautions = self._linear.cautions or self._separation()

    def game(self, players: Mapping[Hashable, Sequence[int]]) -> LikelihoodGame:
        return self._game(self._likelihood, players, self._linear.game(players), ())

    def reweighted_game(self, counts: np.ndarray) -> tuple[LikelihoodGame, np.ndarray]:
        likelihood, usable = self._likelihood.reweighted(counts)
        linear, _ = self._linear.reweighted_game(counts)
        return self._game(likelihood, self.design.players, linear, (len(counts),)), usable

    def shuffled_game(self, shuffles: Sequence[Shuffle]) -> LikelihoodGame:
        shuffled = []
        for moved, sources in shuffles:
            columns = [c[sources] if j in moved else c for j, c in enumerate(self.design.columns)]
            shuffled.append((moved, self._on(columns)))
        linear = self._linear.shuffled_game(shuffles)
        return self._game(self._likelihood, self.design.players, linear, (len(shuffles),), shuffled)

    def coefficients(self) -> np.ndarray:
        return self._likelihood.slopes()

    def _on(self, columns: Sequence[np.ndarray], reduction: Reduction | None = None) -> Likelihood:
        design = self.design
        weights = np.ones(design.rows) if design.weights is None else design.weights
        sample = Sample(self._family, columns, design.outcome, self._offsets, weights, reduction)
        return Likelihood(sample)

    def _game(
        self,
        likelihood: Likelihood,
        players: Mapping[Hashable, Sequence[int]],
        linear: cg.Game,
        outputs: tuple[int, ...],
        shuffled: Sequence[tuple[list[int], Likelihood]] = (),
    ) -> LikelihoodGame:
        seconds = self._likelihood.seconds_per_fit
        # By the size of the job and not by the work so far, since the two ways round differently.
        is_long = seconds * 2.0 ** min(len(players), 99) * self._copies > SECONDS_BEFORE_COMPILING
        compiled = is_long and self._likelihood.suits_compiling
        fitting = Fitting(self._statistic, seconds, compiled)
        always = self.design.always_columns
        return LikelihoodGame(likelihood, players, always, fitting, linear, outputs, shuffled)

    def _check_class_weights(self) -> None:
        design = self.design
        if design.weights is None:
            return
        totals = np.bincount(np.unique(design.outcome, return_inverse=True)[1], design.weights)
        shares = np.sort(totals) / totals.sum()
        # A rare count has no parameter of its own, so only all the lighter ones together matter.
        share = shares[:-1].sum() if self._family is Poisson else shares[0]
        if len(shares) > 1 and share < LEAST_CLASS_SHARE:
            what = "all its counts but one have" if self._family is Poisson else "one class has"
            raise cg.InputError(
                f"the weights are too uneven across {design.outcome_name!r}: {what} {share:.0e} of "
                f"the total, and under {LEAST_CLASS_SHARE:.0e} a likelihood is lost in rounding; "
                "check the weights, or bring those of the classes closer together"
            )

    def _check_remoteness(self) -> None:
        is_far = self._likelihood.sample.predictors.remoteness > TOO_FAR
        if far := [term for term, columns in self.design.terms.items() if is_far[columns].any()]:
            raise cg.InputError(
                f"some values of {cg.listed(far)} are over {TOO_FAR:.0e} times as far from the "
                "median as most, too far to fit; list them in missing_codes=, or take logarithms"
            )

    def _separation(self) -> list[str]:
        """Name smallest sets of terms whose likelihood has no maximum."""
        if not self._likelihood.diverges:
            return []
        strengths = abs(self.reduction.factor.T @ self.reduction.factor[:, -1])
        terms = sorted(self.design.terms, key=lambda t: strengths[self.design.terms[t]].max())
        alone = self._diverges([[term] for term in terms])
        sets = [[term] for term, diverges in zip(terms, alone, strict=True) if diverges]
        terms = [term for term in terms if [term] not in sets]
        while terms and len(sets) < MOST_SEPARATING_SETS and self._diverges([terms])[0]:
            needed = list(terms)
            for term in terms:  # the weakest are tried first
                rest = [other for other in needed if other != term]
                needed = rest if rest and self._diverges([rest])[0] else needed
            sets.append(needed)
            terms = [term for term in terms if term not in needed]
        what = "zero counts" if self._family is Poisson else "classes"
        named = "; ".join(cg.listed([t for t in self.design.terms if t in own]) for own in sets)
        return [
            f"Separation: some {what} are predicted perfectly by {named}. The values use the "
            "limit of the likelihood, and there are no finite maximum-likelihood coefficients."
        ]

    def _diverges(self, models: Sequence[Sequence[Hashable]]) -> np.ndarray:
        members = np.zeros((len(models), len(self.design.columns)), dtype=bool)
        for row, terms in zip(members, models, strict=True):
            row[[column for term in terms for column in self.design.terms[term]]] = True
        return self._likelihood.fit(members)[1]
