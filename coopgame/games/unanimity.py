"""The games of which every other is a weighted sum."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from fractions import Fraction

import numpy as np

from coopgame.coalitions import positions_of
from coopgame.errors import InputError
from coopgame.game import Game
from coopgame.requests import Banzhaf, Dummies, Nucleolus, Request, Shapley, ShapleyShubik, Vetoes


class Unanimity(Game):
    """v(S) = 1 if S includes the whole carrier, and otherwise 0.

    The Shapley value and the nucleolus divide 1 equally within the carrier, at any size.

    Args:
        players: Distinct labels, or a count n for 0, ..., n − 1.
        carrier: The players who must all agree. By default, everyone.

    References:
        Shapley (1953), A value for n-person games.

    Examples:
        >>> import coopgame as cg
        >>> cg.shapley(Unanimity(["a", "b", "c"], {"a", "c"})).values
        array([0.5, 0. , 0.5])
    """

    def __init__(
        self, players: int | Iterable[Hashable], carrier: Iterable[Hashable] | None = None
    ) -> None:
        super().__init__(players)
        if carrier is not None and not isinstance(carrier, Iterable):
            raise InputError(f"the carrier is a set of players: write {{{carrier!r}}}")
        members = positions_of(self.players if carrier is None else carrier, self.players)
        if not members:
            raise InputError("the carrier needs at least one player")
        self.carrier = frozenset(self.players[member] for member in members)
        self._is_member = np.isin(np.arange(len(self.players)), members)

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        return np.asarray(coalitions, dtype=bool)[:, self._is_member].min(axis=1)

    def closed_form(self, request: Request) -> np.ndarray | None:
        if isinstance(request, Shapley | ShapleyShubik | Nucleolus):
            share = Fraction(1, len(self.carrier))
        elif isinstance(request, Banzhaf):
            share = Fraction(2, 1 << len(self.carrier))
        elif isinstance(request, Vetoes):
            return self._is_member
        else:
            return ~self._is_member if isinstance(request, Dummies) else None
        return np.array([Fraction(0), share])[self._is_member.astype(int)]
