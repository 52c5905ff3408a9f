"""Looks for a higher peak for each item.

Under a floor an item can have two accounts: a flat curve with a low floor, or a steep, hard one
with a high floor. No small step leads from one to the other, so each item is also settled from
the other starts. That needs no pass, but the counts favour the curve that made them. So at the end,
a peak that loses by less than that advantage is tried in a pass of its own.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import itemgetter

import numpy as np

from unguess.estimation.objective import Point
from unguess.runtime.arrays import Floats, Integers

_WORTH_A_JUMP = 0.01
# A start that ends this near to the best values has found nothing, or no other peak.
_SAME_PLACE, _SAME_PEAK = 0.003, 0.05
_MOST_LOOKS, _MOST_RETRIALS = 4, 8
# With less than this left to gain, the counts are good enough to judge an item's other peaks by.
_NEAR_A_PEAK = 1.0
# Loose slopes have many other peaks, which change the scale. The first look then comes at this much for each item.
_EARLY_LOOK = 0.1
# A peak this far below an item's best, in log units, is not looked for again on a long test.
_OUT_OF_THE_RACE = 4.0


class Search:
    """Decides when to look, and remembers the items for which each start is still worth trying."""

    def __init__(self, point: Point, tolerance: float) -> None:
        loose, movable = point.objective.penalty.leaves_slopes_loose, np.flatnonzero(~point.layout.anchored)
        self.looks = _MOST_LOOKS * _may_have_several_peaks(point)
        self.near, self.early = max(_NEAR_A_PEAK, tolerance), _EARLY_LOOK * len(point.own) * loose
        self.narrows = loose and point.objective.packed.is_long
        self.among: dict[int, Integers] = defaultdict(lambda: movable)

    def look(self, point: Point, gain: float) -> Floats | None:
        """Each item's values at the highest peak found, if it is time to look and some item has a higher one."""
        if not self.looks or gain >= max(self.near, self.early):
            return None
        higher = self._higher_peaks(point)
        self.looks, self.early = 0 if higher is None and gain < self.near else self.looks - 1, 0
        return higher

    def _higher_peaks(self, point: Point) -> Floats | None:
        racing = reduce(np.union1d, self.among.values(), self.among[0])
        best = point.settled(point.own, _WORTH_A_JUMP / 10, among=racing)[0]
        to_beat = point.heights(best, racing) + _WORTH_A_JUMP
        jumped = False
        for index, start in enumerate(_starts(point)):
            among = self.among[index]
            own = point.settled(start, _WORTH_A_JUMP / 10, among=among)[0]
            apart = np.abs(own[among] - best[among]).max(axis=1)
            heights = point.heights(own, among[apart > _SAME_PLACE])
            if self.narrows:
                close = heights[among] > to_beat[among] - _OUT_OF_THE_RACE
                self.among[index] = among[close & (apart > _SAME_PEAK)]
            higher = heights > to_beat
            best[higher], to_beat[higher], jumped = own[higher], heights[higher], jumped or bool(higher.any())
        return best if jumped else None


def retried(point: Point) -> tuple[Point, int]:
    """The highest point found by moving single items to another peak, and the passes that this took."""
    objective = point.objective
    # On a long test no item sways the counts. Loose slopes end as steps, whose hopes are idle.
    if (
        objective.packed.is_long
        or objective.penalty.leaves_slopes_loose
        or not _may_have_several_peaks(point)
    ):
        return point, 0
    hopeful = sorted(_hopeful(point), key=itemgetter(0), reverse=True)[:_MOST_RETRIALS]
    for _, item, own in hopeful:
        vector = point.vector.copy()
        point.layout.runs(vector)[:, item] = own[point.layout.columns]
        trial = objective.at(vector, point.grid)
        point = trial if trial.value > point.value + _WORTH_A_JUMP else point
    return point, len(hopeful)


def _hopeful(point: Point) -> Iterator[tuple[float, int, Floats]]:
    """Other peaks that may be higher in the marginal likelihood: by how much, for which item, and where.

    The counts understate a change by about half the posterior variance of its log-likelihood ratio.
    """
    movable = np.flatnonzero(~point.layout.anchored)
    to_beat = point.heights(point.own, movable) + _WORTH_A_JUMP
    for start in _starts(point, flat=True):
        own = point.settled(start, _WORTH_A_JUMP / 10, among=movable)[0]
        items = movable[np.abs(own[movable] - point.own[movable]).max(axis=1) > _SAME_PEAK]
        hope = point.heights(own, items)[items] - to_beat[items]
        curve = point.layout.curve_at(
            point.vector, point.ability, np.stack([own[items], point.own[items]], 1)
        )
        for (theirs, ours), counts in ((curve.wrong, point.wrongs), (curve.right, point.rights)):
            bend = np.gradient(np.log(theirs / ours), axis=1) / point.grid.spacing
            hope += (counts[items] * bend**2) @ point.posterior_variance / 2
        yield from ((gain, item, own[item]) for gain, item in zip(hope, items, strict=True) if gain > 0)


def _may_have_several_peaks(point: Point) -> bool:
    layout = point.layout
    asymptotes = layout.model.floor != "none" or layout.model.free_ceilings
    return asymptotes and (len(layout.per_item) > 1 or layout.model.fade is not None)


def _starts(point: Point, flat: bool = False) -> Iterator[Floats]:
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
        return own

    free_slopes = layout.model.free_slopes
    yield start(-4.5 * (1 if free_slopes else spread), 3, 0.9 * most)
    if layout.model.free_ceilings:
        yield start(4.5, 3, 0.3 * most, 0.9 * right + 0.1)
    if flat or layout.model.fade is not None or "floor" not in objective.penalty.on:
        yield start(logit, 1, 0.3 * most)
    if objective.penalty.leaves_slopes_loose:
        yield start(logit, -1, 0.3 * most)
