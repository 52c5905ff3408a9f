"""Marginal maximum likelihood, or the posterior mode, for any named model."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from unguess.engine.grids import Quadrature
from unguess.estimation import starts
from unguess.estimation.layout import Layout
from unguess.estimation.limits import at_limits
from unguess.estimation.objective import Objective, Point
from unguess.estimation.optimiser import TOLERANCE, Climb, climb
from unguess.estimation.packed import Packed
from unguess.estimation.penalty import Penalty
from unguess.model.curves import ITEM_PARAMETERS, ItemParameters
from unguess.model.population import Population
from unguess.model.presets import Model
from unguess.model.priors import Priors
from unguess.runtime.arrays import Mask
from unguess.runtime.errors import InputError
from unguess.runtime.notices import counted, listed

_NO_PARAMETERS = ItemParameters.of(np.nan)


@dataclass(frozen=True, eq=False)
class Solution:
    model: Model
    priors: Priors
    point: Point
    converged: bool
    passes: int
    unbounded: Mask
    """Among the items of the layout, those with no finite estimate."""

    @property
    def diverged(self) -> bool:
        """The scale itself has no finite unit."""
        steps = self.unbounded & np.isfinite(self.point.own[:, 0])
        return bool(2 * np.count_nonzero(steps) > len(steps))

    def spread(self, values: Any, otherwise: Any) -> Any:
        """Values for the items of the layout, among all the items of the data."""
        used = self.point.objective.used
        spread = np.full(len(used), otherwise)
        spread[used] = values
        return spread

    def parameters(self, chance: Any) -> ItemParameters:
        found = self.point.layout.items_at(self.point.vector)
        values = {
            name: self.spread(getattr(found, name), getattr(_NO_PARAMETERS, name)) for name in ITEM_PARAMETERS
        }
        if self.diverged:
            values["difficulty"][:] = np.nan
        return replace(found, **values, chance=chance)

    @property
    def population(self) -> Population:
        found = self.point.population
        return replace(found, guesser_share=0.0) if 0 < found.guesser_share <= 1e-11 else found


class Problem:
    """One data set, packed once for all the models that are fitted to it."""

    def __init__(self, data: Any) -> None:
        self.data = data
        self._packed: dict[bool, Packed] = {}

    def packed(self, by_score: bool) -> Packed:
        if by_score not in self._packed:
            self._packed[by_score] = Packed.of(self.data, by_score)
        return self._packed[by_score]

    def solve(
        self,
        model: Model,
        priors: Priors,
        start: tuple[ItemParameters, Population] | None = None,
        anchors: ItemParameters | None = None,
        tolerance: float = TOLERANCE,
        grid: Quadrature | None = None,
    ) -> Solution:
        """`start` and `anchors` are in the order of the data's items; an anchor is one that has parameters."""
        packed = self.packed(
            model.is_rasch
            and (anchors is None or (anchors.is_rasch and (anchors.slope[anchors.usable] == 1).all()))
        )
        anchored = np.zeros(self.data.n_items, bool) if anchors is None else anchors.usable
        used = (packed.item_counts > 0).all(axis=1) | (anchored & packed.item_counts.any(axis=1))
        self._require(model, used, anchored)

        items, population = starts.from_proportions(model, packed, used, self.data.chance[used])
        if start is not None:
            items, population = starts.from_neighbour(model, (items, population), start[0][used], start[1])
        if anchors is not None:
            items, population = starts.on_anchors(items, population, anchors[used])
        layout = Layout(model, items, population, anchored[used])
        objective = Objective(packed, used, layout, Penalty(layout, priors))

        ascend = partial(climb, objective, tolerance=tolerance, grid=grid)
        climbs = [ascend(layout.start)]
        if model.guessers:
            climbs.append(ascend(_many_guessers(climbs[0]), rival=climbs[0].point))
        best = max(climbs, key=lambda found: found.point.value)
        point, unbounded = at_limits(best.point)
        solution = Solution(
            model, priors, point, best.converged, sum(found.passes for found in climbs), unbounded
        )
        return replace(solution, converged=False) if solution.diverged else solution

    def _require(self, model: Model, used: Mask, anchored: Mask) -> None:
        least = 1 if anchored.any() else 3 if model.free_slopes else 2
        if used.sum() < least:
            raise InputError(
                f"The {model.name} model needs at least {least} items that have both right and wrong answers, and "
                f"the data have {used.sum()}. Check the key and the codes with `unguess check`."
            )
        if model.needs_chance and len(unknown := np.flatnonzero(used & np.isnan(self.data.chance))):
            names = listed([self.data.items[index] for index in unknown], 3)
            raise InputError(
                f"The {model.name} model needs each item's chance rate, which is unknown for "
                f"{counted(len(unknown), 'item')} ({names}). Give --options or --chance, or put them in the key."
            )


def _many_guessers(first: Climb) -> Any:
    """A second start, from the other side: low scorers are guessers, and the rest are more alike."""
    layout, vector = first.point.layout, first.point.vector.copy()
    vector[-1] = min(vector[-1] + 0.2, 0.9)
    if not layout.anchored.any():
        unit = layout.place("slope" if "slope" in layout.per_item else "sd")
        vector[layout.place("intercept")] += 0.25 * vector[unit]
        vector[unit] *= 0.8
    return vector
