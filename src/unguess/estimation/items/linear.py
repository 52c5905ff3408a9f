"""The table for a pass, and the gradient and Fisher information that follow from its counts."""

import numpy as np

from unguess.estimation.items.terms import (
    ABILITY,
    BY_SHAPE,
    KNOWS,
    LACKS,
    add_prior,
    counted,
    fetch_next,
    trace,
    traced,
)
from unguess.runtime.arrays import Floats, Integers
from unguess.runtime.compiled import compiled
from unguess.runtime.lanes import LANES, load, store, summed

# The rows of the scratch space, after the five derivatives of the curve.
SCRATCH_ROWS = 9
_WEIGHT, _RESIDUAL, _WITH_ABILITY, _CROSS = range(5, SCRATCH_ROWS)


@compiled
def tabulate(
    items: Integers, rows: Floats, places: Integers, own: Floats, shape: Floats, table: Floats
) -> None:
    """`places` has each item's row in the table."""
    for j in items:
        trace(own[j], shape, rows)
        answers, ceiling = table[places[j]], own[j, 3]
        for q in range(0, rows.shape[1], LANES):
            right, wrong, _, _ = traced(rows, q, ceiling, 1.0)
            fetch_next(answers, q)
            store(answers, 0, q, wrong)
            store(answers, 1, q, right)


@compiled
def linearise(
    items: Integers,
    rows: Floats,
    places: Integers,
    own: Floats,
    shape: Floats,
    counts: Floats,
    prior: Floats,
    centre: float,
    wanted: Integers,
    moves: Floats,
    spans: Integers,
    gradient: Floats,
    blocks: Floats,
    border: Floats,
    scratch: Floats,
    by_point: Floats,
) -> float:
    """Fill, for the `wanted` of each item's four values and the shape: the `gradient`, the information
    among them (`blocks`), and that between each and each of the `moves` of the abilities (`border`).

    Add to `by_point` the gradient and the information on each point's ability. Return the log prior.
    """
    value, size, guess_slope, fade, tilts = 0.0, rows.shape[1], shape[0], shape[1], shape[2] != 0
    for j in items:
        trace(own[j], shape, rows)
        answers, slope, ceiling = counts[places[j]], own[j, 1], own[j, 3]
        for q in range(0, size, LANES):
            right, wrong, by_intercept, by_floor = traced(rows, q, ceiling, fade)
            (rights, wrongs), ability = counted(answers, rows, q), load(rows, ABILITY, q)
            precision, by_shape = 1 / (right * wrong), load(rows, LACKS, q) * load(rows, BY_SHAPE, q)
            weight, residual = (rights + wrongs) * precision, (rights * wrong - wrongs * right) * precision
            by_ability = by_intercept * slope + by_shape * guess_slope
            fetch_next(answers, q)
            store(scratch, 0, q, by_intercept)
            store(scratch, 1, q, by_intercept * ability)
            store(scratch, 2, q, by_floor)
            store(scratch, 3, q, load(rows, KNOWS, q))
            store(scratch, 4, q, by_shape * ability if tilts else by_shape)
            store(scratch, _WEIGHT, q, weight)
            store(scratch, _RESIDUAL, q, residual)
            store(scratch, _WITH_ABILITY, q, weight * by_ability)
            store(by_point, 0, q, load(by_point, 0, q) + residual * by_ability)
            store(by_point, 1, q, load(by_point, 1, q) + weight * by_ability * by_ability)

        for index in range(len(wanted)):
            k, rise, square = wanted[index], 0.0, 0.0
            for q in range(0, size, LANES):
                by_this = load(scratch, k, q)
                rise += load(scratch, _RESIDUAL, q) * by_this
                square += load(scratch, _WEIGHT, q) * by_this * by_this
                store(scratch, _CROSS, q, load(scratch, _WITH_ABILITY, q) * by_this)
            gradient[j, k], blocks[j, k, k] = summed(rise), summed(square)
            for move in range(len(moves)):
                product = 0.0
                for q in range(spans[move, 0], spans[move, 1], LANES):
                    product += load(scratch, _CROSS, q) * load(moves, move, q)
                border[move, index, j] = summed(product)
            for earlier in range(index):
                other, product = wanted[earlier], 0.0
                for q in range(0, size, LANES):
                    product += load(scratch, _WEIGHT, q) * load(scratch, k, q) * load(scratch, other, q)
                blocks[j, k, other] = blocks[j, other, k] = summed(product)
        value += add_prior(own[j], prior[j], centre, np.bool_(False), gradient[j], blocks[j])
    return value
