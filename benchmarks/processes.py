"""Runs one program in a process of its own, and stops it at a cap."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from threading import Event, Timer

ROOT = Path(__file__).resolve().parents[1]
_SETTING_UP = 300  # Seconds allowed for what is not timed, such as loading the data.


@dataclass
class Measure:
    seconds: float | None = None
    """The fastest run; for a program that was stopped, the cap; None if it failed."""
    cpu: float | None = None
    peak: int | None = None
    """Bytes resident in the whole process, at most."""
    stopped: bool = False
    result: dict = field(default_factory=dict)
    output: str = ""

    @property
    def finished(self) -> bool:
        return self.seconds is not None and not self.stopped

    @property
    def timed(self) -> float | None:
        return self.seconds if self.finished else None

    def include(self, again: "Measure") -> None:
        """Count the runs of another process that did the same."""
        if self.finished and again.finished:
            self.seconds = min(self.seconds, again.seconds)

    def __str__(self) -> str:
        if self.seconds is None:
            return "failed"
        return f"{'over ' * self.stopped}{figure(self.seconds)} s"

    @property
    def memory(self) -> str:
        return "" if self.peak is None else f"{self.peak / 1e6:,.0f} MB"

    @property
    def with_memory(self) -> str:
        return ", ".join(filter(None, (str(self), self.memory)))


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{Decimal(f'{value:.3g}'):,f}"


def in_process(command: list, job: dict, cap: float) -> dict[str, Measure]:
    """Each task that a worker began, by name (see workers/timing.py). The cap is on each run that it announces."""
    events, output, ending = _watch([*command, json.dumps(job, default=str)], _SETTING_UP, cap, {})
    peak = events[-1]["ended"]["peak"] if ending == "finished" else None
    measures, name = {}, ""
    for event in events:
        name = event.get("starting", event.get("preparing", name))
        if "run" in event:
            measures[name] = Measure(**event["run"], peak=peak)
        if "result" in event:
            measures[name].result = event["result"]
    if ending != "finished":
        measures[name] = _unfinished(ending, cap, output)
    return measures


def whole_process(command: list, cap: float, runs: int = 1, **environment: str) -> Measure:
    """From start to exit, the fastest of `runs`."""
    measures = []
    for _ in range(runs):
        events, output, ending = _watch(command, cap, cap, environment)
        if ending != "finished":
            return _unfinished(ending, cap, output)
        measures.append(Measure(**events[-1]["ended"], output=output))
    return min(measures, key=lambda measure: measure.seconds)


def _unfinished(ending: str, cap: float, output: str) -> Measure:
    if ending == "stopped":
        return Measure(cap, stopped=True)
    print("    failed:", " ".join(output.split())[-300:], file=sys.stderr)
    return Measure()


def _watch(command: list, first_cap: float, cap: float, environment: dict) -> tuple[list[dict], str, str]:
    process = subprocess.Popen(
        [sys.executable, "-S", "-I", ROOT / "benchmarks/workers/meter.py", *map(str, command)],
        cwd=ROOT,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    events, lines, stopped = [], [], Event()

    def stop() -> None:
        stopped.set()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def countdown(seconds: float) -> Timer:
        timer = Timer(seconds, stop)
        timer.start()
        return timer

    timer = countdown(first_cap)
    with process:
        try:
            for line in process.stdout:
                if line.startswith("@{"):
                    events.append(json.loads(line[1:]))
                    timer.cancel()
                    timer = countdown(cap if "starting" in events[-1] else _SETTING_UP)
                else:
                    lines.append(line)
        except BaseException:
            stop()
            raise
        finally:
            timer.cancel()
    # A program that was stopped while setting up was not timed at all.
    timed = "starting" in events[-1] if events else first_cap == cap
    ending = "stopped" if stopped.is_set() and timed else "failed" if process.returncode else "finished"
    return events, "".join(lines), ending
