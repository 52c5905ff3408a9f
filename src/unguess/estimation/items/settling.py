"""Takes each item to its own peak.

Items with little information sit on long curved ridges that take many steps. With the counts
held, those steps need no pass and touch no other item.
"""

from typing import Any

import numpy as np

from unguess.estimation.items.terms import BY_FLOOR, GUESS, KNOWS, LACKS, add_prior, trace, traced
from unguess.runtime.arrays import Floats, Integers
from unguess.runtime.compiled import compiled, formula
from unguess.runtime.elementary import log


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
    places: Integers,
    own: Floats,
    prior: Floats,
    limits: Floats,
    surplus: Floats,
    values: Floats,
    shape: Floats,
    ability: Floats,
    counts: Floats,
    centre: float,
    enough: float,
    most_steps: int,
    rows: Floats,
    scratch: Floats,
) -> float:
    """Move `own` by guarded Newton steps until less than `enough` is left to gain on each item.

    Return the gain that a single Newton step would not have foreseen. With no steps, only fill `values`.
    """
    unforeseen, exact = 0.0, np.bool_(True)
    best, trial, factors, step = scratch[0], scratch[1], scratch[2], scratch[3, 0]
    at = scratch[3, 1]
    for j in range(len(own)):
        if most_steps and not (limits[j, 0, 0] < limits[j, 0, 1]):
            continue
        wrongs, rights = counts[places[j], 0], counts[places[j], 1]
        height, reach, foreseen = -np.inf, 1.0, 0.0
        for k in range(4):
            at[k] = own[j, k]
        for taken in range(most_steps + 1):
            trace(at, shape, ability, rows)
            _derivatives(at[3], shape[1], ability, wrongs, rights, rows, trial)
            trial[4, 0] += surplus[j]
            value = add_prior(at, prior[j], centre, exact, trial[4], trial)
            if taken:
                value += _log_likelihood(at[3], wrongs, rights, rows) + (surplus[j] and surplus[j] * at[0])
            if value > height:
                unforeseen += max(value - height - foreseen, 0) if taken else 0.0
                best, trial, height, reach = trial, best, value, min(2 * reach, 1.0)
                for k in range(4):
                    own[j, k] = at[k]
            else:
                reach /= 4
            gain, length, concave = _newton(own[j], best, limits[j], reach, factors, step)
            if prior[j, 0, 3]:  # Near a slope of 0, a prior on the difficulty makes any step a long one.
                length = max(length, abs(step[1] / own[j, 1]))
            # A short step in a concave place needs no check. On a plateau, gains are tiny at first and grow.
            if most_steps and (gain * min(length, 1) ** 2 < enough and concave and length < 0.2):
                for k in range(4):
                    own[j, k] += step[k]
                break
            if most_steps and gain < (enough if concave else 1e-4 * enough):
                break
            if not taken:
                height += _log_likelihood(at[3], wrongs, rights, rows) + (surplus[j] and surplus[j] * at[0])
                foreseen = 2 * gain
            else:
                foreseen = 0.0
            for k in range(4):
                at[k] = own[j, k] + step[k]
        values[j] = height
    return unforeseen


@compiled
def _log_likelihood(ceiling: float, wrongs: Floats, rights: Floats, rows: Floats) -> float:
    total = 0.0
    for q in range(rows.shape[1]):
        right, wrong, _, _ = traced(rows, q, ceiling, 1.0)
        total += rights[q] * log(right) + wrongs[q] * log(wrong)
    return total


@compiled
def _derivatives(
    ceiling: float, fade: float, ability: Floats, wrongs: Floats, rights: Floats, rows: Floats, out: Floats
) -> None:
    """Minus the Hessian in the first four rows of `out` and the gradient in the fifth.

    In the names, d is the intercept, a the slope, c the floor and u the ceiling.
    """
    d = a = c = u = dd = da = aa = dc = ac = cc = du = au = cu = uu = 0.0
    for q in range(len(ability)):
        right, wrong, by_d, by_c = traced(rows, q, ceiling, fade)
        knows, lacks, theta = rows[KNOWS, q], rows[LACKS, q], ability[q]
        precision = 1 / (right * wrong)
        of_right, of_wrong = rights[q] * wrong * precision, wrongs[q] * right * precision
        residual, weight = of_right - of_wrong, (of_right * wrong + of_wrong * right) * precision
        spread = residual * knows * lacks
        by_dd = (weight * by_d - residual * (lacks - knows)) * by_d - spread * knows * rows[
            GUESS, q
        ] * fade * (fade - 1)
        by_dc = weight * by_d * by_c + spread * rows[BY_FLOOR, q] * fade
        by_du = weight * by_d * knows - spread
        d, a, c, u = (
            d + residual * by_d,
            a + residual * by_d * theta,
            c + residual * by_c,
            u + residual * knows,
        )
        dd, da, aa = dd + by_dd, da + by_dd * theta, aa + by_dd * theta * theta
        dc, ac, du, au = dc + by_dc, ac + by_dc * theta, du + by_du, au + by_du * theta
        cc, cu, uu = cc + weight * by_c * by_c, cu + weight * by_c * knows, uu + weight * knows * knows
    for k, row in enumerate(
        ((dd, da, dc, du), (da, aa, ac, au), (dc, ac, cc, cu), (du, au, cu, uu), (d, a, c, u))
    ):
        out[k, 0], out[k, 1], out[k, 2], out[k, 3] = row


@compiled
def _newton(
    own: Floats, terms: Floats, limits: Floats, reach: float, factors: Floats, step: Floats
) -> tuple[float, float, bool]:
    """Fill a step within `reach` of the room; return its gain, its length in strides, and whether the place is concave.

    Damping by |gradient| / room keeps a step in its room and vanishes at a peak (Coleman and Li).
    """
    gradient, damping, size = terms[4], factors[4], 1
    for k in range(4):
        down, up = room(own[k], limits[k])
        space = reach * (down if gradient[k] < 0 else up)
        damping[k], step[k] = abs(gradient[k]) / space + 1e-14 if space > 1e-13 else 1e100, 0.0
        size = k + 1 if limits[k, 0] < limits[k, 1] else size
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
