"""The distribution of ability, as a function of a standard normal score."""

from dataclasses import dataclass

import numpy as np

from unguess.runtime.arrays import Floats

LEAST_SD = 0.01
"""A fit that heads for an SD of 0 stops here, since scoring needs some spread."""


def reported_sd(sd: float) -> float:
    return 0.0 if sd == LEAST_SD else sd


@dataclass(frozen=True)
class Population:
    mean: float = 0.0
    sd: float = 1.0
    guesser_share: float = 0.0
    """The share who have no ability to speak of, and are right at the chance rate on every item."""
    skew: float = 0.0
    """Between −1 and 1: the upper tail is stretched by 1 + skew and the lower by 1 − skew.

    It serves to tell guessing from skewed abilities, and is 0 in every named model.
    """

    def ability(self, standard: Floats) -> Floats:
        return self.mean + self.sd * self.by("sd", standard)

    def by(self, name: str, standard: Floats) -> Floats:
        """The derivative of ability with respect to the `standard` score or to a parameter."""
        match name:
            case "mean":
                return np.ones_like(standard)
            case "sd" if not self.skew:
                return standard
            case "standard" if not self.skew:
                return np.full(standard.shape, self.sd)
            case "sd":
                return standard + self.skew * (np.hypot(1, standard) - 1)
            case "skew":
                return self.sd * (np.hypot(1, standard) - 1)
            case "standard":
                return self.sd * (1 + self.skew * standard / np.hypot(1, standard))
        raise KeyError(name)
