"""Rasch fits, for which persons with the same score on the same items are one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unguess as ug
from tests import brute_force
from unguess.estimation import starts
from unguess.estimation.marginal import Problem
from unguess.estimation.packed import Packed
from unguess.model.presets import named
from unguess.model.priors import Priors


def answers(persons, items, sd, seed=0):
    random = np.random.default_rng(seed)
    logits = random.normal(0, sd, (persons, 1)) - np.linspace(-1.5, 1.5, items)
    return (random.logistic(size=logits.shape) < logits).astype(float)


def in_two_booklets(scores):
    scores[::2, :8] = scores[1::2, -8:] = np.nan
    return scores


@pytest.mark.parametrize(("gaps", "held", "gathered"), [(0, 0, True), (2500, 1, True), (6000, 2, False)])
def test_parts_are_gathered_or_held_with_nobody_lost(gaps, held, gathered):
    scores = answers(6000, 30, 1)
    scores[:gaps] = brute_force.with_gaps(scores[:gaps], 0.2)
    scores[-1] = np.nan
    packed = Packed.of(ug.read(scores), by_score=True)
    assert (len(packed.parts), bool(packed.gathered), packed.n_persons) == (held, gathered, 5999)
    np.testing.assert_array_equal(packed.item_counts.T, [(scores == value).sum(axis=0) for value in (0, 1)])

    fit = ug.fit(scores)
    expected = brute_force.marginal_log_likelihood(scores, fit.parameters, fit.population)
    assert fit.log_likelihood == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("design", [np.asarray, in_two_booklets])
@pytest.mark.parametrize("sd", [0.5, 1, 2.5])
def test_the_start_finds_the_spread_of_abilities(sd, design):
    data = ug.read(design(answers(20_000, 30, sd)))
    packed, used = Packed.of(data, by_score=True), np.ones(30, bool)
    assert starts.from_proportions(named("rasch"), packed, used, data.chance)[1].sd == pytest.approx(
        sd, rel=0.04
    )


@given(st.integers(4, 60), st.sampled_from([0, 0.3, 0.6, 1, 3]), st.integers(0, 1000))
def test_the_short_way_ends_where_a_thorough_climb_from_afar_does(items, sd, seed):
    data = ug.read(answers(1500, items, sd, seed))
    quick = Problem(data).solve(named("rasch"), Priors())
    afar = ug.fit(answers(100, items, 5, seed))
    thorough = Problem(data).solve(
        named("rasch"), Priors(), (afar.parameters, afar.population), tolerance=1e-9, grid=quick.point.grid
    )
    assert quick.converged
    assert thorough.point.value - quick.point.value < 1e-3


def test_a_weak_sign_of_spread_does_not_trap_the_fit_near_none():
    """The two persons who answered both items failed both, so the likelihood rises with the SD."""
    patterns = [[0, np.nan], [np.nan, 0], [1, np.nan], [np.nan, 1], [0, 0]]
    assert ug.fit(np.repeat(patterns, [25, 16, 3, 2, 2], axis=0)).population.sd > 10
