"""Climbs to the peak in few passes, minding the grid and the items' other peaks on the way."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unguess.engine.grids import Quadrature
from unguess.estimation.objective import Objective, Point
from unguess.estimation.peaks import higher_peaks, may_have_several_peaks
from unguess.estimation.quadrature import better_grid, first_grid
from unguess.estimation.steps import Memory, Proposal
from unguess.runtime import progress
from unguess.runtime.arrays import Floats

TOLERANCE = 2e-5
"""The gain still expected at the end, for each 100 parameters: under a hundredth of a standard error."""

MOST_PASSES = 500
_MOST_LOOKS = 4
# With less than this left to gain, the counts are good enough to judge an item's other peaks by.
_NEAR_A_PEAK = 1.0
# Loose slopes have many other peaks, which change the scale. The first look then comes at this much for each item.
_EARLY_LOOK = 0.1
# With more than this left to gain, the step from an outgrown grid is good enough to take.
_WORTH_A_ROUGH_STEP = 0.02
_LARGEST_GRID_ERROR = 0.1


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
    vector = np.clip(vector, layout.lower, layout.upper)
    point, passes = objective.at(vector, grid or first_grid(objective, vector)), 1
    memory, looks = Memory(), _MOST_LOOKS * may_have_several_peaks(point)
    early = _EARLY_LOOK * len(point.own) * objective.penalty.leaves_slopes_loose

    while passes < MOST_PASSES:
        progress.log.info("Fitting: pass %d, log-likelihood %.2f", passes, point.log_likelihood)
        proposal, better = Proposal(point, tolerance), None if grid else better_grid(point)
        near = proposal.gain < max(_NEAR_A_PEAK, tolerance)
        if looks and (near or proposal.gain < early):
            higher, early = higher_peaks(point), 0
            looks = 0 if higher is None and near else looks - 1
            if higher is not None:
                proposal.leap(higher)
        if better and proposal.gain < max(_WORTH_A_ROUGH_STEP, tolerance):
            point, passes = objective.at(point.vector, better), passes + 1
            continue

        boldest = memory.boldest(proposal)
        gain = max(proposal.gain, float(boldest @ point.gradient) / 2)
        if gain < tolerance:
            return Climb(point, True, passes)
        if rival is not None and _heading_for(rival, point, boldest):
            break
        for step in _bold_to_safe(boldest, proposal):
            trial, passes = objective.at(point.vector + step, better or point.grid), passes + 1
            if trial.value > point.value:
                point = trial
                break
            memory.forget()
            # The loss may be the old grid's error. If even the plain step loses, it may be of any size.
            if better and (step is proposal.plain or point.value - trial.value < _LARGEST_GRID_ERROR):
                point, passes = objective.at(point.vector, better), passes + 1
                break
        else:
            return Climb(point, gain < 10 * tolerance, passes)
    return Climb(point, False, passes)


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
