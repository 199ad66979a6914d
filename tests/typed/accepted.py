"""What a user's type checker must accept, and the types that it must infer. Never run."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Self, assert_type

import numpy as np
from dask.bag import Bag
from dask.dataframe import DataFrame, Series

import probmodels.dask
from probmodels import (
    HMM,
    MixedNaiveBayes,
    MultiLabelNaiveBayes,
    NaiveBayes,
    Tagger,
    baum_welch,
    load,
    tune,
)
from probmodels.arrays import Floats, Ints, normalize
from probmodels.emissions import Categorical, Gaussian, Mixture, Poisson
from probmodels.hmm import fit_hmm, train_supervised
from probmodels.naive_bayes import Bernoulli, Linear, unzip
from probmodels.protocols import Observations, Smoother
from probmodels.semirings import Boolean, Counting, KBest, Tropical
from probmodels.sklearn import NaiveBayesClassifier
from probmodels.testing import (
    check_emission,
    check_semiring,
    check_smoother,
    check_tokenizer,
    check_transitions,
)
from probmodels.tokenizers import StopWords, WordNgrams


class Mood(Enum):
    CALM = 0
    WILD = 1


@dataclass(frozen=True)
class Mail:
    subject: str


def subject_words(mail: Mail) -> Iterable[str]:
    return mail.subject.split()


def add_half(counts: Floats) -> Floats:
    return normalize(counts + 0.5)


class Lengths:
    def log_likelihoods(self, mails: Observations[Mail]) -> Floats:
        return np.zeros((len(mails), 2))

    def statistics(self, mails: Observations[Mail], weights: Floats) -> Floats:
        return weights

    def reestimated(self, statistics: Floats) -> Self:
        return self


@dataclass(frozen=True)
class Cheapest:
    zero: int = 10**9
    one: int = 0

    def plus(self, x: int, y: int) -> int:
        return min(x, y)

    def times(self, x: int, y: int) -> int:
        return x + y

    def lift(self, weight: float) -> int:
        return round(-weight)


def labels_flow(texts: list[str], moods: list[Mood], pairs: list[tuple[str, int]]) -> None:
    model = NaiveBayes.train(texts, moods, smoother=add_half, variant=Bernoulli())
    assert_type(model, NaiveBayes[Mood])
    assert_type(model.labels, tuple[Mood, ...])
    assert_type(model.predict(text for text in texts), list[Mood])
    assert_type(model.updated(texts, moods).merged(model).predict_one("a"), Mood)
    assert_type(model.explain("a").label, Mood)
    assert_type(model.evaluate(texts, moods).labels, tuple[Mood, ...])
    assert_type(model.priors, dict[Mood, float])
    assert_type(model.predict_proba(texts), Floats)
    assert_type(tune(texts, moods).model, NaiveBayes[Mood])
    assert_type(tune(texts, moods).trials[0].evaluation.labels, tuple[Mood, ...])
    assert_type(model.without(texts, moods), NaiveBayes[Mood])
    tagger = tune(texts, [moods], multilabel=True, metric="micro_f1").model
    assert_type(tagger.predict(texts), list[frozenset[Mood]])
    assert_type(MultiLabelNaiveBayes.train(texts, [moods]), MultiLabelNaiveBayes[Mood])
    assert_type(tune({"age": [1.0]}, moods).model, MixedNaiveBayes[Mood])
    assert_type(tune([[1.0]], moods).model, MixedNaiveBayes[Mood])
    assert_type(NaiveBayes.train(*unzip(pairs)), NaiveBayes[int])
    assert_type(NaiveBayes.train(texts, texts, prior={"a": 1.0}), NaiveBayes[str])
    assert_type(NaiveBayes.train(texts, texts, tokenizer=str.split), NaiveBayes[str])
    composed = WordNgrams(1, 2, StopWords({"the"}))
    assert_type(NaiveBayes.train(texts, texts, tokenizer=composed), NaiveBayes[str])


def documents_flow(mails: list[Mail], flags: list[bool]) -> None:
    model = NaiveBayes.train(mails, flags, tokenizer=subject_words)
    assert_type(model, NaiveBayes[bool, Mail])
    pairs = WordNgrams(1, 2, subject_words)
    assert_type(NaiveBayes.train(mails, flags, tokenizer=pairs), NaiveBayes[bool, Mail])
    assert_type(tune(mails, flags, tokenizers=[subject_words]).model, NaiveBayes[bool, Mail])
    estimator = NaiveBayesClassifier(tokenizer=subject_words).fit(mails, flags)
    assert_type(estimator.model_, NaiveBayes[Hashable, Mail])


def states_and_observations_flow(start: Floats, moves: Floats, mails: list[Mail]) -> None:
    hmm = HMM(start, moves, Lengths(), states=list(Mood))
    assert_type(hmm, HMM[Mail, Mood, Lengths])
    assert_type(hmm.viterbi(mails, known={0: Mood.CALM}).states, list[Mood])
    assert_type(hmm.viterbi([Mail("a"), None]).path, Ints)
    assert_type(hmm.best_paths(mails, 2)[0].states, list[Mood])
    assert_type(hmm.viterbi_many([mails])[0].states, list[Mood])
    assert_type(hmm.posteriors_many([mails]), Sequence[Floats])
    assert_type(baum_welch(hmm, [mails], smoother=add_half).model, HMM[Mail, Mood, Lengths])
    assert_type(fit_hmm([mails], 2, Lengths()).model, HMM[Mail, int, Lengths])
    assert_type(train_supervised([mails], [[Mood.CALM]], Lengths()), HMM[Mail, Mood, Lengths])
    assert_type(HMM(start, moves, Lengths()).viterbi(mails).states, list[int])
    hmm.filter().update(mails[0])


def built_in_emissions_take_the_usual_containers(start: Floats, moves: Floats) -> None:
    reals = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Gaussian([0, 1], [1, 1]))
    assert_type(reals.log_likelihood([0.5, 1, None]), float)
    reals.log_likelihood(np.zeros((3, 2)))
    reals.log_likelihood([[0.5, 1.0], [None, 2.0]])
    baum_welch(reals, [reals.sample(5).observations])
    assert_type(HMM(start, moves, Poisson([1, 2]), ("a", "b")).viterbi([3]).states, list[str])
    HMM(start, moves, Categorical(moves, symbols="AC")).viterbi("ACCA")


class Hourly:
    reads = ("hour",)

    def log_likelihoods(self, hours: Ints) -> Floats:
        return np.zeros((len(hours), 2, 2))


class Flat:
    def linear(self, words: Floats, documents: Floats, smoother: Smoother) -> Linear:
        return Linear(smoother(words).T, documents)


def parts_keep_their_types(start: Floats, moves: Floats, readings: list[float]) -> None:
    hmm = HMM(start, moves, Gaussian([0, 1], [1, 1]))
    assert_type(hmm.emission.means, Floats)
    assert_type(hmm.transitions, Floats)
    assert_type(baum_welch(hmm, [readings]).model.emission, Gaussian)
    assert_type(fit_hmm([readings], 2, Poisson).model.emission.rates, Floats)
    assert_type(fit_hmm([readings], 2, Mixture.of(Gaussian, 2)).model.emission.components, Gaussian)
    assert_type(HMM(start, Hourly(), Poisson([1, 2])).transitions, Hourly)
    assert_type(load("a.model", HMM[float, int, Gaussian]).emission.means, Floats)
    weights_flow(fit_hmm([[1, 2]], 2, Poisson).model)
    check_transitions(Hourly(), {"hour": [1, 2, 3, 4]})
    NaiveBayes.train(["a"], [1], variant=Flat())


def weights_flow(hmm: HMM[int]) -> None:
    trellis = hmm.trellis([0, 1])
    assert_type(trellis.total(Counting()), int)
    assert_type(trellis.total(Boolean()), bool)
    assert_type(trellis.total(KBest(2)), tuple[float, ...])
    assert_type(trellis.forward(Cheapest()), list[list[int]])
    assert_type(trellis.best_path(Tropical())[1], float)


def tags_flow(sentences: list[list[tuple[str, Mood]]]) -> None:
    tagger = Tagger.train(sentences)
    assert_type(tagger.tag(["a"]), list[Mood])
    assert_type(tagger.spans(tagger.split("a"))[0].start, int)
    assert_type(tagger.updated(sentences).tag_with_confidence(["a"]), list[tuple[Mood, float]])


def loading_narrows() -> None:
    assert_type(load("a.model", NaiveBayes[Mood]).predict_one("a"), Mood)
    assert_type(load("a.model", HMM[float, str]).viterbi([0.5]).states, list[str])
    load("a.model", NaiveBayes).predict(["a"])
    load("a.model", Tagger).tag(["a"])
    load("a.model", HMM).viterbi([0.5])


def plugins_can_be_checked(mails: list[Mail]) -> None:
    check_tokenizer(str.split)
    check_tokenizer(subject_words, mails)
    check_smoother(add_half)
    check_semiring(Cheapest(), [3])
    check_emission(Lengths(), mails)


def collections_keep_their_kind(bag: Bag, texts: Series, hmm: HMM[Mail, Mood]) -> None:
    model = probmodels.dask.train(bag)
    assert_type(model, NaiveBayes[Hashable])
    assert_type(probmodels.dask.train(bag, tokenizer=subject_words), NaiveBayes[Hashable, Mail])
    assert_type(probmodels.dask.predict(model, bag), Bag)
    assert_type(probmodels.dask.predict_proba(model, texts), DataFrame)
    assert_type(probmodels.dask.baum_welch(hmm, bag).model, HMM[Mail, Mood])


def decisions_and_tables_keep_their_labels(
    table: dict[str, list[float]], moods: list[Mood]
) -> None:
    texts = NaiveBayes.train(["a"], moods, costs={(Mood.CALM, Mood.CALM): 1})
    assert_type(texts.predict(["a"], min_probability=0.6), list[Mood | None])
    assert_type(texts.top(["a"], 3), list[list[tuple[Mood, float]]])
    rows = MixedNaiveBayes.train(table, moods, columns={"a": Gaussian, "b": str.split, "c": None})
    assert_type(rows.predict(table), list[Mood])
    assert_type(rows.predict([(1.0, "a")], min_probability=0.6), list[Mood | None])
    assert_type(rows.predict_one({"a": 1.0}), Mood)
    assert_type(rows.evaluate(table, moods).roc_auc, dict[Mood, float])
    assert_type(tune(table, moods).model, MixedNaiveBayes[Mood])
