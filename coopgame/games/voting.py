"""Weighted voting games."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from math import ceil, gcd
from typing import Any

import numpy as np

from coopgame.errors import InputError, TooLarge
from coopgame.game import Game
from coopgame.games.amounts import (
    by_label,
    checked_amounts,
    labelled,
    narrowed,
    subset_sums,
    whole_numbers,
)
from coopgame.games.thresholds import Thresholds
from coopgame.requests import Dummies, Request, Shapley, ShapleyShubik, Vetoes
from coopgame.worths import as_fraction


class WeightedVoting(Game):
    """v(S) = 1 if the weights of S add up to the quota or more, and otherwise 0.

    Shapley–Shubik and Banzhaf indices come from counting, not from enumeration. They are fractions
    on request for up to about 35 voters with any weights, and for more with small or repeated
    weights. Hundreds of voters with millions of votes take seconds, in floats.

    Args:
        weights: Each voter's weight, in a mapping, a series or a list. A float is the decimal that
            it prints as, so 0.7 and 0.1 reach a quota of 0.8. For several rules that must all be
            met, each voter has a row of weights.
        quota: The least weight that wins, or a share of the total such as `"65%"`; or one of these
            for each rule. A data frame's columns may be matched by name, with a mapping.

    Attributes:
        weights: A read-only array (players,) or (players, rules).
        quota: A fraction, or a tuple with one for each rule.

    References:
        Shapley and Shubik (1954), A method for evaluating the distribution of power in a committee
        system. Owen (1972), Multilinear extensions of games.

    Examples:
        >>> import coopgame as cg
        >>> cg.shapley(WeightedVoting({"A": 3, "B": 2, "C": 1}, quota=4), fractions=True)["A"]
        Fraction(2, 3)
        >>> states = {"a": (1, 80), "b": (1, 15), "c": (1, 5)}  # a head and a population each
        >>> council = WeightedVoting(states, quota=("55%", "65%"))
        >>> council({"a"}), council({"b", "c"}), council({"a", "c"})
        (0, 0, 1)
    """

    def __init__(self, weights: Any, quota: Any) -> None:
        players, self.weights = labelled(weights, "weight", axes=(1, 2))
        super().__init__(players)
        columns = self.weights.reshape(len(players), -1).T
        if hasattr(weights, "columns"):
            quota = by_label(quota, tuple(weights.columns), "the weights and the quotas")
        given = np.atleast_1d(np.array(quota, dtype=object))
        if given.shape != (len(columns),):
            raise InputError(
                f"each voter has {len(columns)} weight(s), and each needs one quota, not {quota!r}"
            )
        votes, needed, quotas = zip(*map(_whole_rule, columns, given), strict=True)
        self.quota = quotas if self.weights.ndim > 1 else quotas[0]
        self._votes = narrowed(np.array(votes).T)  # (players, rules)
        self._needed = np.array(needed, dtype=self._votes.dtype)

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        return (np.asarray(coalitions, dtype=bool) @ self._votes >= self._needed).all(axis=1)

    def block_worths(self, fixed: np.ndarray) -> np.ndarray:
        free = len(self.players) - len(fixed)
        lacking = self._needed - fixed @ self._votes[free:]
        rules = zip(self._votes[:free].T, lacking, strict=True)
        return np.all([subset_sums(votes) >= needed for votes, needed in rules], axis=0)

    def closed_form(self, request: Request) -> np.ndarray | None:
        if isinstance(request, Vetoes):
            return (self._votes.sum(axis=0) - self._votes < self._needed).any(axis=1)
        if isinstance(request, Dummies):
            found = self._thresholds.idle()
        elif isinstance(request, ShapleyShubik):
            found = self._thresholds.values(Shapley())
        else:
            return self._thresholds.values(request)
        if found is None:
            raise TooLarge(
                f"{len(self.players):,} voters with these weights are too many to count; round the "
                "weights, or sample with cg.shapley(game, method=cg.Permutation(budget=...))"
            )
        return found

    @cached_property
    def _thresholds(self) -> Thresholds:
        slack = self._votes.sum(axis=0) - self._needed
        return Thresholds(self._votes.astype(object), slack.tolist())


def _whole_rule(weights: np.ndarray, given: Any) -> tuple[np.ndarray, int, Fraction]:
    """The same rule in small integers, votes and the number needed; and the quota as a number."""
    votes, scale = whole_numbers(weights)
    total = Fraction(votes.sum(), scale)
    if not total:
        raise InputError("the weights are all 0, so no coalition can win")
    if isinstance(given, str):
        try:
            quota = Fraction(given[:-1] if given.endswith("%") else "") / 100 * total
        except (ValueError, ZeroDivisionError):
            raise InputError(f"a quota is a number or a share like '65%', not {given!r}") from None
    else:
        quota = as_fraction(checked_amounts([given], lambda _: "the quota")[0])
    if not 0 < quota <= total:
        shown = float(total) if weights.dtype.kind == "f" else total
        raise InputError(f"the quota must be above 0 and at most the total, {shown}, not {given}")
    needed = ceil(quota * scale)
    votes = np.minimum(votes, needed)
    unit = gcd(*votes)
    return votes // unit, -(-needed // unit), quota
