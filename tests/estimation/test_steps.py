"""The parts of a step, against dense algebra; and long tests, which take another road to the peak."""

import numpy as np
import pytest

import unguess as ug
from tests import brute_force
from unguess.estimation import strays
from unguess.estimation.items.elimination import eliminate
from unguess.estimation.marginal import Problem
from unguess.model.presets import named
from unguess.model.priors import Priors


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_elimination_inverts_each_block(size):
    random = np.random.default_rng(size)
    roots, diagonal = random.normal(size=(6, 5, 9)), random.random((size, 6))
    own, border = np.sort(random.choice(5, size, replace=False)), random.normal(size=(7, size, 6))
    inverses, follows = np.empty((size, size, 6)), np.zeros((7, size * 6))
    eliminate(roots @ roots.mT, own, diagonal, border, inverses, follows)
    expected = np.linalg.inv(roots[:, own] @ roots[:, own].mT + diagonal.T[:, None] * np.eye(size))
    assert inverses == pytest.approx(expected.T, abs=1e-8)
    assert follows.reshape(border.shape) == pytest.approx(-(expected @ border.T).T, abs=1e-8)


@pytest.mark.parametrize("model", ["item-floor", "2pl-mixture", "4pl"])
def test_the_border_is_the_information_between_each_parameter_and_each_move(model):
    point = Problem(ug.simulate(model, 500, 60, seed=2).data).solve(named(model), Priors()).point
    curve, moves = point.curve, point.moves.table[:, : point.grid.size]
    weighted = (point.rights + point.wrongs) * curve.by("ability") / (curve.right * curve.wrong)
    expected = np.stack([(weighted * curve.by(name)) @ moves.T for name in point.layout.per_item], axis=1)
    assert point.border == pytest.approx(expected.T, rel=1e-9, abs=1e-9)


def test_a_long_test_without_priors_ends_at_a_peak_above_the_truth():
    made = ug.simulate("3pl", 150, 600, seed=0)
    found = Problem(made.data).solve(named("3pl"), Priors.chosen(False))
    point, scores = found.point, made.data.matrix()
    assert found.converged
    # One EM step, in which each item goes all the way to its own peak, has nothing left to gain.
    assert (point.heights(point.settled(point.own, 1e-9)[0]) - point.heights(point.own)).sum() < 0.01
    truth = brute_force.marginal_log_likelihood(scores, made.truth.parameters, made.truth.population)
    assert point.log_likelihood > truth + point.layout.free.sum() / 3


def test_pushing_the_lowest_persons_saves_passes_on_very_long_tests(monkeypatch):
    samples = [ug.simulate("3pl", 400, 5000, options=5, seed=seed).data for seed in (2, 3)]

    def passes():
        return sum(ug.fit(data, "3pl", priors=False).record.passes for data in samples)

    pushed = passes()
    monkeypatch.setattr(strays.Strays, "push", lambda *_: 0.0)
    assert pushed < passes()
