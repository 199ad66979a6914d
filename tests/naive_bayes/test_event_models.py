"""An event model of the user's own, and a smoother that offers its fraction."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels import NaiveBayes, load, save, tune
from probmodels.arrays import normalize
from probmodels.errors import InputError, PluginError
from probmodels.naive_bayes import Bernoulli, Candidate, Complement, Linear, Multinomial
from probmodels.smoothers import AddLambda


@dataclass(frozen=True)
class Rolls:
    power: float = 1.0

    def linear(self, words, documents, smoother):
        return Linear(self.power * np.log(smoother(words)).T, np.zeros(len(documents)))


class Roots(AddLambda):
    def __call__(self, counts):
        return normalize(np.sqrt(counts) + 1)


def test_one_method_gives_a_whole_classifier(tweets, tmp_path):
    texts, labels = tweets
    ours = NaiveBayes.train(texts, labels, variant=Rolls(), max_words=50)
    usual = NaiveBayes.train(texts, labels, max_words=50)
    assert_allclose(ours.log_scores(texts), usual.log_scores(texts))
    assert_allclose(ours.thetas, usual.thetas)
    assert ours.explain(texts[0]).margin == pytest.approx(usual.explain(texts[0]).margin)
    save(ours, tmp_path / "a.model")
    assert load(tmp_path / "a.model", plugins={"variant": Rolls}) == ours
    tuning = tune(texts, labels, candidates=[Candidate(variant=Rolls(p)) for p in (-1, 1)])
    assert tuning.model.variant == Rolls(1)
    with pytest.raises(InputError, match="Rolls has no generative story"):
        ours.sample()


@pytest.mark.parametrize("weights", [np.zeros((2, 3)), np.full((3, 2), np.nan)])
def test_a_wrong_table_is_refused(weights):
    broken = type("Broken", (), {"linear": lambda *_: Linear(weights, np.zeros(2))})
    with pytest.raises(PluginError, match=r"Broken.linear must give weights of shape \(3, 2\)"):
        NaiveBayes.train(["a b", "c"], [0, 1], variant=broken()).predict(["a"])


@pytest.mark.parametrize("variant", [Multinomial(), Complement(), Bernoulli()], ids=repr)
@pytest.mark.parametrize("smoother", [AddLambda(0.3), Roots()], ids=["its own", "inherited"])
def test_a_fraction_changes_no_score(tweets, variant, smoother):
    quick, plain = (
        NaiveBayes.train(*tweets, variant=variant, smoother=each).log_scores(tweets[0])
        for each in (smoother, lambda counts: smoother(counts))
    )
    assert_allclose(quick, plain, rtol=1e-11)
