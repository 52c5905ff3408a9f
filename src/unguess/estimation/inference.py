"""Standard errors, intervals and tests for a solution."""

import math
from dataclasses import replace

import numpy as np

from unguess.estimation.information import Covariance, covariance
from unguess.estimation.marginal import Problem, Solution
from unguess.estimation.objective import Objective
from unguess.estimation.optimiser import climb
from unguess.model.population import reported_sd
from unguess.model.presets import MODELS
from unguess.runtime.arrays import Floats, Mask
from unguess.scale.record import Z_95, Estimate

_USELESS_ERROR = 10


def standard_errors(
    problem: Problem, solution: Solution
) -> tuple[dict[str, Floats], dict[str, Mask], Covariance]:
    """The item table's `_se` columns, the flags that explain their gaps, and the covariance."""
    point = solution.point
    layout, vector = point.layout, point.vector
    inside = (vector > layout.lower) & (vector < layout.upper)
    moving = layout.free & inside
    layout.runs(moving)[: 1 + solution.model.free_slopes, solution.unbounded] = False
    found = covariance(point, problem.data, moving)

    variances = dict(zip(layout.per_item, np.einsum("jkk->kj", found.by_item), strict=True))
    items = layout.items_at(vector)
    chain = np.zeros((len(items), len(layout.per_item)))
    chain[:, 0] = -1 / items.slope
    if solution.model.free_slopes:
        chain[:, 1] = -np.where(solution.unbounded, 0, items.difficulty) / items.slope
    variances["intercept"] = np.einsum("jk,jkl,jl->j", chain, found.by_item, chain)
    if "floor" in layout.shared:
        variances["floor"] = layout.has_floor * found.shared[layout.shared.index("floor")]

    errors = {
        f"{'difficulty' if name == 'intercept' else name}_se": np.sqrt(
            np.where(variance > 0, variance, np.nan)
        )
        for name, variance in variances.items()
    }
    stopped = (layout.runs(layout.free & ~inside)[1 + solution.model.free_slopes :]).any(axis=0)
    if "floor" in layout.shared and not inside[layout.place("floor")]:
        stopped |= layout.has_floor
    unknown = np.isnan(found.by_item).any(axis=(1, 2))
    flags = {
        "imprecise": solution.spread(errors["difficulty_se"] > _USELESS_ERROR, False),
        "at_bound": solution.spread(stopped, False),
        "no_standard_error": solution.spread(unknown, False),
    }
    return {name: solution.spread(values, np.nan) for name, values in errors.items()}, flags, found


def shared_estimates(problem: Problem, solution: Solution, variances: Floats) -> dict[str, Estimate]:
    layout, estimates = solution.point.layout, {}
    for name, variance in zip(layout.shared, variances, strict=True):
        value = float(solution.point.vector[layout.place(name)])
        estimate = Estimate(value)
        if variance > 0:
            se, place = math.sqrt(variance), layout.place(name)
            low, high = np.clip(
                [value - Z_95 * se, value + Z_95 * se], layout.lower[place], layout.upper[place]
            )
            estimate = Estimate(value, se, float(low), float(high))
        if name == "sd":
            estimate = replace(
                estimate, value=reported_sd(value), low=estimate.low and reported_sd(estimate.low)
            )
        if name == "guesser_share":
            estimate = _guesser_share(solution, estimate.se)
        if name == "guess_slope":
            p_value = guess_slope_test(problem, solution)
            estimate = Estimate(None) if p_value is None else replace(estimate, p_value=p_value)
        estimates[f"ability_{name}" if name in ("mean", "sd") else name] = estimate
    return estimates


def guess_slope_test(problem: Problem, solution: Solution) -> float | None:
    """The likelihood-ratio p-value of α = 0, or None if there is no floor for α to act on."""
    from scipy.special import chdtrc

    priors = replace(solution.priors, floor=None)
    rasch = problem.solve(MODELS["rasch"], priors)
    level = problem.solve(replace(solution.model, guess_slope=False), priors)
    start = level.parameters(problem.data.chance), level.population
    # From both sides, since α has a peak of its own where the floors are weak.
    starts = [start, (solution.parameters(problem.data.chance), solution.population)]
    tilted = max(problem.solve(solution.model, priors, start).point.value for start in starts)

    floors = np.count_nonzero(solution.point.layout.has_floor)
    if chdtrc(floors + 1, 2 * max(tilted - rasch.point.value, 0)) > 0.01:
        return None
    return float(chdtrc(1, 2 * max(tilted - level.point.value, 0)))


def _guesser_share(solution: Solution, se: float | None) -> Estimate:
    """A profile-likelihood interval, which stays right next to a share of 0, and the test of that share."""
    share, persons = solution.population.guesser_share, solution.point.objective.packed.n_persons
    at_none = _root_deviance(solution, 1e-12) if share else 0.0
    guess = Z_95 * (se or 0) + 2 / persons
    low = _profile_end(solution, max(share - guess, share / 3)) if at_none > Z_95 else 0.0
    # On the boundary, the statistic is 0 half of the time and χ² otherwise.
    p_value = math.erfc(at_none / math.sqrt(2)) / 2 if share else 1.0
    return Estimate(share, se, low, _profile_end(solution, min(share + guess, 0.98)), p_value)


def _profile_end(solution: Solution, trial: float) -> float:
    """The root of the deviance is nearly linear in the root of the share, so a few secants find the end."""
    centre = math.sqrt(solution.population.guesser_share)
    for _ in range(6):
        ratio = Z_95 / max(_root_deviance(solution, trial), Z_95 / 4)
        trial = min(max(centre + (math.sqrt(trial) - centre) * ratio, 1e-6) ** 2, 0.98)
        if abs(ratio - 1) < 0.03:
            break
    return trial


def _root_deviance(solution: Solution, share: float) -> float:
    point = solution.point
    layout = point.layout.holding("guesser_share", share)
    objective = Objective(point.objective.packed, point.objective.used, layout, point.objective.penalty)
    return math.sqrt(2 * max(point.value - climb(objective, point.vector, 1e-3).point.value, 0))
