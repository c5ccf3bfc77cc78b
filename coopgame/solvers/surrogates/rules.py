"""Sparse sums of rules such as "a and b are in, and c is out", as trees and teams give.

A rule is a row of 1 for each player who must be in, −1 for each who must be out, and 0 for the
rest. Coalitions are rows of 1 and −1.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import binom

from coopgame.solvers.surrogates.stepwise import Stepwise

MOST_RULES = 300
# Each round lengthens rules by a player. The search ends when one leaves this much of the loss.
MOST_ROUNDS, STALLED = 10, 0.97
# How many couples of players, and rules less a player, may be lengthened in a round; and how many
# of the best ways to do so get a full trial.
MOST_COUPLES, MOST_SHORTENED, SHORTLIST = 100, 400, 50
# A rule that no row tells from the others may be wrong by this share of its values. The doubt falls
# by a factor of e with each so many rows that do.
MOST_DOUBT, ROWS_TO_CONFIRM = 0.1, 0.6


class Rules(NamedTuple):
    """Terms coefficient × (r(S) − r(N ∖ S)), where r(S) is 1 if S meets the rule r."""

    rules: np.ndarray
    coefficients: np.ndarray

    def terms(self, rows: np.ndarray) -> np.ndarray:
        """(rows, rules)."""
        return _odd_parts(self.rules, rows.T.astype(np.float32)).T * self.coefficients

    def values(self) -> np.ndarray:
        """Each term's Shapley values: (rules, players).

        A rule of a members and b absentees pays ±1 / C(a + b, a) to each side, split equally.
        """
        ins, outs = ((self.rules == side).sum(axis=1, keepdims=True) for side in (1, -1))
        sides = np.maximum(np.where(self.rules > 0, ins, outs), 1)
        return 2 * self.coefficients[:, None] * self.rules / (sides * binom(ins + outs, ins))

    def fragility(self, rows: np.ndarray, multiples: np.ndarray) -> float:
        """A typical value's likely error, in this sum of the terms, from rules that few rows prove.

        Another rule might fit the sample as well, and differ on coalitions outside it.
        """
        if not len(self.rules):
            return 0.0
        signs = rows.T.astype(np.float32)
        design = np.vstack([_odd_parts(self.rules, signs), signs])
        inverse = np.linalg.inv(design @ design.T + 1e-6 * np.eye(len(design)))
        # What the other regressors leave of a rule's squared length counts the rows that prove it.
        proofs = 1 / abs(inverse.diagonal()[: len(self.rules)])
        doubts = MOST_DOUBT * np.exp(-proofs / ROWS_TO_CONFIRM) * multiples
        return float(np.mean(doubts**2 @ self.values() ** 2) ** 0.5)


def find_rules(rows: np.ndarray, odd: np.ndarray, even: np.ndarray, weights: np.ndarray) -> Rules:
    """The rules that clearly help to fit the odd part, beside slopes and a function of size."""
    count, roots = rows.shape[1], np.sqrt(weights).astype(np.float32)
    signs = np.ascontiguousarray(rows.T, np.float32)  # (players, coalitions)
    by_size = np.polynomial.legendre.legvander(rows.mean(axis=1), 7).T * roots
    plain = np.vstack([signs * roots, by_size[3::2]])
    fit = Stepwise(plain, odd * roots, most=min(MOST_RULES, (len(rows) - len(plain)) // 3))
    # Couples leave no trace in the odd part, but the even part shows who interacts.
    joint = even * roots - np.linalg.lstsq(by_size[::2].T, even * roots)[0] @ by_size[::2]
    couples = _couples(signs, (joint * roots).astype(np.float32), fit.coefficients[:count])

    rules = np.empty((0, count), np.float32)
    for _ in range(MOST_ROUNDS):
        if not (loss := fit.loss):
            break
        parents = _distinct(np.vstack([rules, _shortened(rules), couples]))
        pulls = (fit.residuals * roots).astype(np.float32)
        candidates = _distinct(_promising(parents, signs, pulls, roots**2))
        rules = np.vstack([rules, candidates])[fit.offer(_odd_parts(candidates, signs) * roots)]
        if fit.loss > STALLED * loss:
            break
    rules = rules[fit.prune()]
    return Rules(rules, fit.coefficients[len(plain) :])


def _odd_parts(rules: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """(rules, coalitions): 1 if the coalition meets the rule, and −1 if its complement does."""
    # Only a full agreement or disagreement passes ±1, and by far more than rounding.
    agreements = (rules / (abs(rules).sum(axis=1, keepdims=True) - 0.25)) @ signs
    return np.trunc(agreements, out=agreements)


def _couples(signs: np.ndarray, pulls: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(len(signs), 1)
    strengths = abs((signs * pulls) @ signs.T)[first, second]
    best = np.argsort(-strengths * abs(slopes[first] * slopes[second]) ** 0.25)[:MOST_COUPLES]
    alone = np.eye(len(signs), dtype=np.float32)
    return np.vstack([alone[first[best]] + side * alone[second[best]] for side in (1, -1)])


def _shortened(rules: np.ndarray) -> np.ndarray:
    """The latest rules, each less each of its players."""
    row, player = (part[-MOST_SHORTENED:] for part in np.nonzero(rules))
    shorter = rules[row]
    shorter[np.arange(len(row)), player] = 0
    return shorter[shorter.any(axis=1)]


def _distinct(rules: np.ndarray) -> np.ndarray:
    """One of each rule and its opposite, whose odd parts differ only in sign."""
    rules = rules * rules[np.arange(len(rules)), (rules != 0).argmax(axis=1), None]
    keys = rules.astype(np.int8).view(f"V{rules.shape[1]}")[:, 0]
    return rules[np.unique(keys, return_index=True)[1]]


def _promising(
    parents: np.ndarray, signs: np.ndarray, pulls: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The best parents, and both halves of their best splits by a player, scored as in a tree."""
    odd = _odd_parts(parents, signs)
    met = abs(odd)
    pull, weight = (odd @ pulls)[:, None], (met @ weights)[:, None] + 1e-30
    # For the half of each parent in which each player is in: (parents, players).
    own_pulls = (pull + met @ (signs * pulls).T) / 2
    shares = (1 + odd @ (signs * weights).T / weight) / 2
    balance = shares * (1 - shares)
    gains = (own_pulls - shares * pull) ** 2 / np.where(balance > 1e-4, balance * weight, np.inf)

    number = min(SHORTLIST, gains.size)
    best = np.argpartition(-gains, number - 1, axis=None)[:number]
    parent, player = np.unravel_index(best, gains.shape)
    halves = np.stack([parents[parent]] * 2)
    halves[:, np.arange(number), player] = [[1], [-1]]
    is_long = abs(parents).sum(axis=1) > 2  # the odd part of a couple is linear
    return np.vstack([*halves, parents[np.argsort(is_long * -(pull**2 / weight)[:, 0])[:number]]])
