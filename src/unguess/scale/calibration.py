"""The one result type: item parameters and a population, however they were found."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from unguess.data.coding import Coding
from unguess.data.names import Names
from unguess.data.reading import open_source, read
from unguess.data.responses import Responses
from unguess.data.tables import table
from unguess.data.writers import write_file, write_folder
from unguess.engine.blocks import bare_parts
from unguess.figures import curves as figures
from unguess.figures.notebook import notebook_html
from unguess.figures.style import Figure
from unguess.model.curves import ITEM_PARAMETERS, ItemParameters
from unguess.model.population import Population, reported_sd
from unguess.runtime.arrays import Floats, Integers, Mask
from unguess.runtime.errors import InputError
from unguess.runtime.executors import executor, running_on
from unguess.runtime.notices import Notice, distinct, listed
from unguess.scale import curves, item_table, saved
from unguess.scale.abilities import Abilities, Scorer
from unguess.scale.cuts import require_raw_cuts, takes_one_test
from unguess.scale.persons import PersonRows, conversion_table
from unguess.scale.record import Details, Estimate, Record
from unguess.scale.reporting import Reporting


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    model: str
    names: tuple[str, ...]
    parameters: ItemParameters
    population: Population = field(default_factory=Population)
    record: Record = field(default_factory=Record)
    counts: Integers | None = None
    """Wrong and right responses to each item in the calibration's data."""
    flags: Mapping[str, Mask] = field(default_factory=dict)
    coding: Coding = field(default_factory=Coding)
    reporting: Reporting = field(default_factory=Reporting)
    describe: Callable[[], Details] = Details

    @property
    def log_likelihood(self) -> float | None:
        return self.record.log_likelihood

    @property
    def log_posterior(self) -> float | None:
        return self.record.log_posterior

    @property
    def converged(self) -> bool | None:
        return self.record.converged

    @property
    def aic(self) -> float | None:
        return self.record.aic

    @property
    def bic(self) -> float | None:
        return self.record.bic

    @property
    def ability_sd(self) -> float | None:
        return reported_sd(self.population.sd) if self.parameters.usable.any() else None

    @property
    def guesser_share(self) -> float | None:
        """None for a model that has no class of guessers."""
        share = self.population.guesser_share
        return share if (share or self.model.endswith("mixture")) and self.parameters.usable.any() else None

    @cached_property
    def details(self) -> Details:
        with running_on():
            return self.describe()

    @property
    def estimates(self) -> Mapping[str, Estimate]:
        """Those of `ability_mean`, `ability_sd`, `floor`, `guess_slope`, `fade`, `guesser_share` that were estimated."""
        return self.details.estimates

    @property
    def notices(self) -> tuple[Notice, ...]:
        return distinct(self.details.notices)

    @cached_property
    def items(self) -> pl.DataFrame:
        """One row an item. Standard errors are computed on first use."""
        columns: dict[str, Any] = {"item": pl.Series(self.names, dtype=pl.String)}
        if self.counts is not None:
            answers = self.counts.sum(axis=1)
            columns |= {"n": answers, "p_correct": self.counts[:, 1] / np.where(answers, answers, np.nan)}
        values = {
            name: np.where(self.parameters.usable, getattr(self.parameters, name), np.nan)
            for name in ITEM_PARAMETERS
        }
        # Scoring needs a curve for such an item, but where the optimiser left it is no estimate.
        unbounded = self.flags.get("no_finite_estimate", False)
        values["difficulty"][unbounded] = values["slope"][unbounded & (values["slope"] != 1)] = np.nan
        for name, value in values.items():
            columns[name] = value
            if f"{name}_se" in self.details.columns:
                columns[f"{name}_se"] = self.details.columns[f"{name}_se"]
        columns |= self.details.columns
        flags = {code: mask | self.flags.get(code, False) for code, mask in self.details.flags.items()}
        return table(columns | item_table.scale_columns(self), dict(sorted({**self.flags, **flags}.items())))

    def read(self, data: Any, cut_score: Any = None, **reading: Any) -> Any:
        """Data to be scored on this scale: its key and codes apply unless others are given."""
        source = open_source(data, coding=self.coding, known_items=self.names, **reading)
        if not set(source.items) & set(self.names):
            raise InputError(
                f"The data's items ({listed(source.items, 3)}) have none of the scale's names "
                f"({listed(self.names, 3)}). Items are matched by name: rename the columns."
            )
        require_raw_cuts(Reporting().changed(cut_score=cut_score).cut_scores, source, self.test_length)
        return source

    def places_of(self, items: Sequence[str]) -> Integers:
        """Where each of these names is in the scale, in any letter case; −1 if it is not."""
        names = Names(self.names)
        return np.array([names.index.get(names.find(name), -1) for name in items], int)  # type: ignore[arg-type]

    def parameters_for(self, items: Sequence[str]) -> ItemParameters:
        """In the order of these names; one that the scale lacks has no parameters."""
        if items == self.names:
            return self.parameters
        places = self.places_of(items)
        found = self.parameters[places]
        return replace(found, difficulty=np.where(places < 0, np.nan, found.difficulty))

    def scorer(self, data: Any, reporting: Reporting) -> Scorer:
        longest = int(data.lengths.max(initial=1)) if isinstance(data, Responses) else data.n_items
        return Scorer(
            self.parameters_for(data.items), self.population, reporting.method, longest, reporting.grid
        )

    def abilities(self, data: Responses, method: str | None = None) -> Abilities:
        """Bare arrays, for further computing. Unlike `score`, they hold a value wherever a formula gives one."""
        parts = executor().map(self.scorer(data, self.reporting.changed(method)), bare_parts(data))
        found = Abilities(*np.empty((3, data.n_persons)))
        for whole, pieces in zip(found, zip(*parts, strict=True), strict=True):
            np.concatenate(pieces, out=whole)
        found.ability[np.isinf(found.ability)] = np.nan
        return found

    def score(
        self,
        data: Any,
        method: str | None = None,
        *,
        grid: Any = None,
        transform: Any = None,
        cut_score: Any = None,
        cut_logit: Any = None,
        threads: int | None = None,
        scheduler: Any = None,
        **reading: Any,
    ) -> pl.DataFrame:
        """One row a person, in the order of the data. Items are matched by name."""
        scale = self.reported(
            method=method, grid=grid, transform=transform, cut_score=cut_score, cut_logit=cut_logit
        )
        with running_on(threads, scheduler):
            return pl.concat(scale.scored_parts(scale.read(data, cut_score, **reading)))

    def scored_parts(self, source: Any) -> Iterator[pl.DataFrame]:
        """The rows of `score`, a part at a time."""
        cuts = self.reporting.cut_scores
        one_test = cuts and takes_one_test(source, self.test_length)
        rows = PersonRows(
            self.scorer(source, self.reporting),
            self.reporting,
            known=np.isin(source.items, self.names),
            test_length=self.test_length,
            cut_abilities=tuple(self.passing_ability(cut) if one_test else np.nan for cut in cuts),
            mixture=self.guesser_share is not None,
            for_cuts=self.scorer(source, Reporting("wle"))
            if cuts and self.reporting.method != "wle"
            else None,
        )
        return executor().map(rows, source.parts())

    def reported(self, **choices: Any) -> "Calibration":
        """The same scale with another `method`, `grid`, `transform`, `cut_score` or `cut_logit`."""
        reporting = self.reporting.changed(**choices)
        return (
            self
            if reporting == self.reporting
            else replace(self, reporting=reporting, describe=partial(getattr, self, "details"))
        )

    @property
    def test_length(self) -> int:
        """The items that count towards a raw score."""
        return int(
            (
                self.parameters.usable
                if self.counts is None
                else self.parameters.usable | self.counts.any(axis=1)
            ).sum()
        )

    @property
    def _free_points(self) -> float:
        """Items without parameters add to raw scores what they did in the calibration."""
        counts = np.zeros((0, 2)) if self.counts is None else self.counts[~self.parameters.usable]
        return float((counts[:, 1] / np.maximum(counts.sum(axis=1), 1)).sum())

    def conversion(self, method: str | None = None) -> pl.DataFrame | None:
        """The ability for each raw score on the whole test, or None where the raw score is not sufficient."""
        return conversion_table(
            self.parameters, self.population, self.reporting.changed(method), self._free_points
        )

    def test_curve(self, ability: Any = None) -> pl.DataFrame:
        """The expected raw score, the test's information and the standard error at each ability."""
        return curves.test_curve(self.parameters, self._abilities_to_show(ability), self._free_points)

    def ability_at(self, raw_score: float) -> float:
        """Where the test curve reaches this score: infinite if it never does, or is never below it."""
        return curves.ability_at(self.parameters, raw_score - self._free_points)

    def passing_ability(self, cut_score: float) -> float:
        """Scores are whole, so the line between failing and passing lies half a point below the pass mark."""
        return self.ability_at(np.ceil(cut_score) - 0.5)

    def item_curves(self, ability: Any = None, items: Sequence[str] | None = None) -> pl.DataFrame:
        """Each item's probability of a right answer, and its information, at each ability."""
        names = self._named(items)
        return curves.item_curves(names, self.parameters_for(names), self._abilities_to_show(ability))

    def reliability(self, data: Any, **reading: Any) -> float | None:
        """The share of the variance of ability that the EAP scores of these persons capture."""
        return curves.reliability(self.reported(method="eap").score(data, **reading))

    def plot_curves(self, items: Sequence[str] | None = None, data: Any = None, **reading: Any) -> Figure:
        """The curves of these items (by default the first 12), over the proportions observed in `data`."""
        names = self._named(items)[: 12 if items is None else None]
        observed = None
        if data is not None:
            responses = read(data, coding=self.coding, known_items=self.names, **reading)
            observed = curves.observed(responses, self.abilities(responses, "eap").ability)
        return figures.item_curves(self.item_curves(items=names), observed)

    def plot_information(self) -> Figure:
        return figures.information(self.test_curve())

    def plot_test_curve(self) -> Figure:
        return figures.test_curve(self.test_curve())

    def _named(self, items: Sequence[str] | None) -> list[str]:
        names = [items] if isinstance(items, str) else list(self.names if items is None else items)
        if unknown := sorted(set(names) - set(self.names)):
            raise InputError(f"The scale has no item named {listed(unknown)}.")
        return names

    def _abilities_to_show(self, ability: Any) -> Floats:
        return (
            self.population.ability(np.linspace(-4, 4, 81))
            if ability is None
            else np.atleast_1d(ability).astype(float)
        )

    def summary(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "n_items": len(self.names),
            **asdict(self.record),
            "aic": self.aic,
            "bic": self.bic,
            "ability_mean": self.population.mean,
            "ability_sd": self.ability_sd,
            "guesser_share": self.guesser_share,
            "estimates": self.estimates,
            "notices": self.notices,
        }

    def to_json(self) -> bytes:
        return saved.encode(self)

    def save(self, path: str | PathLike[str]) -> None:
        write_file(path, self.to_json())

    def files(self) -> dict[str, Any]:
        """What `write` writes, by file name. None removes what an earlier run left under that name."""
        return {
            "items.csv": self.items,
            "summary.json": self.summary(),
            "scale.json": self.to_json(),
            "conversion.csv": self.conversion(),
        }

    def write(self, folder: str | PathLike[str]) -> None:
        write_folder(folder, self.files())

    def __repr__(self) -> str:
        ending = {True: ", converged", False: ", NOT converged", None: ""}[self.converged]
        fit = (
            ""
            if self.log_likelihood is None
            else f", {self.record.objective} log-likelihood {self.log_likelihood:.2f}"
        )
        return f"<Calibration: {self.model}, {len(self.names):,} items{fit}{ending}>"

    def _repr_html_(self) -> str:
        return notebook_html(repr(self)[1:-1], self.notices, self.items)
