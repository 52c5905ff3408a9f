"""Looks for a higher peak for each item.

Under a floor an item can have two accounts: a flat curve with a low floor, or a steep, hard one
with a high floor. No small step leads from one to the other, so each item is also settled from
the other starts. That needs no pass.
"""

from collections.abc import Iterator

import numpy as np

from unguess.estimation.objective import Point
from unguess.runtime.arrays import Floats, Integers

_WORTH_A_JUMP = 0.01
_SAME_PEAK = 0.03
_MOST_LOOKS = 4
# With less than this left to gain, the counts are good enough to judge an item's other peaks by.
_NEAR_A_PEAK = 1.0
# Loose slopes have many other peaks, which change the scale. The first look then comes at this much for each item.
_EARLY_LOOK = 0.1
# A quick look takes this share of the items, or this many.
_WEAKEST, _FEW_ITEMS = 0.25, 200


class Search:
    """Decides when to look. With loose slopes each leap brings others, and only one look takes every item."""

    def __init__(self, point: Point, tolerance: float) -> None:
        self.loose, self.all_seen = point.objective.penalty.leaves_slopes_loose, False
        self.looks = _MOST_LOOKS * _may_have_several_peaks(point)
        self.near, self.early = max(_NEAR_A_PEAK, tolerance), _EARLY_LOOK * len(point.own) * self.loose

    def look(self, point: Point, gain: float) -> Floats | None:
        """Each item's values at the highest peak found, if it is time to look and some item has a higher one."""
        if not self.looks or gain >= max(self.near, self.early):
            return None
        near, movable = gain < self.near, np.flatnonzero(~point.layout.anchored)
        quick = self.loose and (self.all_seen or not near)
        higher = _higher_peaks(point, _weakest(point, movable) if quick else movable)
        self.looks = 0 if higher is None and near else self.looks - 1
        self.early, self.all_seen = 0, near
        return higher


def _may_have_several_peaks(point: Point) -> bool:
    layout = point.layout
    asymptotes = layout.model.floor != "none" or layout.model.free_ceilings
    return asymptotes and (len(layout.per_item) > 1 or layout.model.fade is not None)


def _higher_peaks(point: Point, among: Integers) -> Floats | None:
    best = point.settled(point.own, _WORTH_A_JUMP / 10, among=among)[0]
    to_beat = point.heights(best, among) + _WORTH_A_JUMP
    jumped = False
    for start in _starts(point):
        own = point.settled(start, _WORTH_A_JUMP / 10, among=among)[0]
        heights = point.heights(own, among[np.abs(own[among] - best[among]).max(axis=1) > _SAME_PEAK])
        higher = heights > to_beat
        best[higher], to_beat[higher], jumped = own[higher], heights[higher], jumped or bool(higher.any())
    return best if jumped else None


def _weakest(point: Point, among: Integers) -> Integers:
    """Those whose curves explain least beyond a flat line. They have most of the other peaks."""
    if len(among) <= _FEW_ITEMS:
        return among
    counts = point.objective.packed.item_counts[point.objective.used][among]
    flat = (counts * np.log(counts / counts.sum(axis=1, keepdims=True))).sum(axis=1)
    order = np.argsort(point.heights(point.own, among)[among] - flat)
    return np.sort(among[order[: max(_FEW_ITEMS, int(len(among) * _WEAKEST))]])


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
        return own

    free_slopes = layout.model.free_slopes
    yield start(-4.5 * (1 if free_slopes else spread), 3, 0.9 * most)
    if layout.model.free_ceilings:
        yield start(4.5, 3, 0.3 * most, 0.9 * right + 0.1)
    if layout.model.fade is not None or "floor" not in objective.penalty.on:
        yield start(logit, 1, 0.3 * most)
    if objective.penalty.leaves_slopes_loose:
        yield start(logit, -1, 0.3 * most)
