"""A networkx graph as arrays, which later changes to the graph cannot reach."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Any

import numpy as np

from coopgame.coalitions import Players, positions_of
from coopgame.errors import InputError, UnknownName, listed
from coopgame.games.amounts import checked_amounts
from coopgame.worths import checked_worths

# Links times coalitions that are compared at once.
CELLS_AT_ONCE = 1 << 22
# Labels that are looked up at once: few enough to stay in the processor's cache.
LABELS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Network:
    """Nodes and links, in the order of `graph.nodes` and `graph.edges`. Make one by `of`.

    Attributes:
        nodes: The labels.
        tails: The position of the node at which each link starts.
        heads: The position of the node at which each link ends.
        weights: Integers, fractions or floats.
        is_directed: Whether links lead only from tail to head.
    """

    nodes: Players
    tails: np.ndarray
    heads: np.ndarray
    weights: np.ndarray
    is_directed: bool

    @classmethod
    def of(
        cls,
        graph: Any,
        attribute: Hashable | None = None,
        *,
        option: str = "weight",
        signed: bool = False,
    ) -> Network:
        """Read a graph, with the weights that its links hold as `attribute`, or else weights of 1.

        `option` is the caller's name for `attribute`, and also its default: a graph whose links
        have no attributes at all may lack that one.
        """
        if not hasattr(graph, "adjacency"):
            raise InputError(f"expected a networkx graph, not {type(graph).__name__}")
        if not len(graph):
            raise InputError("the graph has no nodes")
        nodes, neighbours = (tuple(map(itemgetter(at), graph.adjacency())) for at in (0, 1))
        tails = np.repeat(np.arange(len(nodes)), np.fromiter(map(len, neighbours), int))
        heads = _heads(nodes, neighbours, tails, graph.is_directed())
        once = (tails <= heads) | graph.is_directed()
        tails, heads, data = tails.compress(once), heads.compress(once), []
        if attribute is not None or graph.is_multigraph():
            data = [*compress(chain.from_iterable(n.values() for n in neighbours), once.tolist())]
        if graph.is_multigraph():
            tails, heads = np.repeat([tails, heads], np.fromiter(map(len, data), int), axis=1)
            data = [link for parallel in data for link in parallel.values()]

        def name(link: int) -> str:
            return f"the {option} of the link {(nodes[tails[link]], nodes[heads[link]])!r}"

        if attribute is None or not data or (attribute == option and not any(data)):
            weights = np.ones(len(tails), dtype=np.int64)
        else:
            given = [link.get(attribute) for link in data]
            if (gap := next((at for at, w in enumerate(given) if w is None), None)) is not None:
                others = f" (it has {listed(data[gap])})" if data[gap] else ""
                raise InputError(
                    f"{name(gap)} is missing{others}; give every link {attribute!r}, name another "
                    f"attribute with {option}=, or pass {option}=None to count each link as 1"
                )
            weights = _numbers(given, name) if signed else checked_amounts(given, name)
            if weights.ndim > 1:
                raise InputError(f"{name(0)} must be one number, not {given[0]!r}")
        for array in (tails, heads, weights):
            array.flags.writeable = False
        return cls(nodes, tails, heads, weights, graph.is_directed())

    def position(self, node: Hashable) -> int:
        """Where a node stands."""
        if node not in self.nodes:
            raise UnknownName.among(node, self.nodes, "node")
        return positions_of([node], self.nodes)[0]

    def require_undirected(self, title: str) -> None:
        """Raise unless links lead both ways."""
        if self.is_directed:
            raise InputError(f"{title} needs an undirected graph; pass graph.to_undirected()")

    def arcs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tail, head and link of each step that can be taken to another node."""
        links = np.flatnonzero(self.tails != self.heads)
        tails, heads = self.tails[links], self.heads[links]
        if self.is_directed:
            return tails, heads, links
        return np.append(tails, heads), np.append(heads, tails), np.tile(links, 2)

    def links(self) -> list[tuple[Hashable, Hashable, Any]]:
        """The two nodes and the weight of each link."""
        columns = self.tails.tolist(), self.heads.tolist(), self.weights.tolist()
        return [
            (self.nodes[a], self.nodes[b], weight) for a, b, weight in zip(*columns, strict=True)
        ]


def _heads(
    nodes: Players, neighbours: tuple[Any, ...], tails: np.ndarray, is_directed: bool
) -> np.ndarray:
    """Where each neighbour of each node stands."""
    labels = chain.from_iterable(neighbours)
    if nodes == tuple(range(len(nodes))):  # such labels are their own positions
        return np.fromiter(labels, int, len(tails))
    if not is_directed and (heads := _other_ends(nodes, neighbours, tails)) is not None:
        return heads
    return np.fromiter(_positions(labels, nodes), int, len(tails))


def _other_ends(
    nodes: Players, neighbours: tuple[Any, ...], tails: np.ndarray
) -> np.ndarray | None:
    """The heads of an undirected graph, twice as fast as by looking labels up; or `None`.

    networkx keeps one object for a link's data, under both of its ends. Sorting these objects'
    addresses therefore pairs the ends, unless the graph is a view or its links share their data.
    """
    if len(tails) <= 2 or set(map(type, neighbours)) != {dict}:  # two loops could pass for a link
        return None
    data = np.fromiter(chain.from_iterable(map(dict.values, neighbours)), object, len(tails))
    addresses = np.frombuffer(data.tobytes(), np.intp)  # `id` of each, without a call for each
    # Sorting with the index in the low bits is twice as fast as `argsort`.
    bits = len(data).bit_length()
    keys = addresses.astype(np.int64) << bits | np.arange(len(data))
    keys.sort()
    order = keys & (1 << bits) - 1
    pairs = np.flatnonzero(np.diff(addresses[order]) == 0)
    if (np.diff(pairs) == 1).any():
        return None
    first, second, heads = order[pairs], order[pairs + 1], tails.copy()
    heads[first], heads[second] = tails[second], tails[first]
    loops = np.flatnonzero(heads == tails)
    found = zip(tails[loops].tolist(), data[loops], strict=True)
    return heads if all(neighbours[at].get(nodes[at]) is link for at, link in found) else None


def _positions(labels: Iterator[Any], nodes: Players) -> Iterator[int]:
    """Where labels stand. Looking many up in one call lets their waits for memory overlap."""
    position = dict(zip(nodes, range(len(nodes)), strict=True))
    batches = iter(lambda: tuple(islice(labels, LABELS_AT_ONCE)), ())
    return chain.from_iterable(
        itemgetter(*batch)(position) if len(batch) > 1 else [position[batch[0]]]
        for batch in batches
    )


def _numbers(given: list[Any], name: Callable[[int], str]) -> np.ndarray:
    try:
        return checked_worths(given, len(given), name)
    except InputError as error:
        raise InputError(str(error).removeprefix("the worth of ")) from None


def by_tail(tails: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The order that groups arcs by their tails, and the count + 1 bounds of the groups."""
    sizes = np.bincount(tails, minlength=count)
    return np.argsort(tails, kind="stable"), np.append(0, np.cumsum(sizes))


def in_batches(coalitions: np.ndarray, width: int) -> list[np.ndarray]:
    """Boolean rows, cut so that `width` numbers for each fit in a little memory."""
    step = max(CELLS_AT_ONCE // max(width, 1), 1)
    return np.split(np.asarray(coalitions, dtype=bool), range(step, len(coalitions), step))
