"""One thread against two, on tall data."""

from collections.abc import Iterator
from functools import partial

from benchmarks.features import in_library
from benchmarks.inputs import Exam
from benchmarks.rows import MORE_ROUNDS, Row, Run, at_least

_FEATURES = (
    "fit rasch",
    "fit 2pl",
    "fit 3pl",
    "fit mixture",
    "standard errors",
    "score eap",
    "score wle",
    "tailor",
)


def rows(run: Run) -> Iterator[Row]:
    yield from _rows(run, _FEATURES, 500_000, "")
    yield from _rows(run, ("fit rasch",), 1_000_000, ", 1,000,000 persons")


def _rows(run: Run, features: tuple[str, ...], persons: int, suffix: str) -> Iterator[Row]:
    names = [name for name in features if run.wants(name + suffix)]
    exam = Exam(str(run.scratch), run.seed, run.size(persons), 45)
    timed = partial(in_library, names, exam, 60 * run.patience)
    one, two = timed(1), timed(2)
    for threads, measures in ((1, one), (2, two)) * MORE_ROUNDS:  # Every one of these ratios is close.
        for name, again in timed(threads).items():
            measures[name].include(again)
    for name in names:
        ratio, missed = at_least(1.7, one[name], two[name])
        yield Row(
            name + suffix, {"One thread": str(one[name]), "Two threads": str(two[name])} | ratio, missed
        )
