"""Looks for a higher peak for each item.

Under a floor an item can have two accounts: a flat curve with a low floor, or a steep, hard one
with a high floor. No small step leads from one to the other, so each item is also settled from
the other starts. That needs no pass.
"""

from collections.abc import Iterator

import numpy as np

from unguess.estimation.objective import Point
from unguess.runtime.arrays import Floats

_WORTH_A_JUMP = 0.01


def may_have_several_peaks(point: Point) -> bool:
    layout = point.layout
    asymptotes = layout.model.floor != "none" or layout.model.free_ceilings
    return asymptotes and (len(layout.per_item) > 1 or layout.model.fade is not None)


def higher_peaks(point: Point) -> Floats | None:
    """Each item's values at the highest peak found, or None if all are there already."""
    best = point.settled(point.own, _WORTH_A_JUMP / 10)[0]
    to_beat = point.heights(best) + _WORTH_A_JUMP
    jumped = False
    for start in _starts(point):
        own = point.settled(start, _WORTH_A_JUMP / 10)[0]
        heights = point.heights(own)
        higher = (heights > to_beat) & ~point.layout.anchored
        best[higher], to_beat[higher], jumped = own[higher], heights[higher], jumped or bool(higher.any())
    return best if jumped else None


def _starts(point: Point) -> Iterator[Floats]:
    layout, objective = point.layout, point.objective
    counts = objective.packed.item_counts[objective.used] + 0.5
    right, spread = counts[:, 1] / counts.sum(axis=1), point.population.sd
    logit, most = np.log(right / (1 - right)), np.minimum(right, 0.6)

    def start(
        logit_at_mean: Floats | float, slope: float, floor: Floats, ceiling: Floats | float = 1
    ) -> Floats:
        own = point.own.copy()
        for column, values in ((1, slope / spread), (2, floor), (3, np.minimum(ceiling, 0.995))):
            own[:, column] = np.where(objective.item_limits[:, column, 0] < np.inf, values, own[:, column])
        own[:, 0] = logit_at_mean - own[:, 1] * point.population.mean
        return np.where(layout.anchored[:, None], point.own, own)

    free_slopes = layout.model.free_slopes
    yield start(-4.5 * (1 if free_slopes else spread), 3, 0.9 * most)
    if layout.model.free_ceilings:
        yield start(4.5, 3, 0.3 * most, 0.9 * right + 0.1)
    if layout.model.fade is not None or "floor" not in objective.penalty.on:
        yield start(logit, 1, 0.3 * most)
    if objective.penalty.leaves_slopes_loose:
        yield start(logit, -1, 0.3 * most)
