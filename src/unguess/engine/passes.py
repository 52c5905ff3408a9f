"""The pass: from a table of probabilities by answer and grid point to the persons' posteriors.

A table has shape (items, 2, points), wrong before right, with a multiple of LANES points.
"""

from collections.abc import Iterator
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np

from unguess.engine import loops
from unguess.engine.blocks import LONG_TEST, Block
from unguess.runtime.arrays import Floats, Integers
from unguess.runtime.executors import executor, runs_of
from unguess.runtime.lanes import LANES, aligned, zeros_apart

_CELLS_IN_CACHE = 250_000
_CELLS_A_STRETCH, _MOST_STRETCHES = 80_000, 8

# glibc hands freed memory back to the system, and each pass would fault it in again. It learns to keep
# as much as the largest array that it has freed, up to 32 MB. These pages are never touched.
np.empty(31 << 20, np.uint8)


class Likelihoods(NamedTuple):
    """Each answer's probability at each point, and each point's weight in the population."""

    table: Floats
    weights: Floats
    longest: int
    """The most answers that one person gave."""

    @property
    def log_weights(self) -> Floats:
        return np.log(self.weights, where=self.weights > 0, out=np.full(len(self.weights), -np.inf))


class Sums(NamedTuple):
    """What a pass returns. Sums add over blocks."""

    log_likelihood: float
    counts: Floats
    """The expected number of each answer at each point, shaped like the table."""
    mass: Floats
    """The expected number of persons at each point."""
    mass_squared: Floats
    """The sum of the persons' squared posteriors, which gives the information on a point's weight."""

    def add(self, other: "Sums") -> "Sums":
        """Reuses these arrays."""
        for mine, theirs in zip(self[1:], other[1:], strict=True):
            mine += theirs
        return self._replace(log_likelihood=self.log_likelihood + other.log_likelihood)


def expect(block: Block, likelihoods: Likelihoods) -> Sums:
    short = likelihoods.longest <= LONG_TEST and len(block.offsets) == 1
    return (short and _by_products(block, likelihoods)) or _in_logs(block, likelihoods)


def _by_products(block: Block, likelihoods: Likelihoods) -> Sums | None:
    table, shape = _rows(likelihoods.table), likelihoods.table.shape
    work, mass, prior = _work(block, table), zeros_apart(2, shape[2]), likelihoods.weights.reshape(1, -1)
    counts, marginal = aligned(*work.shape), np.empty(len(block.weight))
    if not loops.by_products(
        *block.arrays, block.weight, table, prior, work, counts, mass, aligned(1, shape[2]), marginal
    ):
        return None
    return Sums(float(block.weight @ np.log(marginal)), counts[: len(table)].reshape(shape), *mass)


def _in_logs(block: Block, likelihoods: Likelihoods) -> Sums:
    """Idle threads share the sections."""
    table, shape = _rows(likelihoods.table), likelihoods.table.shape
    runs = runs_of(len(block.offsets), min(table.size // _CELLS_A_STRETCH, _MOST_STRETCHES))
    stretches, counts = [block.stretch(run) for run in runs], aligned(*table.shape)

    def add_up(stretch: Block) -> Floats:
        sums = aligned(len(block.weight), shape[2])
        loops.add_up(*stretch.arrays, table, True, False, 0, _work(stretch, table), sums)
        return sums

    def spread(stretch: Block) -> None:
        loops.spread(*stretch.arrays, block.weight, joint, windows, _work(stretch, table), counts)

    joint = reduce(iadd, executor().nearby.map(add_up, stretches))
    windows, log_likelihoods = _normalise(joint, likelihoods.log_weights)
    list(executor().nearby.map(spread, stretches))
    mass = block.weight @ joint, block.weight @ joint**2
    return Sums(float(block.weight @ log_likelihoods), counts.reshape(shape), *mass)


def person_sums(
    block: Block, table: Floats, of_logs: bool = False, multiply: bool = False
) -> Iterator[tuple[slice, Floats]]:
    """For the kept persons, some at a time, the sum of the table over their answers: (persons, points)."""
    rows, count = _rows(table), len(block.weight)
    work, step = (
        _work(block, rows),
        -(-_CELLS_IN_CACHE // rows.shape[1]) if len(block.offsets) == 1 else count,
    )
    for start in range(0, count, step):
        sums = aligned(min(step, count - start), rows.shape[1])
        loops.add_up(*block.arrays, rows, of_logs, multiply, start, work, sums)
        yield slice(start, start + step), sums


def posteriors(block: Block, likelihoods: Likelihoods, among: int) -> Iterator[tuple[slice, Floats]]:
    """Like `person_sums`, the posterior of one who is `among` the first points.

    The column after those holds the probability of being at that point instead.
    """
    log_weights = likelihoods.log_weights
    inside = np.where(np.arange(len(log_weights)) < among, log_weights, -np.inf)
    for persons, joint in person_sums(block, likelihoods.table, of_logs=True):
        instead = joint[:, among : among + 1] + log_weights[among : among + 1]
        within = _normalise(joint, inside)[1][:, None]
        joint[:, among : among + 1] = np.exp(instead - np.logaddexp(instead, within))
        yield persons, joint


def posterior_means(block: Block, likelihoods: Likelihoods, values: Floats) -> Iterator[tuple[slice, Floats]]:
    """Like `person_sums`, the posterior mean of each column of `values`, which has a row for each point."""
    table, weights, longest = likelihoods
    size = len(values)
    # If no product can underflow at the likeliest point, no exponential is needed.
    if (
        len(block.offsets) == 1
        and longest * np.log(table[:, :, weights[:size].argmax()].min() + 1e-300) > -500
    ):
        weighted = weights[:size, None] * np.column_stack([values, np.ones(size)])
        for persons, products in person_sums(block, table, multiply=True):
            sums = weighted.T @ products[:, :size].T
            yield persons, sums[:-1] / sums[-1]
    else:
        for persons, posterior in posteriors(block, likelihoods, size):
            yield persons, values.T @ posterior[:, :size].T


def _normalise(joint: Floats, log_weights: Floats) -> tuple[Integers, Floats]:
    """`joint` becomes the posteriors. Each one's window, and each log-likelihood."""
    found = np.empty((len(joint), 2), np.int64), np.empty(len(joint))
    loops.normalise(joint, log_weights.reshape(1, -1), *found)
    return found


def _rows(table: Floats) -> Floats:
    if table.shape[2] % LANES:
        raise ValueError(f"A table needs a multiple of {LANES} points.")
    return table.reshape(-1, table.shape[2])


def _work(block: Block, table: Floats) -> Floats:
    return aligned(block.height, table.shape[1])
