import numpy as np
import pytest
from hmmlearn import hmm, vhmm
from numpy.testing import assert_allclose

from probmodels.errors import InputError, InputTypeError
from probmodels.sklearn import from_hmmlearn

RNG = np.random.default_rng(0)
REGIME = np.arange(240) // 20 % 2
REALS = RNG.normal(size=(240, 3)) @ RNG.normal(size=(3, 3)) + 3 * REGIME[:, None]
COUNTS = RNG.poisson(2 + 4 * REGIME[:, None], (240, 2))
ROLLS = RNG.multinomial(6, np.array([[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]])[REGIME])
SHAPES = ["spherical", "diag", "full", "tied"]
CASES = {
    "categorical": (hmm.CategoricalHMM(2), COUNTS[:, :1]),
    "poisson": (hmm.PoissonHMM(2), COUNTS),
    "one count": (hmm.PoissonHMM(2), COUNTS[:, :1]),
    "multinomial": (hmm.MultinomialHMM(2, n_trials=6), ROLLS),
    "uneven totals": (hmm.MultinomialHMM(2), COUNTS + 1),
    "one feature": (hmm.GaussianHMM(2), REALS[:, :1]),
    **{shape: (hmm.GaussianHMM(2, covariance_type=shape), REALS) for shape in SHAPES},
    **{f"{shape} mixture": (hmm.GMMHMM(2, 4, covariance_type=shape), REALS) for shape in SHAPES},
}


@pytest.mark.parametrize("case", CASES)
def test_a_fitted_model_gives_the_same_answers(case):
    theirs, data = CASES[case]
    theirs.set_params(random_state=0, n_iter=2).fit(data)
    ours = from_hmmlearn(theirs)
    assert_allclose(ours.log_likelihood(data), theirs.score(data))
    assert_allclose(ours.posteriors(data), theirs.predict_proba(data), atol=1e-9)
    best = ours.viterbi(data).log_probability  # The paths themselves may differ where two tie.
    assert_allclose(
        [theirs.decode(data)[0], ours.path_log_probability(data, theirs.predict(data))], best
    )
    lengths = [100, 40, 100]
    scores = ours.log_likelihood_many(np.split(data, np.cumsum(lengths)[:-1]))
    assert_allclose(scores.sum(), theirs.score(data, lengths))


def test_parameters_set_by_hand_come_over_too():
    theirs = hmm.GaussianHMM(2, covariance_type="spherical")
    theirs.startprob_, theirs.transmat_ = np.array([0.3, 0.7]), np.array([[0.9, 0.1], [0.2, 0.8]])
    theirs.means_, theirs.covars_ = np.array([[0.0, 0, 0], [3, 3, 3]]), np.array([1.0, 4.0])
    assert_allclose(from_hmmlearn(theirs).log_likelihood(REALS), theirs.score(REALS))


def test_what_cannot_come_over_is_refused():
    with pytest.raises(InputError, match="GaussianHMM is not fitted"):
        from_hmmlearn(hmm.GaussianHMM(2))
    for other in vhmm.VariationalGaussianHMM(2), type("GaussianHMM", (hmm.GaussianHMM,), {})(2):
        with pytest.raises(InputTypeError, match="takes hmmlearn's CategoricalHMM"):
            from_hmmlearn(other)
