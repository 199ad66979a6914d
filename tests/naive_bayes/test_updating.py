import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from probmodels import MixedNaiveBayes, MultiLabelNaiveBayes, NaiveBayes, Tagger
from probmodels.errors import InputError
from probmodels.naive_bayes import Bernoulli, Complement, Counts, Multinomial, unzip
from probmodels.smoothers import AddLambda, GoodTuring, WittenBell
from probmodels.tokenizers import Whitespace, Words

TEXT = st.lists(st.sampled_from("abcdefgh"), max_size=8).map(" ".join)
PAIRS = st.lists(st.tuples(TEXT, st.sampled_from(["x", "y", 3, 8])), min_size=1, max_size=6)
VARIANTS = [Multinomial(), Bernoulli(), Complement("log", idf=True, normalize=True, focus=True)]
OPTIONS = st.fixed_dictionaries(
    {
        "variant": st.sampled_from(VARIANTS),
        "smoother": st.sampled_from([AddLambda(0.5), WittenBell()]),
        "prior": st.sampled_from([None, "uniform"]),
        "min_count": st.integers(0, 3),
        "max_words": st.none() | st.integers(1, 5),
    }
)
PROBES = [*"abcdefgh", "", "a a b h z"]


@given(PAIRS, PAIRS, OPTIONS)
def test_updating_and_merging_equal_training_at_once(early, late, options):
    first, second, whole = (
        NaiveBayes.train(*unzip(pairs), **options) for pairs in (early, late, early + late)
    )
    before = first.counts.words.copy()
    for model in first.updated(*unzip(late)), first.merged(second), second.merged(first):
        assert model.labels == whole.labels
        assert set(model.vocabulary) == set(whole.vocabulary)
        assert_allclose(model.log_scores(PROBES), whole.log_scores(PROBES), atol=1e-6)
        assert model == whole or model.variant.weighting.normalize
    assert (first.counts.words == before).all()


@given(PAIRS, st.lists(st.integers(0, 3), min_size=6, max_size=6), OPTIONS)
def test_a_whole_weight_repeats_a_document(pairs, weights, options):
    pairs = [("a", label) for _, label in pairs] + pairs
    weights = [1] * (len(pairs) // 2) + weights[: len(pairs) // 2]
    repeated = [pair for pair, times in zip(pairs, weights, strict=True) for _ in range(times)]
    assert_allclose(
        NaiveBayes.train(*unzip(pairs), weights=weights, **options).log_scores(PROBES),
        NaiveBayes.train(*unzip(repeated), **options).log_scores(PROBES),
        atol=1e-6,
    )


def test_labels_that_arrive_late_in_a_long_stream():
    labels = np.repeat([5, 9, 1, 7, 5], 40_000).tolist()
    model = NaiveBayes.train((f"all all w{label}" for label in labels), labels)
    assert list(model.vocabulary) == ["all", "w5", "w9", "w1", "w7"]
    assert (model.counts.words / 40_000).tolist() == [
        [2, 0, 0, 1, 0],
        [4, 2, 0, 0, 0],
        [2, 0, 0, 0, 1],
        [2, 0, 1, 0, 0],
    ]


def test_a_given_prior_outlasts_updates():
    model = NaiveBayes.train(["red red"], ["A"], prior={"A": 0.9, "B": 0.1})
    model = model.updated(["blue"], ["B"])
    assert model.predict_proba(["blue"])[0, 0] == pytest.approx(27 / 35)
    with pytest.raises(InputError, match="no probability for the label 'C'"):
        model.updated(["green"], ["C"])
    assert model.updated(["green"], ["C"], prior=[0.5, 0.25, 0.25]).priors["A"] == 0.5


@pytest.mark.parametrize(
    "option", [{"tokenizer": Whitespace()}, {"variant": Bernoulli()}, {"smoother": AddLambda(2)}]
)
def test_unlike_models_do_not_merge(option):
    with pytest.raises(InputError, match=f"different {next(iter(option))}"):
        NaiveBayes.train(["a"], [1]).merged(NaiveBayes.train(["a"], [1], **option))


def test_equal_labels_of_different_types_do_not_mix():
    model = NaiveBayes.train(["a"], [1])
    with pytest.raises(InputError, match="different types"):
        model.updated(["a"], [True])
    with pytest.raises(InputError, match="different types"):
        model.merged(NaiveBayes.train(["a"], [True]))


def test_counts_add_with_empty_parts(corpus):
    nothing = Counts.of([], [], Words(), Multinomial())
    counts = nothing + Counts.of(*corpus, Words(), Multinomial()) + nothing
    assert NaiveBayes(counts) == NaiveBayes.train(*corpus)
    with pytest.raises(InputError, match="different weightings"):
        counts + Counts.of([], [], Words(), Bernoulli())


def test_an_update_that_the_smoother_refuses_fails_at_once():
    with pytest.raises(InputError, match="whole counts"):
        NaiveBayes.train(["a"], [1], smoother=GoodTuring()).updated(["b"], [1], weights=[0.5])


def test_a_label_that_spells_one_of_another_type_is_refused():
    model = NaiveBayes.train(["a", "b"], [0, 1])
    for slip in (
        lambda: model.updated(["a"], ["0"]),
        lambda: model.evaluate(["a", "b"], ["0", 1]),
        lambda: model.merged(NaiveBayes.train(["a"], ["0"])),
        lambda: MultiLabelNaiveBayes.train(["a"], [[0]]).updated(["a"], [["0"]]),
        lambda: MixedNaiveBayes.train({"x": ["a"]}, [0]).updated({"x": ["a"]}, ["0"]),
        lambda: Tagger.train([[("a", 0)]]).updated([[("a", "0")]]),
    ):
        with pytest.raises(InputError, match=r"'0' \(str\) is spelt like the model's 0 \(int\)"):
            slip()
    assert model.updated(["c"], ["other"]).labels == (0, 1, "other")
