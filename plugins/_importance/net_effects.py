"""Standardised coefficients b whose net effects b∘(2r − Cb) come nearest to given shares.

C is the predictors' correlations and r theirs with the outcome. The net effects sum to the R² of
b, which only least squares raises to the sum of the shares, so there is rarely an exact solution.
Every array has a first axis of problems.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import coopgame as cg

MOST_STEPS = 2_000
SMALLEST_STEP, LEAST_DAMPING = 1e-11, 1e-15
# Gauss–Newton steps follow the slope into the nearest valley. Once they are this short, Newton's
# finish the descent, which the residuals that remain would otherwise slow down.
SHORT_STEP = 3e-3
# Starts whose coefficients end further apart than this have found different minima.
SAME_MINIMUM = 1e-4
# A search then sets out from the lowest, both ways along this many axes.
ESCAPE_AXES = 2


class Match(NamedTuple):
    """The coefficients, their net effects' squared distance before scaling, and any doubt."""

    coefficients: np.ndarray
    mismatch: np.ndarray
    starts_disagree: np.ndarray


def net_effects(slopes: np.ndarray, among: np.ndarray, with_outcome: np.ndarray) -> np.ndarray:
    """b∘(2r − Cb), which sum to the R² of b."""
    return slopes * (2 * with_outcome - _times(among, slopes))


def best_multiple(slopes: np.ndarray, among: np.ndarray, with_outcome: np.ndarray) -> np.ndarray:
    """b·(b′r)/(b′Cb), the multiple of b that fits best; 0 if b predicts a constant."""
    variance = (slopes * _times(among, slopes)).sum(axis=-1, keepdims=True)
    covariance = (slopes * with_outcome).sum(axis=-1, keepdims=True)
    return slopes * covariance / np.where(variance > 1e-30, variance, np.inf)


def match_shares(
    shares: np.ndarray, among: np.ndarray, with_outcome: np.ndarray, least_squares: np.ndarray
) -> Match:
    """The best multiple of the b that minimises Σ (net effect − share)²."""
    coefficients = least_squares.copy()
    mismatch, disagree = np.zeros(len(shares)), np.zeros(len(shares), dtype=bool)
    # With uncorrelated predictors least squares is a double root, which iteration would blur.
    open_ = abs(least_squares * with_outcome - shares).max(axis=1) > 1e-12
    if not open_.any():
        return Match(coefficients, mismatch, disagree)
    shares, among, with_outcome = shares[open_].clip(0), among[open_], with_outcome[open_]
    signs = np.sign(with_outcome) * (abs(with_outcome) > 1e-14)
    roots = best_multiple(signs * np.sqrt(shares), among, with_outcome)
    starts = np.stack([roots, least_squares[open_], np.zeros_like(roots)])
    ends, losses = _descend_from(starts, shares, among, with_outcome)
    best, least = _lowest(ends, losses)
    if np.isinf(least).any():
        raise cg.CoopGameError(
            f"the adjusted coefficients did not converge in {MOST_STEPS:,} steps"
        )

    disagree[open_] = abs(ends - best).max(axis=(0, 2)) > SAME_MINIMUM * abs(best).max(axis=1)
    # Among several minima, the ones that the starts reach are an accident of the steps.
    if len(doubtful := np.flatnonzero(disagree[open_])):
        problems = shares[doubtful], among[doubtful], with_outcome[doubtful]
        other, loss = _lowest(*_descend_from(_escapes(best[doubtful], *problems), *problems))
        is_lower = loss < (1 - 1e-9) * least[doubtful]
        best[doubtful[is_lower]], least[doubtful[is_lower]] = other[is_lower], loss[is_lower]
    coefficients[open_], mismatch[open_] = best_multiple(best, among, with_outcome), least
    return Match(coefficients, mismatch, disagree)


def _escapes(
    slopes: np.ndarray, shares: np.ndarray, among: np.ndarray, with_outcome: np.ndarray
) -> np.ndarray:
    """Starts (starts, problems, predictors) from which to seek a lower minimum than this one.

    With gaps g at a minimum b, the loss at b + d is higher by at least 2d′Hd, where
    Hⱼₖ = −(gⱼ + gₖ)Cⱼₖ/2. So it can be lower only along H's negative axes.
    """
    gaps = net_effects(slopes, among, with_outcome) - shares
    _, axes = np.linalg.eigh(-(gaps[:, :, None] + gaps[:, None]) * among)
    lowest = axes[..., :ESCAPE_AXES].transpose(2, 0, 1)
    steps = lowest * np.linalg.norm(slopes, axis=1, keepdims=True)
    return np.concatenate([slopes + steps, slopes - steps])


def _descend_from(starts: np.ndarray, *problems: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`_descend` from several starts (starts, problems, predictors)."""
    repeated = (np.concatenate([part] * len(starts)) for part in problems)
    ends, losses = _descend(np.concatenate(starts), *repeated)
    return ends.reshape(starts.shape), losses.reshape(len(starts), -1)


def _lowest(ends: np.ndarray, losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return ends[losses.argmin(axis=0), np.arange(ends.shape[1])], losses.min(axis=0)


def _descend(
    slopes: np.ndarray, shares: np.ndarray, among: np.ndarray, with_outcome: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The minima and their losses, by damped steps that treat all predictors alike.

    A descent that does not end has an infinite loss.
    """
    # In units of √R², so that the tolerances suit a weak fit too.
    unit = np.sqrt(shares.sum(axis=1, keepdims=True))
    slopes, shares, with_outcome = slopes / unit, shares / unit**2, with_outcome / unit
    ends, final_losses = slopes.copy(), np.full(len(slopes), np.inf)
    active, identity = np.arange(len(slopes)), np.eye(slopes.shape[1])
    damping, is_near = np.full(len(slopes), 0.1), np.zeros(len(slopes), dtype=bool)
    gaps = net_effects(slopes, among, with_outcome) - shares
    for _ in range(MOST_STEPS):
        leads = 2 * with_outcome - _times(among, slopes)
        jacobians = leads[:, :, None] * identity - slopes[:, :, None] * among
        transposed = jacobians.swapaxes(1, 2)
        gradients, pulls = _times(transposed, gaps), gaps * is_near[:, None]
        curvatures = transposed @ jacobians - (pulls[:, :, None] + pulls[:, None]) * among
        curvatures += damping[:, None, None] * identity
        steps = -np.linalg.solve(curvatures, gradients[..., None])[..., 0]

        trial_gaps = net_effects(slopes + steps, among, with_outcome) - shares
        losses, lengths = (gaps**2).sum(axis=1), abs(steps).max(axis=1)
        rounding = 1e-15 * abs(gaps).sum(axis=1)
        is_better = (trial_gaps**2).sum(axis=1) <= losses + rounding
        is_better &= (steps * gradients).sum(axis=1) <= 0  # a step uphill is bound for a saddle
        slopes = np.where(is_better[:, None], slopes + steps, slopes)
        gaps = np.where(is_better[:, None], trial_gaps, gaps)
        damping = np.where(is_better, np.maximum(damping / 3, LEAST_DAMPING), 8 * damping + 1e-9)
        is_near |= is_better & (lengths < SHORT_STEP)

        if (is_done := lengths < SMALLEST_STEP).any():
            ends[active[is_done]], final_losses[active[is_done]] = slopes[is_done], losses[is_done]
            if is_done.all():
                break
            state = active, slopes, gaps, shares, among, with_outcome, damping, is_near
            active, slopes, gaps, shares, among, with_outcome, damping, is_near = (
                part[~is_done] for part in state
            )
    return ends * unit, final_losses * unit[:, 0] ** 4


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]
