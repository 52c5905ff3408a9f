"""Where a fit starts."""

import math
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from unguess.engine.blocks import Block
from unguess.engine.passes import person_sums
from unguess.engine.tables import table_of
from unguess.estimation.packed import Packed
from unguess.model.curves import ITEM_PARAMETERS, ItemParameters
from unguess.model.population import Population
from unguess.model.presets import Model
from unguess.runtime.arrays import Floats, Mask

# Raw scores that vary less than this many times chance give too weak a hint to start from. Every
# likelihood is level at an SD of 0, and a fit that began near there might never leave.
_CLEAR = 1.5


def from_proportions(
    model: Model, packed: Packed, used: Mask, chance: Floats
) -> tuple[ItemParameters, Population]:
    """Curves of one slope that give each item its observed proportion."""
    counts = packed.item_counts[used]
    right = (counts[:, 1] + 0.5) / (counts.sum(axis=1) + 1)
    floor = _floors(model, right, chance)
    ceiling = 1 - (1 - right) / 10 if model.free_ceilings else 1
    fade = 15.0 if model.fade == "estimate" else model.fade or 1.0
    lowest = floor * (fade == 1)
    known = ((right - lowest) / (ceiling - lowest)).clip(np.minimum(right, 0.04), 1 - 1e-6)
    measured = _from_raw_scores(packed, used, right) if packed.by_score else None
    spread, flatter = measured or _assumed(lowest)
    intercept = np.log(known / (1 - known)) * flatter
    slope, sd = (spread, 1.0) if model.free_slopes else (1.0, spread)
    items = ItemParameters.of(-intercept / slope, slope, floor, ceiling, chance)
    return replace(items, fade=fade), Population(sd=sd, guesser_share=0.05 * model.guessers)


def _assumed(floor: Floats) -> tuple[float, float]:
    """The SD of the logits, and how many times flatter a logistic curve is when averaged over them."""
    spread = 1 + 1.5 * float(floor.mean())
    return spread, math.sqrt(1 + 0.39 * spread**2)


def _from_raw_scores(packed: Packed, used: Mask, right: Floats) -> tuple[float, float] | None:
    """The same two, from how much more the raw scores vary than independent answers would.

    Two items covary by about (SD / flatter)² times the product of their variances. The share of an
    item's own variance that this leaves is 1 / flatter.
    """
    variance = right * (1 - right)
    if_wrong, if_right = (np.array([answer - right, variance, variance**2]).T for answer in (0, 1))
    table = table_of(if_wrong, if_right, used)
    observed, independent, all_pairs, own_pairs = reduce(add, packed.over_blocks(_moments, table))
    if observed < _CLEAR * independent:
        return None
    if all_pairs < 1.5 * own_pairs:  # Hardly anyone answered two items.
        return None
    shared = (observed - independent) / (all_pairs - own_pairs)
    flatter = 1 / max(1 - shared * own_pairs / independent, 0.3)
    return min(math.sqrt(shared) * flatter, 6), flatter


def _moments(block: Block, table: Floats) -> Any:
    """Summed over persons: the squared residual, the sum of the variances, its square, and the sum of their squares."""
    moments = np.zeros(4)
    for persons, sums in person_sums(block, table):
        plain, squares = block.weight[persons] @ sums, block.weight[persons] @ sums**2
        moments += squares[0], plain[1], squares[1], plain[2]
    return moments


def _floors(model: Model, right: Floats, chance: Floats) -> Any:
    likely = np.where(np.isnan(chance), 0.2, chance)
    match model.floor:
        case "chance":
            return chance
        case "item":
            return np.minimum(0.8 * likely, 0.6 * right)
        case "common":
            return (likely > 0) * min(0.5 * float(likely.max()), 0.8 * float(np.quantile(right, 0.1)))
    return np.zeros(len(right))


def from_neighbour(
    model: Model, fresh: tuple[ItemParameters, Population], items: ItemParameters, population: Population
) -> tuple[ItemParameters, Population]:
    """What another fit to the same or similar data has learned, in this model's terms."""
    own, own_population = fresh
    # Flat and steep curves are places from which a fit could not come back.
    sound = np.isfinite(items.difficulty) & (items.slope > 0)
    slope = np.clip(np.where(sound, items.slope, 1) * population.sd, 0.2, 6)
    unit = 1.0 if model.free_slopes else float(np.exp(np.log(slope).mean()))
    same_floors = (model.floor != "none") == items.floor[items.usable].any() and (items.fade > 1) == (
        own.fade > 1
    )
    if not same_floors:
        gain = own.slope[0] * own_population.sd
        slope, unit = (slope * gain, unit) if model.free_slopes else (slope, unit * gain)
        intercept = -own.slope * own.difficulty * np.sqrt((1 + 0.39 * slope**2) / (1 + 0.39 * gain**2))
    else:
        reach = 4 + 2 * slope
        intercept = np.clip(items.slope * (population.mean - items.difficulty), -reach, reach)
        intercept = np.where(items.usable, intercept, -own.slope * own.difficulty)
        if model.floor in ("item", "common"):
            floor = np.clip(np.where(items.usable, items.floor, own.floor), 0.01, 0.9)
            own = replace(own, floor=floor * (own.chance != 0))
        if model.free_ceilings and (items.ceiling < 1).any():
            own = replace(own, ceiling=np.where(items.usable, items.ceiling, own.ceiling))
        own = replace(own, guess_slope=items.guess_slope * model.guess_slope)
        own = replace(own, fade=items.fade) if model.fade == "estimate" else own
    slope = slope if model.free_slopes else own.slope
    share = max(population.guesser_share, 0.01) if population.guesser_share else own_population.guesser_share
    start = Population(sd=unit, guesser_share=share * model.guessers, skew=population.skew * model.skewed)
    return replace(own, slope=slope, difficulty=-intercept / slope), start


def on_anchors(
    items: ItemParameters, population: Population, anchors: ItemParameters
) -> tuple[ItemParameters, Population]:
    """The anchors in their places, and all else moved to their origin."""
    held = anchors.usable
    comparable = held & (np.abs(anchors.difficulty) < 20)
    shift = float(np.median((anchors.difficulty - items.difficulty)[comparable])) if comparable.any() else 0.0
    moved = replace(items, difficulty=items.difficulty + shift)
    values = {name: np.where(held, getattr(anchors, name), getattr(moved, name)) for name in ITEM_PARAMETERS}
    return replace(anchors, **values, chance=items.chance), replace(population, mean=shift)
