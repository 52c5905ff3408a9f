"""What tailoring does to scores and decisions: step 4 beside step 3, which shares its origin."""

import math

import numpy as np
import polars as pl

from unguess.analysis.tailoring.analyses import Analysis
from unguess.data.tables import flagged, table, with_more
from unguess.scale.calibration import Calibration
from unguess.screening.check import check

_CUT_COLUMNS = {
    "unit": pl.String,
    "cut": pl.Float64,
    "logit_equated": pl.Float64,
    "logit_anchored": pl.Float64,
    "score_equated": pl.Int64,
    "score_anchored": pl.Int64,
    "rate_equated": pl.Float64,
    "rate_anchored": pl.Float64,
    "newly_pass": pl.Int64,
    "newly_fail": pl.Int64,
}


def person_table(tailored: Analysis, equated: Analysis, anchored: Analysis) -> pl.DataFrame:
    data, left = anchored.data, tailored.data.lengths
    more = {
        "removed": pl.Series(data.lengths - left),
        "ability_tailored": tailored.scores["ability"],
        "ability_tailored_se": tailored.scores["ability_se"],
    }
    persons = with_more(_beside(anchored.persons, equated.scores), more)
    flags = check(data).flags_beyond_scoring
    return flagged(persons, flags | {"all_removed": (left == 0) & (data.lengths > 0)})


def conversion_table(equated: Calibration, anchored: Calibration) -> pl.DataFrame | None:
    before, after = equated.conversion(), anchored.conversion()
    return None if before is None or after is None else _beside(after, before)


def cut_table(equated: Analysis, anchored: Analysis, conversion: pl.DataFrame | None) -> pl.DataFrame:
    """For each pass mark: its place in logits, the lowest raw score that passes, and who passes."""
    reporting, rows = anchored.scale.reporting, []
    for unit, cuts in (("logit", reporting.cut_logits), ("score", reporting.cut_scores)):
        for cut in cuts:
            before, after = (analysis.persons[f"pass_{unit}_{cut:g}"] for analysis in (equated, anchored))
            if unit == "logit":
                logits = [cut, cut]
                scores = [_lowest_score(conversion, name, cut) for name in ("ability_equated", "ability")]
            else:
                logits = [one.scale.passing_ability(cut) for one in (equated, anchored)]
                scores = [math.ceil(cut)] * 2
            changed = (after & ~before).sum(), (before & ~after).sum()
            rows.append((unit, cut, *logits, *scores, before.mean(), after.mean(), *changed))
    marks = table(pl.DataFrame(rows, _CUT_COLUMNS, orient="row").to_dict())
    beyond = marks["logit_anchored"].is_null()
    if conversion is not None:
        beyond |= marks["score_anchored"].is_null() | marks["score_equated"].is_null()
    return flagged(marks, {"beyond_range": beyond.to_numpy()})


def person_item_counts(analysis: Analysis, bars: int = 30) -> pl.DataFrame:
    """How many persons and how many items lie in each stretch of the scale."""
    ability = analysis.scores["ability"].drop_nulls().to_numpy()
    difficulty = analysis.scale.parameters.difficulty[analysis.scale.parameters.usable]
    edges = np.histogram_bin_edges(np.concatenate([ability, difficulty]), bars)
    counts = {"persons": np.histogram(ability, edges)[0], "items": np.histogram(difficulty, edges)[0]}
    return table({"low": edges[:-1], "high": edges[1:], **counts})


def _beside(anchored: pl.DataFrame, equated: pl.DataFrame) -> pl.DataFrame:
    more = {
        "ability_equated": equated["ability"],
        "ability_equated_se": equated["ability_se"],
        "change": anchored["ability"] - equated["ability"],
        "flags": anchored["flags"],
    }
    return with_more(anchored.drop("flags"), more)


def _lowest_score(conversion: pl.DataFrame | None, column: str, cut: float) -> int | None:
    if conversion is None:
        return None
    score, ability = pl.col("raw_score"), pl.col(column)
    # Maximum likelihood has no number for a perfect score, which passes any cut.
    passing = (ability >= cut) | (ability.is_null() & (score == score.max()))
    return conversion.select(score.filter(passing).min()).item()
