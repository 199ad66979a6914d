"""One model of each kind, and a wide range of calls on them, for the tests of embedding."""

import numpy as np

from probmodels import HMM, NaiveBayes, Tagger, baum_welch, tune
from probmodels.emissions import Categorical, FullGaussian, Gaussian, Mixture, Poisson
from probmodels.hmm import fit_hmm
from probmodels.naive_bayes import Bernoulli, Complement
from probmodels.semirings import LogSum
from probmodels.smoothers import WittenBell

TEXTS = [f"{'good fine' if n % 3 else 'bad late'} flight{n % 7} {'é' * (n % 5)}" for n in range(60)]
LABELS = ["pleased" if n % 3 else "cross" for n in range(60)]
WORDS = "the dog runs", "a cat sleeps", "the runs end", "dogs chase cats"
TAGS = "D N V", "D N V", "D N V", "N V N"
CHAIN = [0.5, 0.5], [[1 - 1e-200, 1e-200], [0.3, 0.7]]


def models():
    """New ones, which have yet to derive their tables."""
    tagged = [
        list(zip(w.split(), t.split(), strict=True)) for w, t in zip(WORDS, TAGS, strict=True)
    ]
    return {
        "classifier": NaiveBayes.train(TEXTS, LABELS),
        "weighted": NaiveBayes.train(TEXTS, LABELS, variant=Complement("log", idf=True)),
        "symbols": HMM(*CHAIN, Categorical([[0.9, 0.1, 0], [0.1, 0.2, 0.7]])),
        "reals": HMM(*CHAIN, Gaussian([0, 60], [1, 1])),
        "tagger": Tagger.train(tagged),
    }


def answers(models, variation=0):
    """Plain values. Each variation has its own inputs, and some are extreme enough to underflow."""
    found = []
    texts = [*TEXTS[variation:], "bad " * 3000, ""]
    for model in models["classifier"], models["weighted"]:
        found += [model.predict_proba(texts).tolist(), model.predict(texts)]
        found += [list(map(model.predict_one, texts)), str(model.explain(texts[-2]))]
    symbols = np.random.default_rng(variation).integers(3, size=40 + variation)
    for model, steps in (models["symbols"], symbols), (models["reals"], 30.0 * symbols):
        found += [model.log_likelihood(steps), model.viterbi(steps).path.tolist()]
        found += [model.posteriors(steps).tolist(), model.filter().extend(steps).tolist()]
        found += [model.log_likelihood_many([steps, steps[:9], []]).tolist()]
    words = ["the", f"unseen{variation}", "runs", *["cats"] * variation]
    return [*found, models["tagger"].tag(words), models["tagger"].tag_with_confidence(words)]


def training_answers():
    """The same for training, and for the rarer questions."""
    rng = np.random.default_rng(0)
    values = rng.normal(np.repeat([0, 60, 0], 20))
    pairs = np.column_stack([values, rng.normal(size=60)])
    found = [tune(TEXTS, LABELS).model.predict_proba(["bad " * 3000]).tolist()]
    coins = NaiveBayes.train(TEXTS, LABELS, variant=Bernoulli(), smoother=WittenBell(), max_words=9)
    found += [str(coins.evaluate(TEXTS, LABELS)), coins.sample(3, seed=0)]
    for emission, steps in [
        (Gaussian([0, 60], [1, 1]), values),
        (FullGaussian([[0, 0], [60, 0]], [np.eye(2)] * 2), pairs),
        (Mixture([[0.5, 0.5]] * 2, Poisson([1, 2, 900, 2000])), np.rint(20 * abs(values))),
    ]:
        fit = baum_welch(HMM(*CHAIN, emission), [steps], max_iterations=3)
        found += [fit.log_likelihoods, fit.model.sample(5, seed=0).observations.tolist()]
    hmm = fit_hmm([values], 2, restarts=2).model
    found += [hmm.path_entropy(values), hmm.sample_paths(values, 2, seed=0).tolist()]
    found += [[each.log_probability for each in hmm.best_paths(values, 3)]]
    found += [hmm.pair_posteriors(values).tolist(), hmm.stationary_distribution().tolist()]
    return [*found, hmm.trellis(values).total(LogSum())]
