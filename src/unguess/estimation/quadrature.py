"""Chooses the grid of a fit, and a better one whenever the estimates outgrow it."""

import math
from typing import Any

import numpy as np

from unguess.engine.grids import MOST_POINTS, Quadrature
from unguess.estimation.objective import Objective, Point
from unguess.runtime.arrays import Floats
from unguess.runtime.lanes import widened

# A new grid is this much finer than needed, so that it lasts while slopes still grow.
_MARGIN = 0.88
_FARTHEST = 40.0
# A curve with less slope than this, for each SD, is followed well enough by any grid.
_GENTLE = 1.5
_MOST_MASS_AT_AN_END = 2e-4
# With few kinds of person and so small a table, more points cost less than placing them well.
_FEW_CELLS = 6000


def first_grid(objective: Objective, vector: Floats) -> Quadrature:
    packed, layout = objective.packed, objective.layout
    # On a short test posteriors are wide, and the outermost ones reach further.
    reach = math.sqrt(2 * math.log(packed.n_persons * (2e3 if packed.is_long else 2e5)))
    population = layout.population_at(vector)
    if packed.by_score and not packed.parts:
        # A Rasch item informs by at most a quarter, and the normal density peaks at 0.4.
        finest = _MARGIN * _spacing(packed.longest * population.sd**2 / 4, 0.4 * packed.n_persons)
        size = widened(math.ceil(2 * reach / finest) + 1)
        if size * len(layout.items) < _FEW_CELLS and size <= MOST_POINTS:
            return Quadrature.even(-reach, reach, size)
    places = np.linspace(-reach, reach, 15)
    answers = packed.item_counts[objective.used].sum(axis=1)
    taken = np.minimum(answers * (packed.longest / answers.sum()), 1)
    information = taken @ layout.curve_at(vector, population.ability(places)).information * population.sd**2
    spacing = _spacing(information, _normal_density(places) * packed.n_persons)
    return Quadrature.following(places, _MARGIN * spacing, spare="guesser_share" in layout.shared)


def better_grid(point: Point, slack: float) -> Quadrature | None:
    """A finer or wider grid, or None if this one is wide enough and at most `slack` times too coarse."""
    grid, packed = point.grid, point.objective.packed
    mass = point.sums.mass[: grid.size]
    # The person with the most answers has the narrowest posterior.
    longest_to_mean = packed.longest / packed.mean_length
    information = point.information_by_point / np.maximum(mass, 1e-12) * min(longest_to_mean, 4)
    stretch = point.population.by("standard", grid.points)
    density = np.maximum(mass, grid.normal_weights * packed.n_persons) / grid.spacing
    # A steep curve needs points around its own rise, even if it adds little information.
    steepest = np.where(density > 0.01, _steepest_rise(point) * stretch, 0)
    spacing = np.minimum(_spacing(information * stretch**2, density), 2 / np.maximum(steepest, 0.1))

    low, high = (
        end if mass[index] < _MOST_MASS_AT_AN_END else float(np.clip(1.25 * end, -_FARTHEST, _FARTHEST))
        for index, end in ((0, grid.points[0]), (-1, grid.points[-1]))
    )
    fine_enough = grid.size >= MOST_POINTS - 1 or (grid.spacing <= slack * spacing).all()
    if fine_enough and (low, high) == (grid.points[0], grid.points[-1]):
        return None
    places, spacing = np.append(grid.points, [low, high]), np.append(spacing, spacing[[0, -1]])
    return Quadrature.following(places, _MARGIN * spacing, spare="guesser_share" in point.layout.shared)


def _steepest_rise(point: Point) -> Floats:
    """For each point, the largest slope among the items whose difficulty is nearest to it."""
    (intercept, slope), steepest = point.own.T[:2], np.zeros(point.grid.size)
    rising = (np.abs(slope) * point.population.sd > _GENTLE) & np.isfinite(intercept)
    if rising.any():
        borders = (point.ability[1:] + point.ability[:-1]) / 2
        nearest = borders.searchsorted(-intercept[rising] / slope[rising])
        np.maximum.at(steepest, nearest, np.abs(slope[rising]))
    return steepest


def _spacing(information: Any, density: Any) -> Any:
    """Keeps the error of all the persons near a point small together (see `grids`)."""
    return math.pi * np.sqrt(2 / np.log(100 + 400 * density + 10 * information) / (1 + information))


def _normal_density(places: Floats) -> Floats:
    return np.exp(-(places**2) / 2) / math.sqrt(2 * math.pi)
