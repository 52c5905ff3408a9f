"""The decisions under each correction, and their tables."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from unguess.analysis.decisions.cuts import Cut, pass_rate
from unguess.analysis.groups import bands, named_groups
from unguess.data.responses import Responses
from unguess.data.tables import table
from unguess.data.writers import write_folder
from unguess.figures.notebook import notebook_html
from unguess.runtime.arrays import Floats, Mask
from unguess.scale.calibration import Calibration

BASELINE, TAILORED = "rasch", "tailored"
BANDS = 10


class Equated(NamedTuple):
    """Tailoring's own uncorrected analysis. Its Rasch fit is pairwise, and the baseline's is marginal."""

    scale: Calibration
    ability: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Decisions:
    """Rates are of the persons with a response. A mixture's likely guessers have no score, and do not pass."""

    data: Responses
    scales: Mapping[str, Calibration]
    """The baseline, and then each correction."""
    cuts: tuple[Cut, ...]
    abilities: Mapping[str, Floats]
    _equated: Equated | None
    poor: Collection[str] = ()
    """The corrections that predict clearly worse than Rasch, whose test curves may mislead."""

    def place(self, cut: Cut, correction: str) -> float:
        """The pass mark on this correction's scale; infinite if its test curve never reaches the mark."""
        return self._places[cut, correction]

    @cached_property
    def _places(self) -> dict[tuple[Cut, str], float]:
        # Anchors keep a cut in logits in place on the tailored scale.
        return {
            (cut, name): cut.value if cut.unit == "logit" and name == TAILORED else cut.on(scale)
            for cut in self.cuts
            for name, scale in self.scales.items()
        }

    def marked(self, scale: Calibration) -> Calibration:
        """With the cuts. It has logits of its own, so a cut is saved as a raw score or, for booklets, in those."""
        # A model that cannot place a mark would pass everyone, or nobody.
        cuts = [cut for cut in self.cuts if scale.model not in self.scales or self.reaches(cut, scale.model)]
        scores = (cut.value if cut.unit == "score" else cut.raw_score for cut in cuts if cut.one_test)
        logits = (cut.on(scale) for cut in cuts if not cut.one_test)
        return scale.reported(
            cut_score=[score for score in dict.fromkeys(scores) if 0 < score < np.inf],
            cut_logit=[logit for logit in logits if math.isfinite(logit)],
        )

    def reaches(self, cut: Cut, correction: str) -> bool:
        """False where floors alone earn the mark, or ceilings deny it: the model then cannot decide."""
        return math.isfinite(self.place(cut, correction)) or not math.isfinite(self.place(cut, BASELINE))

    def unscored(self, correction: str) -> int:
        """The persons with a response to whom this correction gives no score, and so no pass."""
        return int((self._scored & np.isnan(self.abilities[correction])).sum())

    def passed_below(self, cut: Cut) -> int:
        """Those who pass uncorrected with fewer right than the mark, since they have missing responses."""
        below = self.data.raw_scores < cut.raw_score
        return int((self.passes(cut, BASELINE) & below).sum()) if cut.one_test else 0

    def passes(self, cut: Cut, correction: str) -> Mask:
        return self.abilities[correction] >= self.place(cut, correction)

    def before_tailoring(self, cut: Cut) -> dict[str, Any] | None:
        """Where tailoring's own uncorrected analysis decides otherwise than the baseline: its `pass_rate`,
        the persons on whom the two `differ`, and the decisions `changed` by tailoring alone.

        The two fits rank persons alike only if all took the same items.
        """
        if self._equated is None:
            return None
        scale, ability = self._equated
        passes = ability >= (cut.value if cut.unit == "logit" else cut.on(scale))
        differ, changed = (int((passes != self.passes(cut, name)).sum()) for name in (BASELINE, TAILORED))
        rate = passes.sum() / self._scored.sum()
        return {"pass_rate": rate, "differ": differ, "changed": changed} if differ else None

    @cached_property
    def pass_rates(self) -> pl.DataFrame | None:
        """For each cut and correction: the rate with Wilson's 95% interval, and how many decisions change."""
        return self._rates([({}, slice(None))]) if self.cuts else None

    @cached_property
    def pass_rates_by_group(self) -> pl.DataFrame | None:
        return self._rates(self._groups) if self.cuts and self._groups else None

    @cached_property
    def _groups(self) -> list[tuple[dict[str, Any], Any]]:
        scored = self._scored
        return [({"group": name}, rows) for name, rows in named_groups(self.data) if scored[rows].any()]

    @cached_property
    def _scored(self) -> Mask:
        return ~np.isnan(self.abilities[BASELINE])

    def _rates(self, groups: Sequence[tuple[dict[str, Any], Any]]) -> pl.DataFrame:
        rows, unreached = [], []
        for cut, name in self._places:
            before, after = self.passes(cut, BASELINE), self.passes(cut, name)
            for group, persons in groups:
                n = int(self._scored[persons].sum())
                row = {"cut": cut.name, "raw_score": cut.raw_score if cut.one_test else np.nan}
                row |= {"correction": name, **group, "ability": self.place(cut, name), "n": n}
                unreached.append(not self.reaches(cut, name))
                rows.append(
                    row | pass_rate(before[persons], after[persons], self.data.raw_scores[persons], n)
                )
        frame = pl.DataFrame(rows, infer_schema_length=None)
        counts = ("newly_pass", "newly_fail", "lowest_changed", "highest_changed")
        frame = frame.with_columns(
            pl.when(~pl.Series(unreached)).then(pl.col("pass_rate", "low", "high", *counts))
        )
        flags = {
            "out_of_reach": np.array(unreached),
            "predicts_worse": np.isin(frame["correction"], list(self.poor)),
        }
        whole = dict.fromkeys(("raw_score", *counts), pl.Int64)
        return table(frame.to_dict(), flags).cast(whole)  # type: ignore[arg-type]

    @cached_property
    def changed(self) -> pl.DataFrame | None:
        """Whose decision changes: one row for each person, cut and correction."""
        return pl.concat(self._changed()) if self.cuts else None

    def _changed(self) -> Iterator[pl.DataFrame]:
        data = self.data
        persons = pl.DataFrame({"id": data.ids, "n": data.lengths, "raw_score": data.raw_scores})
        persons = persons if data.group is None else persons.insert_column(1, data.group.alias("group"))
        for cut, name in self._places:
            after = self.passes(cut, name)
            moved = (after != self.passes(cut, BASELINE)) & self.reaches(cut, name)
            becomes = pl.Series(["fail", "pass"]).gather(after[moved].astype(int))
            yield persons.filter(moved).with_columns(
                cut=pl.lit(cut.name), correction=pl.lit(name), becomes=becomes
            )

    def pass_columns(self, correction: str) -> dict[str, pl.Series]:
        """For a table of persons: each decision under this correction and, if it is one, without it."""
        names = {correction: "", BASELINE: "_uncorrected"} if correction != BASELINE else {BASELINE: ""}
        return {
            f"pass_{cut.name}{suffix}": pl.Series(self.passes(cut, name)).set(
                pl.Series(np.isnan(self.abilities[name]) | (not self.reaches(cut, name))), None
            )
            for cut in self.cuts
            for name, suffix in names.items()
        }

    @cached_property
    def score_changes(self) -> pl.DataFrame:
        """By tenth of uncorrected ability: the mean `change` in expected raw score, and the range of 90% of persons.

        Tailoring keeps the raw score sufficient, so it moves persons in logits alone: `change_logit`.
        """
        band = bands(self.abilities[BASELINE], BANDS)
        return self._score_changes(
            [({"band": int(b) + 1}, np.flatnonzero(band == b)) for b in np.unique(band) if b >= 0]
        )

    @cached_property
    def score_changes_by_group(self) -> pl.DataFrame | None:
        return self._score_changes(self._groups) if self._groups else None

    @cached_property
    def _points(self) -> dict[str, Floats]:
        """Each person's expected raw score on the whole test."""
        points = {}
        for name, scale in self.scales.items():
            places = scale.population.mean + scale.population.sd * 2 * np.sinh(np.linspace(-3.5, 3.5, 401))
            points[name] = np.interp(self.abilities[name], places, scale.test_curve(places)["expected_score"])
        return points

    def _score_changes(self, parts: Sequence[tuple[dict[str, Any], Any]]) -> pl.DataFrame:
        rows = []
        for name in list(self.scales)[1:] or [BASELINE]:
            for label, persons in parts:
                persons = persons[self._scored[persons]]
                ability, points = self.abilities[BASELINE][persons], self._points[BASELINE][persons]
                change = self._points[name][persons] - points
                known = change[~np.isnan(change)]
                spread = (known.mean(), *np.quantile(known, [0.05, 0.95])) if len(known) else (np.nan,) * 3
                logits = np.nan
                if name == TAILORED and self._equated:
                    logits = (self.abilities[name][persons] - self._equated.ability[persons]).mean()
                rows.append(
                    {"correction": name, **label, "n": len(persons), "n_unscored": len(persons) - len(known)}
                    | {"ability": ability.mean(), "raw_score": points.mean(), "change_logit": logits}
                    | dict(zip(("change", "change_low", "change_high"), spread, strict=True))
                )
        return table(pl.DataFrame(rows, infer_schema_length=None).to_dict())

    def tables(self) -> dict[str, pl.DataFrame]:
        names = ("pass_rates", "pass_rates_by_group", "score_changes", "score_changes_by_group")
        tables = {name: getattr(self, name) for name in names} | {"changed_decisions": self.changed}
        return {name: frame for name, frame in tables.items() if frame is not None}

    def write(self, folder: str | PathLike[str]) -> None:
        write_folder(folder, {f"{name}.csv": frame for name, frame in self.tables().items()})

    def __repr__(self) -> str:
        return f"<Decisions: {', '.join(self.scales)}; cuts {[cut.name for cut in self.cuts]}>"

    def _repr_html_(self) -> str:
        return notebook_html(
            repr(self)[1:-1], (), self.score_changes if self.pass_rates is None else self.pass_rates
        )
