"""The one pass over the responses from which the item checks work.

Ability is judged without a model, by the rest score: how much better than the items' averages a
person did on their other items, per item. On a complete design this is the classical rest score,
rescaled; on booklets it allows for their difficulty.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unguess.data.responses import Responses
from unguess.runtime.arrays import Floats, Integers, Mask
from unguess.runtime.compiled import compiled
from unguess.runtime.executors import executor

# A prime, so that booklets handed out in rotation fill every row.
_SKETCH_ROWS = 127


@dataclass(frozen=True, eq=False)
class Tallies:
    sums: Floats
    """Shape (items, answers, 2, 4): counts, rest scores, their squares, and a weight on the ablest.

    Answer 0 is an omission and answer m + 1 is mark m; each is split into wrong and right.
    """
    sketch: Floats
    """Each item's residuals, folded into a few sums. Items that are alike have like columns."""

    @cached_property
    def n(self) -> Floats:
        return self._totals[:, 0]

    @cached_property
    def omitted(self) -> Floats:
        return self.sums[:, 0, 0, 0]

    @cached_property
    def key(self) -> tuple[Floats, Floats]:
        """The share of right answers to each item, and their correlation with the rest score."""
        share, correlation = self._describe(self.sums[:, :, 1].sum(axis=1, keepdims=True))
        return share[:, 0], correlation[:, 0]

    @cached_property
    def wrong_marks(self) -> tuple[Floats, Floats]:
        """The same for each wrong mark, with shape (items, marks)."""
        return self._describe(self.sums[:, 1:, 0])

    @cached_property
    def among_ablest(self) -> tuple[Floats, Floats]:
        """The weight of the key, and of each wrong mark, among persons about two SDs above the mean."""
        return self.sums[:, :, 1, 3].sum(axis=1), self.sums[:, 1:, 0, 3]

    @cached_property
    def _totals(self) -> Floats:
        return self.sums.sum(axis=(1, 2))

    def _describe(self, sums: Floats) -> tuple[Floats, Floats]:
        n, total, squares, _ = self._totals.T[:, :, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            share, mean = sums[..., 0] / n, total / n
            spread = (squares / n - mean**2) * share * (1 - share)
            correlation = (sums[..., 1] / n - share * mean) / np.sqrt(spread)
        return share, np.where(spread > 1e-14, correlation, np.nan)


def tally(data: Responses) -> Tallies:
    sums, sketch = _sum_parts(data, np.empty(0))
    return Tallies(sums[0], sketch)


def counts_by_group(data: Responses, cuts: Floats) -> Integers:
    """Responses by rest score between the cuts, with shape (items, answers, 2, groups)."""
    return np.moveaxis(_sum_parts(data, cuts)[0][..., 0], 0, -1).astype(np.int64)


def _sum_parts(data: Responses, cuts: Floats) -> tuple[Floats, Floats]:
    parts = executor().map(_tally_part, data.parts(), proportions(data.item_counts), cuts)
    sums, sketch = next(parts)
    for more_sums, more_sketch in parts:
        sums, sketch = sums + more_sums, sketch + more_sketch
    return sums, sketch


def proportions(item_counts: Integers) -> Floats:
    """The share of right answers to each item; NaN where it has no responses."""
    with np.errstate(invalid="ignore"):
        return item_counts[:, 1] / item_counts.sum(axis=1)


def _tally_part(part: Responses, p_correct: Floats, cuts: Floats) -> tuple[Floats, Floats]:
    sums = np.zeros((len(cuts) + 1, part.n_items, max(len(part.marks), 1) + 1, 2, 4))
    sketch = np.zeros((_SKETCH_ROWS, part.n_items))
    # Empty arrays stand for absent ones, so that the loop is compiled once.
    choice = np.empty(0, np.uint16) if part.choice is None else part.choice
    omitted = np.empty(0, bool) if part.omitted is None else part.omitted
    _add_up(part.offsets, part.item, part.correct, choice, omitted, p_correct, cuts, sums, sketch)
    return sums, sketch


@compiled
def _add_up(
    offsets: Integers,
    item: Integers,
    correct: Mask,
    choice: Integers,
    omitted: Mask,
    p_correct: Floats,
    cuts: Floats,
    sums: Floats,
    sketch: Floats,
) -> None:
    for person in range(len(offsets) - 1):
        start, stop = np.uint64(offsets[person]), np.uint64(offsets[person + 1])
        row, surplus = np.uint64(person % _SKETCH_ROWS), 0.0
        for response in range(start, stop):
            surplus += correct[response] - p_correct[item[response]]
        per_item = 1 / max(offsets[person + 1] - offsets[person] - 1, 1)
        for response in range(start, stop):
            this, right = item[response], np.uint8(correct[response])
            answer = np.uint32(choice[response] + 1 if len(choice) else 1)
            if len(omitted) and omitted[response]:
                answer = np.uint32(0)
            residual = right - p_correct[this]
            rest = (surplus - residual) * per_item
            group = np.uint64(0)
            for cut in cuts:
                group += np.uint64(rest > cut)
            cell, above = sums[group, this, answer, right], max(rest, 0.0) * rest
            cell[0], cell[1] = cell[0] + 1, cell[1] + rest
            cell[2], cell[3] = cell[2] + rest * rest, cell[3] + above * above
            sketch[row, this] += residual
