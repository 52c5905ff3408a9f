"""The log posterior of the marginal model, and its exact gradient, from one pass."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from unguess.engine.grids import Quadrature
from unguess.engine.passes import Likelihoods, Sums
from unguess.engine.tables import blank_table, likelihoods_of
from unguess.estimation.items import HELD, OWN
from unguess.estimation.items.linear import SCRATCH_ROWS, linearise, tabulate
from unguess.estimation.items.settling import settle
from unguess.estimation.items.terms import ABILITY, IN_GRID, TRACE_ROWS
from unguess.estimation.layout import Layout
from unguess.estimation.packed import Packed
from unguess.estimation.penalty import Penalty
from unguess.estimation.warps import ability_moves
from unguess.model.curves import Curve
from unguess.runtime.arrays import Floats, Integers, Mask
from unguess.runtime.executors import executor, runs_of
from unguess.runtime.lanes import aligned, widened, zeros_apart

# Items are shared among threads in runs of about this many table cells.
_CELLS_A_TASK, _MOST_TASKS = 40_000, 8
_MOST_STEPS = 20


@dataclass(frozen=True, eq=False)
class Objective:
    packed: Packed
    used: Mask
    """The items of the data that the layout holds."""
    layout: Layout
    penalty: Penalty

    def at(self, vector: Floats, grid: Quadrature) -> "Point":
        return Point(self, vector, grid)

    @cached_property
    def places(self) -> Integers:
        return np.flatnonzero(self.used)

    @cached_property
    def surplus(self) -> Floats:
        return self.packed.surplus[self.used]

    @cached_property
    def limits(self) -> Floats:
        """For each place in the vector: its bounds, its walls and its stride."""
        return np.array([self.layout.lower, self.layout.upper, *self.penalty.walls, self.layout.stride])

    @cached_property
    def item_limits(self) -> Floats:
        """The same by item and value. One that is not each item's own has no room."""
        limits = np.tile(HELD, (len(self.places), len(OWN), 1))
        limits[:, self.layout.columns] = (
            self.limits[:, : self.layout.split].T.reshape(-1, len(limits), 5).swapaxes(0, 1)
        )
        limits[limits[:, :, 0] == limits[:, :, 1]] = HELD
        return limits

    def over_items(
        self,
        task: Callable[..., Any],
        ability: Floats,
        *common: Any,
        among: Integers | None = None,
        effort: int = 1,
    ) -> list[Any]:
        """`task(items, rows, places, *common)` for runs of the items. `rows` is a trace with these abilities.

        `effort` is about how many times the task goes over each item's curve.
        """
        size, items = len(ability), np.arange(len(self.places)) if among is None else among

        def traced(run: slice) -> Any:
            rows = aligned(TRACE_ROWS, widened(size))
            rows[ABILITY, :size], rows[IN_GRID, :size], rows[:, size:] = ability, 1, 0
            return task(items[run], rows, self.places, *common)

        if (tasks := min(len(items) * size * effort // _CELLS_A_TASK, _MOST_TASKS)) < 2:
            return [traced(slice(None))]
        return list(executor().nearby.map(traced, runs_of(len(items), tasks)))


class Point:
    """The objective at one vector. Given `sums`, its gradient is the complete-data one for those counts."""

    def __init__(
        self,
        objective: Objective,
        vector: Floats,
        grid: Quadrature,
        sums: Sums | None = None,
        centre: float | None = None,
    ) -> None:
        layout = objective.layout
        self.objective, self.layout, self.vector, self.grid = objective, layout, vector, grid
        self.population = layout.population_at(vector)
        self.ability = self.population.ability(grid.points)
        self.own, self.shape = layout.own_at(vector), layout.shape_at(vector)
        self.pull = objective.penalty.pull(vector)
        self.centre = self.pull[0] if centre is None else centre
        self.sums = sums or objective.packed.expect(self.likelihoods())
        self.log_likelihood = self.sums.log_likelihood
        if objective.packed.by_score:
            self.log_likelihood += float(objective.surplus @ np.where(objective.surplus, self.own[:, 0], 0))
        self._linearise()

    @cached_property
    def curve(self) -> Curve:
        """For what is done once; the steps of a fit use the compiled loops."""
        return self.layout.curve_at(self.vector, self.ability)

    @cached_property
    def wrongs(self) -> Floats:
        return self.sums.counts[self.objective.used, 0, : self.grid.size]

    @cached_property
    def rights(self) -> Floats:
        return self.sums.counts[self.objective.used, 1, : self.grid.size]

    @cached_property
    def posterior_variance(self) -> Floats:
        """Roughly, of a person near each point, in standard units."""
        stretch = self.population.by("standard", self.grid.points)
        mass = np.maximum(self.sums.mass[: self.grid.size], 1e-12)
        return 1 / (1 + self.information_by_point * stretch**2 / mass)

    def likelihoods(self) -> Likelihoods:
        objective, share = self.objective, self.population.guesser_share
        table = blank_table(objective.used, self.grid.size, neutral=1.0, spare=share > 0)
        objective.over_items(tabulate, self.ability, self.own, self.shape, table)
        weights, longest = self.grid.normal_weights, objective.packed.longest
        return likelihoods_of(table, weights, objective.used, longest, self.layout.items.chance, share)

    def _linearise(self) -> None:
        objective, layout, size = self.objective, self.layout, self.grid.size
        count, wanted = len(self.own), layout.wanted
        gradient, self.blocks = np.zeros((count, len(OWN) + 1)), np.zeros((count, len(OWN) + 1, len(OWN) + 1))
        """Each item's Fisher information, with its prior's, on the `wanted` of its values and the shape."""
        self.moves = ability_moves(layout.shared, self.population, self.grid)
        self.border = np.empty((len(self.moves.table), len(wanted), count))
        """The information between each of those moves and each parameter of each item."""

        def task(*arguments: Any) -> tuple[float, Floats]:
            scratch, by_point = aligned(SCRATCH_ROWS, widened(size)), zeros_apart(2, widened(size))
            arguments += scratch, by_point
            return linearise(*arguments), by_point[:, :size]

        given = (
            self.own,
            self.shape,
            self.sums.counts,
            objective.penalty.table,
            self.centre,
            wanted,
            *self.moves,
        )
        found = objective.over_items(task, self.ability, *given, gradient, self.blocks, self.border)
        priors, by_point = zip(*found, strict=True)
        self.value = self.log_likelihood + sum(priors) + objective.penalty.constant
        by_ability, self.information_by_point = reduce(add, by_point)

        gradient[:, 0] += objective.surplus
        shared = [gradient[:, column] @ layout.has_floor for column in wanted[len(layout.per_item) :]]
        shared += [by_ability @ self.population.by(name, self.grid.points) for name in layout.of_abilities]
        if "guesser_share" in layout.shared:
            share, mass = self.population.guesser_share, self.sums.mass
            shared.append(mass[size] / share - mass[:size].sum() / (1 - share))
        self.gradient = np.concatenate([gradient.T[layout.columns].ravel(), shared]) * layout.free

    def settled(
        self,
        own: Floats,
        enough: float,
        moved: tuple[Floats, Floats, float] | None = None,
        limits: Floats | None = None,
        among: Integers | None = None,
    ) -> tuple[Floats, float]:
        """Each item's own peak on these counts, from `own`; and the gain that a Newton step would have missed.

        `moved` gives another shape, other abilities for the points, and another centre. See `settle`.
        """
        own = own.copy()
        return own, self._settle(own, enough, _MOST_STEPS, among, moved, limits)[0]

    def heights(self, own: Floats, among: Integers | None = None) -> Floats:
        """Each item's expected log-likelihood and log prior, on these counts; −∞ for one not `among` those asked."""
        return self._settle(own, 0.0, 0, among)[1]

    def _settle(
        self, own: Floats, enough: float, steps: int, among: Any, moved: Any = None, limits: Any = None
    ) -> tuple[float, Floats]:
        objective, (shape, ability, centre) = self.objective, moved or (self.shape, self.ability, self.centre)
        bounds, heights = objective.item_limits if limits is None else limits, np.full(len(own), -np.inf)

        def task(*arguments: Any) -> float:
            arguments += (zeros_apart(4, 5, 4),)
            return settle(*arguments)

        given = own, shape, self.sums.counts, objective.penalty.table, centre, bounds, objective.surplus
        effort = 1 if among is None else 1 + steps // 2  # A search for other peaks starts from far away.
        found = objective.over_items(
            task, ability, *given, enough, steps, heights, among=among, effort=effort
        )
        return sum(found), heights
