import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

import unguess as ug
from unguess.estimation.pairwise import fitting, solver, tiles
from unguess.estimation.pairwise.sums import count_pairs


def answers(persons, items, missing=0.0, seed=0):
    random = np.random.default_rng(seed)
    right = random.random((persons, items)) < expit(
        random.normal(size=(persons, 1)) - np.linspace(-1.5, 1.5, items)
    )
    return np.where(random.random(right.shape) < missing, np.nan, right)


def pairwise(data, **reading):
    return ug.fit(data, "rasch", estimator="pairwise", **reading)


def test_two_items_have_a_closed_form():
    fit = pairwise(np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], [30, 10, 25, 5], axis=0))
    assert_allclose(fit.items["difficulty"], np.array([-1, 1]) * np.log(3) / 2)
    assert_allclose(fit.items["difficulty_se"], np.sqrt(1 / 30 + 1 / 10) / 2, rtol=1e-5)
    assert fit.log_likelihood == pytest.approx(30 * np.log(0.75) + 10 * np.log(0.25))
    assert (fit.record.objective, fit.aic, fit.converged) == ("pairwise", None, True)


@pytest.mark.parametrize("missing", [0, 0.4])
def test_standard_errors_are_those_of_numerical_influence(missing):
    scores = answers(80, 6, missing)
    each = np.einsum("pi,pj->pij", scores == 1, scores == 0).astype(float)
    total, step = each.sum(axis=0), 1e-3
    influence = [
        solver.solve(total + step * own).estimates - solver.solve(total - step * own).estimates
        for own in each
    ]
    assert_allclose(
        pairwise(scores).items["difficulty_se"], np.linalg.norm(influence, axis=0) / (2 * step), rtol=1e-4
    )


def test_a_sparse_bank_gives_the_same_by_every_route(monkeypatch):
    data = ug.read(answers(3000, 210, missing=0.92))
    assert isinstance(next(tiles.tiles(data))[1], tiles.SparseTile)
    columns = "difficulty", "difficulty_se", "shift", "shift_se", "removed"
    sparse = ug.tailor(data).items.select(columns)
    monkeypatch.setattr(tiles, "_SPARSE_SHARE", 0)
    monkeypatch.setattr(solver, "_FEW_ITEMS", 0)
    monkeypatch.setattr(solver, "_CELLS_A_TASK", 5000)
    assert_allclose(ug.tailor(data).items.select(columns), sparse, atol=1e-5)


def test_recovers_items_and_population_over_several_parts():
    simulated = ug.simulate("rasch", 30_000, 10, ability_mean=0.5, ability_sd=1.4, difficulty_range=(-2, 2))
    fit = pairwise(simulated.data)
    assert len(list(simulated.data.parts())) > 1
    assert np.abs((fit.items["difficulty"] - np.linspace(-2, 2, 10)) / fit.items["difficulty_se"]).max() < 3.5
    assert (fit.population.mean, fit.population.sd) == pytest.approx((0.5, 1.4), abs=0.04)
    right = simulated.correct.astype(float)
    assert (count_pairs(simulated.data)[0] == right.T @ (1 - right)).all()


@given(st.integers(0, 10_000), st.integers(2, 9), st.floats(0.1, 1))
def test_any_counts_give_a_stationary_point_on_a_strong_component(seed, items, density):
    random = np.random.default_rng(seed)
    pairs = np.ceil(10 ** random.uniform(0, 6, (items, items))) * (random.random((items, items)) < density)
    np.fill_diagonal(pairs, 0)
    fit = solver.solve(pairs)
    labels = connected_components(pairs, connection="strong")[1]
    if fit.estimable.any():
        assert fit.converged
        assert (fit.estimable == (labels == labels[fit.estimable][0])).all()
        expected = (fit.pairs + fit.pairs.T) * expit(fit.estimates - fit.estimates[:, None])
        assert_allclose(expected.sum(axis=1), fit.pairs.sum(axis=1), rtol=1e-6)
    assert fit.estimable.any() or np.bincount(labels).max() < items


def test_items_without_an_estimate():
    scores = answers(300, 9)
    scores[:, 0], scores[:, 1], scores[:, 2] = 1, np.nan, 1
    scores[0, 2:] = 0  # The only one wrong on the third item is wrong on all that follow.
    scores[0, 0] = np.nan
    fit = pairwise(scores)
    assert fit.items["flags"].to_list()[:3] == ["constant", "no_responses", "no_finite_estimate"]
    assert fit.items["difficulty"].is_null().to_list() == [True] * 3 + [False] * 6
    assert fit.parameters.difficulty[2] < fit.items["difficulty"].min() - 3
    scored = fit.score(scores, "wle")[1:].join(fit.conversion("wle"), on="raw_score")
    assert scored.height == 299
    assert_allclose(scored["ability"], scored["ability_right"])


def test_refusals(monkeypatch):
    with pytest.raises(ug.InputError, match="no finite estimates"):
        pairwise(np.tri(8, 7, -1).repeat(5, axis=0))
    booklets = answers(200, 8)
    booklets[:100, :4] = booklets[100:, 4:] = np.nan
    with pytest.raises(ug.InputError, match="2 blocks"):
        pairwise(booklets)
    with pytest.raises(ug.InputError, match="cannot join booklets"):
        pairwise(booklets, equivalent_groups=True)
    monkeypatch.setattr(fitting, "MOST_ITEMS", 5)
    with pytest.raises(ug.InputError, match="at most 5 items"):
        pairwise(answers(50, 6))
