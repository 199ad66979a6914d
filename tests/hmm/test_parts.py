"""Plugins as the start, the transitions and the emission: they get all that built-in parts do."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from probmodels import HMM, baum_welch, plots
from probmodels.arrays import log, normalize
from probmodels.cli.descriptions import describe
from probmodels.emissions import Categorical, Gaussian, Independent, Mixture, Poisson, Regression
from probmodels.errors import InputError, ObservationError, PluginError
from probmodels.hmm import fit_hmm
from probmodels.smoothers import AddLambda
from probmodels.testing import check_emission, check_transitions
from tests.enumeration import Enumeration, random_rows


@dataclass(frozen=True, eq=False)
class ByGroup:
    """A start or transitions, with a table for each value of one column."""

    tables: np.ndarray
    reads = ("group",)

    def log_likelihoods(self, groups):
        return log(self.tables)[groups]

    def statistics(self, groups, weights):
        return np.array([weights[groups == group].sum(axis=0) for group in (0, 1)])

    def reestimated(self, counts):
        return ByGroup(normalize(counts))


@dataclass(frozen=True)
class Sticky:
    """Two states that share one chance of staying."""

    stay: float

    def log_likelihoods(self, no_rows):
        return log(np.where(np.eye(2), self.stay, 1 - self.stay))

    def statistics(self, no_rows, weights):
        return np.array([weights.trace(), weights.sum()])

    def reestimated(self, counts):
        return Sticky(counts[0] / counts[1])

    def to_vector(self):
        return [np.log(self.stay / (1 - self.stay))]

    def from_vector(self, vector):
        return Sticky(1 / (1 + np.exp(-vector[0])))


@dataclass(frozen=True, eq=False)
class Coins:
    heads: np.ndarray

    def log_likelihoods(self, flips):
        return log(np.where(np.reshape(flips, (-1, 1)), self.heads, 1 - self.heads))

    def statistics(self, flips, weights):
        return np.stack([np.ravel(flips) @ weights, (1 - np.ravel(flips)) @ weights], axis=1)

    def reestimated(self, counts, smoother=None, frozen=()):
        return self if "heads" in frozen else Coins((smoother or normalize)(counts)[:, 0])


def random_case(seed):
    rng = np.random.default_rng(seed)
    states, steps = rng.integers(2, 4), rng.integers(2, 7)
    starts = random_rows(rng, 2, states, 0)
    matrices = random_rows(rng, 2 * states, states).reshape(2, states, states)
    emission = Gaussian(rng.normal(size=states), np.ones(states))
    rows = {"level": rng.normal(size=steps), "group": rng.integers(2, size=steps)}
    scores, groups = emission.log_likelihoods(rows["level"]), rows["group"]
    truth = Enumeration(scores, log(matrices)[groups[1:]], log(starts)[groups[0]])
    return HMM(ByGroup(starts), ByGroup(matrices), emission), rows, truth


@pytest.mark.usefixtures("_pieces")
def test_inference_with_covariates_equals_enumeration():
    for hmm, rows, truth in map(random_case, range(60)):
        assert hmm.log_likelihood(rows) == pytest.approx(truth.total)
        assert hmm.backward(rows).log_likelihood == pytest.approx(truth.total)
        assert_allclose(hmm.log_likelihood_many([rows] * 6), truth.total)
        best = hmm.viterbi(rows)
        assert truth.weights[tuple(best.path)] == pytest.approx(truth.best)
        assert hmm.path_log_probability(rows, best.path) == pytest.approx(truth.best)
        assert_allclose([p.log_probability for p in hmm.best_paths(rows, 3)], truth.ranked[:3])
        assert_allclose(hmm.posteriors_many([rows, rows])[1], truth.posteriors, atol=1e-10)
        assert_allclose(hmm.pair_posteriors(rows), truth.pairs, atol=1e-10)
        assert hmm.path_entropy(rows) == pytest.approx(truth.entropy, abs=1e-9)
        assert {*map(tuple, hmm.sample_paths(rows, 20, seed=0))} <= truth.weights.keys()
        assert_allclose(hmm.transitions_at(rows), hmm.transitions.tables[rows["group"]])
        stream = hmm.filter()
        for level, group in zip(*rows.values(), strict=True):
            stream.update({"group": group, "level": level})
        assert_allclose(stream.belief, truth.posteriors[-1], atol=1e-10)
        assert stream.log_likelihood == pytest.approx(truth.total)


@pytest.mark.usefixtures("_pieces")
def test_training_gives_each_part_the_weights_of_its_own_rows():
    for hmm, rows, truth in map(random_case, range(30)):
        found, groups = baum_welch(hmm, [rows, rows], max_iterations=1).model, rows["group"]
        moves = np.array([truth.pairs[groups[1:] == group].sum(axis=0) for group in (0, 1)])
        assert_allclose(found.transitions.tables, normalize(moves), atol=1e-9)
        assert_allclose(found.start.tables[groups[0]], truth.posteriors[0], atol=1e-9)


def test_a_missing_covariate_is_named_with_its_row():
    hmm, _, _ = random_case(0)
    with pytest.raises(ObservationError, match="position 2: the covariate 'group' is missing"):
        hmm.viterbi({"level": [0.0, 1.0, 2.0], "group": [0, 1, None]})
    with pytest.raises(InputError, match="no column 'group'"):
        hmm.viterbi([0.0, 1.0])


def test_such_a_model_is_described_and_drawn():
    hmm, rows, _ = random_case(0)
    assert describe(hmm).facts["transitions"]["tables"] == hmm.transitions.tables.tolist()
    assert "The transitions: ByGroup(" in describe(hmm).text
    assert len(plots.decoded_series(hmm, rows).child_axes) == 2
    assert len(plots.trellis(hmm, rows).get_xticks()) == len(rows["level"])


def test_transitions_without_covariates_learn_their_one_parameter():
    emission = Gaussian([0, 4], [1, 1])
    seen = HMM([0.5, 0.5], Sticky(0.9), emission).sample(5000, seed=0).observations
    fitted = baum_welch(HMM([0.5, 0.5], Sticky(0.5), emission), [seen]).model
    assert fitted.transitions.stay == pytest.approx(0.9, abs=0.02)
    assert_allclose(fitted.stationary_distribution(), 0.5)


def test_a_model_is_rebuilt_from_its_vector_with_its_zeros():
    parts = [Poisson([1, 2]), Categorical([[0.5, 0.5, 0], [0.2, 0.3, 0.5]])]
    hmm = HMM([1, 0], Sticky(0.8), Independent(parts))
    vector = hmm.to_vector()
    assert len(vector) == 0 + 1 + 2 + 3
    assert hmm.from_vector(vector).log_likelihood([(0, 1), (1, 2)]) == pytest.approx(
        hmm.log_likelihood([(0, 1), (1, 2)])
    )
    moved = hmm.from_vector(vector + 1)
    assert_allclose(moved.to_vector(), vector + 1)
    assert moved.emission.parts[1].probabilities[0, 2] == moved.start[1] == 0


def test_a_plugin_gets_the_smoother_and_can_be_frozen():
    hmm, flips = HMM([1, 0], np.eye(2), Coins(np.array([0.5, 0.5]))), [1, 1, 1]
    smoothed = baum_welch(hmm, [flips], smoother=AddLambda(1), max_iterations=1).model
    assert smoothed.emission.heads[0] == pytest.approx(4 / 5)
    assert_array_equal(baum_welch(hmm, [flips], frozen="heads").model.emission.heads, 0.5)


def test_plugins_alone_make_up_independent_and_mixture():
    rng = np.random.default_rng(0)
    heads = np.repeat([0.1, 0.9, 0.1], 200)
    flips = (rng.random((600, 2)) < heads[:, None]).astype(int)
    both = Independent([Coins(np.full(2, 0.5))] * 2)
    for part in fit_hmm([flips], 2, both).model.emission.parts:
        assert_allclose(np.sort(part.heads), [0.1, 0.9], atol=0.06)
    mixture = Mixture([[0.5, 0.5], [0.25, 0.75]], Coins(np.array([0.1, 0.3, 0.6, 0.8])))
    assert_allclose(np.exp(mixture.log_likelihoods([1])), [[0.2, 0.75]])
    check_emission(mixture, flips[:40, 0])


def test_sound_transitions_pass_their_check():
    check_transitions(Sticky(0.7))
    check_transitions(random_case(0)[0].transitions, {"group": [0, 1, 1, 0, 1, 0, 0, 1]})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"log_likelihoods": lambda self, _: np.full((2, 2), 0.5)}, "total probability of 3.29"),
        ({"log_likelihoods": lambda self, _: np.log([0.5, 0.5])}, r"not \(states, states\)"),
        ({"statistics": lambda self, _, w: np.array([w.trace() / w.sum(), 1])}, "do not add up"),
        ({"reestimated": lambda self, c: replace(self, stay=c[0] / c[1] / 2)}, "best fit"),
        ({"to_vector": lambda self: [self.stay]}, r"from_vector\(to_vector"),
    ],
)
def test_broken_transitions_are_explained(change, message):
    with pytest.raises(PluginError, match=message):
        check_transitions(type("Broken", (Sticky,), change)(0.7))


def test_a_wrapper_of_a_built_in_emission_has_its_scores_checked():
    class Broken:
        def __getattr__(self, name):
            return getattr(Gaussian([0, 1], [1, 1]), name)

        def log_likelihoods(self, observations):
            return np.full((len(observations), 2), np.nan)

    with pytest.raises(PluginError, match="returned nan"):
        HMM([0.5, 0.5], np.full((2, 2), 0.5), Broken()).log_likelihood([0.1, 0.2])


def test_a_wrapper_of_a_regression_draws_with_its_own_sample():
    class Sevens:
        def __getattr__(self, name):
            return getattr(Regression([[0, 0.5], [1, 0.5]], [1, 1], lags=1), name)

        def sample(self, states, rng, rows):
            return np.full(len(states), 7.0)

    hmm = HMM([0.5, 0.5], np.full((2, 2), 0.5), Sevens())
    assert hmm.sample(3, seed=0).observations.tolist() == [7.0] * 3
