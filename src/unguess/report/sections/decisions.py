"""What the corrections do to scores, and to who passes."""

import math
from collections.abc import Iterator

import polars as pl

from unguess.analysis.decisions import BASELINE, TAILORED, Cut, Decisions
from unguess.figures.decisions import score_changes
from unguess.report import words
from unguess.report.blocks import Folded, Part, Plot, Table, Text
from unguess.report.tables import chosen, spanned, table
from unguess.runtime.notices import counted
from unguess.study import Study

_HEADINGS = {
    "correction": "Scoring",
    "n": "Persons",
    "interval": "95% interval",
    "moved": "Their raw scores",
    "band": "Ability band",
    "n_unscored": "Left without a score",
    "raw_score": "Score before",
    "change": "Mean change",
    "spread": "Middle 90%",
    "change_logit": "Change in logits",
}
_STYLES = {
    "pass_rate": words.share,
    "interval": words.share,
    "raw_score": words.one,
    "spread": words.signed,
    "change_logit": words.signed,
}
_WORTH_SAYING_FIRST = 0.005
"""The share of persons on whom the two Rasch fits must differ for the first screen to say so."""
_MOVES = (
    "Each point is about a tenth of the persons, and a score is the number right that a model expects of them on the "
    "whole test. A model with a floor expects some luck of everyone, so it can lift the lowest scores."
)


def decisions(study: Study, show_ids: bool) -> Iterator[Part]:
    decided = study.decisions
    if isinstance(decided, str):
        yield Text(decided, "aside")
        return
    if not decided.cuts:
        yield Text(
            "No pass mark was given. With --cut-score or --cut-logit, this section shows who passes.", "aside"
        )
    else:
        yield Text(
            "Each model has a scale of its own, so a pass mark is carried to each as the ability at which the same "
            "raw score is expected. Changes are counted against rasch, which makes no correction. "
            "A mixture's likely guessers have no score, and count as not passing."
        )
    for number, cut in enumerate(decided.cuts, 1):
        caption = " ".join([_remark(cut), *_other_fit(decided, cut)])
        yield _rates(f"pass-rates-{number}", f"Who passes at {_mark(cut)}", decided.pass_rates, cut, caption)
        by_group = _rates(
            f"group-rates-{number}", "Who passes in each group", decided.pass_rates_by_group, cut
        )
        yield Folded(f"The groups at {_mark(cut)}", [by_group])
    if show_ids and decided.changed is not None:
        changed = decided.changed.with_columns(pl.col("cut").str.replace("_", " "))
        changed = changed.sort(pl.col("correction") != study.scale.model, maintain_order=True)
        yield table("changed", "Whose decision changes", changed, "", {"correction": "Scoring"})
    elif decided.cuts:
        yield Text("The file changed_decisions.csv says whose decisions change.", "aside")

    # Tailoring leaves every expected raw score as it was, and has its own figure in logits.
    changes = decided.score_changes.filter(pl.col("correction") != TAILORED)
    if changes.height:
        yield Plot("How scores move, from the weakest to the ablest", score_changes(changes), _MOVES)
    tables = [_changes("ability", decided.score_changes), _changes("group", decided.score_changes_by_group)]
    yield Folded("More on the changes in scores", tables)


def consequences(study: Study) -> Iterator[str]:
    """For each pass mark, a sentence on what the advised scorings do."""
    decided = study.decisions
    if isinstance(decided, str) or decided.pass_rates is None:
        return
    advised = dict.fromkeys((study.verdict.recommended_model, study.verdict.raw_score_model))
    for cut in decided.cuts:
        rows = decided.pass_rates.filter(cut=cut.name)
        rates = {row["correction"]: row for row in rows.iter_rows(named=True)}
        said = [f"At {_mark(cut)}, {rates[BASELINE]['pass_rate']:.1%} pass without a correction."]
        if below := decided.passed_below(cut):
            said.append(
                f"That includes {counted(below, 'person')} with fewer than {cut.raw_score:g} right, since those with "
                "missing responses are judged on the items that they answered."
            )
        for name in advised:
            if name in rates and name != BASELINE:
                said.append(_effect(rates[name]))
                if unscored := decided.unscored(name):
                    said.append(
                        f"It gives no score, and so no pass, to {counted(unscored, 'likely guesser')}."
                    )
        yield " ".join([*said, *_other_fit(decided, cut, _WORTH_SAYING_FIRST)])


def _other_fit(decided: Decisions, cut: Cut, least_share: float = 0) -> Iterator[str]:
    other = decided.before_tailoring(cut)
    if other and other["differ"] >= least_share * decided.data.n_persons:
        yield (
            f"For {counted(other['differ'], 'person')} near the mark, the uncorrected decision depends on how Rasch "
            "is fitted, since persons answered different items. The counts here start from the marginal fit. "
            f"The pairwise Rasch fit of the tailored analysis passes {other['pass_rate']:.1%} without a correction; "
            f"from there, tailoring alone changes {counted(other['changed'], 'decision')}."
        )


def _mark(cut: Cut) -> str:
    return f"a raw score of {cut.value:g}" if cut.unit == "score" else f"logit {words.short(cut.value)}"


def _remark(cut: Cut) -> str:
    if cut.unit == "score":
        return "Tailoring keeps the order of raw totals, so it changes nothing for those who took the whole test."
    if not cut.one_test:
        needs = "and is no single raw score, since persons took different items"
    elif math.isfinite(cut.raw_score):
        needs = f"where it takes a raw score of {cut.raw_score:g}"
    else:
        needs = "where no score reaches it"
    return f"The mark is on the Rasch scale whose items average 0, {needs}. Tailoring keeps it in logits."


def _effect(row: dict) -> str:
    gained, lost, name = row["newly_pass"], row["newly_fail"], row["correction"]
    name = f"the {name} scale" if name in (TAILORED, "purified") else name
    if row["pass_rate"] is None:
        return f"Under {name}, the mark is out of reach: no ability is expected to score so low, or so high."
    if not gained + lost:
        return f"Under {name}, no decision changes."
    return (
        f"Under {name}, {row['pass_rate']:.1%} pass, and {counted(gained + lost, 'decision')} would change: "
        f"{gained:,} to a pass and {lost:,} to a fail."
    )


def _rates(name: str, title: str, rates: pl.DataFrame | None, cut: Cut, caption: str = "") -> Table | None:
    if rates is None:
        return None
    rows = spanned(rates.filter(cut=cut.name), "interval", "low", "high")
    rows = spanned(rows, "moved", "lowest_changed", "highest_changed")
    shown = chosen(rows, "correction group n pass_rate interval newly_pass newly_fail moved flags")
    return table(name, title, shown, caption, _HEADINGS, _STYLES)


def _changes(by: str, rows: pl.DataFrame | None) -> Table | None:
    if rows is None:
        return None
    rows = spanned(rows, "spread", "change_low", "change_high")
    shown = chosen(rows, "correction band group n n_unscored raw_score change spread change_logit")
    return table(f"changes-by-{by}", f"Changes by {by}", shown, "", _HEADINGS, _STYLES)
