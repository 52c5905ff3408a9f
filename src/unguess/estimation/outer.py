"""Sums over persons of the outer products of their scores, each taken along a contrast of the points.

`by_item` has shape (points, columns): for wrong and then right, each name's run of items; then a
column of zeros. The scores of the shared parameters come ready, and follow those of the items.
"""

from typing import Any

import numpy as np

from unguess.data.responses import Responses
from unguess.runtime.arrays import Floats, Mask

_MISSING = 2


class DenseOuter:
    """One matrix product for each contrast."""

    def __init__(self, persons: Responses, used: Mask, by_item: Floats, total: Floats) -> None:
        half, answers = by_item.shape[1] // 2, np.full(persons.n_persons * persons.n_items, _MISSING)
        answers[persons.person * persons.n_items + persons.item] = persons.correct
        # Unlike indexing, `compress` keeps the rows whole, which spares `take` a copy at each use.
        first = half * answers.reshape(-1, 1, persons.n_items).compress(used, axis=2)
        own = first + np.arange(half).reshape(-1, first.shape[2])
        np.minimum(own, 2 * half, out=own)
        own += (2 * half + 1) * np.arange(len(own))[:, None, None]
        self.by_item, self.total, self.columns = by_item, total, own.reshape(len(own), half)

    def add(self, contrast: Floats, shared: list[Floats]) -> Floats:
        """Returns what this adds to the diagonal."""
        own = (contrast.astype(self.by_item.dtype) @ self.by_item).take(self.columns)
        scores = _beside(own, shared)
        term = scores.T @ scores
        self.total += term
        return term.diagonal()

    def close(self) -> None:
        pass


class SparseOuter:
    """For persons who saw little of a bank: a small product for each person, over all contrasts."""

    def __init__(self, persons: Responses, used: Mask, by_item: Floats, total: Floats) -> None:
        half, items = by_item.shape[1] // 2, int(used.sum())
        given = np.arange(persons.lengths.max()) < persons.lengths[:, None]
        item, right = np.zeros((2, *given.shape), np.intp)
        item[given], right[given] = (used.cumsum() - 1).clip(0)[persons.item], persons.correct
        given[given.copy()] = used[persons.item]
        own = item[:, None] + np.arange(0, half, items)[:, None]
        columns = np.where(given[:, None], own + half * right[:, None], 2 * half).reshape(len(own), -1)
        self.by_response, self.total = by_item.T[columns], total
        self.places = np.hstack(
            [own.reshape(columns.shape), np.tile(np.arange(half, len(total)), (len(own), 1))]
        )
        self.scores: list[Floats] = []

    def add(self, contrast: Floats, shared: list[Floats]) -> Any:
        own = self.by_response @ contrast.astype(self.by_response.dtype)[:, :, None]
        self.scores.append(_beside(own[:, :, 0], shared))
        return np.bincount(self.places.ravel(), self.scores[-1].ravel() ** 2, len(self.total))

    def close(self) -> None:
        scores = np.stack(self.scores, axis=1, dtype=float)
        cells = self.places[:, :, None] * len(self.total) + self.places[:, None]
        np.add.at(self.total.ravel(), cells.ravel(), (scores.mT @ scores).ravel())


Outer = DenseOuter | SparseOuter


def _beside(own: Floats, shared: list[Floats]) -> Floats:
    return np.hstack([own, np.transpose(shared)], dtype=own.dtype) if shared else own
