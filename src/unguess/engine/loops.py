"""The compiled loops of the pass. They take a Block's arrays one by one, and a table as rows."""

from typing import Any

import numpy as np

from unguess.runtime.arrays import Flag, Floats, Integers
from unguess.runtime.compiled import compiled, formula
from unguess.runtime.elementary import exp, log
from unguess.runtime.lanes import LANES, largest, load, prefetch, store, summed

# A product of probabilities below this has lost digits, and the block is done again in logs.
_LEAST_PRODUCT = 1e-280
# A point this far below a person's peak, in log units, adds nothing that a float can hold.
_NEGLIGIBLE = -37.0


@compiled
def _tabulate(table: Floats, patterns: Integers, take_logs: Flag, multiply: Flag, work: Floats) -> None:
    """Fill `work` with a section's own rows, and then one for each of its patterns."""
    for row in range(len(table)):
        for point in range(0, work.shape[1], LANES):
            prefetch(table, row + 2, point)
            values = load(table, row, point)
            store(work, row, point, log(values) if take_logs else values)
    for pattern in range(len(patterns)):
        shorter, answer = patterns[pattern, 0], patterns[pattern, 1]
        for point in range(0, work.shape[1], LANES):
            left, right = load(work, shorter, point), load(work, answer, point)
            store(work, len(table) + pattern, point, left * right if multiply else left + right)


@compiled
def _fill(counts: Floats, value: float) -> None:
    for row in range(len(counts)):
        for point in range(0, counts.shape[1], LANES):
            store(counts, row, point, value)


@compiled
def _unwind(patterns: Integers, own: int, counts: Floats) -> None:
    """Hand each pattern's counts back to the two rows that made it."""
    for pattern in range(len(patterns) - 1, -1, -1):
        shorter, answer = patterns[pattern, 0], patterns[pattern, 1]
        for point in range(0, counts.shape[1], LANES):
            count = load(counts, own + pattern, point)
            store(counts, shorter, point, load(counts, shorter, point) + count)
            store(counts, answer, point, load(counts, answer, point) + count)


@compiled
def by_products(
    sections: Integers,
    patterns: Integers,
    offsets: Integers,
    rows: Integers,
    weight: Floats,
    table: Floats,
    prior: Floats,
    work: Floats,
    counts: Floats,
    mass: Floats,
    joint: Floats,
    marginal: Floats,
) -> bool:
    """The whole pass for a short test, with no exponential. False on underflow.

    `marginal` gets each person's likelihood. Vectors go in pairs, and the last may be done twice.
    """
    _tabulate(table, patterns, np.bool_(False), np.bool_(True), work)
    _fill(counts, 0.0)
    last = work.shape[1] - LANES
    for person in range(len(weight)):
        start, stop = np.uint64(offsets[0, person]), np.uint64(offsets[0, person + 1])
        totals = 0.0
        for one in range(0, work.shape[1], 2 * LANES):
            two = min(one + LANES, last)
            a, b = load(prior, 0, one), load(prior, 0, two)
            for entry in range(start, stop):
                a, b = a * load(work, rows[entry], one), b * load(work, rows[entry], two)
            store(joint, 0, one, a)
            store(joint, 0, two, b)
            totals += a + b if two > one else a
        marginal[person] = total = summed(totals)
        if not total > _LEAST_PRODUCT:
            return False

        for one in range(0, work.shape[1], 2 * LANES):
            two, share = min(one + LANES, last), weight[person]
            a, b = load(joint, 0, one) * (1 / total), load(joint, 0, two) * (1 / total)
            _add_pair(mass, 0, one, two, a * share, b * share)
            _add_pair(mass, 1, one, two, a * share * a, b * share * b)
            for entry in range(start, stop):
                _add_pair(counts, rows[entry], one, two, a * share, b * share)
    _unwind(patterns, len(table), counts)
    return True


@formula
def _add_pair(table: Floats, row: Any, one: int, two: int, a: Any, b: Any) -> None:
    """Both are loaded before either is stored, so a vector that is given twice is added once."""
    a, b = load(table, row, one) + a, load(table, row, two) + b
    store(table, row, one, a)
    store(table, row, two, b)


@compiled
def add_up(
    sections: Integers,
    patterns: Integers,
    offsets: Integers,
    rows: Integers,
    table: Floats,
    take_logs: Flag,
    multiply: Flag,
    first: int,
    work: Floats,
    sums: Floats,
) -> None:
    """Sum or multiply the rows of the persons from `first` on. Past person 0, `work` is as the last call left it."""
    _fill(sums, 1.0 * multiply)
    last = work.shape[1] - LANES
    for section in range(len(offsets)):
        if first == 0:
            own = table[2 * sections[section, 0] : 2 * sections[section + 1, 0]]
            _tabulate(
                own,
                patterns[sections[section, 1] : sections[section + 1, 1]],
                take_logs,
                multiply,
                work,
            )
        for person in range(len(sums)):
            start, stop = (
                np.uint64(offsets[section, first + person]),
                np.uint64(offsets[section, first + person + 1]),
            )
            # Three vectors at a time, so that no sum waits for another. The last may be done twice.
            for one in range(0, work.shape[1], 3 * LANES):
                two, three = min(one + LANES, last), min(one + 2 * LANES, last)
                a, b, c = load(sums, person, one), load(sums, person, two), load(sums, person, three)
                for entry in range(start, stop):
                    row = rows[entry]
                    x, y, z = load(work, row, one), load(work, row, two), load(work, row, three)
                    a, b, c = (a * x, b * y, c * z) if multiply else (a + x, b + y, c + z)
                store(sums, person, one, a)
                store(sums, person, two, b)
                store(sums, person, three, c)


@compiled
def normalise(joint: Floats, prior: Floats, windows: Integers, log_likelihoods: Floats) -> None:
    """Turn log-likelihoods into posteriors, and note the window outside which each is 0."""
    size = joint.shape[1]
    for person in range(len(joint)):
        peaks, totals, low, high = -np.inf, 0.0, size, 0
        for point in range(0, size, LANES):
            peaks = max(peaks, load(joint, person, point) + load(prior, 0, point))
        peak = largest(peaks)
        for point in range(0, size, LANES):
            height = load(joint, person, point) + load(prior, 0, point) - peak
            density = 0.0
            if largest(height) > _NEGLIGIBLE:
                density = exp(max(height, _NEGLIGIBLE)) * (height > _NEGLIGIBLE)
                totals, low, high = totals + density, min(low, point), point + LANES
            store(joint, person, point, density)
        total = summed(totals)
        for point in range(low, high, LANES):
            store(joint, person, point, load(joint, person, point) * (1 / total))
        windows[person, 0], windows[person, 1], log_likelihoods[person] = low, high, peak + np.log(total)


@compiled
def spread(
    sections: Integers,
    patterns: Integers,
    offsets: Integers,
    rows: Integers,
    weight: Floats,
    posterior: Floats,
    windows: Integers,
    work: Floats,
    counts: Floats,
) -> None:
    """Fill `counts` with the sum of the posteriors of those who gave each answer."""
    for section in range(len(offsets)):
        first, own = 2 * sections[section, 0], 2 * (sections[section + 1, 0] - sections[section, 0])
        made = patterns[sections[section, 1] : sections[section + 1, 1]]
        _fill(work[: own + len(made)], 0.0)
        for person in range(len(weight)):
            start, stop = np.uint64(offsets[section, person]), np.uint64(offsets[section, person + 1])
            for point in range(windows[person, 0], windows[person, 1], LANES):
                expected = load(posterior, person, point) * weight[person]
                for entry in range(start, stop):
                    store(work, rows[entry], point, load(work, rows[entry], point) + expected)
        _unwind(made, own, work)
        for row in range(own):
            for point in range(0, work.shape[1], LANES):
                prefetch(counts, first + row + 2, point)
                store(counts, first + row, point, load(work, row, point))
