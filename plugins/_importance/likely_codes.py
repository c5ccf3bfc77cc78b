"""Values that look like a survey's codes for no answer, in one column or beside others.

A column is `numbers`, each of which stands for `counts` rows.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping

import numpy as np

_NINES = [10**digits - k for digits in range(2, 8) for k in (1, 2, 3, 4)] + [99.9, 999.9, 9999.9]
_FAR_CODES = frozenset(
    sign * code for code in [*_NINES, 66, 77, 88, 777, 888, 7777, 8888] for sign in (1, -1)
)
# The steps of rating scales, and the codes beside them.
LOWEST_STEP, HIGHEST_STEP = -9, 11
LANDMARKS = (*_FAR_CODES, *range(LOWEST_STEP, HIGHEST_STEP + 1))
# Empty steps are no accident if so many rows were to be expected on them. Counts often end in a
# stray 6, 7 or 8, so those need twice as many.
TELLING_ROWS = 8
# Usual scales, and the codes that touch them. Questions from 0 to 10 often stand beside others
# from 1 to 10, as do those to 5 beside those to 4, so neither is listed.
_CODES_BESIDE = {(1, 4): (0,), (1, 5): (0, 6), (1, 7): (0, 8, 9), (1, 10): (11,), (0, 10): (11,)}
# Questions are alike if at most this share of their answers would have to move to make them equal.
MOST_MOVED = 0.25

Steps = dict[int, int]  # the rows at each value that occurs, in order


def steps_of(numbers: np.ndarray, counts: np.ndarray) -> Steps:
    """Those of a column of small whole numbers; none for any other."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if not LOWEST_STEP <= low < high <= HIGHEST_STEP or low % 1 or high % 1:
        return {}
    known = ~np.isnan(numbers)
    places = numbers[known] - low
    if (places != np.rint(places)).any():
        return {}
    rows = np.bincount(places.astype(int), counts[known])
    return {int(low) + place: int(count) for place, count in enumerate(rows) if count}


def code_apart(numbers: np.ndarray, counts: np.ndarray, steps: Steps) -> float | None:
    """A usual code that stands apart from a column's other values, such as 9 among ratings to 5."""
    if steps:
        return _above_a_scale(steps) or _below_a_scale(steps)
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if low in _FAR_CODES or high in _FAR_CODES:
        is_rest = ~np.isin(numbers, list(_FAR_CODES)) & ~np.isnan(numbers)
        rest = numbers[is_rest]
        if counts[is_rest].sum() > counts.sum() / 10 and (span := np.ptp(rest)) > 0:
            for code, gap in [(high, high - rest.max()), (low, rest.min() - low)]:
                # A value that recurs, or is the only negative one, need not lie as far out.
                signs = int(counts[numbers == code].sum() >= 3) + int(code < 0 <= rest.min())
                if gap > span * (3, 1, 0)[signs]:
                    return float(code)
    if low in range(LOWEST_STEP, 0) and high > -low:  # as −1 among ages, or −9 among incomes
        negative, rest = numbers[numbers < 0], numbers[numbers >= 0]
        is_apart = rest.min() - negative.max() >= 5 and not (negative % 1).any()
        if is_apart and counts[numbers < 0].sum() >= 3 * len(np.unique(negative)):
            return float(low)
    return None


def _above_a_scale(steps: Steps) -> int | None:
    """The highest of some codes from 6 to 9, which empty steps part from a scale."""
    low, high = min(steps), max(steps)
    # The scale ends with the last run of three steps that a gap follows, or is a yes and a no.
    ends = [step for step in steps if 0 < step < high and step + 1 not in steps]
    ends = [end for end in ends if all(step in steps for step in range(max(end - 2, end > 1), end))]
    if not ends or not 6 <= (first := min(step for step in steps if step > ends[-1])) <= high <= 9:
        return None
    top = ends[-1]
    if (low, top, high) == (0, 5, 7) or (top == 6 and low > 1):  # days a week; cylinders
        return None
    coded = sum(rows for step, rows in steps.items() if step > top)
    expected = _rows_between(steps[top], min(coded, steps[top]), first - top - 1)
    return high if expected >= (TELLING_ROWS if high == 9 else 2 * TELLING_ROWS) else None


def _below_a_scale(steps: Steps) -> int | None:
    """The lowest of some negative codes, below a scale that does not mirror them."""
    low, high = min(steps), max(steps)
    answers = {step: rows for step, rows in steps.items() if step >= 0}
    if low >= 0 or len(answers) < 2 or all(-step in steps for step in steps):
        return None
    nearest, first = max(steps.keys() - answers), min(answers)
    rows, coded = sum(answers.values()), sum(steps.values()) - sum(answers.values())
    expected = _rows_between(min(coded, answers[first]), answers[first], first - nearest - 1)
    # A scale ends abruptly, where a count or a difference trails off.
    is_scale = len(answers) >= high - first and answers[high] >= max(0.03 * rows, 5)
    is_lopsided = nearest <= -7 or (low >= -2 and high >= (4 if first else 10))
    is_apart = expected >= TELLING_ROWS and coded < rows
    return low if is_apart or (is_scale and is_lopsided) else None


def _rows_between(first: int, last: int, steps: int) -> float:
    """The rows on so many steps between two others, if they changed by a constant factor."""
    return float(np.geomspace(first, last, steps + 2)[1:-1].sum())


def code_beside(name: Hashable, columns: Mapping[Hashable, Steps]) -> tuple[list[int], str] | None:
    """Codes that touch a column's scale, which other questions reveal; and that reason."""
    own = columns[name]
    for (low, top), usual in _CODES_BESIDE.items():
        scale = range(low, top + 1)
        codes = [step for step in own if step not in scale]
        if not codes or top not in own or not set(codes) <= set(usual):
            continue
        answers = np.array([own.get(step, 0) for step in scale])
        alike = {}
        for other, steps in columns.items():
            if steps and top == max(steps) and low <= min(steps):
                rows = np.array([steps.get(step, 0) for step in scale])
                if abs(rows / rows.sum() - answers / answers.sum()).sum() <= 2 * MOST_MOVED:
                    alike[other] = rows
        if len(alike) < 2 or sum(own[code] for code in codes) > answers.sum() / 2:
            continue
        code, end = codes[-1], -1 if codes[-1] else 0
        # Were it a real step, the others would have it too, in like proportion to the next one.
        expected = sum(alike.values())[end] * min(own[code] / max(answers[end], 1), 1)  # type: ignore[index]
        if code:  # a longer scale would not skip a step, or rise to this top and fall off sharply
            is_sharp = 3 * sum(own[c] for c in codes if c) <= answers[-1] >= answers[-2]
            is_unlike_a_step = is_sharp or (top + 1 not in own and own[code] >= 3)
        else:  # a count from 0 would lean low, and even bands would not lean at all
            is_unlike_a_step = np.average(scale, weights=answers) >= (low + top) / 2 + 0.25
        if is_unlike_a_step and expected >= 3 * TELLING_ROWS:
            return codes, f"while {next(iter(alike))!r} and others like it run from {low} to {top}"
    return None
