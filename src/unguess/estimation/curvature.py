"""A cheap and close stand-in for the information of the marginal likelihood.

EM is slow because it treats abilities as known, which overstates the information most where
items move together: shifting, stretching or bending the scale. So smooth warps of the ability
scale join the parameters here, held back only by the population's density. With each item
following at its own peak, what is left is a small system in the warps and the shared parameters.
"""

import numpy as np

from unguess.estimation import warps
from unguess.estimation.items.elimination import eliminate
from unguess.estimation.objective import Point
from unguess.runtime.arrays import Floats, Mask


class Curvature:
    """Among the `moving` parameters, with `damping` on the diagonal.

    Its columns are the shared parameters, then the centre of a prior that pulls together, then the warps.
    """

    def __init__(self, point: Point, damping: Floats, moving: Mask) -> None:
        layout, grid = point.layout, point.grid
        names, shared, split = len(layout.per_item), len(layout.shared), layout.split
        (tents, bends, _), moves = warps.tents(grid), point.moves.table[:, : grid.size]
        self.layout, self.warps, columns = layout, moves[shared + 1 :].T, len(moves)
        corner, pulled = (moves * point.information_by_point) @ moves.T, point.objective.penalty.pulled
        border = point.border.copy() if layout.of_curves or pulled else point.border
        if layout.of_curves:
            border[0] = point.blocks[:, layout.wanted, layout.wanted[names]].T * layout.has_floor
            corner[0] = corner[:, 0] = border[:, names] @ layout.has_floor

        mass = (
            point.sums.mass[: grid.size]
            + 1e-3 * point.objective.packed.n_persons * grid.normal_weights
            + 1e-3
        )
        corner[shared + 1 :, shared + 1 :] += (tents * mass) @ tents.T + (bends * mass) @ bends.T
        if "guesser_share" in layout.shared:
            share, mass = point.population.guesser_share, point.sums.mass
            spread = point.sums.mass_squared[grid.size] - 2 * share * mass[grid.size] + share**2 * mass.sum()
            corner[shared - 1, shared - 1] = max(spread, 0) / (share * (1 - share)) ** 2
        # A parameter is stopped by a diagonal too large to move; the rest keeps flat items solvable.
        diagonal = np.where(moving, damping + 1e-12, 1e100)
        corner[shared, shared] = 1
        if pulled:
            _, precision, stretch = point.pull
            border[shared, layout.per_item.index(pulled)] = -precision * stretch
            corner[shared, shared] = precision.sum()

        self.own = np.empty((names, names, len(layout.items)))
        """Each item's covariance if the scale were known: (names, names, items)."""
        self.follows = np.zeros((columns, len(diagonal)))
        """How far each place in the vector follows each column."""
        self.follows[:shared, split:].flat[:: shared + 1] = 1
        eliminate(point.blocks, layout.columns, layout.runs(diagonal), border, self.own, self.follows)
        corner.flat[:: columns + 1] *= 1 + 1e-10
        corner.flat[: shared * (columns + 1) : columns + 1] += diagonal[split:]
        corner += border[:, :names].reshape(columns, split) @ self.follows[:, :split].T
        self.of_scale = np.linalg.inv(corner)
        """The covariance of the columns."""

    def solve(self, gradient: Floats) -> tuple[Floats, Floats]:
        """The Newton step, in the vector and in the columns."""
        columns = self.of_scale @ (self.follows @ gradient)
        step = columns @ self.follows
        step[: self.layout.split] += (self.own * self.layout.runs(gradient)).sum(axis=1).ravel()
        return step, columns
