"""The abstract game and its constructors."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import combinations
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from coopgame import tables
from coopgame.coalitions import (
    Players,
    as_indices,
    as_players,
    as_rows,
    describe,
    positions_of,
    size_order,
)
from coopgame.errors import InputError, TooLarge, listed
from coopgame.member_sets import MemberSets
from coopgame.worths import checked_worths

if TYPE_CHECKING:
    import pandas as pd

    from coopgame.requests import Request

Kind = Literal["profit", "cost"]

MOST_PLAYERS_LISTED = 20


class Game(ABC):
    """Players, and what each coalition of them is worth.

    A subclass sets `players` and defines `evaluate`. It may override three hooks to go faster:
    `block_worths`, `ordering_estimates` and `closed_form`. A game must not change once it is
    made, and must give the same coalition the same worth every time. Games add, subtract and
    scale: `game + other`, `game - other`, `3 * game`.

    Args:
        players: Distinct labels, or a count n for 0, ..., n − 1.
        kind: `"cost"` if worths are costs to share, which players want to be small.

    Examples:
        >>> class Majority(Game):
        ...     def evaluate(self, coalitions):
        ...         return 2 * coalitions.sum(axis=1) > len(self.players)
        >>> Majority(["a", "b", "c"])({"a", "c"})
        1
    """

    players: Players
    kind: Kind = "profit"
    thread_safe: bool = False
    """Whether several threads may evaluate the game at once, and would gain by it."""
    one_by_one: bool = False
    """Whether `evaluate` takes each coalition on its own, so that batches may be cut anywhere."""
    has_store: bool = False
    """Whether `evaluate` looks worths up in a store, and hands only the rest to workers."""

    def __init__(
        self, players: int | Iterable[Hashable] | None = None, *, kind: Kind | None = None
    ) -> None:
        # Either may be a class attribute instead.
        if players is not None:
            self.players = players  # type: ignore[assignment]  # `__setattr__` checks them
        if kind is not None:
            if kind not in ("profit", "cost"):
                raise InputError(f"kind must be 'profit' or 'cost', not {kind!r}")
            self.kind = kind

    @abstractmethod
    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        """The worths (m, *outputs) of coalitions given as boolean rows (m, players)."""

    def block_worths(self, fixed: np.ndarray) -> np.ndarray | None:
        """Hook: the worths of all coalitions that share the last players' membership.

        Args:
            fixed: Whether each of the last `len(fixed)` players is a member.

        Returns:
            Worths (2**free, *outputs) in binary order of the other, free players, the first of
                whom is the lowest bit; or `None` to decline.
        """
        return None

    def ordering_estimates(self, orderings: np.ndarray, request: Request) -> np.ndarray | None:
        """Hook: a better or cheaper estimate from each ordering than its marginal contributions.

        Args:
            orderings: Player positions (m, players) in order of arrival, drawn by `request`.
            request: What to estimate: `Shapley`, `Restricted` or `BySize` of `cg.requests`.

        Returns:
            Estimates (m, players, *outputs), in player order, whose expectation is the requested
                solution and each of which sums to v(N) − v(∅); or `None` to decline. `BySize`
                has an axis of sizes after that of the players.
        """
        return None

    def closed_form(self, request: Request) -> np.ndarray | None:
        """Hook: the exact solution (players, *outputs) that `request` names, or `None`.

        It may be in fractions, which become floats unless the caller or the worths call for them.
        """
        return None

    @staticmethod
    def from_function(
        players: int | Iterable[Hashable],
        f: Callable[[frozenset[Any]], Any],
        *,
        kind: Kind = "profit",
    ) -> Game:
        """A game whose worths are `f(frozenset of players)`, a number or an array.

        A set's members come in the same order in every run and every process.

        Examples:
            >>> Game.from_function(3, lambda coalition: len(coalition) ** 2)({0, 2})
            4
        """
        return _FunctionGame(players, f, kind)

    @staticmethod
    def from_batch(
        players: int | Iterable[Hashable],
        f: Callable[[np.ndarray], Any],
        *,
        kind: Kind = "profit",
    ) -> Game:
        """A game whose worths (m, *outputs) are `f(boolean rows (m, players))`.

        Examples:
            >>> Game.from_batch(["a", "b"], lambda rows: rows @ [1.5, 2.0])({"b"})
            2.0
        """
        return _BatchGame(players, f, kind)

    @staticmethod
    def from_table(
        table: Mapping[Any, Any] | Iterable[tuple[Any, Any]],
        *,
        players: int | Iterable[Hashable] | None = None,
        default: Any = None,
        kind: Kind = "profit",
    ) -> Game:
        """A game from a mapping, or pairs, of coalitions and worths.

        Args:
            table: Keys are tuples or sets of players, in any order, or one player's label. The
                empty coalition is worth 0 unless it is listed.
            players: The players in order. By default, as they appear, smallest coalitions first.
            default: The worth of coalitions that are left out. Without it they are an error.
            kind: `"profit"` or `"cost"`.

        Examples:
            >>> Game.from_table({("a",): 1, ("b",): 2, ("b", "a"): 5})({"a", "b"})
            5
        """
        labels, by_index = tables.index_table(table, players)
        if default is None:
            return Game.from_vector(
                tables.complete_table(labels, by_index), order="binary", players=labels, kind=kind
            )
        return _BatchGame(labels, tables.with_default(by_index, default), kind)

    @staticmethod
    def from_vector(
        worths: Any,
        *,
        order: Literal["binary", "size"],
        players: int | Iterable[Hashable] | None = None,
        kind: Kind = "profit",
    ) -> Game:
        """A game from all 2^n worths, or from 2^n − 1 if the empty coalition is worth 0.

        Args:
            worths: A sequence or an array (coalitions, *outputs).
            order: `"binary"` for a, b, ab, c, ac, bc, abc; `"size"` for a, b, c, ab, ac, bc, abc.
                There is no default, because the wrong order gives plausible wrong values.
            players: Labels. By default 0, ..., n − 1.
            kind: `"profit"` or `"cost"`.

        Examples:
            >>> Game.from_vector([1, 2, 3, 4, 5, 6, 7], order="size", players="abc")({"c"})
            3
        """
        labels, table = tables.vector_table(worths, order, players)
        return _TableGame(labels, table, kind)

    def __call__(self, coalition: Iterable[Hashable]) -> Any:
        """The worth of one coalition, given as a set of players."""
        if isinstance(coalition, str) or not isinstance(coalition, Iterable):
            raise InputError(f"a coalition is a set of players: write {{{coalition!r}}}")
        row = np.zeros((1, len(self.players)), dtype=bool)
        row[0, positions_of(coalition, self.players)] = True
        worths = evaluate_checked(self, row)
        return worths.item() if worths.ndim == 1 else worths[0]

    def coalitions(self) -> Iterator[frozenset[Hashable]]:
        """Every coalition, the empty one first, by size and then in player order."""
        for size in range(len(self.players) + 1):
            yield from map(frozenset, combinations(self.players, size))

    def to_series(self) -> pd.Series:
        """Every worth, indexed by the frozensets of `coalitions()`. For up to 20 players."""
        import pandas as pd

        count = len(self.players)
        if count > MOST_PLAYERS_LISTED:
            raise TooLarge(
                f"{count} players have 2^{count} coalitions; "
                f"to_series lists games of up to {MOST_PLAYERS_LISTED} players"
            )
        worths = evaluate_checked(self, as_rows(size_order(count), count))
        index = pd.Index(list(self.coalitions()), name="coalition")
        return pd.Series(worths if worths.ndim == 1 else list(worths), index=index, name="worth")

    def __add__(self, other: Game) -> Game:
        """(v + w)(S) = v(S) + w(S), for games of one kind with the same players in any order."""
        return _combination((1, self), (1, other)) if isinstance(other, Game) else NotImplemented

    def __radd__(self, other: int) -> Game:
        return self if isinstance(other, int) and other == 0 else NotImplemented  # for `sum`

    def __sub__(self, other: Game) -> Game:
        """(v − w)(S) = v(S) − w(S)."""
        return _combination((1, self), (-1, other)) if isinstance(other, Game) else NotImplemented

    def __mul__(self, factor: Any) -> Game:
        """(c·v)(S) = c·v(S). The kind stays, even if c is negative."""
        is_number = isinstance(factor, Real | Decimal)
        return _combination((factor, self)) if is_number else NotImplemented

    def __rmul__(self, factor: Any) -> Game:
        return self.__mul__(factor)

    def __neg__(self) -> Game:
        return -1 * self

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "players":
            if name in self.__dict__:
                raise AttributeError("a game's players cannot change")
            value = as_players(value)
        super().__setattr__(name, value)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if isinstance(players := vars(cls).get("players"), int | Iterable):  # not a property
            cls.players = as_players(players)

    def __repr__(self) -> str:
        name = type(self).__name__
        title = "Game" if name.startswith("_") else name
        return f"<{title}: {self.kind} game of {listed(self.players)}>"


def _combination(*terms: tuple[Any, Game]) -> Game:
    from coopgame.transforms.linear import combination  # which builds on this module

    return combination(*terms)


def evaluate_checked(game: Game, coalitions: np.ndarray) -> np.ndarray:
    """A game's worths as finite numbers, sharing no memory with what the game saw or holds."""
    worths = game.evaluate(coalitions.copy())
    return checked_worths(
        worths, len(coalitions), lambda row: describe(coalitions[row], game.players)
    ).copy()


class _BatchGame(Game):
    def __init__(self, players: int | Iterable[Hashable], f: Callable[..., Any], kind: Kind):
        super().__init__(players, kind=kind)
        self._function = _checked_function(f)

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        coalitions = np.asarray(coalitions, dtype=bool)
        return checked_worths(
            self._function(coalitions),
            len(coalitions),
            lambda row: describe(coalitions[row], self.players),
        )


class _FunctionGame(Game):
    one_by_one = True

    def __init__(self, players: int | Iterable[Hashable], f: Callable[..., Any], kind: Kind):
        super().__init__(players, kind=kind)
        self._function, self._sets = _checked_function(f), MemberSets(self.players)

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        rows = np.asarray(coalitions, dtype=bool)
        return self._apply(self._sets.of_rows(rows), lambda row: describe(rows[row], self.players))

    def block_worths(self, fixed: np.ndarray) -> np.ndarray:
        free = len(self.players) - len(fixed)
        return self._apply(
            self._sets.of_block(fixed),
            lambda row: describe([*as_rows(np.array([row]), free)[0], *fixed], self.players),
        )

    def _apply(self, sets: Iterable[frozenset[Any]], name: Callable[[int], str]) -> np.ndarray:
        worths: list[Any] = []
        try:
            worths.extend(map(self._function, sets))
        except Exception as error:
            error.add_note(f"raised for {name(len(worths))}")
            raise
        return checked_worths(worths, len(worths), name)


class _TableGame(Game):
    def __init__(self, players: Players, table: np.ndarray, kind: Kind):
        super().__init__(players, kind=kind)
        self._table = table
        table.flags.writeable = False

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        return self._table[as_indices(np.asarray(coalitions))]

    def block_worths(self, fixed: np.ndarray) -> np.ndarray:
        length = len(self._table) >> len(fixed)
        start = length * int(as_indices(fixed[None])[0])
        return self._table[start : start + length]


def _checked_function(f: Callable[..., Any]) -> Callable[..., Any]:
    if not callable(f):
        raise InputError(f"the characteristic function must be callable, not {type(f).__name__}")
    return f
