"""The two passes over the persons: one counts pairs, and one finds each person's influence on the estimates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unguess.data.responses import Responses
from unguess.engine.blocks import bare_parts
from unguess.estimation.pairwise.solver import PairFit
from unguess.estimation.pairwise.tiles import Singles, in_reach, tiles
from unguess.runtime.arrays import Floats, Integers, Mask
from unguess.runtime.executors import executor


class Reach(NamedTuple):
    """A response counts only if its person has the ability that its item needs."""

    ability: Floats
    needed: Floats

    def marks(self, data: Responses) -> Mask:
        """The responses that count."""
        marks = np.empty(len(data.item), bool)
        data.over_runs(
            lambda run, _: in_reach(
                data.offsets[run.start :], data.item, self.ability[run], self.needed, marks
            )
        )
        return marks


class Change(NamedTuple):
    """Sandwich variances of two fits to the same persons, by item."""

    before: Floats
    after: Floats
    difference: Floats
    with_contrasts: Floats
    """The covariance of each item's difference with each weighted sum of the differences."""


Task = tuple[Responses, Reach | None]


def parts_within(data: Responses, reach: Reach | None) -> Iterator[Task]:
    start = 0
    for part in bare_parts(data):
        yield part, reach and Reach(reach.ability[start : start + part.n_persons], reach.needed)
        start += part.n_persons


def count_pairs(data: Responses, reach: Reach | None = None) -> tuple[Floats, Integers]:
    """How many were right on item i and wrong on item j; and each item's wrong and right responses."""
    pairs, counts = np.zeros((data.n_items, data.n_items)), np.zeros((data.n_items, 2), np.int64)
    for more_pairs, more_counts in executor().map(_count, parts_within(data, reach)):
        pairs += more_pairs
        counts += more_counts
    return pairs, counts


def variances(data: Responses, fit: PairFit) -> Floats:
    """The diagonal of H⁻¹(Σ s sᵀ)H⁻¹. A person is in many pairs, so H⁻¹ alone would be far too small."""
    summed = sum(executor().map(_squares, bare_parts(data), fit.influence_tables()))
    return np.where(fit.estimable, summed, np.nan)


def change(data: Responses, before: PairFit, after: PairFit, reach: Reach, contrasts: Floats) -> Change:
    """`after` was fitted to the responses within `reach`. `contrasts` has a column of item weights for each sum."""
    tables = before.influence_tables(), after.influence_tables(), contrasts.astype(np.float32)
    summed: Floats = sum(executor().map(_changes, parts_within(data, reach), *tables))  # type: ignore[assignment]
    known = before.estimable, after.estimable, before.estimable & after.estimable
    first, second, third = np.where(known, summed[:3], np.nan)
    return Change(first, second, third, summed[3:].T)


def _count(task: Task) -> tuple[Singles, Integers]:
    part, reach = task
    pairs, counts = np.zeros((part.n_items, part.n_items), np.float32), np.zeros((part.n_items, 2), np.int64)
    for rows, tile in tiles(part):
        (tile if reach is None else tile.within(reach.ability[rows], reach.needed)).add_to(pairs, counts)
    return pairs, counts


def _squares(part: Responses, tables: Singles) -> Floats:
    summed = np.zeros(part.n_items)
    for _, tile in tiles(part):
        summed += _column_squares(tile.influence(*tables))
    return summed


def _changes(task: tuple[Responses, Reach], before: Singles, after: Singles, contrasts: Singles) -> Floats:
    part, reach = task
    summed = np.zeros((3 + contrasts.shape[1], part.n_items))
    for rows, tile in tiles(part):
        first = tile.influence(*before)
        second = tile.within(reach.ability[rows], reach.needed).influence(*after)
        summed[0] += _column_squares(first)
        summed[1] += _column_squares(second)
        second -= first
        summed[2] += _column_squares(second)
        summed[3:] += (second @ contrasts).T @ second
    return summed


def _column_squares(values: Singles) -> Singles:
    return np.einsum("pi,pi->i", values, values)
