"""What stands around the table in a file that people look at: titles, headers, labels and closing rows."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from unguess.data.marks import SCORES, as_numbers, mark_of, number_of
from unguess.data.names import folded
from unguess.data.sheet import Sheet
from unguess.runtime.arrays import Mask
from unguess.runtime.notices import counted

TOP_ROWS = 40
_FENCE = "```"  # Closes a table that was copied from Markdown.
_SUMMARY = re.compile(
    r"(overall |grand |group |class |item )?"
    r"(totals?|sum|mean|averages?|avg|count|sd|(% ?|percent |number )correct|p.value|difficulty)\W*",
    re.I,
)
_FULL_MARKS = re.compile(r"points possible|possible points|max(imum|\.)? (points|score|marks?)")
# How Qualtrics starts its rows of question texts and of import names.
_SURVEY_LABEL = re.compile(r"start ?date|response ?id|\{.importid.*")


def header_row(top: Sequence[Sequence[str]]) -> int:
    """Which of the first rows starts the table. Titles and export details above it fill few cells."""
    filled = [[cell for cell in row if cell.strip()] for row in top]
    width = max(map(len, filled))
    first = next(index for index, cells in enumerate(filled) if 2 * len(cells) > width)
    for below in filled[first + 1 : first + 2]:
        # Headings over groups of columns leave gaps, which the names under them fill.
        names = len(set(below)) == width and all(len(c) > 1 and number_of(mark_of(c)) is None for c in below)
        if names and len(filled[first]) < width and top[first][0].strip():
            return first + 1
    return first


def is_header(row: Sequence[str]) -> bool:
    """False for a row of responses: marks of one character, some of them alike."""
    marks = [mark for cell in row[1:] if (mark := mark_of(cell))]
    short = sum(len(mark) == 1 or mark in SCORES for mark in marks)
    return len(set(marks)) == len(marks) or short < 0.8 * len(marks)


def tidied(sheet: Sheet, are_persons: Callable[[], bool] = lambda: False) -> Sheet:
    """Without empty rows, labels under the header, repeated headers, and closing totals or averages.

    Empty rows before the last filled one stay if they `are_persons`.
    """
    if not sheet.named:
        sheet = sheet.noting("no_header", f"{sheet.name} has no header, so its columns were numbered.")
    filled = sheet.filled_rows()
    if not filled.all() and are_persons():
        filled = np.logical_or.accumulate(filled[::-1])[::-1].copy()
    if empty := len(filled) - int(np.count_nonzero(filled)):
        sheet = sheet.where(filled).noting("empty_rows", f"Skipped {counted(empty, 'empty row')}.")
    if (again := _repeats_header(sheet.frame)).any():
        message = f"Skipped {counted(int(again.sum()), 'repeat')} of the header."
        sheet = sheet.where(~again).noting("repeated_header", message)
    while sheet.frame.height > 1 and _is_labels(sheet.frame):
        message = f"The labels under the header, on {sheet.place(0)}, were left out."
        sheet = sheet.where(np.arange(sheet.frame.height) > 0).noting("label_row", message)
    if sheet.frame.height > 1 and mark_of(sheet.frame[-1, 0]) == _FENCE:
        sheet = sheet.where(np.arange(sheet.frame.height) < sheet.frame.height - 1)
    while sheet.frame.height > 1 and _closes_with_summary(sheet.frame):
        last = sheet.frame.height - 1
        message = f"The closing row of totals or averages, on {sheet.place(last)}, was left out."
        sheet = sheet.where(np.arange(last + 1) < last).noting("closing_row", message)
    return sheet


def _closes_with_summary(frame: pl.DataFrame) -> bool:
    last = frame.row(-1)
    labels = [
        at for at, cell in enumerate(last) if isinstance(cell, str) and _SUMMARY.fullmatch(cell.strip())
    ]
    # In a long table of words, "mean" is an item that others have answered too.
    if not any((frame[:, at] == last[at]).sum() == 1 for at in labels):
        return False
    # Sum and Mean are also surnames, so the row must hold numbers that nobody could have answered.
    numbers = [number_of(mark_of(str(cell).rstrip("%"))) for cell in last]
    above = frame.head(min(frame.height - 1, 1000))
    unusual = [
        number not in (0, 1) and not (as_numbers(column)[0] == number).any()
        for column, number in zip(above.iter_columns(), numbers, strict=True)
        if number is not None
    ]
    mostly_numbers = sum(mark_of(cell) != "" for cell in last) <= 2 * len(unusual) + 2
    return mostly_numbers and 2 * sum(unusual) >= len(unusual)


def _is_labels(frame: pl.DataFrame) -> bool:
    """Whether the first row describes the columns, with their full marks or with texts of their own."""
    first = folded(mark_of(frame[0, 0]))
    if _FULL_MARKS.fullmatch(first) or _SURVEY_LABEL.fullmatch(first):
        return True
    if first or frame.height < 10:
        return False
    columns = zip(*frame.head(TOP_ROWS).rows(), strict=True)
    labels = {top for top, *below in columns if _is_word(top) and not any(map(_is_word, set(below)))}
    # One word throughout, such as "absent", is a person's.
    return 2 * len(labels) > frame.width > 3


def _is_word(cell: object) -> bool:
    return len(mark := mark_of(cell)) > 3 and number_of(mark) is None and mark not in SCORES


def _repeats_header(frame: pl.DataFrame) -> Mask:
    """As where files were joined end to end."""
    columns = frame[:, :3].get_columns()
    again = np.full(frame.height, frame.width > 1 and not any(c.dtype.is_numeric() for c in columns))
    for column in columns:
        if not again.any():
            break
        again &= column.eq_missing(column.name).to_numpy()
    return again
