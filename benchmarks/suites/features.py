"""Every feature through the library and the command, on small, tall, wide and sparse inputs."""

from collections.abc import Iterator

from benchmarks.features import FEATURES, as_command, in_library
from benchmarks.inputs import Exam
from benchmarks.rows import Row, Run, joined

_SHAPES = {"Small": (600, 32), "Tall": (100_000, 45), "Wide": (400, 5000), "Sparse": (10_000, 2000, 40)}


def rows(run: Run) -> Iterator[Row]:
    names, cap = [name for name in FEATURES if run.wants(name)], 60 * run.patience
    exams = {
        label: Exam(str(run.scratch), run.seed, *map(run.size, shape)) for label, shape in _SHAPES.items()
    }
    library = {label: in_library(names, exam, cap) for label, exam in exams.items()}
    for name in names:
        cells, misses = {}, []
        for label, exam in exams.items():
            called = library[label][name]
            # The command does all that the library does, and more.
            command = as_command(name, exam, cap) if called.finished else None
            cells[label] = str(called) + (f" / {command.with_memory}" if command else "")
            misses += [f"{label.lower()}: {one}" for one in (called, command) if one and not one.finished]
        yield Row(name, cells, joined(*misses))
