"""The information that is lost because abilities are not known: Σ Var(complete-data score | answers).

Scores are smooth in ability, so the first few of each posterior's own orthogonal polynomials hold
all of that variance, and each adds one matrix product. More are taken until one adds nothing.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from unguess.data.responses import Responses
from unguess.engine.blocks import alike, bare_parts, pack
from unguess.engine.passes import Likelihoods, person_sums, posteriors
from unguess.engine.tables import table_of
from unguess.estimation.objective import Point
from unguess.estimation.outer import DenseOuter, Outer, SparseOuter
from unguess.runtime.arrays import Floats, Integers, Mask
from unguess.runtime.executors import executor
from unguess.runtime.progress import tracked

_PERSONS_AT_ONCE, _CELLS_AT_ONCE = 2048, 1_000_000
_NEGLIGIBLE_SHARE = 5e-5
# For one who saw at most this share of the items, products are taken over the responses alone.
_SPARSE_SHARE = 0.1
# Past this many responses a person, what is lost all but cancels the rest, and needs double precision.
_MOST_FOR_SINGLES = 100


def missing_information(point: Point, source: Any) -> Floats:
    parts = executor().map(_of_part, bare_parts(source), _Scores.at(point))
    return reduce(add, tracked(parts, "Standard errors", point.objective.packed.n_parts))


class _Scores(NamedTuple):
    """What each answer adds to the complete-data score, at each point."""

    likelihoods: Likelihoods
    points: Floats
    used: Mask
    by_item: Floats
    """As `outer` wants it."""
    shared: list[Floats]
    guesser_share: float
    by_score: bool

    @classmethod
    def at(cls, point: Point) -> "_Scores":
        curve, layout, used, packed = point.curve, point.layout, point.objective.used, point.objective.packed
        points, population = point.grid.points, point.population

        def answers(derivative: Floats) -> tuple[Floats, Floats]:
            return -derivative / curve.wrong, derivative / curve.right

        own = np.array([answers(curve.by(name)) for name in layout.per_item])
        by_item = np.pad(own.transpose(3, 1, 0, 2).reshape(len(points), -1), ((0, 0), (0, 1)))
        if packed.longest <= _MOST_FOR_SINGLES and packed.n_persons > 3 * _PERSONS_AT_ONCE:
            by_item = (by_item.clip(-1e12, 1e12) * (np.abs(by_item) > 1e-12)).astype(np.float32)
        shared = [curve.by(name) * layout.has_floor[:, None] for name in layout.of_curves]
        shared += [curve.by("ability") * population.by(name, points) for name in layout.of_abilities]
        tables = [table_of(*answers(derivative), used) for derivative in shared]
        return cls(
            point.likelihoods(), points, used, by_item, tables, population.guesser_share, packed.by_score
        )


def _of_part(part: Responses, scores: _Scores) -> Floats:
    kinds = alike(part, scores.by_score)
    block, size, share = pack(part, kinds), len(scores.points), scores.guesser_share
    posterior = np.concatenate([found for _, found in posteriors(block, scores.likelihoods, among=size)])
    shared = [
        np.concatenate([sums[:, :size] for _, sums in person_sums(block, table)]) for table in scores.shared
    ]
    total = np.zeros((scores.by_item.shape[1] // 2 + len(shared) + bool(share),) * 2)
    for outer_of, these in _batches(part.lengths[kinds.first] / scores.used.sum(), len(total)):
        outer = outer_of(part.take(kinds.first[these]), scores.used, scores.by_item, total)
        guesser = posterior[these, size] if share else np.zeros(len(these))
        by_shared = [sums[these] for sums in shared]
        _add(outer, posterior[these, :size], guesser, block.weight[these], by_shared, scores)
    return total


def _batches(seen: Floats, parameters: int) -> Iterator[tuple[Callable[..., Outer], Integers]]:
    """The persons, some at a time, by the share of the items that each has `seen`."""
    sparse = seen <= _SPARSE_SHARE
    fitting = int(_CELLS_AT_ONCE / (seen.max(where=sparse, initial=0) * parameters + 1) ** 2)
    for outer_of, chosen, step in (
        (SparseOuter, np.flatnonzero(sparse), min(fitting + 1, _PERSONS_AT_ONCE)),
        (DenseOuter, np.flatnonzero(~sparse), _PERSONS_AT_ONCE),
    ):
        yield from ((outer_of, chosen[start : start + step]) for start in range(0, len(chosen), step))


def _add(
    outer: Outer,
    of_ability: Floats,
    guesser: Floats,
    weight: Floats,
    shared: list[Floats],
    scores: _Scores,
) -> None:
    share = scores.guesser_share

    def along(contrast: Floats, by_share: Floats) -> Floats:
        return outer.add(contrast, [np.vecdot(contrast, sums) for sums in shared] + [by_share] * bool(share))

    if share:
        between = np.sqrt(weight * guesser * (1 - guesser))
        along(of_ability * between[:, None], -between / (share * (1 - share)))
    within, found = np.sqrt(weight * (1 - guesser))[:, None], np.zeros(len(outer.total))
    for contrast in _polynomials(of_ability, scores.points):
        found += (term := along(contrast * within, np.zeros(len(weight))))
        if (term <= _NEGLIGIBLE_SHARE * found).all():
            break
    outer.close()


def _polynomials(posterior: Floats, points: Floats) -> Iterator[Floats]:
    """Each posterior times its own orthonormal polynomials of degree 1 and up."""
    root = np.sqrt(posterior)
    basis = [root]
    for degree in range(1, min(len(points), 25)):
        raised = points * basis[-1]
        # In exact arithmetic the last two would do; at high degrees rounding brings the others back.
        for earlier in reversed(basis[-2:] if degree < 7 else basis):
            raised -= np.vecdot(earlier, raised)[:, None] * earlier
        norm = np.sqrt(np.vecdot(raised, raised))[:, None]
        basis.append(raised * ((norm > 1e-7) / np.maximum(norm, 1e-7)))
        yield basis[-1] * root
