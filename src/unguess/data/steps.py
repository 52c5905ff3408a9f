"""Work on long arrays in steps, whose temporary arrays stay in the cache and whose tasks spread over threads."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from unguess.runtime.arrays import Integers, Mask
from unguess.runtime.executors import executor

Result = TypeVar("Result")

_ROWS_A_TASK = 2**18


def steps(length: int, size: int = 2**16) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def by_steps(task: Callable[[slice], Result], length: int, size: int | None = None) -> Iterator[Result]:
    return executor().nearby.map(task, steps(length, size or _ROWS_A_TASK))


def by_rows(task: Callable[[slice], Result], table: np.ndarray, cells: int) -> list[Result]:
    """`task(rows)` for runs of the table's rows, of about so many cells each."""
    if table.size <= cells:
        return [task(slice(0, len(table)))]
    return list(by_steps(task, len(table), max(1, cells // table.shape[1])))


def filled(result: np.ndarray, part: Callable[[slice], np.ndarray]) -> np.ndarray:
    """`result`, with `part(step)` in each step."""

    def fill(step: slice) -> None:
        result[step] = part(step)

    list(by_steps(fill, len(result)))
    return result


def places_where(holds: Callable[[slice], Mask], length: int) -> Integers:
    """The places at which `holds(step)` is true."""
    found = by_steps(lambda step: np.flatnonzero(holds(step)) + step.start, length)
    return np.concatenate([np.empty(0, np.intp), *found])


def looked_up(table: np.ndarray, indices: Integers, out: np.ndarray | None = None) -> np.ndarray:
    """`table[indices]`, for which NumPy would first widen all the indices to eight bytes."""
    result = np.empty(len(indices), table.dtype) if out is None else out
    if len(indices) <= _ROWS_A_TASK:
        return table.take(indices, out=result, mode="clip")
    list(by_steps(lambda step: looked_up(table, indices[step], result[step]), len(indices)))
    return result
