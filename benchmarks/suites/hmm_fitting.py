"""One-call fitting, supervised training, and each emission's scoring and sampling."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias, TypeVar

import attrs
import numpy as np
from hmmlearn import hmm as hmmlearn
from nltk.probability import LaplaceProbDist
from nltk.tag.hmm import HiddenMarkovModelTrainer
from numpy.typing import NDArray

from benchmarks.harness import Row, compare, timed
from probmodels import HMM
from probmodels.emissions import (
    Categorical,
    FullGaussian,
    Gaussian,
    Independent,
    Mixture,
    Multinomial,
    Poisson,
)
from probmodels.emissions.specification import Learnable, Specification
from probmodels.hmm import choose_states, fit_hmm, train_supervised
from probmodels.hmm.results import Sample

Answer = TypeVar("Answer")
Simple: TypeAlias = Categorical | Gaussian | FullGaussian | Poisson | Multinomial


def run() -> Iterator[Row]:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    yield from _scoring()
    yield from _supervised()
    yield from _fitting()


def _against(
    work: str,
    ours: Callable[[], Answer],
    peers: Mapping[str, Callable[[], Answer]],
    agree: Callable[[Answer, Answer], bool],
) -> Row:
    """A comparison for which no floor is set."""
    return attrs.evolve(compare(work, ours, peers, agree=agree, floor=1), floor=None)


def _sample(emission: Simple | Mixture | Independent, steps: int) -> Sample[int]:
    states = emission.state_count or 1
    transitions = 0.93 * np.eye(states) + 0.07 / states
    return HMM[Any](np.full(states, 1 / states), transitions, emission).sample(steps, seed=0)


def _peer(kind: str, states: int, options: Mapping[str, object], **parameters: object) -> Any:
    model = getattr(hmmlearn, kind)(states, **options)
    for name, value in parameters.items():
        setattr(model, name, value)
    return model


def _emissions(states: int) -> Iterator[tuple[str, Simple | Mixture, Any]]:
    """Each emission, with hmmlearn's model of the same parameters."""
    rng = np.random.default_rng(states)
    table = rng.dirichlet(np.ones(12), states)
    yield (
        "categorical",
        Categorical(table),
        _peer("CategoricalHMM", states, {}, emissionprob_=table),
    )
    for features in (1, 10):
        means, variances = rng.uniform(1, 5, (2, states, features))
        peer = _peer("GaussianHMM", states, {}, means_=means, covars_=variances)
        yield f"Gaussian of {features}", Gaussian(means, variances), peer
    roots = rng.normal(size=(states, 10, 10))
    covariances = roots @ roots.mT + np.eye(10)
    full = {"covariance_type": "full"}
    peer = _peer("GaussianHMM", states, full, means_=means, covars_=covariances)
    yield "full Gaussian of 10", FullGaussian(means, covariances), peer
    rates = rng.uniform(1, 30, (states, 1))
    yield "Poisson", Poisson(rates), _peer("PoissonHMM", states, {}, lambdas_=rates)
    peer = _peer("MultinomialHMM", states, {"n_trials": 20}, emissionprob_=table)
    yield "multinomial of 12", Multinomial(table, trials=20), peer
    weights = rng.dirichlet(np.ones(3), states)
    means, variances = rng.uniform(1, 5, (2, states, 3, 2))
    mixture = Mixture(weights, Gaussian(means.reshape(-1, 2), variances.reshape(-1, 2)))
    peer = _peer("GMMHMM", states, {"n_mix": 3}, weights_=weights, means_=means, covars_=variances)
    yield "mixture of 3 Gaussians of 2", mixture, peer


def _scoring() -> Iterator[Row]:
    steps = 30_000
    for states in (3, 20):
        for name, emission, peer in _emissions(states):
            observations = _sample(emission, steps).observations.reshape(steps, -1)
            yield _against(
                f"Score {steps:,} steps, {name}, {states} states",
                partial(emission.log_likelihoods, observations),
                # hmmlearn has no public call for the scores alone.
                {"hmmlearn": partial(peer._compute_log_likelihood, observations)},
                np.allclose,
            )
    mixed = Independent([emission for _, emission, _ in _emissions(3)])
    for steps in (30_000, 300_000):
        work = f"{steps:,} steps of all seven emissions side by side, 3 states"
        seconds, sample = timed(partial(_sample, mixed, steps))
        yield Row(f"Sample {work}", seconds)
        yield Row(f"Score {work}", timed(partial(mixed.log_likelihoods, sample.observations))[0])


def _supervised() -> Iterator[Row]:
    table = np.random.default_rng(0).dirichlet(np.full(5000, 0.02), 15)
    sample = _sample(Categorical(table, [f"word{n}" for n in range(5000)]), 200_000)
    words = sample.observations.reshape(-1, 20).tolist()
    tags = np.char.add("tag", sample.path.astype(str)).reshape(-1, 20).tolist()
    pairs = [list(zip(*sentence, strict=True)) for sentence in zip(words, tags, strict=True)]

    def theirs() -> float:
        model = HiddenMarkovModelTrainer().train_supervised(pairs, estimator=LaplaceProbDist)
        return float(model._transitions["tag0"].prob("tag1"))

    yield _against(
        "Supervised, 10,000 sentences of 20 words, 15 states",
        lambda: float(train_supervised(words, tags).transitions[0, 1]),
        {"NLTK": theirs},
        lambda a, b: bool(np.isclose(a, b)),
    )
    for steps in (200_000, 2_000_000):
        sample = _sample(Gaussian(np.arange(8), np.ones(8)), steps)
        train = partial(train_supervised, [sample.observations], [sample.path])
        yield Row(f"Supervised, {steps:,} Gaussian steps, 8 states", timed(train)[0])


def _restarted(kind: str, states: int, observations: NDArray[np.generic], starts: int) -> float:
    """hmmlearn's best log-likelihood over seeded starts, to a looser tolerance than ours."""
    column = observations.reshape(len(observations), -1)
    options = {"n_iter": 500, "tol": 1e-4, "implementation": "scaling"}
    models = (_peer(kind, states, options | {"random_state": seed}) for seed in range(starts))
    return max(float(model.fit(column).score(column)) for model in models)


def _fitted(emission: Simple, observations: NDArray[np.generic]) -> float:
    family: Specification[Learnable] = emission.draft
    return fit_hmm([observations], emission.state_count, family).log_likelihoods[-1]


def _fitting() -> Iterator[Row]:
    """Searches end at different maxima, so each row says how the two fits compare."""
    _restarted("GaussianHMM", 2, np.arange(9.0), 1)  # Warms up.
    dice = Categorical([[1 / 6] * 6, [0.1] * 5 + [0.5]])
    for name, kind, emission, steps in (
        ("3 Gaussian", "GaussianHMM", Gaussian([0, 3, 7], [1, 2, 1]), 2_000),
        ("6 Gaussian", "GaussianHMM", Gaussian(np.arange(6) * 3, np.ones(6)), 2_000),
        ("2 categorical", "CategoricalHMM", dice, 3_000),
        ("3 Poisson", "PoissonHMM", Poisson([2, 8, 20]), 2_000),
    ):
        observations = _sample(emission, steps).observations
        ours, score = timed(partial(_fitted, emission, observations))
        for starts in (1, 10):
            begun = time.perf_counter()
            lead = score - _restarted(kind, emission.state_count, observations, starts)
            theirs = time.perf_counter() - begun
            work = f"Fit {name} states, {steps:,} steps (our log-likelihood is {lead:+.1f})"
            yield Row(work, ours, f"hmmlearn, best of {starts}", theirs)
    emission = Gaussian([0, 3, 7], [1, 2, 1])
    for steps in (100_000, 1_000_000):
        fit = partial(_fitted, emission, _sample(emission, steps).observations)
        yield Row(f"Fit 3 Gaussian states from scratch, {steps:,} steps", timed(fit)[0])
    for steps in (1_000, 10_000):
        choose = partial(choose_states, [_sample(emission, steps).observations])
        yield Row(f"Choose among 1 to 6 Gaussian states, {steps:,} steps", timed(choose)[0])
