"""Games in which players can work together only along the links of a graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from coopgame.coalitions import Players, as_indices, as_rows, positions_of
from coopgame.errors import InputError
from coopgame.game import Game, evaluate_checked
from coopgame.requests import BySize, Request
from coopgame.transforms.derived import Derived, players_of, summable, weighted_sum
from coopgame.worths import joined_worths

# Up to here a restricted game is tabulated when it is first enumerated.
MOST_PLAYERS_TABULATED = 22
# How many connected coalitions are turned into rows at once.
ROWS_AT_ONCE = 1 << 16
# Coalitions times players and links that are searched at once.
SEARCH_CELLS = 1 << 21
# Up to here, a row of bits for every part of every coalition is the quickest way.
MOST_PLAYERS_PACKED = 128

Worths = Callable[[np.ndarray], np.ndarray]


def graph_restricted(game: Game, graph: Any) -> Game:
    """w(S) = Σ v(C) over the connected parts C into which the graph cuts S.

    Worths are measured from v(∅), which the new game keeps. Only connected coalitions of the
    original are evaluated.

    Args:
        game: Any game.
        graph: An undirected networkx graph on the players, or a list of pairs. A player who is
            left out has no links. Loops and the links' attributes are ignored.

    References:
        Myerson (1977), Graphs and cooperation in games.

    Examples:
        >>> game = Game.from_function("abc", lambda coalition: len(coalition) ** 2)
        >>> graph_restricted(game, [("a", "b"), ("b", "c")])({"a", "c"})
        2
    """
    return _GraphRestricted(game, as_links(graph, players_of(game)))


def as_links(graph: Any, players: Players) -> np.ndarray:
    """A graph's links as sorted positions (links, 2). Only a multigraph may repeat one."""
    may_repeat = False
    if hasattr(graph, "is_directed"):
        if graph.is_directed():
            raise InputError("the graph must be undirected; pass graph.to_undirected()")
        positions_of(graph.nodes, players)  # a misspelt node is an error even without links
        graph, may_repeat = graph.edges(), graph.is_multigraph()
    elif isinstance(graph, str | Mapping) or not isinstance(graph, Iterable):
        raise InputError(
            f"graph must be a networkx graph or a list of pairs, not {type(graph).__name__}"
        )
    ends: list[Any] = []
    for link in graph:
        if isinstance(link, str) or not isinstance(link, Iterable) or len(pair := [*link]) != 2:
            raise InputError(f"a link is a pair of players, not {link!r}")
        ends += pair
    positions = positions_of(ends, players)
    pairs = zip(positions[::2], positions[1::2], strict=True)
    links = [(min(a, b), max(a, b)) for a, b in pairs if a != b]
    return np.array(sorted(links if may_repeat else set(links)), dtype=int).reshape(-1, 2)


def restricted_table(worths_of: Worths, count: int, links: np.ndarray) -> np.ndarray:
    """The restricted game's worths in binary order, from those of connected coalitions alone."""
    coalitions = np.arange(1 << count, dtype=np.int32)
    parts = _last_members_parts(count, links)
    connected = np.flatnonzero(parts == coalitions)  # the empty coalition first
    batches = np.split(connected, range(ROWS_AT_ONCE, len(connected), ROWS_AT_ONCE))
    worths = joined_worths([worths_of(as_rows(batch, count)) for batch in batches])
    worths = summable(worths, 2 * count + 1)
    table = np.empty((1 << count, *worths.shape[1:]), worths.dtype)
    table[connected] = worths - worths[0]
    for last in range(count):
        layer = slice(1 << last, 2 << last)
        table[layer] = table[parts[layer]] + table[coalitions[layer] ^ parts[layer]]
    return table + worths[0]


def _last_members_parts(count: int, links: np.ndarray) -> np.ndarray:
    """For every coalition, the connected part that holds its last member, as table indices."""
    neighbours = [1 << player for player in range(count)]
    for first, second in links.tolist():
        neighbours[first] |= 1 << second
        neighbours[second] |= 1 << first
    reach = np.zeros(1 << count, dtype=np.int32)  # a coalition with all its neighbours
    parts = np.zeros(1 << count, dtype=np.int32)
    for last in range(count):
        reach[1 << last : 2 << last] = reach[: 1 << last] | neighbours[last]
        parts[1 << last : 2 << last] = 1 << last
    growing = np.arange(1 << count, dtype=np.int32)
    found = parts.copy()
    while len(growing):
        grown = reach.take(found) & growing
        changed = np.flatnonzero(grown != found)
        growing, found = growing.take(changed), grown.take(changed)
        parts[growing] = found
    return parts


def distinct_worths(worths_of: Worths, packed: np.ndarray, count: int) -> np.ndarray:
    """The worths of coalitions given as 64-bit words (m, words), each distinct one found once."""
    keys = packed if packed.shape[1] == 1 else packed.view(f"V{8 * packed.shape[1]}")
    distinct, inverse = np.unique(keys.ravel(), return_inverse=True)
    octets = distinct.view(np.uint8).reshape(len(distinct), -1)
    rows = np.unpackbits(octets, axis=1, count=count, bitorder="little").view(bool)
    return worths_of(rows)[inverse]


def _worths_of_parts(
    worths_of: Worths, part: np.ndarray, player: np.ndarray, count: int
) -> np.ndarray:
    """The worths of parts 0, 1, ..., given each member's part and position. Many are alike."""
    if count <= MOST_PLAYERS_PACKED:
        packed = np.zeros((part.max() + 1, -(-count // 64)), dtype="<u8")
        np.add.at(packed, (part, player >> 6), np.uint64(1) << (player & 63).astype(np.uint64))
        return distinct_worths(worths_of, packed, count)
    members = player[np.argsort(part, kind="stable")].astype(np.int32).tobytes()
    bounds = [0, *(4 * np.bincount(part).cumsum()).tolist()]
    numbers: dict[bytes, int] = {}
    inverse = [numbers.setdefault(members[a:b], len(numbers)) for a, b in pairwise(bounds)]
    distinct, found = list(numbers), []
    for batch in _slices(len(distinct), count):
        sizes = [len(key) // 4 for key in distinct[batch]]
        rows = np.zeros((len(sizes), count), dtype=bool)
        positions = np.frombuffer(b"".join(distinct[batch]), np.int32)
        rows[np.repeat(np.arange(len(sizes)), sizes), positions] = True
        found.append(worths_of(rows))
    return joined_worths(found)[inverse]


def _slices(length: int, width: int) -> list[slice]:
    step = max(SEARCH_CELLS // width, 1)
    return [slice(start, start + step) for start in range(0, max(length, 1), step)]


def _merges(arrival: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The connected part that each arrival makes, of itself and the parts that it is linked to.

    Returns, by arrival, the later one that takes its part in (n if none does), and the part's
    start and stop in a seating in which every part sits together, with that arrival first.
    """
    count, ends = len(arrival), np.sort(arrival[links], axis=1)
    taker, sizes, latest = [count] * count, [1] * count, list(range(count))
    for earlier, later in ends[np.argsort(ends[:, 1])].tolist():
        while latest[earlier] != earlier:  # union–find, with path halving
            latest[earlier] = earlier = latest[latest[earlier]]
        if earlier != later:
            taker[earlier] = latest[earlier] = later
            sizes[later] += sizes[earlier]
    vacant = [0] * (count + 1)  # the next seat within each part, and outside them all
    starts = [0] * count
    for turn in reversed(range(count)):
        starts[turn] = vacant[taker[turn]]
        vacant[taker[turn]] += sizes[turn]
        vacant[turn] = starts[turn] + 1
    return np.array(taker), np.array(starts), np.add(starts, sizes)


class _GraphRestricted(Derived):
    def __init__(self, game: Game, links: np.ndarray) -> None:
        super().__init__(game)
        self._links = links
        self._worths_of = partial(evaluate_checked, game)

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        rows = np.asarray(coalitions, dtype=bool)
        batches = _slices(len(rows), len(self.players) + len(self._links))
        return joined_worths([self._sums_over_parts(rows[batch]) for batch in batches])

    def ordering_estimates(self, orderings: np.ndarray, request: Request) -> np.ndarray | None:
        if len(self.players) <= MOST_PLAYERS_PACKED or isinstance(request, BySize):
            return None
        return np.array([self._contributions(arrival) for arrival in np.argsort(orderings)])

    def _contributions(self, arrival: np.ndarray) -> np.ndarray:
        """What each player adds. An arrival makes one new part, and leaves the others alone."""
        count = len(arrival)
        taker, starts, stops = _merges(arrival, self._links)
        starts, stops = np.array([starts, stops], dtype=np.min_scalar_type(count))[..., None]
        seats = starts[arrival, 0]
        worths = [
            self._worths_of((starts[batch] <= seats) & (seats < stops[batch]))
            for batch in _slices(count, count)
        ]
        gains = weighted_sum([1, -1], [joined_worths(worths), self._empty]).astype(float)
        taken = np.zeros((count + 1, *gains.shape[1:]))
        np.add.at(taken, taker, gains)
        return (gains - taken[:-1])[arrival]

    def block_worths(self, fixed: np.ndarray) -> np.ndarray | None:
        if len(self.players) > MOST_PLAYERS_TABULATED or self._empty.size > 1:
            return None
        length = len(self._table) >> len(fixed)
        start = length * int(as_indices(fixed[None])[0])
        return self._table[start : start + length].copy()

    @cached_property
    def _table(self) -> np.ndarray:
        return restricted_table(self._worths_of, len(self.players), self._links)

    @cached_property
    def _empty(self) -> np.ndarray:
        return self._worths_of(np.zeros((1, len(self.players)), dtype=bool))

    def _sums_over_parts(self, rows: np.ndarray) -> np.ndarray:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        if not rows.any():
            return self._empty.repeat(len(rows), axis=0)
        # One search serves all coalitions: each member of each is a node of one large graph.
        row, player = np.nonzero(rows)
        node = rows.cumsum(dtype=np.int32).reshape(rows.shape) - 1
        within, link = np.nonzero(rows[:, self._links[:, 0]] & rows[:, self._links[:, 1]])
        ends = node[within, self._links[link, 0]], node[within, self._links[link, 1]]
        graph = coo_array((np.ones(len(link)), ends), shape=(len(row), len(row)))
        part_count, part = connected_components(graph, directed=False)

        count = len(self.players)
        worths = _worths_of_parts(self._worths_of, part, player, count)
        gains = summable(weighted_sum([1, -1], [worths, self._empty]), count)
        owner = np.empty(part_count, dtype=int)
        owner[part] = row
        sums = np.zeros((len(rows), *gains.shape[1:]), gains.dtype)
        np.add.at(sums, owner, gains)
        return weighted_sum([1, 1], [sums, self._empty])
