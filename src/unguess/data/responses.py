"""Scored responses, stored person by person so that memory follows the responses given."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unguess.data.coding import Coding
from unguess.runtime.arrays import Floats, Integers, Mask
from unguess.runtime.caching import cached_property
from unguess.runtime.compiled import compiled
from unguess.runtime.errors import InputError
from unguess.runtime.executors import executor
from unguess.runtime.lanes import zeros_apart
from unguess.runtime.notices import Notice

# A part is one task for a thread. Its size depends on the data alone, never on the machine.
_PART_RESPONSES, _FEW_PARTS = 2_000_000, 6
_LEAST_TO_SPLIT = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Responses:
    """Person `n` gave the responses `offsets[n]:offsets[n + 1]`, in the order of the items.

    A missing response has no entry. Persons without responses keep their row.
    """

    items: tuple[str, ...]
    chance: Floats
    """For each item; NaN where unknown and 0 where open-ended."""
    offsets: NDArray[np.int64]
    item: NDArray[np.uint16]
    correct: Mask

    # For each response, where the data have them.
    omitted: Mask | None = None
    time: Floats | None = None
    """Seconds; NaN where unknown."""
    choice: NDArray[np.uint16] | None = None
    """The mark made, as an index into `marks`."""
    marks: tuple[str, ...] = ()

    # For each person.
    given_ids: pl.Series | None = None
    first_row: int = 1
    """Persons without given ids are numbered from here."""
    group: pl.Series | None = None
    carried: pl.DataFrame | None = None
    """The file's other columns."""
    person_flags: Mapping[str, Mask] = field(default_factory=dict)

    coding: Coding = field(default_factory=Coding)
    equivalent_groups: bool = False
    """The user states that booklets with no link were taken by groups of equal ability."""
    notices: tuple[Notice, ...] = ()

    @property
    def n_persons(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_items(self) -> int:
        return len(self.items)

    @cached_property
    def ids(self) -> pl.Series:
        if self.given_ids is not None:
            return self.given_ids.alias("id")
        rows = pl.int_range(self.first_row, self.first_row + self.n_persons, eager=True)
        return rows.cast(pl.String).alias("id")

    @cached_property
    def lengths(self) -> Integers:
        """How many responses each person gave."""
        return np.diff(self.offsets)

    @cached_property
    def person(self) -> Integers:
        """The person who gave each response."""
        return np.repeat(np.arange(self.n_persons, dtype=np.int32), self.lengths)

    @cached_property
    def raw_scores(self) -> Integers:
        return self.count_by_person(self.correct)

    @cached_property
    def item_counts(self) -> Integers:
        """Wrong and right responses to each item, with shape (items, 2)."""
        return self.counts_by_level(np.zeros(self.n_persons, np.int16), 1)[0]

    def counts_by_level(self, level: NDArray[np.int16], levels: int) -> Integers:
        """The same for the persons of each level, with shape (levels, items, 2). Level −1 is left out."""

        def count(persons: slice, _: slice) -> Integers:
            counts = zeros_apart(levels, 2, self.n_items, dtype=np.int32)
            _count_by_item(self.offsets[persons.start :], self.item, self.correct, level[persons], counts)
            return counts

        return np.ascontiguousarray(sum(self.over_runs(count), np.zeros((), np.int64)).mT)

    def ids_of(self, persons: Integers) -> tuple[str, ...]:
        """The ids of a few persons, without numbering everyone."""
        if self.given_ids is None:
            return tuple(str(self.first_row + person) for person in persons.tolist())
        return tuple(self.given_ids.gather(persons))

    def count_by_person(self, responses: Mask) -> Integers:
        """How many of each person's responses are marked."""
        counts = np.empty(self.n_persons, np.int64)
        self.over_runs(
            lambda persons, _: _count_by_person(self.offsets[persons.start :], responses, counts[persons])
        )
        return counts

    def bare(self) -> "Responses":
        """The scored responses and nothing else, so that nothing else is copied or travels to a worker."""
        return Responses(self.items, self.chance, self.offsets, self.item, self.correct)

    def matrix(self) -> Floats:
        """Persons by items, with NaN for a missing response."""
        scores = np.full((self.n_persons, self.n_items), np.nan)
        scores[self.person, self.item] = self.correct
        return scores

    def keep(self, responses: Mask) -> Self:
        """The same persons and items, with every other response set to missing."""
        responses = np.asarray(responses)
        if responses.dtype != bool or responses.shape != self.item.shape:
            raise InputError(f"The mask needs True or False for each of the {len(self.item):,} responses.")
        offsets = np.zeros_like(self.offsets)
        self.count_by_person(responses).cumsum(out=offsets[1:])
        sources = self._per_response(slice(None))
        kept: dict[str, Any] = {name: np.empty(offsets[-1], values.dtype) for name, values in sources.items()}

        def copy(persons: slice, run: slice) -> None:
            for name, values in sources.items():
                _compress(
                    values[run], responses[run], kept[name][offsets[persons.start] : offsets[persons.stop]]
                )

        self.over_runs(copy)
        return replace(self, offsets=offsets, **kept)

    def take(self, persons: Integers) -> Self:
        """These persons in this order; one may be taken more than once."""
        lengths, responses = self.responses_of(persons)
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        taken: dict[str, Any] = self._per_person(persons) | {"given_ids": self.ids[persons]}
        return replace(self, offsets=offsets, **self._per_response(responses), **taken)

    def responses_of(self, persons: Integers) -> tuple[Integers, Integers]:
        """How many responses each of these persons gave, and where they all are."""
        stops = self.offsets[1:][persons]
        lengths = stops - self.offsets[:-1][persons]
        places = (stops - lengths.cumsum()).repeat(lengths)
        return lengths, places + np.arange(len(places))

    def parts(self) -> Iterator[Self]:
        """Consecutive runs of persons with about equally many responses, sharing this memory."""
        if len(runs := self._runs) == 1:
            yield self
            return
        for persons, responses in runs:
            yield replace(
                self,
                offsets=self.offsets[persons.start : persons.stop + 1] - responses.start,
                first_row=self.first_row + persons.start,
                **self._per_response(responses),
                **self._per_person(persons),
            )

    def piece(self, persons: slice = slice(None)) -> "Piece":
        start, stop, _ = persons.indices(self.n_persons)
        responses = slice(self.offsets[start], self.offsets[stop])
        return Piece(
            self.items,
            self.chance,
            self.offsets[start : stop + 1],
            self.item[responses],
            self.correct[responses],
        )

    def pieces(self) -> Iterator["Piece"]:
        return (self.piece(persons) for persons, _ in self._runs)

    def over_runs(self, task: Callable[[slice, slice], Any]) -> list[Any]:
        """`task(persons, responses)` for the places of each part, on this machine's threads."""
        return list(executor().nearby.map(lambda run: task(*run), self._runs))

    @cached_property
    def _runs(self) -> list[tuple[slice, slice]]:
        total = len(self.item)
        if total < _LEAST_TO_SPLIT:
            return [(slice(0, self.n_persons), slice(0, total))]
        # Each part brings back a table as long as the items, which must stay small beside it.
        wanted = total / max(_PART_RESPONSES, 200 * self.n_items)
        # Once there are enough to share, they grow to twice the size, which spares work at their seams.
        count = 2 * math.ceil(min(wanted, max(wanted / 2, _FEW_PARTS)) / 2)
        inner = np.searchsorted(self.offsets, np.arange(1, count) * total // count)
        ends = pairwise(sorted({0, *inner.tolist(), self.n_persons}))
        return [(slice(start, stop), slice(*self.offsets[[start, stop]].tolist())) for start, stop in ends]

    def _per_response(self, index: Any) -> dict[str, Any]:
        return self._indexed(index, "item", "correct", "omitted", "time", "choice")

    def _per_person(self, index: Any) -> dict[str, Any]:
        flags = {code: mask[index] for code, mask in self.person_flags.items()}
        return self._indexed(index, "given_ids", "group", "carried") | {"person_flags": flags}

    def _indexed(self, index: Any, *names: str) -> dict[str, Any]:
        return {name: values[index] for name in names if (values := getattr(self, name)) is not None}

    def __repr__(self) -> str:
        return (
            f"<Responses: {self.n_persons:,} persons, {self.n_items:,} items, {len(self.item):,} responses>"
        )


class Piece(NamedTuple):
    """A bare part whose offsets are still those of the whole. The thread that takes it numbers them anew."""

    items: tuple[str, ...]
    chance: Floats
    offsets: NDArray[np.int64]
    item: NDArray[np.uint16]
    correct: Mask

    def responses(self) -> Responses:
        return Responses(self.items, self.chance, self.offsets - self.offsets[0], self.item, self.correct)


@compiled
def _count_by_person(offsets: Integers, marked: Mask, counts: Integers) -> None:
    for person in range(len(counts)):
        count = 0
        for mark in marked[offsets[person] : offsets[person + 1]]:
            count += mark
        counts[person] = count


@compiled
def _compress(values: np.ndarray, marked: Mask, kept: np.ndarray) -> None:
    """`values[marked]`, several times faster than NumPy's where marks come in short runs."""
    source = target = np.uint64(0)
    while target < np.uint64(len(kept)):
        kept[target] = values[source]
        source, target = source + np.uint64(1), target + np.uint64(marked[source])


@compiled
def _count_by_item(
    offsets: Integers, item: Integers, correct: Mask, level: Integers, counts: Integers
) -> None:
    for person in range(len(level)):
        if level[person] < 0:
            continue
        own, items = counts[level[person]], item[offsets[person] : offsets[person + 1]]
        marks = correct[offsets[person] : offsets[person + 1]]
        if len(marks) == counts.shape[2]:  # A whole test is added as vectors.
            for place in range(len(marks)):
                own[0, place] += not marks[place]
                own[1, place] += marks[place]
        else:
            for place in range(len(marks)):
                own[np.uint8(marks[place]), items[place]] += 1
