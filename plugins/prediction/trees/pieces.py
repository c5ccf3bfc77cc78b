"""Cut a shallow tree in pieces that ask few questions, so that many rows can look their values up.

A piece is a subtree with the path that leads to it; every other way ends in a leaf worth 0. A
tree's game is the sum of its pieces' games.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from coopgame.jit import loop
from coopgame.plugins.prediction.trees.grove import Grove

# A table has at most this many questions, and this many rows look up each of its cases.
MOST_QUESTIONS, ROWS_PER_CASE = 11, 8
# Cutting a tree repays its own cost from this many rows.
FEWEST_ROWS_TO_CUT = 2_048
# Background rows count too, but only this many for each explained row, as the rest soon drop out.
MOST_DRAWS_PER_ROW = 16


def table_questions(tree: Grove, rows: int, background: int) -> int:
    """How many questions a lone tree's tables may have, or 0 if it is quicker without them."""
    if len(tree.roots) > 1:
        return 0
    rows += min(background, MOST_DRAWS_PER_ROW * rows)
    most = min((rows // ROWS_PER_CASE).bit_length() - 1, MOST_QUESTIONS)
    needed = tree.depth if rows >= FEWEST_ROWS_TO_CUT else len(tree.questions.lines)
    return most if needed <= most else 0


def pieces(tree: Grove, most: int) -> Iterator[tuple[Grove, np.ndarray]]:
    """Each piece, and the tree's questions that it calls 0, 1, ... The depth is at most `most`."""
    if len(tree.questions.lines) <= most:
        yield tree, np.arange(len(tree.questions.lines))
        return
    asks, children = tree.asks.tolist(), tree.children.tolist()

    def subtree(node: int) -> list[int]:
        nodes = [node]
        for inner in nodes:  # which grows on the way
            nodes += children[inner] if asks[inner] >= 0 else ()
        return nodes

    waiting: list[tuple[int, list[int]]] = [(0, [])]
    while waiting:
        root, path = waiting.pop()
        nodes = subtree(root)
        if len(path) + len(nodes) // 2 > most:
            waiting += [(child, [*path, root]) for child in children[root]]
            continue
        splits = path + [node for node in nodes if asks[node] >= 0]
        own_asks, values = np.full(len(asks), -1), np.zeros_like(tree.values)
        own_asks[splits], values[:, nodes] = range(len(splits)), tree.values[:, nodes]
        yield replace(tree, asks=own_asks, values=values), tree.asks[splits]


def all_answers(count: int) -> np.ndarray:
    """(questions, cases): case k answers yes to question q if k has bit q."""
    return np.arange(1 << count) & (1 << np.arange(count))[:, None] > 0


def merged(answers: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A background's answers (questions, rows) and weights, with a large one's cases each once."""
    if len(weights) <= 1 << len(answers):
        return answers, weights
    cases = np.zeros(len(weights), np.uint16)
    for bit, given in enumerate(answers):
        cases += given * np.uint16(1 << bit)
    totals = np.bincount(cases, weights)
    return all_answers(len(answers)).take(np.flatnonzero(totals), axis=1), totals[totals > 0]


@loop(steps=lambda table, _, asked, answers, totals: table[..., 0].size * answers.shape[1])
def look_up(
    table: np.ndarray,
    players: np.ndarray,
    asked: np.ndarray,
    answers: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add each row's case of a table to the totals, where its players have these places."""
    cases = np.zeros(answers.shape[1], np.uint16)
    for bit in range(len(asked)):
        given, weight = answers[asked[bit]], np.uint16(1 << bit)
        for row in range(len(cases)):
            cases[row] += given[row] * weight
    for output, one, other in np.ndindex(table.shape[:3]):
        found = table[output, one, other]
        if found.any():
            paid = totals[output, players[one], players[other] if totals.shape[2] > 1 else 0]
            for row in range(len(cases)):
                paid[row] += found[cases[row]]
