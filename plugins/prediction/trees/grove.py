"""Trees side by side in one set of arrays, so that a few rows do not pay a call for each tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from coopgame.plugins.prediction.trees.questions import Questions

# Trees join a grove until it has this many nodes.
GROVE_NODES = 1 << 12


class Tree(NamedTuple):
    """A binary tree as a reader finds it, in sequences by node. Its root is node 0.

    Attributes:
        questions: Nodes may share them.
        asks: Each node's question, or −1 for a leaf.
        no: Where this answer leads.
        yes: Likewise.
        covers: How much of the training data reached each node.
        values: (nodes, *outputs): what each leaf adds.
        first_output: The place of its first output among the forest's.
    """

    questions: Questions
    asks: Any
    no: Any
    yes: Any
    covers: Any
    values: Any
    first_output: int = 0


@dataclass(frozen=True, eq=False)
class Grove:
    """Trees that add to the same outputs, with their nodes and questions numbered straight through.

    Attributes:
        questions: Nodes may share them.
        asks: Each node's question, or −1 for a leaf.
        children: (nodes, 2): where the answers no and yes lead.
        shares: (nodes, 2): the part of each node's cover that went each way.
        values: (its outputs, nodes): what each leaf adds, and 0 for the other nodes.
        first_output: The place of its first output among the forest's.
        roots: Each tree's first node.
        depths: For each tree, the most questions before a leaf.
        first_questions: Each tree's.
    """

    questions: Questions
    asks: np.ndarray
    children: np.ndarray
    shares: np.ndarray
    values: np.ndarray
    first_output: int
    roots: np.ndarray
    depths: np.ndarray
    first_questions: np.ndarray

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Grove:
        """Join trees of the same outputs, in the loops' types."""
        questions, *by_node, (first_output, *_) = zip(*trees, strict=True)
        sizes, counts = [len(tree.asks) for tree in trees], [len(own.lines) for own in questions]
        roots, first_questions = (np.cumsum([0, *lengths[:-1]]) for lengths in (sizes, counts))
        owners = np.arange(len(trees)).repeat(sizes)
        asks, no, yes, covers, values = map(np.concatenate, by_node)

        is_leaf = asks < 0
        asks = np.where(is_leaf, -1, asks + first_questions[owners])
        children = np.stack([no, yes], axis=1).astype(np.intp)
        children[is_leaf] = 0
        children += roots[owners, None]
        # A node that no training row reached sends half each way.
        parts = covers.astype(float)[children] + 1e-300
        shares = parts / (parts[:, :1] + parts[:, 1:])
        values = np.array(values.reshape(len(asks), -1).T, float, order="C")
        values[:, ~is_leaf] = 0  # libraries keep other things there, even NaN
        depths = np.zeros(len(trees), np.intp)
        for depth, nodes in enumerate(_levels(asks, children, roots), 1):
            depths[owners[nodes]] = depth
        joined = Questions.joined(questions)
        return cls(
            joined, asks, children, shares, values, first_output, roots, depths, first_questions
        )

    @property
    def outputs(self) -> slice:
        """Its places among the forest's outputs."""
        return slice(self.first_output, self.first_output + len(self.values))

    @property
    def depth(self) -> int:
        """No leaf lies behind more questions."""
        return max(self.depths.tolist())

    def apart(self) -> Iterator[Grove]:
        """A grove for each tree."""
        if len(self.roots) == 1:
            yield self
            return
        spans = pairwise([*self.roots.tolist(), len(self.asks)])
        asked = pairwise([*self.first_questions.tolist(), len(self.questions.lines)])
        for number, ((root, stop), (first, last)) in enumerate(zip(spans, asked, strict=True)):
            yield Grove(
                self.questions.between(first, last),
                np.maximum(self.asks[root:stop] - first, -1),
                self.children[root:stop] - root,
                self.shares[root:stop],
                np.ascontiguousarray(self.values[:, root:stop]),
                self.first_output,
                self.roots[:1],
                self.depths[number : number + 1],
                self.first_questions[:1],
            )

    def mean(self) -> np.ndarray:
        """The outputs if every question goes both ways by cover."""
        reached = np.zeros(len(self.asks))
        reached[self.roots] = 1
        for nodes in _levels(self.asks, self.children, self.roots):
            reached[self.children[nodes]] = reached[nodes, None] * self.shares[nodes]
        return self.values @ reached

    def averaged(self, is_known: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """The mean output (outputs, cases), where unknown answers go both ways by cover.

        Both arguments are (questions, cases).
        """
        means = np.repeat(self.values[..., None], answers.shape[1], axis=2)
        for nodes in reversed(_levels(self.asks, self.children, self.roots)):
            asked, (no, yes) = self.asks[nodes], self.children[nodes].T
            chances = np.where(is_known[asked], answers[asked], self.shares[nodes, 1:])
            means[:, nodes] = (1 - chances) * means[:, no] + chances * means[:, yes]
        return means[:, self.roots].sum(axis=1)


def in_groves(trees: Iterable[Tree]) -> list[Grove]:
    """All the trees, joined as they come, so that large ones are never held twice."""
    groves = []
    waiting: dict[int, list[Tree]] = defaultdict(list)
    nodes: dict[int, int] = defaultdict(int)
    for tree in trees:
        waiting[tree.first_output].append(tree)
        nodes[tree.first_output] += len(tree.asks)
        if nodes[tree.first_output] >= GROVE_NODES:
            groves.append(Grove.of(waiting.pop(tree.first_output)))
            del nodes[tree.first_output]
    return groves + list(map(Grove.of, waiting.values()))


def _levels(asks: np.ndarray, children: np.ndarray, nodes: np.ndarray) -> list[np.ndarray]:
    """The nodes that ask a question, by depth below these."""
    levels = []
    while len(nodes := nodes[asks[nodes] >= 0]):
        levels.append(nodes)
        nodes = children.take(nodes, axis=0).ravel()
    return levels
