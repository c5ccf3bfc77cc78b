"""What trees ask of rows, and how rows answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from coopgame.jit import loop


class Questions(NamedTuple):
    """What a tree asks of a row: whether a number is at most a threshold, or is in a set.

    Attributes:
        lines: Which of a row's numbers each question is about.
        thresholds: NaN for a set.
        if_missing: The answer for NaN.
        bounds: Question k's set is `members[bounds[k]:bounds[k + 1]]`.
        members: Whether 0, 1, 2, ... is in the set, for one set after another.
    """

    lines: np.ndarray
    thresholds: np.ndarray
    if_missing: np.ndarray
    bounds: np.ndarray
    members: np.ndarray

    @classmethod
    def of(
        cls, lines: Any, thresholds: Any, if_missing: Any, sets: dict[Any, np.ndarray] | None = None
    ) -> Questions:
        """`sets` holds some questions' members, in the order of the questions."""
        thresholds, bounds = np.array(thresholds, float), np.zeros(len(lines) + 1, np.intp)
        members = np.zeros(0, bool)
        if sets:
            thresholds[list(sets)] = np.nan
            bounds[1:][list(sets)] = list(map(len, sets.values()))
            bounds, members = bounds.cumsum(), np.concatenate(list(sets.values())).astype(bool)
        return cls(
            np.array(lines, np.intp), thresholds, np.array(if_missing, bool), bounds, members
        )

    @classmethod
    def joined(cls, parts: Sequence[Questions]) -> Questions:
        """One after another."""
        lines, thresholds, if_missing, bounds, members = map(list, zip(*parts, strict=True))
        starts = np.cumsum([0, *map(len, members)])
        ends = np.concatenate([own[1:] for own in bounds]) + starts[:-1].repeat([*map(len, lines)])
        joined = map(np.concatenate, (lines, thresholds, if_missing, [[0], ends], members))
        return cls(*joined)

    def between(self, first: int, stop: int) -> Questions:
        """A run of them."""
        own = (part[first:stop] for part in self[:3])
        return Questions._make([*own, self.bounds[first : stop + 1], self.members])

    def answers(self, numbers: np.ndarray, rows: slice) -> np.ndarray:
        """(questions, rows), from numbers (lines, rows)."""
        return _answers(*self, numbers, rows.start, min(rows.stop, numbers.shape[1]))

    def add_leaves(self, numbers: np.ndarray, *nodes_and_totals: np.ndarray) -> None:
        """Add the leaves that each row reaches to totals (outputs, rows). See `_add_leaves`."""
        _add_leaves(*self, numbers, *nodes_and_totals)


def _is_yes(number: float, threshold: float, if_missing: bool) -> bool:
    return (number <= threshold) | ((number != number) & if_missing)


def _is_member(number: float, members: np.ndarray, start: int, stop: int) -> bool:
    return stop > start and -1 < number < stop - start and members[start + int(number)]


@loop(steps=lambda lines, *rest: len(lines) * (rest[-1] - rest[-2]), helpers=[_is_yes, _is_member])
def _answers(
    lines: np.ndarray,
    thresholds: np.ndarray,
    if_missing: np.ndarray,
    bounds: np.ndarray,
    members: np.ndarray,
    numbers: np.ndarray,
    first_row: int,
    last_row: int,
) -> np.ndarray:
    answers = np.empty((len(lines), last_row - first_row), np.bool_)
    for question in range(len(lines)):
        own, line = answers[question], numbers[lines[question], first_row:last_row]
        threshold, missing = thresholds[question], if_missing[question]
        for row in range(len(line)):
            own[row] = _is_yes(line[row], threshold, missing)
        start, stop = bounds[question], bounds[question + 1]
        for row in range(len(line) if stop > start else 0):
            own[row] |= _is_member(line[row], members, start, stop)
    return answers


@loop(steps=lambda *a: 20 * a[5].shape[1] * len(a[6]), helpers=[_is_yes, _is_member])
def _add_leaves(
    lines: np.ndarray,
    thresholds: np.ndarray,
    if_missing: np.ndarray,
    bounds: np.ndarray,
    members: np.ndarray,
    numbers: np.ndarray,
    roots: np.ndarray,
    asks: np.ndarray,
    children: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
) -> None:
    # Several rows take each step together, so that one row's wait for memory hides another's.
    nodes = np.empty(32, np.uintp)
    for start in range(0, numbers.shape[1], len(nodes)):
        count = min(len(nodes), numbers.shape[1] - start)
        for root in roots:
            nodes[:], is_moving = root, asks[root] >= 0
            while is_moving:
                is_moving = False
                for place in range(count):
                    node = nodes[np.uintp(place)]
                    if asks[node] >= 0:
                        question = np.uintp(asks[node])
                        number = numbers[np.uintp(lines[question]), np.uintp(start + place)]
                        answer = _is_yes(number, thresholds[question], if_missing[question])
                        if len(members):
                            first, last = bounds[question], bounds[asks[node] + 1]
                            answer |= _is_member(number, members, first, last)
                        nodes[place], is_moving = children[node, np.uintp(answer)], True
            for output in range(len(values)):
                for place in range(count):
                    totals[output, start + place] += values[output, nodes[place]]
