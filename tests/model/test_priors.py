import numpy as np
import pytest
from scipy import stats

import unguess as ug
from unguess.model.priors import Priors

VALUES = np.array([0.05, 0.3, 0.9])


@pytest.mark.parametrize(
    ("prior", "outside"),
    [(ug.LogNormal(0.2, 0.5), stats.lognorm(0.5, scale=np.exp(0.2))), (ug.Beta(2, 18), stats.beta(2, 18))],
    ids=lambda value: type(value).__name__,
)
def test_densities_and_moments_agree_with_scipy(prior, outside):
    assert prior.density.at(VALUES) == pytest.approx(outside.logpdf(VALUES))
    assert prior.mean == pytest.approx(outside.mean())
    near = np.linspace(0.001, 1, 1000)
    assert prior.mode == pytest.approx(near[outside.pdf(near).argmax()], abs=0.001)


def test_the_default_floor_prior_follows_chance_and_keeps_a_peak():
    prior = ug.Beta.around(np.array([0.25, np.nan, 0.01]))
    assert prior.right == pytest.approx([5, 4, 1])
    assert prior.mean == pytest.approx([0.25, 0.2, 0.01])


def test_priors_are_read_from_text():
    chosen = Priors.chosen(False, slope_prior=" LogNormal( 0, .5 )", floor_prior="beta(2,18)")
    assert chosen == Priors(ug.LogNormal(0, 0.5), None, ug.Beta(2, 18), None)


@pytest.mark.parametrize("text", ["beta(0.5,3)", "beta(2)", "normal(0,1)", "beta(1e999,2)", "0.2"])
def test_an_unusable_prior_is_refused(text):
    with pytest.raises(ug.InputError, match="prior"):
        Priors.chosen(floor_prior=text)


@pytest.mark.parametrize("given", ["none", "False", None, ug.Beta(2, 18)])
def test_priors_are_not_switched_on_or_off_by_anything_but_true_or_false(given):
    with pytest.raises(ug.InputError, match="False for none"):
        ug.fit(ug.simulate("2pl", 50, 5).data, "2pl", priors=given)
