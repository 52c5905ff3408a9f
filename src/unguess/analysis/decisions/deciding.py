"""`decide`: scores everyone under each correction."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from unguess.analysis.decisions.cuts import Cut, raw_score_at
from unguess.analysis.decisions.result import BASELINE, TAILORED, Decisions, Equated
from unguess.analysis.tailoring import Tailoring
from unguess.data.responses import Responses
from unguess.runtime.arrays import Floats
from unguess.scale.calibration import Calibration
from unguess.scale.cuts import takes_one_test


def decide(
    data: Responses,
    baseline: Calibration,
    corrections: Mapping[str, Calibration],
    tailoring: Tailoring | None = None,
    cut_scores: Sequence[float] = (),
    cut_logits: Sequence[float] = (),
) -> Decisions:
    """`cut_logits` are on the uncorrected Rasch scale whose items average 0: the origin-equated one, given tailoring."""
    scales = {BASELINE: baseline, **({TAILORED: tailoring.scale} if tailoring else {}), **corrections}
    abilities = {name: _abilities(data, scale) for name, scale in scales.items()}
    if tailoring:
        logits, origin = tailoring.equated.scale, 0.0
        equated = Equated(logits, _abilities(data, logits))
    else:
        logits, origin, equated = baseline, float(np.nanmean(baseline.parameters.difficulty)), None
    cuts = [Cut("score", value, float(math.ceil(value))) for value in cut_scores]
    one_test = takes_one_test(data, baseline.test_length)
    cuts += [Cut("logit", at, raw_score_at(logits, origin + at, one_test), one_test) for at in cut_logits]
    return Decisions(data, scales, tuple(dict.fromkeys(cuts)), abilities, equated)


def _abilities(data: Responses, scale: Calibration) -> Floats:
    ability, _, p_guesser = scale.abilities(data, "wle")
    # Under a floor, a score below chance may have no weighted estimate.
    if len(lacking := np.flatnonzero(np.isnan(ability) & (data.lengths > 0))):
        ability[lacking] = scale.abilities(data.take(lacking), "eap").ability
    return np.where((data.lengths == 0) | (p_guesser > 0.5), np.nan, ability)
