"""Rasch, 2PL and 3PL fits beside the peers'."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from benchmarks import matrices, neutral
from benchmarks.peers import OURS, PEERS, PYPI_MIRT, THETA, Program
from benchmarks.processes import Measure
from benchmarks.rows import Row, Run, at_least, joined, retime_if_close

_MODELS = {"rasch": "Rasch", "2pl": "2PL", "3pl": "3PL"}
_NEAR = 1.0
_HIGHER = 0.05
# Even a beaten peer gets this long, so that its objective can be checked on the small data.
_LEAST_CAP = 2


class Case(NamedTuple):
    target: float
    shape: tuple[int, int] | None = None
    peers: tuple[Program, ...] = PEERS
    wide: bool = False
    """Without a prior, slopes then run away, so our default fit has a row of its own."""
    cap: float = 8


_CASES = {
    "SAT12": Case(3),
    "vocabulary": Case(3),
    "TIMSS": Case(3),
    "ARC": Case(3, wide=True),
    "400 × 5,000": Case(5, (400, 5000), wide=True),
    "PISA": Case(10),
    "100,000 × 45": Case(15, (100_000, 45)),
    "1,000,000 × 45": Case(30, (1_000_000, 45), (THETA, PYPI_MIRT), cap=120),
}


@dataclass(frozen=True)
class Fit:
    measure: Measure
    log_likelihood: float = float("nan")
    objective: float = float("nan")


class Match(NamedTuple):
    """A peer's fit, and ours under the same priors."""

    peer: str
    theirs: Fit
    ours: Fit

    @property
    def qualifies(self) -> bool:
        return self.theirs.log_likelihood >= self.ours.log_likelihood - _NEAR

    @property
    def ratio(self) -> float:
        return self.theirs.measure.seconds / self.ours.measure.seconds

    def __str__(self) -> str:
        gap = round(self.theirs.log_likelihood - self.ours.log_likelihood, 2) + 0.0
        known = self.theirs.measure.finished and self.ours.measure.finished
        return self.theirs.measure.with_memory + (f" ({gap:+,.2f})" if known else "")


def rows(run: Run) -> Iterator[Row]:
    for data, case in _CASES.items():
        for model, label in _MODELS.items():
            if not run.wants(name := f"{data}, {label}") or not (case.shape or run.data):
                continue
            if case.shape:
                matrix = matrices.simulated(model, *map(run.size, case.shape), run.seed)
            else:
                matrix = matrices.real(data, run.data)
            yield from _rows(name, case, matrix, model, run)


def _rows(name: str, case: Case, matrix: matrices.Matrix, model: str, run: Run) -> Iterator[Row]:
    job = matrix.job(run.scratch, task="fit", model=model)

    def fitted(program: Program, priors: str, cap: float) -> Fit:
        return _judged(program.run(job | {"priors": priors}, cap * run.patience), matrix, job, priors)

    kinds = {"rasch": ["none"], "2pl": ["none", "default"], "3pl": ["floors", "none", "default"]}[model]
    ours = {priors: fitted(OURS, priors, 30) for priors in kinds}
    main, matches, sides = ours[kinds[0]], [], {}
    for peer in case.peers:
        priors = kinds[0] if peer.takes_priors else "none"
        theirs = fitted(peer, priors, _cap(matches, case.cap))
        matches.append(Match(peer.name, theirs, ours[priors]))
        sides[peer.name] = [
            (fit.measure, partial(program.run, job | {"priors": priors}, case.cap * run.patience))
            for program, fit in ((peer, theirs), (OURS, ours[priors]))
        ]
    retime_if_close(case.target, *sides[yardstick(matches).peer])

    others = {"With no priors": "none", "With our defaults": "default"}
    more = {
        label: str(ours[priors].measure) if priors in kinds[1:] else "" for label, priors in others.items()
    }
    if case.wide and "default" in ours:
        with_defaults = [match._replace(ours=ours["default"]) for match in matches]
        yield _row(f"{name}, our defaults", case, ours["default"], dict.fromkeys(more, ""), with_defaults)
    row = _row(name, case, main, more, matches)
    yield replace(row, missed=joined(row.missed, *_beaten(matches), *_unconverged(ours)))


def _row(name: str, case: Case, ours: Fit, more: dict[str, str], matches: list[Match]) -> Row:
    best, reached = yardstick(matches), f"{ours.log_likelihood:,.2f}" if ours.measure.finished else ""
    cells = {"unguess": ours.measure.with_memory, "Log-likelihood": reached} | more
    cells |= {peer.name: "not run" for peer in PEERS} | {match.peer: str(match) for match in matches}
    cells["Against"] = best.peer + " (none within 1)" * (not best.qualifies)
    ratio, missed = at_least(case.target, best.theirs.measure, best.ours.measure)
    return Row(name, cells | ratio, missed)


def yardstick(matches: list[Match]) -> Match:
    """The hardest to beat of the peers that end near our log-likelihood, or else of all."""
    timed = [match for match in matches if match.theirs.measure.seconds and match.ours.measure.seconds]
    near = [match for match in timed if match.qualifies]
    return min(near or timed, key=lambda match: match.ratio) if timed else matches[0]


def _cap(matches: list[Match], cap: float) -> float:
    """A peer is stopped once it cannot be the yardstick."""
    for match in matches:
        if match.qualifies:
            cap = min(cap, max(match.theirs.measure.seconds, _LEAST_CAP))
    return cap


def _judged(measure: Measure, matrix: matrices.Matrix, job: dict, priors: str) -> Fit:
    if not measure.finished:
        return Fit(measure)
    found = measure.result
    value = neutral.log_likelihood(matrix.codes, found["slope"], found["intercept"], found["floor"])
    prior = neutral.log_beta_prior(found["floor"], *job["floor_prior"]) if priors == "floors" else 0
    return Fit(measure, value, value + prior)


def _beaten(matches: list[Match]) -> Iterator[str]:
    for match in matches:
        if (gain := match.theirs.objective - match.ours.objective) > _HIGHER:
            yield f"{match.peer} reaches an objective higher by {gain:,.2f}"


def _unconverged(ours: dict[str, Fit]) -> Iterator[str]:
    for priors, fit in ours.items():
        if not fit.measure.result.get("converged"):
            ending = "did not converge" if fit.measure.finished else "did not finish"
            yield f"our fit {ending} (priors: {priors})"
