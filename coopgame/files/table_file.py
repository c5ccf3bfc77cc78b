"""A table that stays in its file, and is read a part at a time."""

import os
from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from coopgame.errors import InputError
from coopgame.files.cells import Habits, Style, is_truth
from coopgame.files.delimited import Delimited, read_delimited
from coopgame.files.footer import LONGEST_FOOTER, Sums
from coopgame.files.grid import Grid
from coopgame.files.parquet import parquet_chunks, parquet_size, read_parquet
from coopgame.files.read import applicable, check_options, read_table, reader_of, reading
from coopgame.files.records import opened

CHUNK_BYTES = 8_000_000


class Revised(Exception):
    """Later rows changed how earlier ones are read. Start again; it does not happen twice."""


class TableFile:
    """A file with the options of `read_table`, whose rows need not all fit in memory.

    Args:
        path: The file. Only text and Parquet files are read in parts; any other is one part.
        chunk_bytes: About how much to read at a time.
        options: Those of `read_table`.

    Attributes:
        size: The bytes of a text file, or of a Parquet file's cells once unpacked.
        is_large: Whether it has several parts.
        notes: Those of `read_table`, once `chunks` has reached the end.

    >>> swiss = TableFile("examples/swiss.csv", chunk_bytes=500)
    >>> swiss.is_large, sum(len(chunk) for chunk in swiss.chunks())
    (True, 47)
    """

    def __init__(
        self, path: str | os.PathLike[str], *, chunk_bytes: int = CHUNK_BYTES, **options: Any
    ) -> None:
        if not (isinstance(chunk_bytes, int) and chunk_bytes > 0):
            raise InputError(f"chunk_bytes={chunk_bytes!r} must be a positive whole number")
        check_options(options.get("decimal"), options.get("header_row"))
        self.path, self._chunk_bytes = path, chunk_bytes
        with reading(path) as file:
            self._reader = reader_of(file)
            self._options = applicable(self._reader, options)
            self.size = parquet_size(file) if self._reader is read_parquet else file.stat().st_size
        has_parts = self._reader in (read_delimited, read_parquet)
        self.is_large = has_parts and self.size > 2 * chunk_bytes
        self.notes: list[str] = []
        self._grid: Grid | None = None
        # For each column, whether its parts were all truth values. With both answers, it is text.
        self._truths: dict[int, set[bool]] = defaultdict(set)

    def read(self) -> pd.DataFrame:
        """The whole table."""
        return read_table(self.path, **self._options)

    def chunks(
        self, columns: Collection[Hashable] | None = None, as_text: Collection[Hashable] = ()
    ) -> Iterator[pd.DataFrame]:
        """The rows that `read` gives, in parts that have at least these `columns`.

        Each part of a text file is typed by its own cells, so a column that turns to text comes
        as numbers until then, unless `as_text` names it.

        Raises:
            Revised: The parts so far were misread, as when a late row shows the decimal mark.
        """
        if not self.is_large:
            table = self.read()
            self.notes = table.attrs.pop("notes")
            yield table
            return
        with reading(self.path) as file:
            if self._reader is read_parquet:
                yield from parquet_chunks(file, self._chunk_bytes, columns)
            else:
                yield from self._text_chunks(file, columns, as_text)

    def _text_chunks(
        self, path: Path, columns: Collection[Hashable] | None, as_text: Collection[Hashable]
    ) -> Iterator[pd.DataFrame]:
        option = self._options.get
        with opened(path, option("encoding")) as file:
            text = Delimited(file, option("separator"), option("decimal"), option("header_row"))
            if self._grid is None or not self._grid.is_settled:
                self._grid = Grid(text.header, text.decimal, text.separator == ",")
                self._truths.clear()
            grid = self._grid
            wanted = {
                at for at, name in enumerate(grid.names) if columns is None or name in columns
            }
            texts = {at for at, name in enumerate(grid.names) if name in as_text}
            texts |= self._partly_truth()
            bodies = _plain(grid, text.bodies(self._chunk_bytes, texts), wanted, text.decimal)
            try:
                for body in _without_footer(grid, bodies):
                    for at, column in body.items():
                        if column.first_valid_index() is not None:
                            self._truths[at].add(is_truth(column))
                    if wanted & self._partly_truth() <= texts:
                        yield grid.named(body[[at for at in body if at in wanted]], texts)
            except Revised:
                if any(habits.has_truth for habits in grid.habits.values()):
                    # Only rows that are read rightly show which columns are partly truth values.
                    deque(self._text_chunks(path, (), ()), maxlen=0)
                raise
            if not wanted & self._partly_truth() <= texts:
                raise Revised
            self.notes = grid.notes

    def _partly_truth(self) -> set[int]:
        return {at for at, answers in self._truths.items() if len(answers) > 1}


def _plain(
    grid: Grid, bodies: Iterable[pd.DataFrame], wanted: set[int], decimal: str | None
) -> Iterator[pd.DataFrame]:
    """Plain rows, for as long as the rows that follow bear out how they were read."""
    used: dict[int, Style | None] = {}
    width, is_sound = 0, True
    for raw in bodies:
        body, mixed = grid.split(raw)
        if not grid.is_settled:
            grid.observe(mixed)
            for at in set(body) - mixed.keys():
                grid.habits[at] += _habits_of_numbers(body[at], decimal)
        styles = grid.styles(mixed)
        body = grid.plain(body, mixed, styles)
        is_sound &= grid.decimal is not None and grid.styles(used) == used
        is_sound &= width in (0, body.shape[1])
        used |= {at: styles[at] for at in wanted & styles.keys()}
        width = body.shape[1]
        if is_sound and len(body):
            yield body
    grid.settle()
    if not is_sound:
        raise Revised


def _habits_of_numbers(column: pd.Series, decimal: str | None) -> Habits:
    """Those of cells that the parser took for numbers, with this decimal mark."""
    if not (count := int(column.count())):
        return Habits()
    if column.dtype == bool:
        return Habits(words=count, has_truth=True)
    has_commas = decimal == "," and (column != column.round()).sum() > len(column) - count
    return Habits(count, marks=frozenset("," if has_commas else ""), units=frozenset([""]))


def _without_footer(grid: Grid, bodies: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The rows of data. Each part waits until enough rows follow it to hold any footer."""
    waiting: deque[pd.DataFrame] = deque()
    above: dict[Hashable, Sums] = defaultdict(Sums)
    for body in bodies:
        waiting.append(body)
        while sum(map(len, waiting)) - len(waiting[0]) > LONGEST_FOOTER:
            for at, column in waiting[0].items():
                if grid.habits[at].numbers:
                    above[at] += Sums.of(column)
            yield waiting.popleft()
    end = grid.end(pd.concat(waiting) if waiting else pd.DataFrame(), above)
    for body in waiting:
        if end > 0:
            yield body.iloc[:end]
        end -= len(body)
