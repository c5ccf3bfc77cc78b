"""Interventional values, in which unknown features come from each row of a background.

A row *strays* on a player if it gives another answer about that player than the way to a node does.
A mixture of an explained row and a background row can reach the node unless both stray on the same
player. If the background's row strays on a players and the explained row on c, a leaf gives each of
the a its value times B(a − 1, c), and each of the c minus that times B(a, c − 1), where
B(a, c) = a! c! / (a + c + 1)!.

Rows that have strayed alike form a class, and only pairs of classes are followed. At depth d there
are at most 3ᵈ, so a shallow tree costs the sum of the rows and the background, not their product.
"""

from __future__ import annotations

from functools import cache, lru_cache
from math import comb

import numpy as np

from coopgame.jit import loop
from coopgame.plugins.prediction.trees.grove import Grove

Array = np.ndarray

# The most pairs of classes that may have to be held along one path.
MOST_PAIRS = 1 << 22


def background_run(depth: int, rows: int, background: int) -> int:
    """How many background rows can meet this many explained rows at once."""
    if depth < 20 and 1.5 * 3**depth <= MOST_PAIRS:
        return background
    return max(MOST_PAIRS // (rows * depth), 1)


def add_by_background(
    grove: Grove, players: np.ndarray, answers: np.ndarray, weights: np.ndarray, totals: np.ndarray
) -> None:
    """As `add_by_cover`. The answers' last rows are the background's, with these weights."""
    _, player_count, partners, rows = totals.shape
    payments = _payments(min(grove.depth, player_count), order=1 + (partners > 1))
    nodes = grove.asks, grove.children, grove.values
    room, roots = _room(grove.depth, rows * len(weights)), grove.roots[grove.depths > 0]
    _walk(*nodes, players, answers, weights, payments, grove.depth, room, roots, totals)


@lru_cache(maxsize=256)
def _room(depth: int, pairs: int) -> int:
    """The most pairs of classes along one path."""
    return sum(min(3 ** min(level, 40), pairs) for level in range(depth + 1))


@cache
def _payments(most: int, order: int) -> np.ndarray:
    """[a, c, k]: what a leaf of value 1 gives a set of `order` players, k of them among the c."""
    payments = np.zeros((most + 1, most + 1, 3))
    for k in range(order + 1):
        for a in range(most + 1 - order):
            for c in range(most + 1 - order - a):
                payments[a + order - k, c + k, k] = (-1) ** k / ((a + c + 1) * comb(a + c, a))
    return payments


# The steps of `_walk`, for one edge. A class's key is twice its parent, plus 1 if it strays there.
# Stored indices are unsigned, which spares a test for negative ones at each use.


def _mark_fresh(latest: Array, links: Array, slot: int, is_fresh: Array) -> None:
    """Mark the classes that have not strayed on this slot. The others cannot do so again."""
    for parent in range(len(is_fresh)):
        link = latest[parent]
        while link and links[link, 0] != slot:
            link = links[link, 1]
        is_fresh[parent] = link == 0


def _split_classes(
    rows: Array,
    classes: Array,
    given: Array,
    answer: int,
    is_fresh: Array,
    keys: Array,
    is_present: Array,
) -> None:
    """Give each row its key, and mark the keys that some row has."""
    for place in range(len(rows)):
        strays = is_fresh[classes[place]] & (given[rows[place]] != answer)
        keys[place] = 2 * np.intp(classes[place]) + np.intp(strays)
        is_present[keys[place]] = 1


def _split_pairs(
    pairs: Array, start: int, stop: int, is_fresh: Array, is_present: Array, is_paired: Array
) -> int:
    """After these pairs of classes write their pairs of keys, and return where those stop.

    Either neither strays now, or one does and the other never has.
    """
    top = np.uintp(stop)
    for pair in range(start, stop):
        one, other = pairs[pair, 0], pairs[pair, 1]
        is_open = is_fresh[one] & is_fresh[other]
        for case in range(3):
            left, right = np.uint32(2 * one + (case == 1)), np.uint32(2 * other + (case == 2))
            lives = is_present[left] & is_present[right] & (is_open | (case == 0))
            pairs[top, 0], pairs[top, 1] = left, right
            is_paired[left] |= lives
            is_paired[right] |= lives
            top += np.uintp(lives)
    return np.intp(top)  # type: ignore[return-value]


def _number_classes(
    is_paired: Array, numbers: Array, latest: Array, links: Array, below: int, slot: int
) -> int:
    """Make a class on the level below of each key that is in some pair, and count them."""
    made = 0
    for key in range(len(is_paired)):
        numbers[key] = made
        if is_paired[key]:
            inherited, new_link = latest[below - 1, key >> 1], below * latest.shape[1] + made
            links[new_link, 0], links[new_link, 1] = slot, inherited
            latest[below, made] = new_link if key & 1 else inherited
            made += 1
    return made


def _keep_rows(
    rows: Array,
    classes: Array,
    ends: Array,
    below: int,
    keys: Array,
    numbers: Array,
    is_paired: Array,
) -> None:
    """Take the rows that are in some pair to the level below."""
    kept, old_rows, new_rows, new_classes = (
        np.uintp(0),
        rows[below - 1],
        rows[below],
        classes[below],
    )
    for side in range(2):
        for place in range(ends[below - 1, 0] * side, ends[below - 1, side]):
            key = keys[np.uintp(place)]
            new_rows[kept], new_classes[kept] = old_rows[np.uintp(place)], numbers[key]
            kept += np.uintp(is_paired[key])
        ends[below, side] = kept


def _add_gains(
    pairs: Array,
    latest: Array,
    links: Array,
    masses: Array,
    payments: Array,
    strayed: Array,
    gains: Array,
) -> None:
    """What a leaf of value 1 gives the explained classes: (slots, 1 or slots, classes)."""
    for_pairs = gains.shape[1] > 1
    for pair in range(len(pairs)):
        one, other, theirs, found = pairs[pair, 0], pairs[pair, 1], 0, 0
        for group in (other, one):
            theirs, link = found, latest[group]
            while link:
                strayed[found], link, found = links[link, 0], links[link, 1], found + 1
        for first in range(found):
            for second in range(first if for_pairs else 1):
                own = (first >= theirs) + np.intp(for_pairs and second >= theirs)
                gain = masses[other] * payments[theirs, found - theirs, own]
                high, low = strayed[first], strayed[second] * for_pairs
                gains[max(high, low), min(high, low), one] += gain


def _pay(
    rows: Array, classes: Array, owners: Array, gains: Array, value: float, totals: Array
) -> None:
    """Each row takes its class's gains."""
    for_pairs = gains.shape[1] > 1
    for first in range(len(owners)):
        for second in range(first if for_pairs else 1):
            paid, gained = totals[owners[first], owners[second] * for_pairs], gains[first, second]
            for place in range(len(rows)):
                paid[rows[place]] += value * gained[classes[place]]


_STEPS = _mark_fresh, _split_classes, _split_pairs, _number_classes, _keep_rows, _add_gains, _pay


@loop(steps=lambda *a: 10 * len(a[0]) * a[4].shape[1], helpers=_STEPS)
def _walk(
    asks: Array,
    children: Array,
    values: Array,
    players: Array,
    answers: Array,
    weights: Array,
    payments: Array,
    depth: int,
    room: int,
    roots: Array,
    totals: Array,
) -> None:
    levels, count, explained, most = depth + 1, answers.shape[1], totals.shape[3], len(payments)
    nodes, visited = np.zeros(levels, np.intp), np.zeros(levels, np.intp)
    # The different players on the path each have a slot. By level, how many slots are in use.
    owners, slot_counts = np.zeros(most, np.intp), np.zeros(levels, np.intp)
    # By level, the rows that are still in some pair, the explained ones first, and their classes.
    rows, classes = np.empty((levels, count), np.uint32), np.empty((levels, count), np.uint32)
    ends, class_counts = np.zeros((levels, 2), np.intp), np.zeros(levels, np.intp)
    # The slots on which a class has strayed are a linked list: a slot, and the link before it or 0.
    latest, links = np.zeros((levels, count), np.uint32), np.empty((levels * count, 2), np.uint32)
    pairs, starts = np.empty((room + 1, 2), np.uint32), np.zeros(levels + 1, np.intp)
    # For one edge.
    is_fresh, keys = np.empty(count, np.uint8), np.empty(count, np.uint32)
    is_present, is_paired = np.empty(2 * count, np.uint8), np.empty(2 * count, np.uint8)
    numbers = np.empty(2 * count, np.uint32)
    # For one leaf: each class's weight, its gains by slot or two, and one pair's slots.
    masses, strayed = np.empty(count), np.empty(most, np.uint32)
    gains = np.empty((most, most if totals.shape[2] > 1 else 1, count + 1))

    for row in range(count):
        rows[0, row], classes[0, row] = row, row >= explained
    ends[0, 0], ends[0, 1], class_counts[0] = explained, count, 2
    pairs[0, 0], pairs[0, 1], starts[1] = 0, 1, 1
    level, started = -1, 0
    while level >= 0 or started < len(roots):
        if level < 0:
            nodes[0], visited[0], level, started = roots[started], 0, 0, started + 1
        if visited[level] == 2:
            level -= 1
            continue
        node, answer, below, size = nodes[level], visited[level], level + 1, class_counts[level]
        visited[level] += 1
        slot, player = 0, players[asks[node]]
        while slot < slot_counts[level] and owners[slot] != player:
            slot += 1
        owners[slot], slot_counts[below] = player, max(slot_counts[level], slot + 1)

        is_fresh[:size], is_present[: 2 * size], is_paired[: 2 * size] = 1, 0, 0
        if slot < slot_counts[level]:
            _mark_fresh(latest[level], links, slot, is_fresh[:size])
        present, given = rows[level, : ends[level, 1]], answers[asks[node]]
        _split_classes(present, classes[level], given, answer, is_fresh, keys, is_present)
        top = _split_pairs(pairs, starts[level], starts[below], is_fresh, is_present, is_paired)
        if top == starts[below]:
            continue
        made = _number_classes(is_paired[: 2 * size], numbers, latest, links, below, slot)
        for pair in range(starts[below], top):
            pairs[pair, 0], pairs[pair, 1] = numbers[pairs[pair, 0]], numbers[pairs[pair, 1]]
        _keep_rows(rows, classes, ends, below, keys, numbers, is_paired)
        child = children[node, answer]
        if asks[child] >= 0:
            nodes[below], visited[below] = child, 0
            level, class_counts[below], starts[below + 1] = below, made, top
            continue

        slots, middle = slot_counts[below], ends[below, 0]
        masses[:made], gains[:slots, :slots, :made] = 0.0, 0.0
        for place in range(middle, ends[below, 1]):
            masses[classes[below, place]] += weights[rows[below, place] - explained]
        _add_gains(
            pairs[starts[below] : top], latest[below], links, masses, payments, strayed, gains
        )
        for output in range(len(values)):
            value = values[output, child]
            if value != 0:
                _pay(
                    rows[below, :middle],
                    classes[below],
                    owners[:slots],
                    gains,
                    value,
                    totals[output],
                )
