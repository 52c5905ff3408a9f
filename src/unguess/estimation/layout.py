"""Which parameters a fit moves, and how they sit in the optimiser's one vector.

Items are moved by slope and intercept, in which the likelihood is much closer to quadratic than
in slope and difficulty.
"""

from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from unguess.estimation.items import OWN
from unguess.model.curves import Curve, ItemParameters
from unguess.model.population import LEAST_SD, Population
from unguess.model.presets import Model
from unguess.runtime.arrays import Floats, Mask


class Range(NamedTuple):
    lower: float
    upper: float
    stride: float
    """How far one step may go, from near zero."""


RANGES = {
    "intercept": Range(-180, 180, 2.5),
    "slope": Range(-40, 40, 1),
    "floor": Range(0, 0.99, 0.15),
    "ceiling": Range(0.01, 1, 0.15),
    "guess_slope": Range(-8, 8, 0.5),
    "fade": Range(1, 200, 2),
    "mean": Range(-30, 30, 1),
    "sd": Range(LEAST_SD, 30, 0.5),
    "skew": Range(-0.9, 0.9, 0.3),
    "guesser_share": Range(1e-12, 0.99, 0.1),
}

OF_ABILITIES = ("mean", "sd", "skew")


class Layout:
    """The vector holds a run of items for each name in `per_item`, then one entry for each in `shared`."""

    def __init__(self, model: Model, items: ItemParameters, population: Population, anchored: Mask) -> None:
        self.model, self.items, self.population, self.anchored = model, items, population, anchored
        self.has_floor = (items.chance != 0) & ~anchored
        linked = bool(anchored.any())
        self.per_item = _chosen(
            intercept=True, slope=model.free_slopes, floor=model.floor == "item", ceiling=model.free_ceilings
        )
        self.of_curves = _chosen(
            floor=model.floor == "common" and self.has_floor.any(),
            guess_slope=model.guess_slope and not linked,
            fade=model.fade == "estimate" and not linked,
        )
        self.of_abilities = _chosen(mean=linked, sd=linked or not model.free_slopes, skew=model.skewed)
        self.shared = (*self.of_curves, *self.of_abilities, *_chosen(guesser_share=model.guessers))
        self.split = len(self.per_item) * len(items)

        self.columns = np.array([OWN.index(name) for name in self.per_item])
        """Where the `per_item` parameters are in a row of the loops over items."""
        self.wanted = np.array([*self.columns, *((*OWN, name).index(name) for name in self.of_curves)])
        """The same with `of_curves` after them; the shape comes after an item's own."""
        self._own = np.array([-items.slope * items.difficulty, items.slope, items.floor, items.ceiling]).T
        self._shape = np.array(
            [items.guess_slope, items.fade, model.guess_slope, model.fade is not None], float
        )
        self.start = np.concatenate(
            [*self._own.T[self.columns], [self._start_of(name) for name in self.shared]]
        )
        free = [self.has_floor if name == "floor" else ~anchored for name in self.per_item]
        self.free = np.concatenate([*free, np.ones(len(self.shared), bool)])
        lengths = [len(items)] * len(self.per_item) + [1] * len(self.shared)
        ranges = np.array([RANGES[name] for name in (*self.per_item, *self.shared)]).T.repeat(lengths, axis=1)
        self.lower, self.upper, self.stride = ranges
        self.lower[~self.free] = self.upper[~self.free] = self.start[~self.free]

    def _start_of(self, name: str) -> float:
        if name == "floor":
            return self.items.floor[self.has_floor].mean()
        return getattr(self.items if name in self.of_curves else self.population, name)

    def holding(self, name: str, value: float) -> "Layout":
        """The same layout, but with one parameter held at a value."""
        held, place = copy(self), self.place(name)
        held.free, held.lower, held.upper = self.free.copy(), self.lower.copy(), self.upper.copy()
        held.free[place], held.lower[place], held.upper[place] = False, value, value
        return held

    def place(self, name: str) -> Any:
        """Where a parameter is in the vector: a slice if each item has its own, else an index."""
        if name in self.shared:
            return self.split + self.shared.index(name)
        start = self.per_item.index(name) * len(self.items)
        return slice(start, start + len(self.items))

    def runs(self, vector: Any) -> Any:
        """The items' part of the vector, with shape (names, items)."""
        return vector[: self.split].reshape(len(self.per_item), -1)

    def population_at(self, vector: Floats) -> Population:
        names = self.shared[len(self.of_curves) :]
        values = {name: float(vector[self.place(name)]) for name in names}
        return replace(self.population, **values) if values else self.population

    def own_at(self, vector: Floats) -> Floats:
        """Each item's four values, whether fixed, common or its own."""
        own = self._own.copy()
        own[:, self.columns] = self.runs(vector).T
        if "floor" in self.of_curves:
            own[self.has_floor, 2] = vector[self.split]
        return own

    def shape_at(self, vector: Floats) -> Floats:
        """The guess slope and the fade, and whether each takes part."""
        shape = self._shape.copy()
        for row, name in enumerate(("guess_slope", "fade")):
            if name in self.shared:
                shape[row] = vector[self.place(name)]
        return shape

    def curve_at(self, vector: Floats, ability: Floats, own: Floats | None = None) -> Curve:
        """Of the items, or of other rows of `own` values."""
        own = self.own_at(vector) if own is None else own
        (intercept, slope, floor, ceiling), shape = own.T[..., None], self.shape_at(vector)
        return Curve(
            ability,
            slope,
            intercept,
            floor,
            ceiling,
            shape[0] if shape[2] else None,
            shape[1] if shape[3] else None,
        )

    def items_at(self, vector: Floats) -> ItemParameters:
        intercept, slope, floor, ceiling = self.own_at(vector).T.copy()
        # Anchors come back to the last digit.
        difficulty = np.where(self.anchored, self.items.difficulty, -intercept / slope)
        return ItemParameters(
            slope, difficulty, floor, ceiling, self.items.chance, *self.shape_at(vector)[:2].tolist()
        )


def _chosen(**wanted: Any) -> tuple[str, ...]:
    return tuple(name for name, yes in wanted.items() if yes)
