"""Shapley values of exponentials of x, a coalition's row of 1 for members and −1 for the rest."""

from __future__ import annotations

from functools import cache

import numpy as np

# Half as many nodes as players are exact. The models' exponents are small enough for these to be.
MOST_NODES = 40
# The integrand grows at most as exp(t Σ|b|), which takes Σ|b| nodes and this many more.
SPARE_NODES = 4


def sinh_values(exponents: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The values of Σ_k c_k sinh(b_k·x), for real or complex exponents b (terms, players).

    exp(b·x) has the same, and is a product: φᵢ = sinh bᵢ ∫₋₁¹ Π_{j≠i} (cosh bⱼ + t sinh bⱼ) dt.
    """
    sinhs, coshs = np.sinh(exponents), np.cosh(exponents)
    values = np.zeros(exponents.shape[1], exponents.dtype)
    reach = int(abs(exponents).sum(axis=1).max()) + SPARE_NODES
    nodes = min(exponents.shape[1] // 2 + 1, reach, MOST_NODES)
    for node, weight in zip(*_quadrature(nodes), strict=True):
        factors = coshs + node * sinhs
        values += weight * (coefficients * factors.prod(axis=1)) @ (sinhs / factors)
    return values


def sine_values(frequencies: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The values of Σ_k c_k sin(b_k·x)."""
    return sinh_values(1j * frequencies, coefficients).imag


@cache
def _quadrature(nodes: int) -> tuple[np.ndarray, np.ndarray]:
    # An even number has no node at 0, where a sine's factor could vanish.
    return np.polynomial.legendre.leggauss(nodes + nodes % 2)
