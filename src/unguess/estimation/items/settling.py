"""Takes each item to its own peak.

Items with little information sit on long curved ridges that take many steps. With the counts
held, those steps need no pass and touch no other item.
"""

from typing import Any

import numpy as np

from unguess.estimation.items.terms import (
    ABILITY,
    BY_FLOOR,
    GUESS,
    KNOWS,
    LACKS,
    add_prior,
    counted,
    fetch_next,
    trace,
    traced,
)
from unguess.runtime.arrays import Floats, Integers
from unguess.runtime.compiled import compiled, formula
from unguess.runtime.elementary import log
from unguess.runtime.lanes import LANES, load, summed


@formula
def stride_at(value: Any, stride: Any) -> Any:
    """The stride of a value that has a wide range grows with it."""
    return stride + 0.5 * np.abs(value) * (stride >= 0.5)


@formula
def room(value: Any, limits: Floats) -> tuple[Any, Any]:
    """How far one step may go, down and up. `limits` holds the bounds, the walls and the stride.

    A bound may be reached; a wall, where a prior's density falls to zero, only approached.
    """
    lower, upper, below, above, stride = limits[0], limits[1], limits[2], limits[3], limits[4]
    stride = stride_at(value, stride)
    down = np.minimum(np.minimum(value - lower, 0.85 * (value - below)), stride)
    return down, np.minimum(np.minimum(upper - value, 0.85 * (above - value)), stride)


@compiled
def settle(
    items: Integers,
    rows: Floats,
    places: Integers,
    own: Floats,
    shape: Floats,
    counts: Floats,
    prior: Floats,
    centre: float,
    limits: Floats,
    surplus: Floats,
    enough: float,
    most_steps: int,
    values: Floats,
    scratch: Floats,
) -> float:
    """Move `own` by guarded Newton steps until less than `enough` is left to gain on each item.

    Return the gain that a single Newton step would not have foreseen. With no steps, only fill `values`.
    """
    unforeseen, exact = 0.0, np.bool_(True)
    best, trial, factors, step = scratch[0], scratch[1], scratch[2], scratch[3, 0]
    at = scratch[3, 1]
    size: Any
    for j in items:
        if most_steps and not (limits[j, 0, 0] < limits[j, 0, 1]):
            continue
        answers, height, reach, foreseen, size = counts[places[j]], -np.inf, 1.0, 0.0, np.int64(1)
        for k in range(4):
            at[k], step[k], size = own[j, k], 0.0, k + 1 if limits[j, k, 0] < limits[j, k, 1] else size
        for taken in range(most_steps + 1):
            trace(at, shape, rows)
            if most_steps:
                _derivatives(at[3], shape[1], size, answers, rows, trial)
            trial[4, 0] += surplus[j]
            value = add_prior(at, prior[j], centre, exact, trial[4], trial)
            if taken or not most_steps:
                value += _log_likelihood(at[3], answers, rows) + (surplus[j] and surplus[j] * at[0])
            if value > height:
                unforeseen += max(value - height - foreseen, 0) if taken else 0.0
                best, trial, height, reach = trial, best, value, min(2 * reach, 1.0)
                for k in range(4):
                    own[j, k] = at[k]
            else:
                reach /= 4
            if not most_steps:
                break
            gain, length, concave = _newton(own[j], best, limits[j], size, reach, factors, step)
            if prior[j, 0, 3]:  # Near a slope of 0, a prior on the difficulty makes any step a long one.
                length = max(length, abs(step[1] / own[j, 1]))
            # A short step in a concave place needs no check. On a plateau, gains are tiny at first and grow.
            if gain * min(length, 1) ** 2 < enough and concave and length < 0.2:
                for k in range(4):
                    own[j, k] += step[k]
                break
            if gain < (enough if concave else 1e-4 * enough):
                break
            if not taken:
                height += _log_likelihood(at[3], answers, rows) + (surplus[j] and surplus[j] * at[0])
                foreseen = 2 * gain
            else:
                foreseen = 0.0
            for k in range(4):
                at[k] = own[j, k] + step[k]
        values[j] = height
    return unforeseen


@compiled
def _log_likelihood(ceiling: float, answers: Floats, rows: Floats) -> float:
    total = 0.0
    for q in range(0, rows.shape[1], LANES):
        (right, wrong, _, _), (rights, wrongs) = traced(rows, q, ceiling, 1.0), counted(answers, rows, q)
        total += rights * log(right) + wrongs * log(wrong)
    return summed(total)


@compiled
def _derivatives(ceiling: float, fade: float, size: int, answers: Floats, rows: Floats, out: Floats) -> None:
    """For the first `size` values, the lower half of minus the Hessian in `out`, and the gradient in its last row.

    In the names, d is the intercept, a the slope, c the floor and u the ceiling.
    """
    d = a = c = u = dd = da = aa = dc = ac = cc = du = au = cu = uu = 0.0
    for q in range(0, rows.shape[1], LANES):
        (right, wrong, by_d, by_c), (rights, wrongs) = (
            traced(rows, q, ceiling, fade),
            counted(answers, rows, q),
        )
        knows, lacks, theta = load(rows, KNOWS, q), load(rows, LACKS, q), load(rows, ABILITY, q)
        fetch_next(answers, q)
        precision = 1 / (right * wrong)
        of_right, of_wrong = rights * wrong * precision, wrongs * right * precision
        residual, weight = of_right - of_wrong, (of_right * wrong + of_wrong * right) * precision
        spread = residual * knows * lacks
        by_dd = (weight * by_d - residual * (lacks - knows)) * by_d
        by_dd -= spread * knows * load(rows, GUESS, q) * (fade * (fade - 1))
        d, a = d + residual * by_d, a + residual * by_d * theta
        dd, da, aa = dd + by_dd, da + by_dd * theta, aa + by_dd * theta * theta
        if size > 2:
            by_dc = weight * by_d * by_c + spread * load(rows, BY_FLOOR, q) * fade
            c, dc, ac, cc = c + residual * by_c, dc + by_dc, ac + by_dc * theta, cc + weight * by_c * by_c
        if size > 3:
            by_du = weight * by_d * knows - spread
            u, du, au = u + residual * knows, du + by_du, au + by_du * theta
            cu, uu = cu + weight * by_c * knows, uu + weight * knows * knows
    out[4, 0], out[0, 0] = summed(d), summed(dd)
    out[4, 1], out[1, 0], out[1, 1] = summed(a), summed(da), summed(aa)
    if size > 2:
        out[4, 2], out[2, 0], out[2, 1], out[2, 2] = summed(c), summed(dc), summed(ac), summed(cc)
    if size > 3:
        out[4, 3], out[3, 3] = summed(u), summed(uu)
        out[3, 0], out[3, 1], out[3, 2] = summed(du), summed(au), summed(cu)


@compiled
def _newton(
    own: Floats, terms: Floats, limits: Floats, size: int, reach: float, factors: Floats, step: Floats
) -> tuple[float, float, bool]:
    """Fill a step within `reach` of the room; return its gain, its length in strides, and whether the place is concave.

    Damping by |gradient| / room keeps a step in its room and vanishes at a peak (Coleman and Li).
    """
    gradient, damping = terms[4], factors[4]
    for k in range(size):
        down, up = room(own[k], limits[k])
        space = reach * (down if gradient[k] < 0 else up)
        damping[k] = abs(gradient[k]) / space + 1e-14 if space > 1e-13 else 1e100
    gain = length = 0.0
    concave = True
    for _ in range(3):
        # LDLᵀ with each pivot made positive, so that the step goes uphill.
        for k in range(size):
            step[k] = gradient[k]
            for column in range(k + 1):
                entry = terms[k, column]
                for earlier in range(column):
                    entry -= factors[k, earlier] * factors[column, earlier] * factors[earlier, earlier]
                if column < k:
                    factors[k, column] = entry / factors[column, column]
                    step[k] -= factors[k, column] * step[column]
                else:
                    concave &= entry > 0 or damping[k] > 1e99
                    factors[k, k] = abs(entry) + damping[k]
        for k in range(size - 1, -1, -1):
            step[k] /= factors[k, k]
            for later in range(k + 1, size):
                step[k] -= factors[later, k] * step[later]

        # One that the others push out of its room is held back, and they are solved again.
        gain, length, inside = 0.0, 0.0, True
        for k in range(size):
            down, up = room(own[k], limits[k])
            space = reach * (down if step[k] < 0 else up)
            if damping[k] > 1e99:
                step[k] = 0.0
            elif abs(step[k]) > space:
                inside = False
                damping[k] = (
                    damping[k] + factors[k, k] * (abs(step[k]) / space - 1) if space > 1e-13 else 1e100
                )
                step[k] = np.sign(step[k]) * space
            gain, length = gain + step[k] * gradient[k] / 2, max(length, abs(step[k]) / limits[k, 4])
        if inside:
            break
    return abs(gain), length, concave
