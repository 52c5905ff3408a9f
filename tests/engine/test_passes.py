import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

import unguess as ug
from tests import brute_force
from unguess.engine.blocks import alike, pack
from unguess.engine.grids import Grid, Quadrature
from unguess.engine.passes import expect, posteriors
from unguess.engine.tables import likelihoods_of, table_of


def compare_with_matrix_products(scores, right):
    data = ug.read(scores)
    weights = np.arange(1.0, right.shape[1] + 1)
    weights /= weights.sum()
    used = np.ones(len(right), bool)
    likelihoods = likelihoods_of(
        table_of(1 - right, right, used, 1.0), weights, used, data.lengths.max(), data.chance, 0
    )
    kinds = alike(data)
    block, kind, size = pack(data, kinds), kinds.of_person, len(weights)
    sums = expect(block, likelihoods)

    joint = brute_force.log_likelihoods(scores, right) + np.log(weights)
    posterior = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    assert sums.log_likelihood == pytest.approx(logsumexp(joint, axis=1).sum(), rel=1e-11)
    assert sums.mass[:size] == pytest.approx(posterior.sum(axis=0), abs=1e-9)
    assert sums.mass_squared[:size] == pytest.approx((posterior**2).sum(axis=0), abs=1e-9)
    for answer in (0, 1):
        np.testing.assert_allclose(sums.counts[:, answer, :size], (scores == answer).T @ posterior, atol=1e-9)
    found = np.concatenate([some for _, some in posteriors(block, likelihoods, size)])
    np.testing.assert_allclose(found[kind, :size], posterior, atol=1e-10)


@given(
    st.integers(2, 900),
    st.integers(2, 40),
    st.integers(2, 30),
    st.sampled_from([0, 0.2, 0.8]),
    st.integers(0, 99),
)
def test_the_pass_equals_matrix_products(persons, items, points, gaps, seed):
    random = np.random.default_rng(seed)
    scores = brute_force.with_gaps(random.integers(0, 2, (persons, items)), gaps, seed)
    scores[0, 0] = 1
    compare_with_matrix_products(scores, random.uniform(0.01, 0.99, (items, points)))


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_a_long_test_in_sections_equals_matrix_products(gaps):
    random = np.random.default_rng(1)
    scores = brute_force.with_gaps(random.integers(0, 2, (700, 501)), gaps)
    compare_with_matrix_products(scores, random.uniform(0.3, 0.7, (501, 20)))


def test_nothing_underflows_for_one_who_gives_up_halfway_through_a_long_test():
    scores = np.repeat([[1.0, 0.0], [1.0, 1.0]], 2500, axis=1)
    compare_with_matrix_products(scores, np.tile(np.linspace(0.01, 0.99, 16), (5000, 1)))


def test_a_short_test_of_very_unlikely_answers_falls_back_on_logs():
    compare_with_matrix_products(np.ones((2, 20)), np.tile(10.0 ** -np.arange(30, 38), (20, 1)))


@pytest.mark.parametrize(
    "make",
    [lambda *wanted: Grid.covering(-7, 7, *wanted), Quadrature.following],
    ids=["grid", "quadrature"],
)
def test_a_grid_keeps_the_spacing_asked_for_and_integrates_the_normal(make):
    places = np.linspace(-7, 7, 57)
    grid = make(places, 0.1 + 0.02 * places**2)
    assert (grid.spacing <= 1.01 * (0.1 + 0.02 * grid.points**2)).all()
    assert grid.size < 0.6 * (14 / 0.1)  # Far fewer than even spacing would take.
    moments = [
        Quadrature(grid.points, grid.spacing).normal_weights @ grid.points**power for power in (1, 2, 4)
    ]
    assert moments == pytest.approx([0, 1, 3], abs=1e-6)


@given(st.floats(-3, 3), st.floats(0.01, 0.3))
def test_a_quadrature_integrates_a_narrow_posterior_with_few_points(centre, sd):
    places = np.append(np.linspace(-7, 7, 15), centre + sd * np.arange(-3, 4))
    grid = Quadrature.following(places, np.append(np.ones(15), np.full(7, sd)))
    likelihood = np.exp(-(((grid.points - centre) / sd) ** 2) / 2)
    exact = sd / np.hypot(1, sd) * np.exp(-(centre**2) / (1 + sd**2) / 2)
    assert grid.normal_weights @ likelihood == pytest.approx(exact, rel=1e-5)
    assert grid.size < 100  # Even spacing would take up to 1,400.
