"""Each person's highest peak, from tables of an estimating equation on a grid.

The grid finds every peak, where a search from one start would find only the nearest. A
polynomial through the points around the highest then places it between two of them.
"""

import numpy as np

from unguess.engine.blocks import Block
from unguess.engine.passes import person_sums
from unguess.runtime.arrays import Floats
from unguess.runtime.compiled import compiled
from unguess.runtime.lanes import zeros_apart

_ORDER = 8
# Turns the values at _ORDER neighbouring points into a polynomial about their middle.
_TO_POLYNOMIAL = np.linalg.inv(np.vander(np.arange(_ORDER) - (_ORDER - 1) / 2))


def highest_peaks(block: Block, table: Floats, offset: Floats, spacing: Floats) -> tuple[Floats, Floats]:
    """Where each kept person's peak is, as a fractional index of the grid, and the information there.

    `table` holds, side by side, each answer's score, its information and optionally a bias term.
    The equation is offset + Σ score + Σ bias / (2 Σ information) = 0. A person whose curve keeps
    rising towards an end of the grid gets that infinity.
    """
    position, information = np.full((2, len(block.weight)), np.nan)
    for persons, sums in person_sums(block, table):
        _peaks(
            sums,
            offset,
            spacing,
            _TO_POLYNOMIAL,
            zeros_apart(_ORDER),
            position[persons],
            information[persons],
        )
    return position, information


@compiled
def _highest_crossing(equation: Floats, spacing: Floats) -> int:
    """The point just before the highest peak of the equation's integral; -1 or the last if an end is higher."""
    last = len(spacing) - 1
    best, top, height = -1, 0.0 if equation[0] <= 0 else -np.inf, 0.0
    for point in range(last):
        before, after = max(point - 1, 0), min(point + 2, last)
        here, there = equation[point] * spacing[point], equation[point + 1] * spacing[point + 1]
        if here > 0 >= there:
            peak = height + here**2 / (here - there) / 2
            if peak > top:
                best, top = point, peak
        height += (
            13 * (here + there) - equation[before] * spacing[before] - equation[after] * spacing[after]
        ) / 24
    return last if equation[last] > 0 and height >= top else best


@compiled
def _peaks(
    persons: Floats,
    offset: Floats,
    spacing: Floats,
    to_polynomial: Floats,
    polynomial: Floats,
    positions: Floats,
    informations: Floats,
) -> None:
    size = len(spacing)
    for person in range(len(persons)):
        sums = persons[person]
        for point in range(size):
            sums[point] += offset[point]
        if len(sums) > 2 * size:
            for point in range(size):
                sums[point] += sums[2 * size + point] / (2 * sums[size + point] + 1e-300)
        before = _highest_crossing(sums, spacing)
        if before < 0 or before == size - 1:
            positions[person] = -np.inf if before < 0 else np.inf
            continue

        first = min(max(before + 1 - _ORDER // 2, 0), size - _ORDER)
        middle = first + (_ORDER - 1) / 2
        for power in range(_ORDER):
            polynomial[power] = 0.0
            for point in range(_ORDER):
                polynomial[power] += to_polynomial[power, point] * sums[first + point]
        low = before - middle
        root = low + sums[before] / (sums[before] - sums[before + 1])
        for _ in range(4):
            value = gradient = 0.0
            for power in range(_ORDER):
                value, gradient = value * root + polynomial[power], gradient * root + value
            if gradient < 0:
                root = min(max(root - value / gradient, low), low + 1)

        information = 0.0
        for power in range(_ORDER):
            information *= root
            for point in range(_ORDER):
                information += to_polynomial[power, point] * sums[size + first + point]
        positions[person], informations[person] = middle + root, information
