"""Each marked line must be an error, and no other. Never run."""

from accepted import Cheapest, Lengths, Mail, Mood, subject_words

import probmodels
from probmodels import HMM, NaiveBayes, Tagger, baum_welch, load, tune
from probmodels.arrays import Floats
from probmodels.emissions import Gaussian
from probmodels.hmm import fit_hmm
from probmodels.naive_bayes import Multinomial
from probmodels.semirings import Counting
from probmodels.sklearn import NaiveBayesClassifier
from probmodels.smoothers import AddLambda
from probmodels.testing import check_semiring, check_tokenizer
from probmodels.tokenizers import Words


def lengths(text: str) -> list[int]:
    return [len(text)]


def listing(counts: Floats) -> list[float]:
    return [1.0]


class NoLift:
    zero, one = 0, 1
    plus = times = staticmethod(Counting().plus)


class Untrainable:
    def log_likelihoods(self, observations: object) -> Floats:
        raise NotImplementedError


class OneNumber:
    def log_likelihoods(self, observations: object) -> float:
        return 0.0


def wrong_plugins(texts: list[str], mails: list[Mail], table: Floats, hmm: HMM[int]) -> None:
    NaiveBayes.train(texts, texts, tokenizer=lengths)  # rejected
    NaiveBayes.train(texts, texts, tokenizer=Words)  # rejected
    NaiveBayes.train(texts, texts, tokenizer=subject_words)  # rejected
    NaiveBayes.train(texts, texts, smoother=listing)  # rejected
    NaiveBayes.train(texts, texts, smoother=AddLambda)  # rejected
    NaiveBayes.train(texts, texts, smoother=1.0)  # rejected
    NaiveBayes.train(texts, texts, variant=Multinomial)  # rejected
    NaiveBayesClassifier(smoother=listing)  # rejected
    HMM(table, table, OneNumber())  # rejected
    HMM(table, table, table)  # rejected
    fit_hmm([mails], 2, Untrainable())  # rejected
    hmm.trellis([0]).total(NoLift())  # rejected
    hmm.trellis([0]).best_path(Cheapest())  # rejected
    hmm.trellis([0]).total(Counting(), mark=lambda step, source, target: "a")  # rejected
    check_tokenizer(subject_words)  # rejected
    check_semiring(Counting(), ["a"])  # rejected


def wrong_arguments(model: NaiveBayes[Mood], other: NaiveBayes[str], mails: list[Mail]) -> None:
    NaiveBayes.train(mails, [1])  # rejected
    NaiveBayes.train(["a"], [[1]])  # rejected
    NaiveBayes.train(["a"], [1], alpha=1.0)  # rejected
    NaiveBayes.train(["a"], [1], prior="flat")  # rejected
    Multinomial("binary")  # rejected
    tune(["a"], [1], metric="acuracy")  # rejected
    tune(mails, [1])  # rejected
    model.predict(mails)  # rejected
    model.predict_one(["a"])  # rejected
    model.updated(["a"], ["calm"])  # rejected
    model.explain("a", against="calm")  # rejected
    model.merged(other)  # rejected
    model.temperature = 2.0  # rejected
    load("a.model").predict(["a"])  # rejected
    probmodels.NaiveBays  # noqa: B018  # rejected


def wrong_sequences(table: Floats, mails: list[Mail], tagger: Tagger[Mood]) -> None:
    hmm = HMM(table, table, Lengths(), states=list(Mood))
    hmm.viterbi([0.5])  # rejected
    hmm.viterbi(mails, known={0: "calm"})  # rejected
    hmm.log_likelihood_many(mails)  # rejected
    hmm.filter().update(0.5)  # rejected
    baum_welch(hmm, [[0.5]])  # rejected
    HMM(table, table, Gaussian([0], [1])).viterbi(["a"])  # rejected
    tagger.tag([1, 2])  # rejected
    tagger.updated([[("a", "calm")]])  # rejected
    Tagger.train([("a", Mood.CALM)])  # rejected
