"""Abilities for 1,000,000 persons beside the peers'."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import matrices
from benchmarks.peers import OURS, PEERS
from benchmarks.processes import Measure
from benchmarks.rows import Row, Run, at_least, retime_if_close

_CALIBRATED_ON = 2000


def rows(run: Run) -> Iterator[Row]:
    for method, name in {"eap": "EAP", "wle": "Warm"}.items():
        if not run.wants(name):
            continue
        matrix = matrices.simulated("2pl", run.size(1_000_000), 45, run.seed)
        calibrated_on = min(_CALIBRATED_ON, len(matrix.codes))
        job = matrix.job(run.scratch, task="score", method=method, calibrated_on=calibrated_on)
        ours, cap, theirs = OURS.run(job, 60 * run.patience), 30 * run.patience, {}
        for peer in PEERS:
            if method in peer.scores_by:
                theirs[peer.name] = measure = peer.run(job, cap)
                cap = min(cap, measure.seconds) if measure.finished else cap
        fastest = min(theirs, key=lambda peer: (theirs[peer].seconds or np.inf, theirs[peer].stopped))
        rival = next(peer for peer in PEERS if peer.name == fastest)
        again = (partial(program.run, job, 60 * run.patience) for program in (rival, OURS))
        retime_if_close(5, *zip((theirs[fastest], ours), again, strict=True))
        cells = {"unguess": ours.with_memory} | {peer.name: "not offered" for peer in PEERS}
        cells |= {peer: _shown(measure, ours) for peer, measure in theirs.items()}
        ratio, missed = at_least(5, theirs[fastest], ours)
        yield Row(name, cells | {"Against": fastest} | ratio, missed)


def _shown(theirs: Measure, ours: Measure) -> str:
    if not (theirs.finished and ours.finished):
        return str(theirs)
    first, second = (np.array(measure.result["ability"], float) for measure in (theirs, ours))
    return f"{theirs.with_memory} ({np.nanmedian(np.abs(first - second)):.3f})"
