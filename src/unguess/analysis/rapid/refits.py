"""What the item models say with and without the rapid responses."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from unguess.data.responses import Responses
from unguess.data.tables import flagged, table
from unguess.model.presets import named
from unguess.runtime.arrays import Mask
from unguess.scale.calibration import Calibration

ALL, WITHOUT = "all", "without rapid"


def model_names(models: str | Iterable[str] | None, data: Responses) -> list[str]:
    if models is None:
        if np.isnan(data.chance).any():
            return ["rasch", "common-floor"]
        return ["rasch", "fixed-floor", "mixture"] if data.chance.any() else ["rasch"]
    names = models.replace(",", " ").lower().split() if isinstance(models, str) else models
    return list(dict.fromkeys(named(name).name for name in names if name != "none"))


def agreement_table(rapid: Mask, guesser: Mask) -> pl.DataFrame:
    """Persons by their flag `rapid`, and by their likelier class in the mixture."""
    counts = np.bincount(2 * ~rapid + ~guesser, minlength=4)
    return table({"rapid": [True, True, False, False], "guesser": [True, False] * 2, "persons": counts})


def refit_table(pairs: Iterable[tuple[Calibration, Calibration]]) -> pl.DataFrame:
    """Two rows for each model. Their likelihoods are of different responses, and do not compare."""
    rows = [
        (
            fit.model,
            responses,
            fit.converged,
            fit.log_likelihood,
            fit.ability_sd,
            _floor(fit),
            fit.guesser_share,
        )
        for pair in pairs
        for responses, fit in zip((ALL, WITHOUT), pair, strict=True)
    ]
    numbers = dict.fromkeys(("log_likelihood", "ability_sd", "mean_floor", "guesser_share"), pl.Float64)
    schema = {"model": pl.String, "responses": pl.String, "converged": pl.Boolean, **numbers}
    frame = pl.DataFrame(rows, schema, orient="row")
    sd = frame["ability_sd"].to_numpy()
    flags = {"no_spread": sd == 0, "no_finite_estimate": np.isnan(sd)}
    return flagged(frame.with_columns(pl.when(~pl.Series(flags["no_spread"])).then("ability_sd")), flags)


def comparison_table(data: Responses, without: Responses, models: list[str], seed: int) -> pl.DataFrame:
    """Every ordered pair of models, compared with and without the rapid responses."""
    from unguess.analysis.comparison import compare

    return pl.concat(
        compare(some, models, seed=seed)
        .files()["comparison.csv"]
        .select(pl.lit(label).alias("responses"), pl.all())
        for label, some in ((ALL, data), (WITHOUT, without))
    )


def _floor(fit: Calibration) -> float | None:
    floors = fit.parameters.floor[fit.parameters.usable]
    return float(floors.mean()) if len(floors) else None
