import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from probmodels import NaiveBayes
from probmodels.errors import InputError
from probmodels.sklearn import TokenCounter, as_sparse
from probmodels.tokenizers import Words


@pytest.mark.parametrize("min_count", [0, 3])
def test_counts_equal_count_vectorizers(tweets, min_count):
    texts, theirs = tweets[0], CountVectorizer(analyzer=Words())
    expected = theirs.fit_transform(texts[:400]).toarray()
    counter = TokenCounter(min_count=min_count)
    found = counter.fit_transform(iter(texts[:400]))
    columns = [theirs.vocabulary_[word] for word in counter.get_feature_names_out()]
    assert sorted(columns) == np.flatnonzero(expected.sum(axis=0) >= min_count).tolist()
    assert found.has_canonical_format
    assert_array_equal(found.toarray(), expected[:, columns])
    later = theirs.transform(texts[400:]).toarray()[:, columns]
    assert_array_equal(counter.transform(texts[400:]).toarray(), later)
    model = NaiveBayes.train(texts[:400], tweets[1][:400], min_count=min_count)
    assert_array_equal(as_sparse(model.document_counts(texts[400:])).toarray(), later)


@pytest.mark.parametrize("learner", [LinearSVC(), RandomForestClassifier(10, random_state=0)])
def test_other_learners_take_the_counts(tweets, learner):
    frame = pd.DataFrame({"text": tweets[0], "length": [len(text) / 100 for text in tweets[0]]})
    columns = ColumnTransformer([("words", TokenCounter(), "text")], remainder="passthrough")
    assert make_pipeline(columns, learner).fit(frame, tweets[1]).score(frame, tweets[1]) > 0.95
    assert columns.get_feature_names_out()[-1] == "remainder__length"


def test_an_empty_vocabulary_is_refused():
    with pytest.raises(InputError, match="no word that is seen 2 or more times"):
        TokenCounter(min_count=2).fit(["a b"])


def test_the_vocabulary_maps_words_to_columns_as_count_vectorizers_does():
    counter, texts = TokenCounter(), ["late bag", "bag bag crew"]
    assert not hasattr(counter, "vocabulary_")
    counts = counter.fit_transform(texts).toarray()
    assert counter.vocabulary_ == {"late": 0, "bag": 1, "crew": 2}
    peer = CountVectorizer(vocabulary=counter.vocabulary_)
    assert_array_equal(peer.transform(texts).toarray(), counts)
    assert counter.set_params(min_count=2).fit(texts).vocabulary_ == {"bag": 0}


@pytest.mark.parametrize("container", ["pandas", "polars"])
@pytest.mark.parametrize("everywhere", [False, True])
def test_data_frames_are_given_when_asked_for(container, everywhere):
    texts = pd.Series(["late bag", "bag bag crew"], index=[7, 3])
    counter = clone(TokenCounter().set_output(transform=None if everywhere else container))
    with config_context(transform_output=container if everywhere else "default"):
        frames = counter.fit_transform(texts), counter.transform(texts)
    for frame in frames:
        assert type(frame).__module__.startswith(container)
        assert list(frame.columns) == ["late", "bag", "crew"]
        assert frame.to_numpy().tolist() == [[1, 1, 0], [0, 2, 1]]
        if container == "pandas":
            assert (frame.index.tolist(), frame.sparse.density) == ([7, 3], 4 / 6)


def test_an_estimators_own_choice_of_output_comes_first():
    with config_context(transform_output="pandas"):
        assert TokenCounter().set_output(transform="default").fit_transform(["a"]).format == "csr"


@pytest.mark.filterwarnings("ignore:pandas.DataFrame with sparse columns")
def test_pipelines_give_the_same_answers_with_pandas_output(tweets):
    frame = pd.DataFrame({"text": tweets[0], "votes": np.arange(600) % 4}, range(600, 0, -1))
    columns = ColumnTransformer([("words", TokenCounter(), "text")], remainder="passthrough")
    for first, data in [([TokenCounter(), TfidfTransformer()], frame["text"]), ([columns], frame)]:
        pipeline = make_pipeline(*first, MultinomialNB())
        expected = pipeline.fit(data, tweets[1]).predict_proba(data)
        with config_context(transform_output="pandas"):
            assert_allclose(pipeline.fit(data, tweets[1]).predict_proba(data), expected)
