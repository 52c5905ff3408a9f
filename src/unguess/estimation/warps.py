"""The ways in which all abilities can move at once."""

from functools import lru_cache

import numpy as np

from unguess.engine.grids import Quadrature
from unguess.estimation.layout import Layout
from unguess.model.population import Population
from unguess.runtime.arrays import Floats


@lru_cache(maxsize=16)
def tents(grid: Quadrature) -> tuple[Floats, Floats]:
    """Tent functions on the grid, and their derivatives: (points, tents)."""
    count, points = min(max(grid.size // 7, 5), 16), grid.points
    knots = points[np.rint(np.arange(count) * ((grid.size - 1) / (count - 1))).astype(int)]
    heights = np.maximum(
        1 - np.abs(np.interp(points, knots, np.arange(count))[:, None] - np.arange(count)), 0
    )
    return heights, np.gradient(heights, points, axis=0)


def ability_moves(layout: Layout, population: Population, grid: Quadrature) -> Floats:
    """How far each column of a `Curvature` moves the ability at each point."""
    heights, first = tents(grid)[0], len(layout.shared) + 1
    moves = np.zeros((grid.size, first + heights.shape[1]))
    for column, name in enumerate(layout.of_abilities, len(layout.of_curves)):
        moves[:, column] = population.by(name, grid.points)
    moves[:, first:] = heights * population.by("standard", grid.points)[:, None]
    return moves
