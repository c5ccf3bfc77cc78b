"""Turning a column of cells into numbers or text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd

from coopgame.files.names import folded
from coopgame.files.numerals import MISSING, Numeral, numeral
from coopgame.files.sheet import cell_text

_LIST_OF_CODES = re.compile(r"\d+(,\d+){2,}")
MOST_LEVELS = 100  # a column with more is free text
_TRUTH = {"true": 1, "false": 0}
_MOST_DIGITS = 308  # of a whole number that is sure to fit in a float


class Style(NamedTuple):
    """How to read a column's numbers: their decimal mark, whether their units agree, and (5)."""

    decimal: str
    one_unit: bool
    is_accounts: bool


@dataclass(frozen=True)
class Habits:
    """What some cells of a column show about how it is written. Those of its parts add up."""

    numbers: int = 0
    words: int = 0
    has_lists: bool = False  # beside an answer such as 1,2,5 the answer 1,2 is a list too
    marks: frozenset[str] = frozenset()  # those that its numbers call for
    units: frozenset[str] = frozenset()
    is_accounts: bool = False  # beside a negative such as (0.2), (5) is one too
    has_truth: bool = False  # TRUE or FALSE

    def __add__(self, other: "Habits") -> "Habits":
        return Habits(
            self.numbers + other.numbers,
            self.words + other.words,
            self.has_lists or other.has_lists,
            self.marks | other.marks,
            self.units | other.units,
            self.is_accounts or other.is_accounts,
            self.has_truth or other.has_truth,
        )

    @property
    def numeric(self) -> bool:
        """Whether at least half of the cells that hold something are numbers."""
        return self.numbers >= self.words and not self.has_lists

    def style(self, decimal: str) -> Style | None:
        """The column's style in a table with this decimal mark, if it is numeric."""
        one_unit = self.units == {"%"} or ("%" not in self.units and len(self.units - {""}) < 2)
        # A column that can only be read with points is, whatever its neighbours use.
        mark = "." if self.marks == {"."} else decimal
        return Style(mark, one_unit, self.is_accounts) if self.numeric else None


class Cells:
    """A column that is not plainly numeric. Each distinct cell is looked at once."""

    def __init__(self, column: pd.Series) -> None:
        self.rows = column.index
        self.codes, distinct = pd.factorize(column)  # an empty cell has the code -1
        cells = distinct.tolist()
        self.texts = [cell_text(cell) for cell in cells]
        self.numerals = [
            # A cell that is stored as a number does not depend on the decimal mark.
            Numeral(dict.fromkeys(".,", text)) if type(cell) is float else numeral(text)
            for cell, text in zip(cells, self.texts, strict=True)
        ]
        counts = np.bincount(self.codes + 1, minlength=1)[1:]
        numbers = [at for at, number in enumerate(self.numerals) if number]
        words = [
            at
            for at, text in enumerate(self.texts)
            if text and not self.numerals[at] and text not in MISSING
        ]
        found = list(filter(None, self.numerals))
        self.habits = Habits(
            int(counts[numbers].sum()),
            int(counts[words].sum()),
            any(_LIST_OF_CODES.fullmatch(self.texts[at]) for at in words),
            _marks(found, [self.texts[at] for at in numbers]),
            frozenset(number.unit for number in found),
            any(")" in self.texts[at] for at in numbers),
            any(self.texts[at].lower() in _TRUTH for at in words),
        )

    def numbers(self) -> Iterator[tuple[int, str, Numeral]]:
        """Each distinct number, with its first row and its text."""
        if self.habits.numbers:
            codes, firsts = np.unique(self.codes, return_index=True)
            rows = self.rows[firsts[codes >= 0]]
            for row, text, number in zip(rows, self.texts, self.numerals, strict=True):
                if number:
                    yield row, text, number

    def plain(self, style: Style | None) -> pd.Series:
        """The column as text, in which a numeric column's numbers are spelt as Python does."""
        texts = self._plain_numbers(*style) if style else self.texts
        values = np.array([*(text or np.nan for text in texts), np.nan], dtype=object)
        return pd.Series(values[self.codes], index=self.rows, dtype=object)

    def _plain_numbers(self, decimal: str, one_unit: bool, is_accounts: bool) -> list[str]:
        def plain(text: str, number: Numeral | None) -> str:
            if is_accounts and not number:
                number = numeral(text, is_accounts=True)
            if not number or (number.unit and not one_unit):
                return "" if text in MISSING else text
            reading = number.readings.get(decimal) or number.readings.get(".")
            if reading and number.unit == "%":
                return str(Decimal(reading).scaleb(-2))
            if reading and len(reading) > _MOST_DIGITS:
                return str(float(reading))  # as the parser reads it beside a fraction
            return reading or text

        return [plain(*cell) for cell in zip(self.texts, self.numerals, strict=True)]


def _marks(numbers: list[Numeral], texts: list[str]) -> frozenset[str]:
    """The decimal marks that a column's numbers call for."""
    marks = {mark for n in numbers if len(n.readings) == 1 for mark in n.readings}
    # Among decimal commas, a stray 2.5 must not turn 1,234 into thousands. Only 1,234.5 may.
    with_commas = [n for n, text in zip(numbers, texts, strict=True) if "," in text]
    if with_commas and all("," in number.readings for number in with_commas):
        marks.add(",")
    return frozenset(marks)


def lookalikes(levels: Iterable[str]) -> tuple[str, str] | None:
    """Two levels that differ only in letter case, spacing or a full stop, if there are any."""
    seen: dict[str, str] = {}
    for text in filter(None, levels):
        if (other := seen.setdefault(folded(text).rstrip("."), text)) != text:
            return other, text
    return None


def is_truth(column: pd.Series) -> bool:
    """Whether a plain column that holds something holds only TRUE and FALSE."""
    if column.dtype != object:
        return bool(column.dtype == bool)
    # The first rows rule most columns out.
    parts = (column.iloc[:20], column)
    return all(text.lower() in _TRUTH for part in parts for text in part.dropna().unique())


def typed(column: pd.Series) -> pd.Series:
    """A column as numbers or truth values if all of its cells are, and otherwise as text."""
    if column.dtype == object:
        try:
            numbers = pd.to_numeric(column)
            column = numbers.astype(float) if numbers.dtype == object else numbers  # past 64 bits
        except (OverflowError, ValueError):
            if not is_truth(column):
                return column.infer_objects()
            truth = column.map({text: _TRUTH[text.lower()] for text in column.dropna().unique()})
            return truth if truth.hasnans else truth.astype(bool)
    # Whole numbers are integers however they were stored, so codes read 1 and not 1.0.
    if column.dtype == float and _are_whole(column.iloc[:20]) and _are_whole(column):
        return column.astype("int64")
    return column


def _are_whole(column: pd.Series) -> bool:
    values = column.to_numpy()
    return bool(np.all((values == np.trunc(values)) & (np.abs(values) < 2**53)))
