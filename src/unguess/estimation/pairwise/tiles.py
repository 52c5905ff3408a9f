"""A run of persons, laid out for sums over each one's pairs of a right and a wrong answer.

Where persons answer a fair share of the items, those sums are matrix products. In a sparse bank
they are loops over the answers given. Single precision holds a part's counts exactly, and leaves
standard errors good to five digits.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unguess.data.responses import Responses
from unguess.runtime.arrays import Floats, Integers, Mask
from unguess.runtime.compiled import compiled

Singles = NDArray[np.float32]

# Smaller tiles would keep threads waiting for the interpreter lock.
_CELLS, _LEAST_PERSONS = 480_000, 256
_SPARSE_SHARE, _SPARSE_ITEMS = 0.1, 200


@dataclass(frozen=True)
class DenseTile:
    right: Singles
    wrong: Singles
    """Both are persons by items, and 0 where there is no response."""

    def within(self, ability: Floats, needed: Floats) -> Self:
        """Only the responses of persons who have the ability that the item needs."""
        kept = np.empty((2, *self.right.shape), np.float32)
        _keep_in_reach(self.right, ability, needed, kept[0])
        _keep_in_reach(self.wrong, ability, needed, kept[1])
        return type(self)(*kept)

    def add_to(self, pairs: Singles, counts: Integers) -> None:
        """`pairs[i, j]` counts those right on i and wrong on j; `counts[i]`, the wrong and the right."""
        pairs += self.right.T @ self.wrong
        everyone = np.ones(len(self.right), np.float32)
        counts[:, 0] += (everyone @ self.wrong).astype(int)
        counts[:, 1] += (everyone @ self.right).astype(int)

    def influence(self, beats: Singles, inverse: Singles) -> Singles:
        """Each person's score times the inverse Hessian. `beats[i, j]` is P(i is the right one of i and j)."""
        scores = self.right @ beats.T
        scores *= self.wrong
        lowering = self.wrong @ beats
        lowering *= self.right
        scores -= lowering
        return scores @ inverse


@dataclass(frozen=True)
class SparseTile:
    """Does what `DenseTile` does, on the responses as `Responses` stores them."""

    offsets: Integers
    item: Integers
    correct: Mask

    def within(self, ability: Floats, needed: Floats) -> Self:
        kept = in_reach(self.offsets, self.item, ability, needed, np.empty(len(self.item), bool))
        return type(self)(np.append(0, kept.cumsum())[self.offsets], self.item[kept], self.correct[kept])

    def add_to(self, pairs: Singles, counts: Integers) -> None:
        _add_pairs(
            self.offsets, self.item, self.correct, pairs, counts, np.empty((2, len(pairs)), self.item.dtype)
        )

    def influence(self, beats: Singles, inverse: Singles) -> Singles:
        found = np.zeros((len(self.offsets) - 1, len(inverse)), np.float32)
        _add_influence(self.offsets, self.item, self.correct, beats, inverse, found)
        return found


def tiles(part: Responses) -> Iterator[tuple[slice, DenseTile | SparseTile]]:
    """Runs of persons that fit in the processor's cache, with their rows."""
    share = len(part.item) / max(part.n_persons * part.n_items, 1)
    size = max(_CELLS // part.n_items, _LEAST_PERSONS)
    for start in range(0, part.n_persons, size):
        rows, offsets = slice(start, start + size), part.offsets[start : start + size + 1]
        item, correct = part.item[offsets[0] : offsets[-1]], part.correct[offsets[0] : offsets[-1]]
        shape = (len(offsets) - 1, part.n_items)
        if share < _SPARSE_SHARE and part.n_items > _SPARSE_ITEMS:
            yield rows, SparseTile(offsets - offsets[0], item, correct)
        elif len(item) == shape[0] * shape[1]:
            right = correct.reshape(shape).astype(np.float32)
            yield rows, DenseTile(right, 1 - right)
        else:
            cells = np.repeat(np.arange(shape[0]) * shape[1], np.diff(offsets)) + item
            right, wrong = np.zeros((2, shape[0] * shape[1]), np.float32)
            right[cells], wrong[cells] = correct, ~correct
            yield rows, DenseTile(right.reshape(shape), wrong.reshape(shape))


@compiled
def in_reach(offsets: Integers, item: Integers, ability: Floats, needed: Floats, marks: Mask) -> Mask:
    for person in range(len(ability)):
        for response in range(np.uint64(offsets[person]), np.uint64(offsets[person + 1])):
            marks[response] = ability[person] >= needed[item[response]]
    return marks


@compiled
def _keep_in_reach(answers: Singles, ability: Floats, needed: Floats, kept: Singles) -> None:
    for person in range(len(ability)):
        own, row, into = ability[person], answers[person], kept[person]
        for item in range(len(needed)):
            into[item] = row[item] * np.float32(own >= needed[item])


@compiled
def _add_pairs(
    offsets: Integers, item: Integers, correct: Mask, pairs: Singles, counts: Integers, answered: Integers
) -> None:
    """`answered` is room for a person's wrong and right items."""
    for person in range(len(offsets) - 1):
        wrongs = rights = 0
        for response in range(offsets[person], offsets[person + 1]):
            counts[item[response], np.uint8(correct[response])] += 1
            answered[0, wrongs] = answered[1, rights] = item[response]
            wrongs, rights = wrongs + (not correct[response]), rights + correct[response]
        for right in answered[1, :rights]:
            for wrong in answered[0, :wrongs]:
                pairs[right, wrong] += 1


@compiled
def _add_influence(
    offsets: Integers, item: Integers, correct: Mask, beats: Singles, inverse: Singles, found: Singles
) -> None:
    for person in range(len(found)):
        for one in range(offsets[person], offsets[person + 1]):
            score = np.float32(0)
            for other in range(offsets[person], offsets[person + 1]):
                if correct[other] and not correct[one]:
                    score += beats[item[one], item[other]]
                elif correct[one] and not correct[other]:
                    score -= beats[item[other], item[one]]
            row, total = inverse[item[one]], found[person]
            for column in range(len(row)):
                total[column] += score * row[column]
