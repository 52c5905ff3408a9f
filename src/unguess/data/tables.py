"""Result tables: a value that does not exist is null, with its reason in `flags`."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl

from unguess.runtime.arrays import Mask


def table(columns: Mapping[str, Any], flags: Mapping[str, Mask] | None = None) -> pl.DataFrame:
    """A frame in which NaN and infinity are null, with a last column of flags if any are given."""
    frame = pl.DataFrame([_column(name, values) for name, values in columns.items()])
    return frame if flags is None else flagged(frame, flags)


def flagged(frame: pl.DataFrame, flags: Mapping[str, Mask]) -> pl.DataFrame:
    """Add each code to the `flags` of the rows that it marks, and put that column last."""
    # Rows share a few combinations of flags, so each is spelled out once.
    labels: list[str | None] = [None]
    index = np.zeros(frame.height, np.uint32)
    for code, mask in flags.items():
        if len(rows := np.flatnonzero(mask)):
            met, which = np.unique(index[rows], return_inverse=True)
            index[rows] = len(labels) + which
            labels += [f"{labels[label]};{code}" if label else code for label in met]
    spelled = pl.Series("flags", labels, pl.String)
    if "flags" not in frame.columns:
        return frame.hstack([spelled[index]])
    column, rows = frame["flags"].cast(pl.String).clone(), np.flatnonzero(index > 0)
    if len(rows):
        added = spelled[index[rows]]
        column.scatter(rows, (column[rows] + ";" + added).fill_null(added))
    return with_more(frame.drop("flags"), {"flags": column})


def with_more(frame: pl.DataFrame, columns: Mapping[str, pl.Series]) -> pl.DataFrame:
    """These columns are cut into the frame's chunks, or Polars would copy all of both into one."""
    chunks = list(pairwise(accumulate(frame.to_series().chunk_lengths(), initial=0)))
    return frame.hstack(
        [pl.concat([one[start:stop] for start, stop in chunks]).alias(name) for name, one in columns.items()]
    )


def _column(name: str, values: Any) -> pl.Series:
    column = pl.Series(name, values)
    if column.dtype != pl.Float64:
        return column
    numbers = column.to_numpy()
    return pl.Series(name, np.where(np.isfinite(numbers), numbers, np.nan), nan_to_null=True)
