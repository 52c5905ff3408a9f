"""A table as it was loaded, which knows where each row stood so that messages can point to it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl

from unguess.data.marks import as_numbers, as_text, is_blank
from unguess.data.names import Names
from unguess.runtime.arrays import Integers, Mask
from unguess.runtime.errors import InputError
from unguess.runtime.notices import Notice


@dataclass(frozen=True)
class Sheet:
    frame: pl.DataFrame
    name: str
    lines: Integers | range | None = None
    """The line of the file, or row of the worksheet, that each row came from."""
    unit: str = "row"
    named: bool = True
    """False where the columns had no names, and were numbered."""
    repeated: frozenset[str] = frozenset()
    """Columns whose name the header holds more than once."""
    unusable: pl.DataFrame | None = None
    """True where the file itself declares a cell missing, for the columns that have such cells."""
    notices: tuple[Notice, ...] = ()

    @cached_property
    def columns(self) -> Names:
        return Names(self.frame.columns, owner=self.name)

    def line(self, row: int) -> int:
        return row + 1 if self.lines is None else int(self.lines[row])

    def all_lines(self) -> Integers:
        lines = range(1, self.frame.height + 1) if self.lines is None else self.lines
        return np.arange(lines.start, lines.stop, dtype=np.uint32) if isinstance(lines, range) else lines

    def place(self, row: int) -> str:
        return f"{self.unit} {self.line(row)} of {self.name}"

    def text(self, column: str) -> pl.Series:
        return as_text(self.frame[column])

    def numbers(
        self, column: str, remedy: str = "Correct it, or leave the cell empty.", empty: Sequence[str] = ()
    ) -> pl.Series:
        """The column as floats, with null for a cell that holds nothing or one of the marks in `empty`."""
        numbers, unread = as_numbers(self.frame[column], empty)
        if len(unread):
            raise InputError(
                f"Column {column} holds {str(self.frame[column][unread[0]])[:40]!r} on "
                f"{self.place(unread[0])}, where a number is needed. {remedy}"
            )
        return numbers

    def where(self, rows: Mask) -> Self:
        if rows.all():
            return self
        unusable = None if self.unusable is None else self.unusable.filter(rows)
        return replace(self, frame=self.frame.filter(rows), lines=self.all_lines()[rows], unusable=unusable)

    def noting(self, code: str, message: str) -> Self:
        return replace(self, notices=(*self.notices, Notice(code, message, level="note")))

    def require_distinct(self, columns: Sequence[str | None]) -> None:
        if twice := [column for column in columns if column in self.repeated]:
            raise InputError(
                f"The header of {self.name} has more than one column named {twice[0]!r}. "
                "Rename or remove one."
            )

    def filled_rows(self) -> Mask:
        """The rows that hold anything. Most are settled by the first few columns."""
        filled, frame = np.zeros(self.frame.height, bool), self.frame
        # Among those, text takes longest to judge.
        first = sorted(
            frame[:, :4].iter_columns(), key=lambda c: (c.dtype == pl.String, not c.dtype.is_numeric())
        )
        for column in chain(first, map(frame.to_series, range(len(first), frame.width))):
            empty = np.flatnonzero(~filled) if filled.any() else slice(None)
            if not (blank := is_blank(column[empty])).any():
                return np.ones_like(filled)
            filled[empty] = (~blank).to_numpy()
        return filled


def with_header(body: pl.DataFrame, header: Sequence[Any], name: str, **details: Any) -> Sheet:
    """Name the columns. Those with neither a name nor content are dropped."""
    names: dict[str, str] = {}
    seen: Counter[str] = Counter()
    repeated = set()
    for index, (column, cell) in enumerate(zip(body.columns, header, strict=True), 1):
        title = "" if cell is None else str(cell).strip()
        if not title and is_blank(body[column]).all():
            continue
        unique = title = title or f"(column {index})"
        while seen[unique]:
            unique = f"{unique} (column {index})"
            repeated |= {title, unique}
        seen[unique] += 1
        names[column] = unique
    frame = body if len(names) == body.width else body[list(names)]
    frame = frame.clone()
    frame.columns = list(names.values())
    return Sheet(frame, name, repeated=frozenset(repeated), **details)
