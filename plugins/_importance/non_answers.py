"""Codes for no answer: those that the caller declared, and those that the data suggest."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

import numpy as np

import coopgame as cg
from coopgame.files import find_column
from coopgame.plugins._importance.likely_codes import (
    LANDMARKS,
    Steps,
    code_apart,
    code_beside,
    steps_of,
)
from coopgame.plugins._importance.specification import as_names

OTHER_COLUMNS = "*"
_NON_ANSWER_LABEL = re.compile(
    r"(don.?t|do not) know|refused|no answer|not (applicable|asked)|prefer not|^(dk|n/a|missing)$"
    r"|wei(ß|ss) nicht|keine angabe|ne sai[st] pas|no sabe",
    re.IGNORECASE,
)


class NonAnswers:
    """What `missing_codes=` says of a frame's columns, beside the file's value labels."""

    def __init__(
        self, declared: Any, columns: Collection[Hashable], labels: Mapping[Hashable, Any]
    ) -> None:
        self._labels = labels
        by_column = dict(declared) if isinstance(declared, Mapping) else {OTHER_COLUMNS: declared}
        shared = by_column.pop(OTHER_COLUMNS, None)
        self._shared = None if shared is None else as_names(shared)
        self._own = {find_column(k, columns): as_names(codes) for k, codes in by_column.items()}
        self._steps: dict[Hashable, Steps] = {}  # of the columns checked so far

    def of(self, name: Hashable) -> list[Any]:
        """A column's codes, and the labels that a reader may have put in their place."""
        codes, labels = self._own.get(name, self._shared or []), self._labels.get(name, {})
        return [*codes, *(labels[code] for code in codes if code in labels)]

    def landmarks(self, name: Hashable) -> np.ndarray:
        """The values that `check` counts. Between two of them it looks only at the extremes."""
        declared = [code for code in self.of(name) if not isinstance(code, str)]
        return np.unique([*LANDMARKS, *declared])

    def check(
        self,
        name: Hashable,
        numbers: np.ndarray,
        rows_with: Callable[[Any], int],
        counts: np.ndarray | None = None,
    ) -> None:
        """Raise if `numbers` still hold a likely code, or have lost an ordinary value to one.

        `rows_with` counts a declared code in the column. Each number stands for `counts` rows.
        """
        shared = self._shared or []
        counts = np.broadcast_to(1, len(numbers)) if counts is None else counts
        if self._shared == []:
            return
        self._steps[name] = steps_of(numbers, counts)
        if name in self._own:
            return
        if found := self._suspect(name, numbers, counts):
            code, reason = found
            code = int(code) if code % 1 == 0 else code
            rows = counts[numbers == code].sum()
            raise self._refusal(name, code, rows, reason, self._advice([*shared, code]))
        for code in shared:
            if _is_ordinary(code, numbers) and (count := rows_with(code)):
                others = [other for other in shared if other != code]
                raise cg.InputError(
                    f"{code} is declared missing, but in column {name!r} it looks like an ordinary "
                    f"value ({count:,} rows); pass {self._advice(shared, name, others)} if it is "
                    f"one, or {self._advice(shared, name)} if it is not"
                )

    def compare(self) -> None:
        """Raise if one of the checked columns has a step that questions like it lack."""
        shared = self._shared or []
        for name, steps in self._steps.items():
            if name not in self._own and (found := code_beside(name, self._steps)):
                codes, reason = found  # which may well be real values in other columns
                advice = self._advice(shared, name, [*shared, *codes])
                raise self._refusal(name, codes[-1], steps[codes[-1]], reason, advice)

    def _refusal(
        self, name: Hashable, code: float, rows: int, reason: str, advice: str
    ) -> cg.InputError:
        shared = self._shared or []
        is_real = self._advice(shared, name) if shared or self._own else "missing_codes=[]"
        return cg.InputError(
            f"column {name!r} has {code} in {rows:,} rows, {reason}, like a code for no answer; "
            f"pass {advice} if it is one, or {is_real} if it is a real value"
        )

    def _suspect(
        self, name: Hashable, numbers: np.ndarray, counts: np.ndarray
    ) -> tuple[float, str] | None:
        for code, label in self._labels.get(name, {}).items():
            if _NON_ANSWER_LABEL.search(label) and np.any(numbers == code):
                return code, f"labelled {label!r}"
        code = code_apart(numbers, counts, self._steps[name])
        return None if code is None else (code, "apart from its other values")

    def _advice(
        self, shared: list[Any], name: Hashable = None, own: list[Any] | None = None
    ) -> str:
        """The whole option, with what was declared before."""
        by_column = self._own | ({} if name is None else {name: shared if own is None else own})
        declared = ({OTHER_COLUMNS: shared} if shared else {}) | by_column
        return f"missing_codes={declared if by_column else shared}"


def _is_ordinary(code: Any, numbers: np.ndarray) -> bool:
    """Whether a code lies among the values of a column, as 99 among ages or 9 on a scale to 10."""
    if isinstance(code, str) or code < 0 <= np.fmin.reduce(numbers):
        return False
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    return bool((high > 20 or low < code < high) and (abs(numbers - code) <= 2).any())
