"""Lays values out as the passes want them."""

import numpy as np

from unguess.engine.passes import Likelihoods
from unguess.runtime.arrays import Floats, Mask
from unguess.runtime.lanes import aligned, widened


def blank_table(used: Mask, points: int, neutral: float, spare: int = 0) -> Floats:
    """Room for the `used` items' rows. Answers to the other items count for nothing."""
    columns = widened(points + spare)
    table = aligned(2 * len(used), columns).reshape(len(used), 2, columns)
    table[:, :, points:] = table[~used] = neutral
    return table


def table_of(wrong: Floats, right: Floats, used: Mask, neutral: float = 0.0, spare: int = 0) -> Floats:
    points = wrong.shape[1]
    table = blank_table(used, points, neutral, spare)
    table[used, 0, :points], table[used, 1, :points] = wrong, right
    return table


def likelihoods_of(
    table: Floats, weights: Floats, used: Mask, longest: int, chance: Floats, guesser_share: float
) -> Likelihoods:
    """Guessers are one more point, after the others, at which every item has its chance rate."""
    points, padded = len(weights), np.zeros(table.shape[2])
    padded[:points] = weights * (1 - guesser_share)
    if guesser_share > 0:
        table[used, 0, points], table[used, 1, points], padded[points] = 1 - chance, chance, guesser_share
    return Likelihoods(table, padded, longest)
