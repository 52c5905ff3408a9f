"""The ways in which all abilities can move at once."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from unguess.engine.grids import Quadrature
from unguess.estimation.layout import OF_ABILITIES
from unguess.model.population import Population
from unguess.runtime.arrays import Floats, Integers
from unguess.runtime.lanes import LANES, aligned, widened

_MOST_TENTS = 10


class Moves(NamedTuple):
    table: Floats
    """How far each column of a `Curvature` moves the ability at each point: (columns, whole vectors of points)."""
    spans: Integers
    """The points outside which each moves nothing. A span starts where a vector does."""


@lru_cache(maxsize=16)
def tents(grid: Quadrature) -> tuple[Floats, Floats, Integers]:
    """Tent functions and their derivatives, each (tents, points); and the span of each."""
    (knots, spans, before, after), points = _places(grid.size), grid.points
    order = np.arange(len(knots))
    heights = np.maximum(1 - np.abs(np.interp(points, points[knots], order) - order[:, None]), 0)
    slopes = (heights[:, after] - heights[:, before]) / (points[after] - points[before])
    return heights, slopes, spans


@cache
def _places(size: int) -> tuple[Integers, ...]:
    """Among so many points: each tent's top and span, and the points before and after each point."""
    count = min(max(size // 7, 5), _MOST_TENTS)
    knots = np.rint(np.arange(count) * ((size - 1) / (count - 1))).astype(int)
    return knots, (_neighbours(knots) // LANES + (0, 1)) * LANES, *_neighbours(np.arange(size)).T


def _neighbours(values: Integers) -> Integers:
    return values.take(np.arange(len(values))[:, None] + (-1, 1), mode="clip")


@lru_cache(maxsize=16)
def ability_moves(shared: tuple[str, ...], population: Population, grid: Quadrature) -> Moves:
    (heights, _, reach), first = tents(grid), len(shared) + 1
    table, spans = aligned(first + len(heights), widened(grid.size)), np.zeros((first + len(heights), 2), int)
    table.fill(0)
    for column, name in enumerate(shared):
        if name in OF_ABILITIES:
            table[column, : grid.size], spans[column, 1] = population.by(name, grid.points), grid.size
    table[first:, : grid.size], spans[first:] = heights * population.by("standard", grid.points), reach
    return Moves(table, spans)
