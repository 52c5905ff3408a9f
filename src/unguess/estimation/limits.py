"""Finds estimates that do not exist, because the likelihood keeps rising towards infinity."""

import numpy as np

from unguess.estimation.objective import Point
from unguess.runtime.arrays import Mask

# A curve this steep, in logits for each SD of ability, is a step. A prior keeps a steeper one finite.
_STEP, _STEP_WITH_A_PRIOR = 15, 35
_ROUNDING = 1e-9


def at_limits(point: Point) -> tuple[Point, Mask]:
    """The point with such parameters moved to their limits, and the items that have no finite estimate."""
    layout, penalty = point.layout, point.objective.penalty
    vector = point.vector.copy()
    intercept, movable = layout.runs(vector)[0], ~layout.anchored

    # Only a floor or a ceiling lets a flat curve explain both right and wrong answers.
    for limit, possible in ((-np.inf, point.own[:, 2] > 0), (np.inf, point.own[:, 3] < 1)):
        if possible.any() and "intercept" not in penalty.on:
            flat = point.own.copy()
            flat[:, 0] = limit
            intercept[movable & possible & (point.heights(flat) >= point.heights(point.own) - 1e-9)] = limit

    # In a mixture, the guessers alone may give all of an item's right answers, or all its wrong ones.
    if "guesser_share" in layout.shared and "intercept" not in penalty.on:
        for limit, answers in ((-np.inf, point.rights), (np.inf, point.wrongs)):
            intercept[movable & (answers.sum(axis=1) < 1e-3)] = limit

    # A floor or ceiling that is still sliding to its bound has arrived, for all that the data can tell.
    at = np.where(layout.free, point.vector, 0)
    # One that only rounding keeps from a bound belongs there, whichever way its gradient points.
    falling = (at - layout.lower < _ROUNDING) | ((point.gradient < 0) & (layout.upper - at >= _ROUNDING))
    gap = np.where(falling, layout.lower, layout.upper) - at
    no_wall = np.isinf(np.where(falling, *penalty.walls))
    arrived = layout.free & no_wall & (np.abs(gap) < 1e-4) & (np.abs(gap * point.gradient) < 1e-3)
    vector[arrived] += gap[arrived]
    if "guesser_share" in layout.shared and vector[-1] * point.objective.packed.n_persons < 0.02:
        vector[-1] = layout.lower[-1]

    if (vector != point.vector).any():
        unmoved = np.allclose(vector, point.vector, rtol=0, atol=_ROUNDING)
        point = Point(point.objective, vector, point.grid, point.sums if unmoved else None)
    steep = np.abs(point.own[:, 1]) * point.population.sd > (
        _STEP_WITH_A_PRIOR if "slope" in penalty.on else _STEP
    )
    return point, movable & (steep | np.isinf(intercept))
