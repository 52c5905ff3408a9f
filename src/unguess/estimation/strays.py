"""Hurries the lowest persons of a long test to where they are heading.

Under floors, and with no prior on the slopes, items bend to suit a person who is alone in the low
tail. That person then moves a little further out, and so on for dozens of passes. The warps are
too broad to move one person.
"""

import numpy as np

from unguess.estimation.objective import Point
from unguess.runtime.arrays import Floats

_WATCHED = 6
# A move of at least so many SDs, and at least this share of the one before, is made once more.
_LEAST, _STEADY = 0.03, 0.6
_FARTHEST = 0.8


class Strays:
    def __init__(self) -> None:
        self.places: Floats | None = None
        self.forget()

    def forget(self) -> None:
        self.moved = np.zeros(_WATCHED)

    def push(self, point: Point) -> Floats | float:
        """How much further to move the ability at each point."""
        objective = point.objective
        loose = objective.penalty.leaves_slopes_loose and point.layout.model.floor != "none"
        if not loose or not objective.packed.is_long:
            return 0.0
        before, self.places = self.places, _lowest(point)
        if before is None:
            return 0.0
        last, self.moved = self.moved, self.places - before
        steady = (self.moved * last > 0) & (np.abs(self.moved) > np.maximum(_STEADY * np.abs(last), _LEAST))
        steady[-1] = False  # From the highest of them up, nobody is pushed.
        return np.interp(point.grid.points, self.places, (self.moved * steady).clip(-_FARTHEST, _FARTHEST))


def _lowest(point: Point) -> Floats:
    """The mean of each person's worth of posterior mass, from the bottom."""
    mass, places = np.append(0, point.sums.mass[: point.grid.size]), np.append(0, point.grid.points)
    return np.diff(np.interp(np.arange(_WATCHED + 1), mass.cumsum(), (mass * places).cumsum()))
