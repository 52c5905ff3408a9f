"""Climbs to the peak in few passes, minding the grid and the items' other peaks on the way."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unguess.engine.grids import Quadrature
from unguess.estimation.curvature import Curvature
from unguess.estimation.objective import Objective, Point
from unguess.estimation.peaks import Search, retried
from unguess.estimation.quadrature import better_grid, first_grid
from unguess.estimation.steps import Memory, Proposal
from unguess.estimation.strays import Strays
from unguess.runtime import progress
from unguess.runtime.arrays import Floats

TOLERANCE = 2e-5
"""The gain still expected at the end, for each 100 parameters: under a hundredth of a standard error."""

MOST_PASSES = 500
# With more than this left to gain, a grid will do that is so many times too coarse.
_FAR, _SLACK = 0.2, 1.3
# A step onto a new grid may seem to lose this much, by the old grid's error.
_LARGEST_GRID_ERROR = 0.02
# Plain Newton steps go on while they are this short, and each leaves at most this share of its gain.
_SHORT, _LEFT = 0.2, 0.05
# Where more than this share of ability's variance stays unknown, the curvature misjudges what the SD can gain.
_UNCERTAIN = 0.4


class Climb(NamedTuple):
    point: Point
    converged: bool
    passes: int


def climb(
    objective: Objective,
    vector: Floats,
    tolerance: float = TOLERANCE,
    grid: Quadrature | None = None,
    rival: Point | None = None,
) -> Climb:
    """Maximise from `vector`. A `grid` that is given is kept.

    A climb that is plainly heading for a `rival` peak, already found, stops early.
    """
    layout = objective.layout
    tolerance *= max(1, np.count_nonzero(layout.free) / 100)
    vector = vector.clip(layout.lower, layout.upper)
    point, passes = objective.at(vector, grid or first_grid(objective, vector)), 1
    # On a long test, settling each item takes fewer passes than plain Newton steps.
    short_rasch = objective.packed.by_score and not objective.packed.is_long
    if short_rasch and point.posterior_variance @ point.grid.normal_weights < _UNCERTAIN:
        point, converged, passes = _by_newton(point, tolerance)
        if converged and (grid or not better_grid(point, 1)):
            return Climb(point, True, passes)
    memory, strays, search = Memory(), Strays(), Search(point, tolerance)

    while passes < MOST_PASSES:
        _tell(point, passes)
        proposal = Proposal(point, tolerance, strays.push(point))
        better = None if grid else better_grid(point, _SLACK if proposal.gain > max(_FAR, tolerance) else 1)
        if (higher := search.look(point, proposal.gain)) is not None:
            proposal.leap(higher)
        if better and proposal.gain < tolerance:
            point, passes = objective.at(point.vector, better), passes + 1
            continue

        boldest = memory.boldest(proposal)
        gain = max(proposal.gain, float(boldest @ point.gradient) / 2)
        if gain < tolerance:
            best, spent = retried(point)
            if best is point:
                return Climb(point, True, passes + spent)
            point, passes, memory = best, passes + spent, Memory()
            continue
        if rival is not None and _heading_for(rival, point, boldest):
            break
        for step in _bold_to_safe(boldest, proposal):
            trial, passes = objective.at(point.vector + step, better or point.grid), passes + 1
            if not trial.value > point.value:
                memory.forget()
                strays.forget()
            if trial.value > point.value - (_LARGEST_GRID_ERROR if better else 0):
                point = trial
                break
            # If even the plain step loses, the old grid's error may be of any size.
            if better and step is proposal.plain:
                point, passes = objective.at(point.vector, better), passes + 1
                break
        else:
            return Climb(point, gain < 10 * tolerance, passes)
    return Climb(point, False, passes)


def _by_newton(point: Point, tolerance: float) -> Climb:
    """A Rasch fit of well-measured persons mostly starts so close that plain steps on one curvature finish it."""
    layout, passes, before = point.layout, 1, np.inf
    curvature = Curvature(point, np.zeros(len(point.vector)), layout.free)
    while True:
        step = curvature.solve(point.gradient)[0] * layout.free
        gain = float(step @ point.gradient) / 2
        quick = 0 <= gain < _LEFT * before
        if not quick or gain < tolerance:
            return Climb(point, quick, passes)
        vector = point.vector + step
        if ((np.abs(step) > _SHORT) | (vector < layout.lower) | (vector > layout.upper)).any():
            return Climb(point, False, passes)
        _tell(point, passes)
        point, passes, before = point.objective.at(vector, point.grid), passes + 1, gain


def _tell(point: Point, passes: int) -> None:
    progress.log.info("Fitting: pass %d, log-likelihood %.2f", passes, point.log_likelihood)


def _bold_to_safe(boldest: Floats, proposal: Proposal) -> Iterator[Floats]:
    """The last is an EM step, which cannot lose."""
    if boldest is not proposal.plain:
        yield boldest
    yield proposal.plain
    for length in (0.4, 0.15, 0.05, 0):
        yield proposal.step(length)[0]


def _heading_for(rival: Point, point: Point, step: Floats) -> bool:
    free = point.layout.free
    away = rival.vector[free] - point.vector[free]
    closing = np.linalg.norm(away - step[free]) < 0.3 * np.linalg.norm(away)
    return bool(closing and 0 < rival.value - point.value < 2)
