"""The scales of a Gaussian process's parts that make a sample likeliest."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from coopgame.solvers.surrogates.covariances import Triples

STEPS = 4
# Each smooth part's and each noise's first share of the variance that the slopes leave.
SMOOTH_SHARE, NOISE_SHARE = 0.3, 0.03
# A player's importance resists change as much as this many degrees of freedom would.
INERTIA = 3
# Far above rounding, and far below any variance that matters.
JITTER = 1e-8


class Scales(NamedTuple):
    """The triples as learnt; scales of them and the other smooth parts, the rules and the noises.

    The first noise is even, and the second follows the weights.
    """

    triples: Triples
    smooth: np.ndarray
    rules: float
    noises: np.ndarray


def likeliest_scales(
    rows: np.ndarray,
    odd: np.ndarray,
    weights: np.ndarray,
    plain: np.ndarray,
    triples: Triples,
    covariances: list[np.ndarray],
) -> Scales:
    """For the triples, these covariances (the rules' last) and noise, given regressors `plain`.

    By the fixed-point steps of MacKay (1992), which also learn who takes part in the triples.
    """
    parts = np.array([*triples.between(rows, rows), *covariances])
    flat, noises = parts.reshape(len(parts), -1), np.array([np.ones(len(odd)), weights])
    variance = np.mean((odd - plain @ np.linalg.lstsq(plain, odd)[0]) ** 2) + JITTER**2
    traces = np.append(np.einsum("kii->k", parts), noises.sum(axis=1))
    shares = np.repeat([SMOOTH_SHARE, NOISE_SHARE], [len(parts), 2])
    scales = shares * variance * len(odd) / np.where(traces > 0, traces, np.inf)
    scales[-3] = 1  # the rules come with their own coefficients
    paces, headings = np.ones_like(scales), np.zeros_like(scales)
    for _ in range(STEPS):
        total = (scales[:-2] @ flat).reshape(len(odd), -1)
        precision = _precision(total, scales[-2:] @ noises, plain)
        pulls = precision @ odd
        # The likelihood's slope along a part is half of what is seen less what is expected.
        seen = np.append(parts @ pulls @ pulls, noises @ pulls**2)
        expected = np.append(flat @ precision.ravel(), noises @ precision.diagonal())
        triples = _reweighted(triples, scales[0], rows, pulls, precision)
        parts[:1] = triples.between(rows, rows)
        # Plain steps take dozens to remove a part that the game lacks, so they gather pace.
        ratios = np.clip(seen / np.where(expected > 0, expected, np.inf), 0.02, 50)
        paces = np.where(np.sign(ratios - 1) == headings, 2 * paces, 1)
        headings = np.sign(ratios - 1)
        scales *= np.clip(ratios**paces, 0.02, 50)
    return Scales(triples, scales[:-3], scales[-3], scales[-2:])


def root(matrix: np.ndarray, ridge: np.ndarray | float) -> np.ndarray:
    """The lower Cholesky factor of a matrix with more on its diagonal. It may spoil the matrix."""
    matrix[np.diag_indices(len(matrix))] += ridge
    return cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)


def _precision(covariance: np.ndarray, noise: np.ndarray, plain: np.ndarray) -> np.ndarray:
    """The inverse of a noisy covariance, in the directions that the regressors leave."""
    factor = root(covariance, noise + JITTER * (covariance.diagonal() + noise).mean())
    lower, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    leaning = inverse @ plain
    gram = plain.T @ leaning
    whitened = leaning @ lapack.dtrtri(root(gram, JITTER * gram.diagonal()), lower=True)[0].T
    return blas.dgemm(-1, whitened, whitened, 1, inverse.T, trans_b=True, overwrite_c=True).T


def _reweighted(
    triples: Triples, scale: float, rows: np.ndarray, pulls: np.ndarray, precision: np.ndarray
) -> Triples:
    """The same step for each player's importance, relative to the others'."""
    growth, pulled = triples.growth(rows), rows * pulls[:, None]
    seen = np.einsum("ij,ij->j", pulled, growth @ pulled)
    expected = np.einsum("ij,ij->j", rows, np.multiply(growth, precision, out=growth) @ rows)
    seen, expected = np.maximum([seen, expected], 0) * scale * triples.importance
    seen *= expected.sum() / (seen.sum() or 1)
    importance = triples.importance * (seen + INERTIA) / (expected + INERTIA)
    return Triples(importance / importance.sum())
