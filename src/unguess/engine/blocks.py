"""Persons packed for the pass.

A table has a wrong and a right row for each item. Neighbouring items form a run, and every
pattern of answers seen on a run becomes one more row: a shorter pattern and one more answer.
A person is then a short list of rows, and persons who are alike are kept once, with a weight.
A long test is cut into sections, whose rows are made and used while they are in the cache.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from unguess.data.responses import Responses
from unguess.runtime.arrays import Floats, Integers, Mask
from unguess.runtime.compiled import compiled

# With more answers than this, products of probabilities would underflow too often to be worth trying.
LONG_TEST = 250
_RUNS_A_SECTION = 8
# With more answers than this, looking for equal patterns costs more than it saves.
_SELDOM_ALIKE = 35


class Block(NamedTuple):
    """Rows are numbered within a section: first its items' own, then its patterns."""

    sections: Integers
    """Each section's first item and first pattern; a last entry closes them."""
    patterns: Integers
    """For each pattern, the two earlier rows that make it."""
    offsets: Integers
    rows: Integers
    """In section `s`, kept person `n` is `rows[offsets[s, n]:offsets[s, n + 1]]`."""
    weight: Floats
    height: int
    """No section has more rows."""

    @property
    def arrays(self) -> tuple[Integers, Integers, Integers, Integers]:
        """As the compiled loops take them."""
        return self.sections, self.patterns, self.offsets, self.rows

    def stretch(self, run: slice) -> "Block":
        """The same persons in these sections."""
        return self._replace(sections=self.sections[run.start : run.stop + 1], offsets=self.offsets[run])


class Kinds(NamedTuple):
    """Persons who are alike."""

    first: Integers
    """The first person of each kind."""
    weight: Floats
    """How many persons each kind has."""
    of_person: Integers


def in_sections(responses: int, persons: int, items: int) -> bool:
    return responses > persons * max(LONG_TEST, items / 3)


def bare_parts(source: Any) -> Iterator[Responses]:
    return (part.bare() for part in source.parts())


def alike(part: Responses, by_score: bool = False) -> Kinds:
    """Persons are alike if they gave the same answers or, `by_score`, as many right answers to the same items.

    A kind is a sum of random 64-bit numbers, one for each answer, so the odds that a part holds two
    kinds with one sum are below one in a billion.
    """
    if not by_score and len(part.item) > _SELDOM_ALIKE * part.n_persons:
        return Kinds(np.arange(part.n_persons), np.ones(part.n_persons), np.arange(part.n_persons))
    answers = part.offsets, part.item, part.correct, (_SCORE_SALT if by_score else _SALT)[: part.n_items]
    slots = np.zeros(1 << (2 * part.n_persons).bit_length(), np.int32)
    sums, weight = np.empty(part.n_persons, np.uint64), np.empty(part.n_persons)
    first, kind = np.empty((2, part.n_persons), np.int64)
    kinds = _find_kinds(*answers, by_score, slots, sums, first, kind, weight)
    return Kinds(first[:kinds], weight[:kinds].copy(), kind)


def pack(part: Responses, kinds: Kinds) -> Block:
    first = kinds.first
    spans = np.empty((len(first), 2), np.int64)
    spans[:, 0], spans[:, 1] = part.offsets[first], part.offsets[1:][first]
    given = int((spans[:, 1] - spans[:, 0]).sum())
    width = _run_width(part, given)
    length = _RUNS_A_SECTION * max(width, 4) if in_sections(given, len(first), part.n_items) else part.n_items
    sections = np.array([(start, 0) for start in (*range(0, part.n_items, length), part.n_items)])
    run, place = np.divmod(np.arange(length), width)
    runs = -(-length // width)
    most = min(given, runs * 3**width) if width > 1 else 0
    longer = np.zeros((2 * length + most, 2 * width), np.int32)
    patterns = np.empty((min(given, most * (len(sections) - 1)), 2), np.int32)
    offsets, rows = np.empty((len(sections) - 1, len(first) + 1), np.int64), np.empty(given, np.int32)
    scratch = longer, np.empty((runs, 2**width), np.int32), np.empty(runs, np.uint64)
    _walk(spans, part.item, part.correct, run, place, *scratch, sections, patterns, offsets, rows)
    kept = patterns[: sections[-1, 1]].copy(), offsets, rows[: offsets[-1, -1]].copy()
    starts = sections @ (2, 1)
    return Block(sections, *kept, kinds.weight, int((starts[1:] - starts[:-1]).max()))


def _run_width(part: Responses, given: int) -> int:
    """As wide as leaves several persons to each pattern, and the table in the processor's cache."""
    early = part.item[:4096]
    gaps = np.count_nonzero(early[1:] > early[:-1] + 1) / max(len(early) - 1, 1)
    if gaps > 0.7:
        return 1
    branching = min(2 + 4 * gaps, 3)
    return max(1, int(math.log(min(max(given / part.n_items / 10, 1), 200), branching)))


_SALT = np.random.default_rng(0).integers(2**64, size=(2**16, 2), dtype=np.uint64)
# A right answer adds the same to every item's number.
_SCORE_SALT = _SALT[:, :1] + _SALT[-1] * np.array([0, 1], np.uint64)


@compiled
def _find_kinds(
    offsets: Integers,
    item: Integers,
    correct: Mask,
    salt: Integers,
    by_score: bool,
    slots: Integers,
    sums: Integers,
    first: Integers,
    kind: Integers,
    weight: Floats,
) -> int:
    kinds, last_slot = 0, len(slots) - 1
    for person in range(len(kind)):
        total, start, stop = np.uint64(0), np.uint64(offsets[person]), np.uint64(offsets[person + 1])
        if by_score and stop - start == np.uint64(len(salt)):  # A whole test needs no look at the items.
            for response in range(start, stop):
                total += np.uint64(correct[response])
            total = (total + np.uint64(1)) * (salt[0, 1] - salt[0, 0])
        else:
            for response in range(start, stop):
                total += salt[item[response], np.uint8(correct[response])]
        slot = np.int64(total >> np.uint64(24)) & last_slot
        while slots[slot] and sums[slots[slot] - 1] != total:
            slot = (slot + 1) & last_slot
        if not slots[slot]:
            first[kinds], sums[kinds], weight[kinds] = person, total, 0
            kinds += 1
            slots[slot] = kinds
        kind[person] = slots[slot] - 1
    for person in range(len(kind)):
        weight[np.uint64(kind[person])] += 1
    return kinds


@compiled
def _walk(
    spans: Integers,
    item: Integers,
    correct: Mask,
    run: Integers,
    place: Integers,
    longer: Integers,
    by_code: Integers,
    codes: Integers,
    sections: Integers,
    patterns: Integers,
    offsets: Integers,
    rows: Integers,
) -> None:
    """Fill the block from each person's span of responses. `longer[row, answer]` is a row with one more answer."""
    code: Any
    filled: Any
    found, filled, row, width = 0, 0, np.uint32(0), np.uint64(longer.shape[1] // 2)
    for section in range(len(offsets)):
        start, count = sections[section, 0], sections[section + 1, 0] - sections[section, 0]
        offsets[section, 0], next_row, length = filled, 2 * count, np.uint64(count)
        runs = np.uint64(run[count - 1] + 1)
        for whole in range(runs):
            for slot in range(by_code.shape[1]):
                by_code[whole, slot] = -1
        for person in range(len(spans)):
            current, response, stop = -1, np.uint64(spans[person, 0]), np.uint64(spans[person, 1])
            complete = (
                response + length <= stop and item[response + length - np.uint64(1)] - start == count - 1
            )
            first_row, known = filled, complete
            if complete:
                # A whole run's answers are the bits of a number, which mostly has its row already.
                for whole in range(runs):
                    lead, code = response + whole * width, np.uint64(0)
                    for later in range(lead, min(lead + width, response + length)):
                        code = code + code + np.uint64(correct[later])
                    codes[whole], rows[np.uint64(filled) + whole] = code, by_code[whole, code]
                    known &= by_code[whole, code] >= 0
                if known:
                    filled, response = filled + np.int64(runs), response + length
            while response < stop and item[response] - start < count:
                this = np.uint32(item[response] - start)
                right = np.int64(correct[response])
                if run[this] != current:
                    current, row = run[this], np.uint32(2 * this + right)
                    filled += 1
                else:
                    answer = np.uint32(2 * place[this] + right)
                    if not longer[row, answer]:
                        patterns[found, 0], patterns[found, 1], longer[row, answer] = (
                            row,
                            2 * this + right,
                            next_row,
                        )
                        found, next_row = found + 1, next_row + 1
                    row = np.uint32(longer[row, answer])
                rows[np.uint64(filled - 1)] = row
                response += np.uint64(1)
            if complete and not known:
                for whole in range(runs):
                    by_code[whole, codes[whole]] = rows[np.uint64(first_row) + whole]
            spans[person, 0], offsets[section, person + 1] = response, filled
        sections[section + 1, 1] = found
        for used in range(next_row):
            for slot in range(longer.shape[1]):
                longer[used, slot] = 0
