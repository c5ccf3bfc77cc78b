"""Shapley values as sums of independent estimates, with their errors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import coopgame as cg
from coopgame import requests


@dataclass
class Solution:
    """The values found so far. The arrays are (rows, players, *outputs)."""

    values: np.ndarray
    errors: np.ndarray
    # 1 over the degrees of freedom.
    unsteadiness: np.ndarray
    name: str = requests.Shapley.name
    method: str = "exact"
    evaluations: int = 0

    @classmethod
    def zeros(cls, shape: tuple[int, ...]) -> Solution:
        return cls(np.zeros(shape), np.zeros(shape), np.zeros(shape))

    def put(self, where: Any, found: cg.Allocation, orders: np.ndarray | None = None) -> None:
        """Store the sum of independent parts, whose values are (players, parts, *rows, *outputs).

        `orders` (parts, players) tells whom each part's players stand for.
        """
        own = slice(None) if orders is None else (orders.T.argsort(axis=0), np.arange(len(orders)))
        axes = (0, min(found.values.ndim - 2, 1))
        self.values[where] = found.values[own].astype(float).sum(axis=1).swapaxes(*axes)
        if found.standard_error.any():
            degrees = np.broadcast_to(found.degrees_of_freedom, found.values.shape)
            errors, unsteadiness = _satterthwaite(found.standard_error[own], degrees[own])
            self.errors[where] = errors.swapaxes(*axes)
            self.unsteadiness[where] = unsteadiness.swapaxes(*axes)
        self.name, self.evaluations = found.name, max(self.evaluations, found.evaluations)
        self.method = self.method if found.method == "exact" else found.method

    def uncertainty(self) -> tuple[np.ndarray, np.ndarray]:
        """The standard errors and their degrees of freedom."""
        if not self.evaluations or not self.errors.any():
            return self.errors, np.broadcast_to(np.inf, self.values.shape)
        with np.errstate(divide="ignore"):
            return self.errors, 1 / self.unsteadiness


def side_by_side(parts: Sequence[cg.Allocation], weights: Sequence[float]) -> cg.Allocation:
    """The weighted allocations as one, with an axis of parts after the players."""
    arrays = [
        np.broadcast_arrays(weight * p.values, weight * p.standard_error, p.degrees_of_freedom)
        for p, weight in zip(parts, weights, strict=True)
    ]
    values, errors, degrees = (np.stack(same, axis=1) for same in zip(*arrays, strict=True))
    costliest = max(parts, key=lambda part: part.evaluations)
    return replace(costliest, values=values, standard_error=errors, degrees_of_freedom=degrees)


def _satterthwaite(errors: np.ndarray, degrees: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The error of a sum along axis 1, and 1 over its degrees of freedom."""
    # Squares of the errors themselves would overflow or vanish in very large or small units.
    largest = errors.max(axis=1)
    is_scalable = (largest > 0) & (largest < np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        variances = (errors / largest[:, None]) ** 2
        total = np.where(is_scalable, variances.sum(axis=1), 1)
        unsteadiness = (variances**2 / degrees).sum(axis=1) / total**2
    return largest * np.sqrt(total), np.where(is_scalable, unsteadiness, 0)
