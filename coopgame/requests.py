"""What a solver, or a game's hook, is asked to compute.

A request is stated in one or more of these ways, and a solver that knows none of them raises:

- `SizeWeighted`: as a weighting of each player's mean marginal contributions by coalition size;
  a `Semivalue`, whose weights are chances, can also be sampled;
- `OrderingAverage`: as each player's mean marginal contribution over random orderings;
- `WholeTable`: as any function of all the worths.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property
from math import inf
from typing import Any

import numpy as np

from coopgame.coalitions import Players, as_players, counts_by_size
from coopgame.errors import InputError, Undefined
from coopgame.orderings import ArrivalTimes
from coopgame.partial_order import PartialOrder, PrefixCounter
from coopgame.prefixes import listable_count
from coopgame.restrictions import (
    Pairs,
    Partition,
    Precedence,
    Unions,
    as_pairs,
    as_partition,
    nested_orders,
)


class Request:
    """A solution concept, in the terms that solvers understand."""

    name: str


class SizeWeighted(Request, ABC):
    """A linear function of the mean marginal contributions by coalition size."""

    @abstractmethod
    def combine(self, by_size: np.ndarray) -> np.ndarray:
        """The solution, from contributions (players, sizes, *outputs), floats or fractions."""


class Semivalue(SizeWeighted):
    """A weighted mean of the contributions by size."""

    @abstractmethod
    def size_weights(self, player_count: int) -> Sequence[Fraction]:
        """The chance that a player joins 0, 1, ..., n − 1 others."""

    def float_weights(self, player_count: int) -> np.ndarray:
        """`size_weights` in floats, which a subclass may know a quicker way to."""
        return np.array(self.size_weights(player_count), dtype=float)

    def combine(self, by_size: np.ndarray) -> np.ndarray:
        weights = np.array(self.size_weights(len(by_size)), by_size.dtype)
        return (np.moveaxis(by_size, 1, -1) * weights).sum(axis=-1)


class OrderingAverage(Request, ABC):
    """The mean marginal contribution over a distribution of orderings."""

    @abstractmethod
    def draw_pairs(self, player_count: int, pairs: int, rng: np.random.Generator) -> np.ndarray:
        """Independent pairs of orderings, (pairs, 2, players); the two of a pair are opposed."""


class WholeTable(Request, ABC):
    """A solution that needs all the worths at once."""

    @abstractmethod
    def from_table(self, worths: np.ndarray, players: Players, fractions: bool) -> np.ndarray:
        """The solution, in fractions or floats, from worths (2**n, *outputs) in binary order."""


class _AllOrderings(OrderingAverage):
    def draw_pairs(self, player_count: int, pairs: int, rng: np.random.Generator) -> np.ndarray:
        orderings = rng.permuted(np.tile(np.arange(player_count), (pairs, 1)), axis=1)
        return np.stack([orderings, orderings[:, ::-1]], axis=1)


@dataclass(frozen=True)
class Shapley(Semivalue, _AllOrderings):
    """The Shapley value: all sizes weigh the same, as do all orderings."""

    name = "Shapley value"

    def size_weights(self, player_count: int) -> Sequence[Fraction]:
        return [Fraction(1, player_count)] * player_count

    def combine(self, by_size: np.ndarray) -> np.ndarray:
        return by_size.sum(axis=1) / len(by_size)


@dataclass(frozen=True)
class BySize(SizeWeighted, _AllOrderings):
    """The mean marginal contributions themselves, as (players, sizes, *outputs).

    A game's hooks answer it with that extra axis, or decline.
    """

    name = "Contributions by size"

    def combine(self, by_size: np.ndarray) -> np.ndarray:
        return by_size


@dataclass(frozen=True)
class Banzhaf(Semivalue):
    """The Banzhaf value: all coalitions weigh the same."""

    name = "Banzhaf value"

    def size_weights(self, player_count: int) -> Sequence[Fraction]:
        total = 1 << player_count - 1
        return [Fraction(count, total) for count in counts_by_size(player_count - 1)]

    def float_weights(self, player_count: int) -> np.ndarray:
        total = 1 << player_count - 1  # reducing the fractions would take cubic time
        return np.array([count / total for count in counts_by_size(player_count - 1)])


@dataclass(frozen=True)
class GivenSizeWeights(Semivalue):
    """The semivalue with the caller's weights."""

    weights: tuple[Fraction, ...]

    name = "Semivalue"

    def size_weights(self, player_count: int) -> Sequence[Fraction]:
        return self.weights


@dataclass(frozen=True)
class Normalized(SizeWeighted):
    """A semivalue, scaled to sum to v(N) − v(∅). Games need only answer the semivalue itself."""

    semivalue: Semivalue
    name: str

    def combine(self, by_size: np.ndarray) -> np.ndarray:
        gain = Shapley().combine(by_size).sum(axis=0)
        return self.scaled(self.semivalue.combine(by_size), gain)

    def scaled(self, values: np.ndarray, gain: Any, *, sampled: bool = False) -> np.ndarray:
        """`values` (players, *outputs) in their proportions, with the sum `gain`."""
        total = values.sum(axis=0)
        rounding = 0 if values.dtype == object else 1e-12 * np.abs(values).sum(axis=0)
        if np.any(abs(total) <= rounding):
            where = " in this sample" if sampled else ""
            raise Undefined(
                f"the {self.semivalue.name}s sum to zero{where}, so they cannot be normalized"
            )
        return values / total * gain


@dataclass(frozen=True)
class Position(Request):
    """The position value, for links given as pairs of positions. `Permutation` estimates it."""

    links: Pairs

    name = "Position value"


@dataclass(frozen=True)
class Nucleolus(Request):
    """The nucleolus, which a game may know in closed form. No solver serves it."""

    name = "Nucleolus"


@dataclass(frozen=True)
class ShapleyShubik(Request):
    """The Shapley value of a simple game. A game that answers it vouches that it is simple."""

    name = "Shapley–Shubik index"


@dataclass(frozen=True)
class Dummies(Request):
    """Whether each player of a simple game never matters. Only a simple game may answer it."""

    name = "Dummies"


@dataclass(frozen=True)
class Vetoes(Request):
    """Whether each player of a simple game has a veto. Only a simple game may answer it."""

    name = "Veto players"


@dataclass(frozen=True)
class Restricted(OrderingAverage):
    """The mean over orderings that keep unions together and respect precedence. Make one by `of`.

    All admissible orders of the unions are equally likely, as are those within each union.

    Attributes:
        unions: Player positions. Every player is in exactly one union.
        precedence: Pairs of positions (earlier, later).

    Examples:
        >>> Restricted.of(["a", "b", "ab"], precedence=[("a", "ab"), ("b", "ab")]).coalition_count
        5.0
    """

    unions: Partition
    precedence: Pairs
    among_unions: PartialOrder = field(compare=False, repr=False)
    within_unions: list[PartialOrder] = field(compare=False, repr=False)
    name: str = field(compare=False, repr=False)

    @classmethod
    def of(
        cls, players: int | Iterable[Hashable], unions: Unions = (), precedence: Precedence = ()
    ) -> Restricted:
        """The request for a game's players, with `unions` and `precedence` as `owen` takes them."""
        labels = as_players(players)
        partition, pairs = as_partition(unions, labels), as_pairs(precedence, labels)
        name = "Owen value" if len(partition) < len(labels) else "Shapley value with precedence"
        return cls(partition, pairs, *nested_orders(partition, pairs, labels), name)

    @cached_property
    def union_of(self) -> np.ndarray:
        """For each player, the number of its union."""
        numbers = np.repeat(np.arange(len(self.unions)), list(map(len, self.unions)))
        return numbers[np.argsort(np.concatenate(self.unions))]

    @cached_property
    def coalition_count(self) -> float:
        """How many coalitions `Exact` would evaluate; `inf` if too many to count or to list."""
        counter, outer = PrefixCounter(), self.among_unions
        total = listable_count(outer, outer.everything, counter)
        for union, inner in enumerate(self.within_unions):
            if inner.count > 1 and total < inf:
                # Before a union come all that must, and any prefix of those that are free to.
                starts = counter.count(outer, outer.everything & ~outer.related[union])
                total += starts * (listable_count(inner, inner.everything, counter) - 2)
        return total

    def check_player_count(self, player_count: int) -> None:
        """Raise `InputError` if the request was made for a game of another size."""
        if player_count != len(self.union_of):
            raise InputError(
                f"the request is for {len(self.union_of)} players, but the game has {player_count}"
            )

    def draw_pairs(self, player_count: int, pairs: int, rng: np.random.Generator) -> np.ndarray:
        self.check_player_count(player_count)
        outer, inner = self._arrival_times
        union_times = outer.draw(pairs, rng)[..., self.union_of]
        if not inner:
            return np.argsort(union_times)
        member_times = np.zeros_like(union_times)
        for union, times in inner.items():
            member_times[..., union] = times.draw(pairs, rng)
        return np.lexsort([member_times, union_times])

    @cached_property
    def _arrival_times(self) -> tuple[ArrivalTimes, dict[tuple[int, ...], ArrivalTimes]]:
        orders = zip(self.unions, self.within_unions, strict=True)
        times = cache(ArrivalTimes)  # unions of one size without precedence share their order
        inner = {union: times(order) for union, order in orders if order.count > 1}
        return ArrivalTimes(self.among_unions), inner
