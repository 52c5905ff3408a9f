"""Each item's observed proportions, beside what each model expects of the same persons.

Persons are grouped, and predicted, by their answers to the *other* items. If the item's own answer
helped to form the groups, it would look steeper than any model, even the true one.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from unguess.analysis.comparison.folds import averaged
from unguess.data.responses import Responses
from unguess.data.tables import table
from unguess.engine.blocks import alike, pack
from unguess.runtime.arrays import Floats
from unguess.runtime.executors import executor
from unguess.scale.abilities import Scorer
from unguess.scale.calibration import Calibration

_MOST_BANDS, _FEWEST_BANDS, _PERSONS_IN_A_BAND = 10, 3, 20


def explorer_table(data: Responses, fits: Mapping[str, Calibration]) -> pl.DataFrame:
    """item, band, n, ability, observed, and a column for each model. `ability` is the Rasch EAP, in logits."""
    bare = data.bare()
    longest = int(data.lengths.max())
    scorers = {name: Scorer(fit.parameters, fit.population, "eap", longest) for name, fit in fits.items()}
    others = _Others(bare)
    ability = others.ability(scorers["rasch"]).round(9)

    answers = data.item_counts.sum(axis=1)
    count = int(np.clip(np.median(answers[answers > 0]) // _PERSONS_IN_A_BAND, _FEWEST_BANDS, _MOST_BANDS))
    edges = np.quantile(ability, np.linspace(0, 1, count + 1)[1:-1])
    cell = data.item.astype(np.intp) * count + np.searchsorted(edges, ability)
    n = np.bincount(cell, minlength=data.n_items * count)
    seen = np.flatnonzero(n)
    columns: dict[str, Any] = {"item": pl.Series(data.items).gather(seen // count), "band": seen % count + 1}
    columns |= {"n": n[seen]}
    sums = {"ability": np.bincount(cell, ability), "observed": np.bincount(cell, data.correct)}
    sums |= zip(scorers, executor().map(_expected_sums, scorers.values(), others, cell), strict=True)
    return table(columns | {name: values[seen] / n[seen] for name, values in sums.items()})


class _Others:
    """Takes one answer out of a person's posterior, by dividing by its probability."""

    def __init__(self, data: Responses) -> None:
        kinds = alike(data)
        self.block, self.person, self.correct = pack(data, kinds), kinds.of_person[data.person], data.correct
        self.row = 2 * data.item.astype(np.intp) + data.correct

    def right(self, scorer: Scorer) -> Floats:
        """The probability of a right answer."""
        given = np.minimum(1 / averaged(*self._divided(scorer), self.person, self.row), 1)
        return np.where(self.correct, given, 1 - given)

    def ability(self, scorer: Scorer) -> Floats:
        posterior, inverse = self._divided(scorer)
        inverse = np.nan_to_num(inverse, nan=1)
        moment, total = (
            averaged(posterior, rows, self.person, self.row) for rows in (inverse * scorer.points, inverse)
        )
        return moment / total

    def _divided(self, scorer: Scorer) -> tuple[Floats, Floats]:
        posterior, p_guesser = scorer.posteriors(self.block)
        curve = scorer.parameters.curve(scorer.points)
        wrong, right = curve.wrong, curve.right
        if scorer.population.guesser_share:
            chance = scorer.parameters.chance
            posterior = np.column_stack([posterior * (1 - p_guesser[:, None]), p_guesser])
            wrong, right = np.column_stack([wrong, 1 - chance]), np.column_stack([right, chance])
        return posterior, 1 / np.maximum(np.hstack([wrong, right]).reshape(2 * len(right), -1), 1e-100)


def _expected_sums(scorer: Scorer, others: _Others, cell: Any) -> np.ndarray:
    return np.bincount(cell, others.right(scorer))
