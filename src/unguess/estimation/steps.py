"""The step from one pass to the next.

A Newton step warps the ability scale and moves the shared parameters, and every item then
settles at its own peak on the warped scale. L-BFGS learns what that plain step still misses.
"""

import math

import numpy as np

from unguess.estimation.curvature import Curvature
from unguess.estimation.items.settling import room, stride_at
from unguess.estimation.objective import Point
from unguess.runtime.arrays import Floats, Mask

_MEMORY = 4
# An item settles until what it could still gain is this share of the average item's gain in the step.
_SETTLED = 3e-4
# Past these, in strides and in SDs, an item's move or the scale's is on no parabola and teaches nothing.
_FAR_MOVE, _FAR_WARP = 0.3, 0.25
# In strides: how far past the plain step an item may be taken. Its ridge is curved, and L-BFGS goes straight.
_FARTHEST_EXTRA = 0.15


class Proposal:
    """`push` moves the ability at each point further than the warps do."""

    def __init__(self, point: Point, tolerance: float, push: Floats | float = 0.0) -> None:
        layout, gradient = point.layout, point.gradient
        # Held parameters may be infinite, and have no room either way.
        self.point, self.vector = point, np.where(layout.free, point.vector, 0)
        self.down, self.up = np.where(layout.free, room(self.vector, point.objective.limits), 0)
        space = np.where(gradient < 0, self.down, self.up)
        moving = space > 1e-13
        # One at a bound stays there for the warp, whichever way its own gradient points.
        moving[: layout.split] &= np.minimum(self.down, self.up)[: layout.split] > 1e-13
        self.curvature = Curvature(point, np.abs(gradient) / np.maximum(space, 1e-13), moving)
        newton, self.columns = self.curvature.solve(gradient * moving)
        self.enough = _SETTLED * max(newton @ (gradient * moving) / 2, tolerance) / len(point.own)
        self.start, self.push = point.own, push
        # An item with a short way to go settles sooner from where the Newton step puts it. On a short
        # test, ridges are too flat for that.
        self.ahead: Floats | float = 0.0
        if point.objective.packed.is_long:
            newton = layout.runs(newton * moving)
            short = np.abs(newton) <= layout.runs(np.minimum(self.down, self.up)).clip(0) / 2
            self.ahead = (newton * short.all(axis=0)).T
        self.plain, unforeseen = self.step(1)
        self.gain = max(abs(self.plain @ gradient) / 2, unforeseen)

    def leap(self, own: Floats) -> None:
        """Let the items settle from these values instead, some of which are at other peaks."""
        self.start, self.ahead, self.gain = own, 0.0, np.inf
        self.plain = self.step(1)[0]

    def step(self, length: float) -> tuple[Floats, float]:
        """With this share of the step in the warps and the shared parameters. At 0 it is an EM step."""
        point, layout = self.point, self.point.layout
        shared, columns, split = len(layout.shared), length * self.columns, layout.split
        vector, ability, own, shape = self.vector.copy(), point.ability, self.start.copy(), point.shape
        if shared:
            vector[split:] += columns[:shared].clip(-self.down[split:], self.up[split:])
            at = np.where(layout.free, vector, point.vector)
            ability, shape = layout.population_at(at).ability(point.grid.points), layout.shape_at(at)
            own = layout.own_at(at)
        own[:, layout.columns] = self.start[:, layout.columns] + length * self.ahead
        warp = self.curvature.warps @ columns[shared + 1 :] + length**2 * self.push
        moved = shape, ability + warp, point.centre + columns[shared]
        own, unforeseen = point.settled(own, self.enough, moved)
        layout.runs(vector)[:] = own.T[layout.columns]
        return np.where(layout.free, vector, 0) - self.vector, unforeseen

    def near(self, move: Floats) -> Mask:
        """The parameters of the items that this move keeps on one parabola, and the shared ones that it does."""
        layout = self.point.layout
        near = np.abs(move) <= _FAR_MOVE * (layout.stride + 0.5 * np.abs(self.vector))
        layout.runs(near)[:] = layout.runs(near).all(axis=0)
        return near


class Memory:
    """Recent moves, each with the fall of the gradient and the change of the plain step that it brought.

    The three are scaled so that the product of move and fall is 1.
    """

    def __init__(self) -> None:
        self.last: tuple[Floats, Floats, Floats] | None = None
        self.pairs: list[tuple[Floats, Floats, Floats]] = []

    def forget(self) -> None:
        self.pairs = []

    def boldest(self, proposal: Proposal) -> Floats:
        """Learn from the move that led here, and improve on the plain step if possible."""
        point, last, step = proposal.point, self.last, proposal.plain
        self.last = proposal.vector, point.gradient, step
        # On a long test abilities are all but known, so the plain step misses too little to learn from.
        if np.abs(proposal.columns).max() > _FAR_WARP or point.objective.packed.is_long:
            self.last, self.pairs = None, []
        if last is None:
            return step
        moved, near = proposal.vector - last[0], proposal.near(step)
        changes = np.array([moved, last[1] - point.gradient, step - last[2]]) * proposal.near(moved)
        if (bend := changes[0] @ changes[1]) > 0:
            self.pairs = [*self.pairs[1 - _MEMORY :], tuple(changes / math.sqrt(bend))]
        step = self._quasi_newton(proposal, near) if self.pairs else step
        return _hastened(proposal, step, moved * near)

    def _quasi_newton(self, proposal: Proposal, near: Mask) -> Floats:
        """The two-loop recursion. Its first guess at the inverse Hessian is known only by the steps that it gave."""
        point, plain = proposal.point, proposal.plain
        gradient, step, shares = point.gradient * near, plain * near, []
        for moved, fall, change in reversed(self.pairs):
            shares.append(moved @ gradient)
            gradient, step = gradient - shares[-1] * fall, step + shares[-1] * change
        for (moved, fall, _), share in zip(self.pairs, reversed(shares), strict=True):
            step = step + moved * (share - fall @ step)
        step = plain + _within_room(proposal, (step - plain) * near)
        # The plain step errs on the short side, so advice to halve it comes from stale memories.
        return step if step @ point.gradient > max(plain @ point.gradient, 0) / 2 else plain


def _within_room(proposal: Proposal, extra: Floats) -> Floats:
    """What fits past the plain step. An item's values shrink together, since they are right only together."""
    layout, limits, end = (
        proposal.point.layout,
        proposal.point.objective.limits,
        proposal.vector + proposal.plain,
    )
    down, up = np.where(layout.free, room(end, limits), 0)
    space = np.minimum(np.where(extra < 0, down, up), _FARTHEST_EXTRA * stride_at(end, layout.stride))
    # One that has been at its bound all along does not hold the others back.
    tight = (np.abs(extra) > space) & ((space > 1e-13) | (proposal.plain != 0))
    layout.runs(extra)[:] *= layout.runs(np.divide(space, np.abs(extra), np.ones(len(end)), where=tight)).min(
        axis=0
    )
    return extra.clip(-down, up)


def _hastened(proposal: Proposal, step: Floats, moved: Floats) -> Floats:
    """Without a prior, a steep slope that keeps growing is mostly on its way to infinity: send it ahead."""
    layout = proposal.point.layout
    if not proposal.point.objective.penalty.leaves_slopes_loose:
        return step
    slope, before, change = (layout.runs(values)[1] for values in (proposal.vector, moved, step))
    running = (np.abs(slope) > 3) & (np.minimum(before * slope, change * slope) > 0.05 * slope**2)
    if not running.any():
        return step
    ends = layout.runs(proposal.vector + step)[:2, running]
    growth = np.minimum(8 * change[running] / slope[running], 2)
    most = (layout.runs(layout.upper)[:2, running] / np.abs(ends).clip(1e-9)).min(axis=0)
    step = step.copy()
    # Intercept and slope grow in proportion, which keeps the difficulty.
    layout.runs(step)[:2, running] += ends * (((1 + growth) * slope[running] / ends[1]).clip(1, most) - 1)
    return np.where(layout.free, step.clip(layout.lower - proposal.vector, layout.upper - proposal.vector), 0)
