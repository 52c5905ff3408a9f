"""Responses made ready for many passes, and kept wherever the executor works."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple, Self

import numpy as np

from unguess.data.responses import Responses
from unguess.engine.blocks import LONG_TEST, Block, alike, bare_parts, in_sections, pack
from unguess.engine.passes import Likelihoods, Sums, expect
from unguess.runtime.arrays import Floats
from unguess.runtime.executors import executor
from unguess.runtime.lanes import LANES

_FEW_PERSONS = 1000


class _Part(NamedTuple):
    block: Block
    item_counts: Floats
    surplus: Floats
    n_persons: int
    longest: int


@dataclass(frozen=True, eq=False)
class Packed:
    parts: Any
    item_counts: Floats
    """Wrong and right responses to each item."""
    surplus: Floats
    """Right answers to each item beyond those of the kept persons.

    It is zero unless persons were merged by score. Under Rasch, that is all the merging loses.
    """
    n_persons: int
    """Those with a response."""
    longest: int
    by_score: bool

    @classmethod
    def of(cls, data: Any, by_score: bool) -> Self:
        parts = executor().hold(_pack, [data.bare()] if _is_wide(data) else bare_parts(data), by_score)
        counts, surplus, persons, longest = zip(*executor().map(_totals, parts), strict=True)
        return cls(
            parts,
            np.sum(counts, axis=0),
            np.sum(surplus, axis=0),
            int(sum(persons)),
            int(max(longest)),
            by_score,
        )

    @cached_property
    def mean_length(self) -> float:
        return self.item_counts.sum() / self.n_persons

    @property
    def is_long(self) -> bool:
        """Abilities are all but known."""
        return self.mean_length > LONG_TEST

    def expect(self, likelihoods: Likelihoods) -> Sums:
        return reduce(Sums.add, executor().map(_expect, self.parts, likelihoods))


def _is_wide(data: Any) -> bool:
    """Each part tabulates every item again, which few persons do not repay. Threads then share one part."""
    return (
        isinstance(data, Responses)
        and data.n_persons <= _FEW_PERSONS
        and in_sections(len(data.item), data.n_persons, data.n_items)
    )


def _pack(part: Responses, by_score: bool) -> _Part:
    block = pack(part, *alike(part, by_score))
    # With every probability 1, a pass counts the answers.
    flat = Likelihoods(np.ones((part.n_items, 2, LANES)), np.eye(LANES)[0], 0)
    kept = expect(block, flat).counts[:, :, 0]
    counts = part.item_counts.astype(float) if by_score else kept
    return _Part(
        block, counts, (counts - kept)[:, 1], int(np.count_nonzero(part.lengths)), part.lengths.max(initial=0)
    )


def _totals(part: _Part) -> tuple:
    return part[1:]


def _expect(part: _Part, likelihoods: Likelihoods) -> Sums:
    return expect(part.block, likelihoods)
