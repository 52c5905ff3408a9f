"""Maximises Σ n_ij·ln σ(b_j − b_i), where n_ij persons were right on item i and wrong on item j."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unguess.data.steps import by_rows
from unguess.model.curves import LARGEST_LOGIT
from unguess.runtime.arrays import Floats, Mask

# In logits, whatever the size of the sample. Newton's method leaves an error of about its square.
_LAST_STEP = 1e-5
_MOST_STEPS = 100
# Up to this many items, the plain routines take less time than importing the better ones.
_FEW_ITEMS = 500
# A table of many items is far larger than the cache, so all is done to a few rows at a time.
_CELLS_A_TASK = 2**17


@dataclass(frozen=True, eq=False)
class PairFit:
    estimable: Mask
    """The items that have a finite estimate."""
    pairs: Floats
    """The counts n_ij among those."""
    estimates: Floats
    """Their difficulties, which sum to 0."""
    steps: int
    converged: bool

    @property
    def difficulty(self) -> Floats:
        """For all items; NaN where there is no estimate."""
        difficulty = np.full(len(self.estimable), np.nan)
        difficulty[self.estimable] = self.estimates
        return difficulty

    @cached_property
    def log_likelihood(self) -> float:
        def share(rows: slice) -> float:
            return float(np.vdot(self.pairs[rows], np.log(_contests(self.estimates, rows))))

        return sum(by_rows(share, self.pairs, _CELLS_A_TASK))

    def influence_tables(self) -> np.ndarray:
        """What a tile needs to find each person's influence, with zeros for the items without an estimate."""
        curvature = np.empty(self.pairs.shape)
        _linearise(_mirrored(self.pairs), self.estimates, curvature)
        inverse, places = _inverse(curvature), np.flatnonzero(self.estimable)
        source = self.estimable.cumsum() - 1  # An item without an estimate takes another's column, times 0.
        tables = np.zeros((2, len(self.estimable), len(self.estimable)), np.float32)

        def fill(rows: slice) -> None:
            for table, values in zip(tables, (_contests(self.estimates, rows), inverse[rows]), strict=True):
                table[places[rows]] = values.astype(np.float32).take(source, axis=1) * self.estimable

        by_rows(fill, inverse, _CELLS_A_TASK)
        return tables


def solve(pairs: Floats) -> PairFit:
    estimable = _estimable(pairs)
    if not estimable.any():
        return PairFit(estimable, np.zeros((0, 0)), np.zeros(0), 0, False)
    if not estimable.all():
        pairs = pairs[np.ix_(estimable, estimable)]
    met, wins, curvature = _mirrored(pairs), pairs.sum(axis=1), np.empty(pairs.shape)
    difficulty = np.log(pairs.sum(axis=0) / wins)
    steps, length = 0, np.inf
    while length > _LAST_STEP and steps < _MOST_STEPS:
        step = _solution(curvature, _linearise(met, difficulty, curvature) - wins)
        steps, length = steps + 1, float(step.max() - step.min())
        # A step shortened so never lowers a logistic likelihood, and no line search is needed.
        difficulty += step * (np.log1p(length) / length if length else 1)
    return PairFit(estimable, pairs, difficulty - difficulty.mean(), steps, length <= _LAST_STEP)


def placed(fit: PairFit, pairs: Floats) -> Floats:
    """Difficulties to score with. An item that wins or loses every pair gets half a pair against it."""
    difficulty = fit.difficulty
    if not fit.estimable.all():
        rest = np.ix_(~fit.estimable, fit.estimable)
        won, lost = pairs[rest], pairs.T[rest]
        met = won + lost
        beside = fit.estimates + np.log((lost + 0.5) / (won + 0.5))
        difficulty[~fit.estimable] = np.vecdot(met, beside) / np.where(
            met.any(axis=1), met.sum(axis=1), np.nan
        )
    return difficulty


def _mirrored(table: Floats) -> Floats:
    """The table plus its transpose."""
    both = np.empty(table.shape)
    by_rows(lambda rows: np.add(table[rows], table[:, rows].copy().T, out=both[rows]), table, _CELLS_A_TASK)
    return both


def _contests(difficulty: Floats, rows: slice) -> Floats:
    """At [i, j], the probability that i is the right one, if only one of i and j is."""
    hardness = np.exp(difficulty.clip(-LARGEST_LOGIT, LARGEST_LOGIT))
    both = hardness + hardness[rows, None]
    return np.divide(hardness, both, out=both)


def _linearise(met: Floats, difficulty: Floats, curvature: Floats) -> Floats:
    """Each item's expected wins. `curvature` becomes minus the Hessian, plus a constant that only fixes the origin."""
    expected_wins, diagonal = np.empty((2, len(met)))

    def fill(rows: slice) -> None:
        expected = _contests(difficulty, rows)
        block = np.subtract(expected, 1, out=curvature[rows])
        expected *= met[rows]
        block *= expected
        expected_wins[rows], diagonal[rows] = expected.sum(axis=1), -block.sum(axis=1)

    by_rows(fill, met, _CELLS_A_TASK)
    curvature += diagonal.sum() / len(met) ** 2
    curvature.flat[:: len(met) + 1] += diagonal
    return expected_wins


def _solution(curvature: Floats, gradient: Floats) -> Floats:
    if len(gradient) <= _FEW_ITEMS:
        return np.linalg.solve(curvature, gradient).astype(float, copy=False)
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import cg

    return cg(curvature, gradient, rtol=1e-6, M=diags_array(1 / curvature.diagonal()))[0]


def _inverse(curvature: Floats) -> Floats:
    if len(curvature) <= _FEW_ITEMS:
        return np.linalg.inv(curvature).astype(float, copy=False)
    from scipy.linalg import cholesky, lapack

    upper = lapack.dpotri(cholesky(curvature.T, overwrite_a=True, check_finite=False), overwrite_c=True)[0]
    upper.flat[:: len(upper) + 1] /= 2
    return _mirrored(upper.T)


def _estimable(pairs: Floats) -> Mask:
    """The best-connected item, and all that chains of wins lead to from it and back from."""
    beats = pairs > 0
    hub = np.minimum(beats.sum(axis=0), beats.sum(axis=1)).argmax()
    joined = _reached(beats, hub) & _reached(beats.T, hub)
    return joined & (joined.sum() > 1)


def _reached(edges: Mask, start: np.integer) -> Mask:
    reached = newest = np.arange(len(edges)) == start
    while newest.any() and not reached.all():
        newest = edges[newest].any(axis=0) & ~reached
        reached = reached | newest
    return reached
