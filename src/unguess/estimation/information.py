"""The covariance of the estimates, from the observed information of the marginal likelihood.

By Louis's identity that is the complete-data information less, for each person, the variance
over their posterior of their complete-data score. Priors add their own curvature.
"""

from typing import Any, NamedTuple

import numpy as np

from unguess.estimation.curvature import Curvature
from unguess.estimation.missing import missing_information
from unguess.estimation.objective import Point
from unguess.runtime.arrays import Floats, Mask


class Covariance(NamedTuple):
    by_item: Floats
    """Among each item's own parameters: (items, names, names). NaN where there is none."""
    shared: Floats
    """The variance of each shared parameter."""
    exact: bool


def covariance(point: Point, source: Any, moving: Mask) -> Covariance:
    """Among the `moving` parameters; the others count as known."""
    size, persons = len(moving), point.objective.packed.n_persons
    exact = size <= 600 or (size <= 2500 and persons * size**2 <= 5e10)
    by_item, shared = _exact(point, source, moving) if exact else _approximate(point, moving)
    own = point.layout.runs(moving).T
    by_item = np.where(own[:, :, None] & own[:, None, :], by_item, 0)
    return Covariance(by_item, np.where(moving[point.layout.split :], shared, np.nan), exact)


def _exact(point: Point, source: Any, moving: Mask) -> tuple[Floats, Floats]:
    layout = point.layout
    information = _complete(point, moving) - missing_information(point, source)
    inverse = np.zeros_like(information)
    inverse[np.ix_(moving, moving)] = _inverse(information[np.ix_(moving, moving)])
    places = layout.runs(np.arange(len(moving))).T
    return inverse[places[:, :, None], places[:, None, :]], inverse.diagonal()[layout.split :]


def _inverse(information: Floats) -> Floats:
    """With NaN for the parameters that take part in a direction along which there is no peak."""
    scale = np.abs(information.diagonal()).clip(1e-300) ** -0.5
    scaling = np.outer(scale, scale)
    try:
        if (np.linalg.cholesky(information * scaling).diagonal() > 1e-3).all():
            return np.linalg.inv(information * scaling) * scaling
    except np.linalg.LinAlgError:
        pass
    values, directions = np.linalg.eigh(information * scaling)
    peaked = values > 1e-7
    inverse = (directions[:, peaked] / values[peaked]) @ directions[:, peaked].T * scaling
    inverse[(directions[:, ~peaked] ** 2).sum(axis=1) > 1e-4] = np.nan
    return inverse


def _complete(point: Point, moving: Mask) -> Floats:
    """Differences of the exact gradient with the counts held. Items are then independent, and move at once."""
    layout, penalty = point.layout, point.objective.penalty
    below, above = penalty.walls
    at = np.where(moving, point.vector, 0)
    room = np.minimum(at - np.maximum(below, layout.lower), np.minimum(above, layout.upper) - at)
    steps = np.where(moving, np.minimum(1e-5, 1e-3 * room), 0)
    information = np.zeros((len(moving), len(moving)))
    places = np.arange(len(moving))
    for name in (*layout.per_item, *layout.shared):
        place, step = layout.place(name), np.zeros(len(moving))
        step[place] = steps[place]
        ahead, behind = (
            Point(point.objective, point.vector + s, point.grid, point.sums, point.centre)
            for s in (step, -step)
        )
        change, length = (behind.gradient - ahead.gradient) / 2, np.maximum(step[place], 1e-300)
        if name in layout.shared:
            information[place] = information[:, place] = change / length
        else:
            information[layout.runs(places), places[place]] = layout.runs(change) / length
    if penalty.pulled is not None:
        _, precision, stretch = point.pull
        pulled = layout.place(penalty.pulled)
        information[pulled, pulled] -= np.outer(precision * stretch, precision * stretch) / precision.sum()
    return (information + information.T) / 2


def _approximate(point: Point, moving: Mask) -> tuple[Floats, Floats]:
    """Each item's own information, less what not knowing the abilities costs it; to that, the
    uncertainty of the scale's origin, unit and shape. It needs time in proportion to the items."""
    curvature, curve, layout = Curvature(point, np.zeros(len(moving)), moving), point.curve, point.layout
    derivatives = np.stack([curve.by(name) for name in layout.per_item], axis=1)
    own, follows = curvature.own.T, np.array([layout.runs(column) for column in curvature.follows]).T
    lost = np.zeros(own.shape)
    for counts, probability in ((point.wrongs, curve.wrong), (point.rights, curve.right)):
        bends = np.gradient(derivatives / probability[:, None], point.grid.points, axis=2)
        lost += (bends * (counts * point.posterior_variance)[:, None]) @ bends.mT

    # To first order in what is lost, which keeps every block positive definite.
    own, of_scale = own + own @ lost @ own, curvature.of_scale
    return own + follows @ of_scale @ follows.mT, of_scale.diagonal()[: len(layout.shared)]
