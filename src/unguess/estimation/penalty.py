"""The priors of a fit, laid out for the loops over items."""

from typing import Any

import numpy as np

from unguess.estimation.items import OWN
from unguess.estimation.layout import Layout
from unguess.model.priors import AroundChance, Beta, Density, Priors, Together
from unguess.runtime.arrays import Floats


class Penalty:
    def __init__(self, layout: Layout, priors: Priors) -> None:
        self.layout = layout
        self.on: dict[str, Any] = {}
        """The prior of each parameter that is estimated and has one."""
        self.table = np.zeros((len(layout.items), len(OWN), len(Density._fields)))
        """A `Density` for each item and parameter."""
        self.pulled: str | None = None
        """The parameter whose values are pulled together, if any."""
        self.walls = np.full((2, len(layout.free)), [[-np.inf], [np.inf]])
        """Where the density falls to zero, below and above."""
        for row, name in enumerate(OWN):
            prior = priors.difficulty if name == "intercept" else getattr(priors, name)
            acts = layout.has_floor if name == "floor" else ~layout.anchored
            if prior is None or name not in (*layout.per_item, *layout.shared) or not acts.any():
                continue
            self.on[name] = prior = self._around_chance() if isinstance(prior, AroundChance) else prior
            self.pulled = name if isinstance(prior, Together) else self.pulled
            density = prior.density
            # A common floor has its prior once, so each item carries a share.
            share = acts / (acts.sum() if name in layout.shared else 1)
            for column, value in enumerate(density):
                self.table[:, row, column] = value * share
            if name != "intercept":
                below, above = (
                    density.power + 2 * density.precision != 0,
                    density.complement + density.logit > 0,
                )
                self.walls[0, layout.place(name)] = np.where(below | (name == "slope"), 0, -np.inf)
                self.walls[1, layout.place(name)] = np.where(above, 1, np.inf)
        if "guesser_share" in layout.shared:
            self.walls[0, -1] = 0
        self.constant = float(self.table[:, :, 0].sum())

    @property
    def leaves_slopes_loose(self) -> bool:
        """Slopes are estimated with no prior, so they may turn negative or run to infinity."""
        return "slope" in self.layout.per_item and "slope" not in self.on

    def _around_chance(self) -> Beta | Together:
        layout = self.layout
        chance = np.nan_to_num(layout.items.chance, nan=0.2)
        typical = chance[layout.has_floor].mean()
        if "floor" in layout.shared:
            return Beta.around(typical)
        chance = np.where(layout.has_floor, chance, typical)
        # The floors' level trades off against α, so a prior that fixed the level would bias α.
        return Together(chance) if "guess_slope" in layout.shared else Beta.around(chance)

    def pull(self, vector: Floats) -> tuple[float, Floats, Floats]:
        """Of the prior that pulls together: its centre, each item's precision, and the derivative of its t."""
        if self.pulled is None:
            return 0.0, np.zeros(0), np.zeros(0)
        density = Density(*self.table[:, OWN.index(self.pulled)].T)
        value = np.where(density.pulled, vector[self.layout.place(self.pulled)], 0.5)
        rest = 1 - density.logit * value
        centre = (np.log(value / rest) - density.centre) @ density.pulled / density.pulled.sum()
        return float(centre), density.precision, 1 / (value * rest)
