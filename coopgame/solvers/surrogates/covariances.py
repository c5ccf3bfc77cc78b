"""Ways in which a game's odd part may vary, as covariances between coalitions.

Coalitions are rows x of 1 for members and −1 for the rest. Each class gives a few covariances, and
the Shapley values of any weighted sum of their columns. Importances sum to 1.
"""

from __future__ import annotations

import numpy as np

from coopgame.solvers.surrogates.exponentials import sine_values, sinh_values

RATE = 2.0
# The frequencies of a function of the index, and of the slopes' drift, with their amplitudes.
WAVES, DRIFTS = np.arange(1.0, 17), np.arange(1.0, 6)
WAVE_AMPLITUDES, DRIFT_AMPLITUDES = WAVES**-1.25, DRIFTS**-1
# The slowest wave turns this far at the sample's extremes: less than π, so the ends may differ.
WIDEST_ANGLE = 2.4
# Beyond the extremes the waves turn back, though the game need not. Over this angle, their error
# grows to about this many of their standard deviations.
TURNING_ANGLE, TURNING_ERROR = 1.1, 4
# That error as a sine series, which holds up to twice the widest angle.
_ANGLES = (np.arange(256) + 0.5) / 128 * WIDEST_ANGLE
_TURNS = np.sin(np.clip((_ANGLES - WIDEST_ANGLE) / TURNING_ANGLE, 0, 1) * np.pi / 2) ** 2
TURN_WAVES = (np.arange(32) + 0.5) * np.pi / (2 * WIDEST_ANGLE)
TURN_AMPLITUDES = 2 * TURNING_ERROR * (np.sin(np.outer(TURN_WAVES, _ANGLES)) * _TURNS).mean(axis=1)
# The step at which a central difference is most exact, to about ten digits.
NUDGE = 2e-5


class Triples:
    """Interactions of three players, the stronger the more important they are.

    With u = RATE Σ importanceᵢ xᵢx′ᵢ, the covariance is u³.
    """

    def __init__(self, importance: np.ndarray) -> None:
        self.importance, self._rates = importance, RATE * importance

    def between(self, rows: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
        overlaps = rows @ (others * self._rates).T
        return [np.multiply(overlaps, overlaps * overlaps, out=overlaps)]

    def variances(self, rows: np.ndarray) -> list[np.ndarray]:
        return [np.full(len(rows), RATE**3)]

    def growth(self, rows: np.ndarray) -> np.ndarray:
        """Times xᵢx′ᵢ, this is the derivative of the rows' covariance by importanceᵢ."""
        overlaps = rows @ (rows * (self._rates * (3 * RATE) ** 0.5)).T
        return np.square(overlaps, out=overlaps)

    def values(self, others: np.ndarray, weights: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """Of Σ_k weights[k] × scales[0] × the covariance with others[k]."""
        # (y·x)³ gives player i 2yᵢ ((Σy − yᵢ)² + 2Σy² − yᵢ²).
        own = others * self._rates
        totals, squares = own.sum(axis=1, keepdims=True), (own**2).sum(axis=1, keepdims=True)
        return 2 * scales[0] * weights @ (own * ((totals - own) ** 2 + 2 * squares - own**2))


class Interactions:
    """Interactions of all odd orders, the stronger the more important their players.

    With u as for `Triples`, sinh 4u has long products. The second covariance, the odd part of
    exp(2u + tilt + tilt′), has products only of members or only of the absent, and so varies most
    near the empty and the grand coalition.
    """

    def __init__(self, importance: np.ndarray) -> None:
        self._rates = RATE * importance

    def between(self, rows: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
        tilts = self._tilts(rows)[:, None], self._tilts(others)
        return _interactions(rows @ (others * self._rates).T, *tilts)

    def variances(self, rows: np.ndarray) -> list[np.ndarray]:
        return _interactions(np.full(len(rows), RATE), self._tilts(rows), self._tilts(rows))

    def values(self, others: np.ndarray, weights: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """Of Σ_k weights[k] Σ_c scales[c] × covariance c with others[k]."""
        own, leans = others * self._rates, np.exp(self._tilts(others))
        exponents = [4 * own, 2 * (own + self._rates), 2 * (own - self._rates)]
        factors = [2 * scales[0], scales[1] * leans, scales[1] / leans]
        return sinh_values(np.vstack(exponents), np.concatenate([f * weights for f in factors]))

    def _tilts(self, rows: np.ndarray) -> np.ndarray:
        return 2 * rows @ self._rates


def _interactions(overlaps: np.ndarray, tilts: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
    # Twice the hyperbolic functions of 2u and 4u, from one exponential.
    rising = np.exp(2 * overlaps)
    falling = 1 / rising
    sinh_2u, cosh_2u = rising - falling, np.add(rising, falling, out=rising)
    long = np.multiply(sinh_2u, cosh_2u, out=falling)
    sinh_2u *= np.cosh(tilts) * np.cosh(others)
    cosh_2u *= np.sinh(tilts) * np.sinh(others)
    return [long, np.add(sinh_2u, cosh_2u, out=sinh_2u)]


class Index:
    """A smooth function of the index direction·x, and slopes that drift with the index.

    That is the form of a vote, and nearly that of any game with diminishing returns.
    """

    def __init__(self, importance: np.ndarray, direction: np.ndarray, rows: np.ndarray) -> None:
        self._importance = importance
        self._stretch = WIDEST_ANGLE / (abs(rows @ direction).max() or 1)
        self._direction = direction * self._stretch

    def between(self, rows: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
        (waves, drifts), (other_waves, other_drifts) = self._bases(rows), self._bases(others)
        overlaps = rows @ (others * self._importance).T
        return [waves @ other_waves.T, overlaps * (drifts @ other_drifts.T)]

    def variances(self, rows: np.ndarray) -> list[np.ndarray]:
        return [(basis**2).sum(axis=1) for basis in self._bases(rows)]

    def values(self, others: np.ndarray, weights: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """Of Σ_k weights[k] Σ_c scales[c] × covariance c with others[k]."""
        waves, drifts = self._bases(others)
        amplitudes = scales[0] * weights @ waves * WAVE_AMPLITUDES
        slopes = scales[1] * (weights * (drifts * DRIFT_AMPLITUDES).T) @ others * self._importance
        # (c·x) cos(b·x) is the derivative of sin(b·x) as b moves along c: a central difference.
        steep = abs(slopes).sum(axis=1) / NUDGE + np.finfo(float).tiny
        centres, nudges = np.outer(DRIFTS, self._direction), slopes / steep[:, None]
        frequencies = [np.outer(WAVES, self._direction), centres + nudges, centres - nudges]
        return sine_values(np.vstack(frequencies), np.hstack([amplitudes, steep / 2, -steep / 2]))

    def steepness(
        self, rows: np.ndarray, others: np.ndarray, weights: np.ndarray, scales: np.ndarray
    ) -> np.ndarray:
        """In the same sum, the derivative of the function of the index, at each row."""
        amplitudes = scales[0] * weights @ self._bases(others)[0] * WAVE_AMPLITUDES
        return np.cos(np.outer(rows @ self._direction, WAVES)) @ (
            amplitudes * WAVES * self._stretch
        )

    def overreach(self, scales: np.ndarray) -> np.ndarray:
        """Each value's likely error from coalitions whose index is beyond all the sample's."""
        # There are next to none in a monotone game, whose extreme is the grand coalition.
        if abs(self._direction).sum() < 1.02 * WIDEST_ANGLE:
            return np.zeros(len(self._direction))
        errors = sine_values(np.outer(TURN_WAVES, self._direction), TURN_AMPLITUDES)
        return scales[0] ** 0.5 * abs(errors)

    def _bases(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        angles = (rows @ self._direction)[:, None]
        return np.sin(angles * WAVES) * WAVE_AMPLITUDES, np.cos(angles * DRIFTS) * DRIFT_AMPLITUDES
