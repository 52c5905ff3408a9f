"""One item's curve over the grid, and its prior."""

from typing import Any

from unguess.model.curves import LARGEST_LOGIT, answering, by_logit, faded, knowing, tilted
from unguess.model.priors import density_terms
from unguess.runtime.arrays import Flag, Floats
from unguess.runtime.compiled import compiled, formula
from unguess.runtime.elementary import exp, log
from unguess.runtime.lanes import LANES, load, prefetch, store

# The rows of a trace. The first two are given, and are 0 in the columns that only fill the last vector.
TRACE_ROWS = 8
ABILITY, IN_GRID, KNOWS, LACKS, GUESS, MISS, BY_FLOOR, BY_SHAPE = range(TRACE_ROWS)


@formula
def _odds(logit: Any) -> Any:
    return exp(min(max(logit, -LARGEST_LOGIT), LARGEST_LOGIT))


@compiled
def trace(own: Floats, shape: Floats, rows: Floats) -> None:
    """Fill the rows from which the curve and all its derivatives follow by a few products."""
    intercept, slope, floor, guess_slope, fade = own[0], own[1], own[2], shape[0], shape[1]
    tilts, fades = shape[2] != 0, shape[3] != 0
    for q in range(0, rows.shape[1], LANES):
        ability = load(rows, ABILITY, q)
        knows, lacks = knowing(_odds(slope * ability + intercept))
        guess, miss, by_floor, by_shape = floor, 1 - floor, 1.0, 0.0
        if tilts:
            guess, miss, by_floor, by_shape = tilted(floor, _odds(guess_slope * ability))
        elif fades:
            log_lacks = log(lacks)
            guess, miss, by_floor, by_shape = faded(floor, _odds((fade - 1) * log_lacks), log_lacks)
        store(rows, KNOWS, q, knows)
        store(rows, LACKS, q, lacks)
        store(rows, GUESS, q, guess)
        store(rows, MISS, q, miss)
        store(rows, BY_FLOOR, q, by_floor)
        store(rows, BY_SHAPE, q, by_shape)


@formula
def traced(rows: Floats, q: int, ceiling: float, fade: float) -> tuple[Any, Any, Any, Any]:
    """At one vector of points: right, wrong, and the derivatives of right by the logit and by the floor."""
    knows, lacks, guess = load(rows, KNOWS, q), load(rows, LACKS, q), load(rows, GUESS, q)
    right, wrong = answering(knows, lacks, guess, load(rows, MISS, q), ceiling)
    return right, wrong, by_logit(knows, lacks, guess, ceiling, fade), lacks * load(rows, BY_FLOOR, q)


@formula
def fetch_next(answers: Floats, q: int) -> None:
    """A wide test's tables outgrow the cache, and waiting for the next item's rows would take longer than the sums."""
    prefetch(answers, 2, q)
    prefetch(answers, 3, q)


@formula
def counted(counts: Floats, rows: Floats, q: int) -> tuple[Any, Any]:
    """One item's right and wrong answers at one vector of points. The guessers' column is left out."""
    return load(counts, 1, q) * load(rows, IN_GRID, q), load(counts, 0, q) * load(rows, IN_GRID, q)


@compiled
def add_prior(
    own: Floats, prior: Floats, centre: float, exact: Flag, gradient: Floats, block: Floats
) -> float:
    """Add the log prior's gradient and minus its Hessian (or, unless `exact`, a positive stand-in); return its value.

    `prior` has a `Density` for each of the item's values, the first being on the difficulty.
    """
    value = 0.0
    for k in range(1, 4):
        power, complement, precision, pulled = prior[k, 1], prior[k, 2], prior[k, 3], prior[k, 6]
        if power or complement or precision:
            log_density, rise, bend, pull = density_terms(
                own[k], power, complement, precision, prior[k, 4] + pulled * centre, prior[k, 5]
            )
            value += log_density
            gradient[k] += rise
            block[k, k] += bend if exact else max(bend, pull * (1 + pulled) / 2)
    precision = prior[0, 3]
    if precision:
        difficulty, unit = -own[0] / own[1], 1 / own[1]
        distance = difficulty - prior[0, 4]
        value -= precision * distance**2 / 2
        gradient[0] += precision * distance * unit
        gradient[1] += precision * distance * unit * difficulty
        precision *= unit**2
        cross = precision * (difficulty + exact * distance)
        block[0, 0] += precision
        block[0, 1] += cross
        block[1, 0] += cross
        block[1, 1] += precision * difficulty * (difficulty + 2 * exact * distance)
    return value
