"""Ability estimates, as arrays, for any item curves."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unguess.data.responses import Responses
from unguess.engine.blocks import Block, alike, pack
from unguess.engine.grids import MOST_POINTS, Grid, Quadrature
from unguess.engine.passes import Likelihoods, posterior_means, posteriors
from unguess.engine.roots import highest_peaks
from unguess.engine.tables import blank_table, likelihoods_of
from unguess.model.curves import FARTHEST, ItemParameters
from unguess.model.population import Population
from unguess.runtime.arrays import Floats, Integers
from unguess.runtime.errors import InputError, require_choice

METHODS = ("eap", "map", "mle", "wle")

_PROBE = Grid(-40, 40, 97, 0, 2).points
_CELLS_AT_ONCE = 500_000


class Abilities(NamedTuple):
    """For each person; NaN where there is no such value. From a Scorer, an ability may be infinite."""

    ability: Floats
    se: Floats
    p_guesser: Floats


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores the parts of one data set. Its tables are made once, for all the parts."""

    parameters: ItemParameters
    """In the order of the data's items."""
    population: Population
    method: str
    longest: int
    """The most answers that one person gives, which decides how fine the grid must be."""
    grid: tuple[float, float, int] | None = None

    def __post_init__(self) -> None:
        require_choice("--method", self.method, METHODS)
        if self.grid is not None and self.method != "eap":
            raise InputError(
                f"--grid is for EAP scores, not for {self.method}. Add --method eap, or leave it out."
            )

    def __call__(self, part: Responses) -> Abilities:
        """In a mixture, ability is that of a person who is no guesser."""
        if not len(self._informative):
            return Abilities(*np.full((3, part.n_persons), np.nan))
        block, kind = self.packed(part)
        kinds = np.full((3, len(block.weight)), np.nan)
        kinds[2] = self.posteriors(block)[1] if self.population.guesser_share else 0
        if self.method == "eap":
            for persons, means in posterior_means(block, self._likelihoods, self.points[:, None] ** [1, 2]):
                kinds[:2, persons] = means
            kinds[1] = np.sqrt(np.maximum(kinds[1] - kinds[0] ** 2, 0))
        else:
            grid, table, offset, precision = self._equation
            position, information = highest_peaks(block, table, offset, grid.spacing)
            kinds[:2] = grid.at(position), np.where(information > 0, information + precision, np.nan) ** -0.5
        return Abilities(*(kinds if len(block.weight) == part.n_persons else kinds.take(kind, axis=1)))

    def packed(self, part: Responses) -> tuple[Block, Integers]:
        """The persons who differ, and which of them each person is."""
        by_score = (
            self.parameters.is_rasch and self.parameters.usable.all() and not self.population.guesser_share
        )
        kinds = alike(part, bool(by_score))
        return pack(part, kinds), kinds.of_person

    def posteriors(self, block: Block) -> tuple[Floats, Floats]:
        """Over `points`, for one who is no guesser; and the probability of being one."""
        size = len(self.points)
        found = np.concatenate([some for _, some in posteriors(block, self._likelihoods, among=size)])
        return found[:, :size], found[:, size] if self.population.guesser_share else np.zeros(len(found))

    @cached_property
    def points(self) -> Floats:
        return self.population.ability(self._quadrature.points)

    @cached_property
    def _used(self) -> ItemParameters:
        return self.parameters[self.parameters.usable]

    @cached_property
    def _informative(self) -> ItemParameters:
        return self.parameters[np.isfinite(self.parameters.difficulty) & (self.parameters.slope != 0)]

    @cached_property
    def _quadrature(self) -> Quadrature:
        mean, sd = self.population.mean, self.population.sd
        if self.grid is not None:
            low, high, size = self.grid
            if not (-FARTHEST <= low < mean < high <= FARTHEST and 2 <= size <= MOST_POINTS):
                raise InputError(
                    "--grid needs LOW and HIGH in logits, on either side of the mean, "
                    f"and 2 to {MOST_POINTS} points, as in -4,4,40."
                )
            return Quadrature.even((low - mean) / sd, (high - mean) / sd, int(size))

        def most(by_item: Floats) -> Floats:
            rest = min(len(by_item) - self.longest, len(by_item) - 1)
            return (np.partition(by_item, rest, axis=0)[rest:] if rest > 0 else by_item).sum(axis=0)

        # No posterior peaks where the prior pulls back harder than any answers could push.
        curve = self._informative.curve(self.population.ability(_PROBE))
        slope = self._informative.slope[:, None] * sd
        up = most(np.maximum(slope * curve.lacks, -slope * curve.knows))
        down = most(np.maximum(slope * curve.knows, -slope * curve.lacks))
        low, high = _PROBE[down >= -_PROBE].min() - 5.5, _PROBE[up >= _PROBE].max() + 5.5
        inside = (low < _PROBE) & (high > _PROBE)
        spacing = 0.95 / np.sqrt(1 + sd**2 * most(curve.information[:, inside]))
        places, spacing = np.concatenate([[low], _PROBE[inside], [high]]), np.pad(spacing, 1, mode="edge")
        return Quadrature.following(places, spacing, spare=self.population.guesser_share > 0)

    @cached_property
    def _likelihoods(self) -> Likelihoods:
        def answers(items: ItemParameters) -> tuple[Floats, Floats]:
            curve = items.curve(self.points)
            return curve.wrong, curve.right

        return likelihoods_of(
            self._table(answers, len(self.points), 1.0, self.population.guesser_share > 0),
            self._quadrature.normal_weights,
            self.parameters.usable,
            self.longest,
            self._used.chance,
            self.population.guesser_share,
        )

    @cached_property
    def _equation(self) -> tuple[Grid, Floats, Floats, float]:
        """The grid, the tables and the prior's part of the equation that the estimate solves."""
        grid = self._search_grid()

        def answers(items: ItemParameters) -> tuple[Floats, Floats]:
            curve = items.curve(grid.points)
            gradient = curve.by("ability") * np.isfinite(items.difficulty)[:, None]
            weighted = gradient / (curve.right * curve.wrong)
            either = [weighted * gradient]
            if self.method == "wle":
                above, below = (items.curve(grid.points + step).by("ability") for step in (1e-5, -1e-5))
                either.append(weighted * (above - below) / 2e-5)
            return np.hstack([-gradient / curve.wrong, *either]), np.hstack([gradient / curve.right, *either])

        precision = self.population.sd**-2 if self.method == "map" else 0.0
        offset = (self.population.mean - grid.points) * precision
        return grid, self._table(answers, grid.size * (2 + (self.method == "wle")), 0.0), offset, precision

    def _table(
        self,
        answers: Callable[[ItemParameters], tuple[Floats, Floats]],
        columns: int,
        neutral: float,
        spare: int = 0,
    ) -> Floats:
        """A run of items at a time, so that a large bank needs little more memory than its table."""
        table, places = (
            blank_table(self.parameters.usable, columns, neutral, spare),
            np.flatnonzero(self.parameters.usable),
        )
        for run in np.array_split(places, 1 + len(places) * columns // _CELLS_AT_ONCE):
            table[run, 0, :columns], table[run, 1, :columns] = answers(self.parameters[run])
        return table

    def _search_grid(self) -> Grid:
        """Reaches past any finite peak, and is fine enough to interpolate on.

        A logistic curve has poles π/slope off the real line, so the spacing follows the nearest one.
        """
        items = self._informative
        unit = 1 / np.abs(items.slope)
        slowest = np.maximum(unit, 1 / abs(items.guess_slope)) if items.guess_slope else unit
        reach = (math.log(2 * len(items)) + 5) * slowest
        low = max(min((items.difficulty - reach).min(), self.population.mean - 3), -FARTHEST)
        high = min(max((items.difficulty + reach).max(), self.population.mean + 3), FARTHEST)
        height = math.pi * unit / (1 if items.fade == 1 else 2.5)
        if items.guess_slope:
            height = np.minimum(height, math.pi / abs(items.guess_slope))
        probe = Grid(low, high, 65, float(np.clip(np.median(items.difficulty), low, high)), 2).points
        nearest = np.hypot(height[:, None], probe - items.difficulty[:, None]).min(axis=0)
        inside = np.abs(items.difficulty) < FARTHEST
        places, distance = np.append(probe, items.difficulty[inside]), np.append(nearest, height[inside])
        return Grid.covering(low, high, places, 0.075 * distance)
