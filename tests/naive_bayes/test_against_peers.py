import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.preprocessing import normalize

from probmodels import NaiveBayes
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial, cross_validate
from probmodels.smoothers import AddLambda
from probmodels.tokenizers import Whitespace, WordNgrams

PEERS = {Multinomial: MultinomialNB, Complement: ComplementNB, Bernoulli: BernoulliNB}


def as_scikit_learn_trains(kind, texts, labels, new_texts):
    model = NaiveBayes.train(texts, labels, tokenizer=Whitespace(), variant=kind())
    vectorizer = CountVectorizer(analyzer=str.split)
    peer = PEERS[kind]().fit(vectorizer.fit_transform(texts), labels)
    wanted = peer.predict_joint_log_proba(vectorizer.transform(new_texts))
    assert_allclose(model.log_scores(new_texts), wanted, rtol=0, atol=1e-9)
    return model


@pytest.mark.parametrize("kind", PEERS)
def test_scores_of_new_texts(corpus, kind):
    texts, labels = corpus
    as_scikit_learn_trains(kind, texts[:300], labels[:300], texts[300:])


@pytest.mark.parametrize(
    ("kind", "percent"), [(Multinomial, 72.86), (Bernoulli, 67.46), (Complement, 76.91)]
)
def test_airline_scores(airline, kind, percent):
    texts, labels, new_texts, new_labels = airline
    model = as_scikit_learn_trains(kind, texts, labels, new_texts)
    assert round(100 * model.evaluate(new_texts, new_labels).accuracy, 2) == percent


def test_the_default_matches_scikit_learns_default_accuracy(airline):
    texts, labels, new_texts, new_labels = airline
    assert NaiveBayes.train(texts, labels).evaluate(new_texts, new_labels).accuracy >= 0.7664


@pytest.mark.parametrize(
    ("tokenizer", "published"), [(Whitespace(), 0.779), (WordNgrams(1, 2, Whitespace()), 0.790)]
)
def test_wang_and_manning(public_data, tokenizer, published):
    files = [public_data / "rt-polarity" / f"rt-polarity.{label}" for label in ("neg", "pos")]
    lines = [file.read_text("latin-1").rstrip("\n").split("\n") for file in files]
    labels = [label for label, texts in enumerate(lines) for _ in texts]
    folds = [number % 10 for texts in lines for number in range(len(texts))]
    result = cross_validate(
        lines[0] + lines[1],
        labels,
        folds=folds,
        tokenizer=tokenizer,
        variant=Multinomial("presence"),
    )
    assert result.accuracy == pytest.approx(published, abs=0.004)


@pytest.mark.parametrize("kind", [Multinomial, Complement])
@pytest.mark.parametrize("frequency", ["count", "presence", "log"])
@pytest.mark.parametrize("idf", [False, True])
@pytest.mark.parametrize("unit_length", [False, True])
def test_weightings(corpus, kind, frequency, idf, unit_length):
    texts, labels = corpus
    vectorizer = CountVectorizer(analyzer=str.split, binary=frequency == "presence").fit(
        texts[:300]
    )
    counts = vectorizer.transform(texts)
    values = TfidfTransformer(norm=None, use_idf=False, sublinear_tf=frequency == "log")
    values = values.fit_transform(counts).toarray()
    values = normalize(values) if unit_length else values
    values = values * (TfidfTransformer().fit(counts[:300]).idf_ if idf else 1)
    peer = PEERS[kind](alpha=0.2).fit(values[:300], labels[:300])
    variant = kind(frequency, idf=idf, normalize=unit_length)
    model = NaiveBayes.train(texts[:300], labels[:300], variant=variant, smoother=AddLambda(0.2))
    assert_allclose(model.log_scores(texts), peer.predict_joint_log_proba(values), atol=1e-9)


@pytest.mark.parametrize("kind", PEERS)
def test_sample_weights_and_minimum_count(corpus, kind):
    texts, labels = corpus
    weights = np.random.default_rng(1).uniform(0.1, 3, len(texts))
    counts = CountVectorizer(analyzer=str.split).fit_transform(texts)
    counts = counts[:, weights @ counts >= 5]
    peer = PEERS[kind]().fit(counts, labels, sample_weight=weights)
    model = NaiveBayes.train(texts, labels, variant=kind(), weights=weights, min_count=5)
    assert len(model.vocabulary) == counts.shape[1]
    assert_allclose(model.log_scores(texts), peer.predict_joint_log_proba(counts), atol=1e-9)


@pytest.mark.parametrize("kind", [Multinomial, Bernoulli])
def test_the_most_informative_words_are_kept(corpus, kind):
    documents = [(text.split(), label) for text, label in zip(*corpus, strict=True)]
    if kind is Multinomial:
        documents = [([token], label) for tokens, label in documents for token in tokens]
    labels = np.unique([label for _, label in documents], return_inverse=True)[1]
    information = {
        word: mutual_info_score(labels, [word in tokens for tokens, _ in documents])
        for word in {token for tokens, _ in documents for token in tokens}
    }
    wanted = sorted(information, key=lambda word: (-round(information[word], 12), word))[:60]
    assert set(NaiveBayes.train(*corpus, variant=kind(), max_words=60).vocabulary) == set(wanted)


def test_document_counts(corpus):
    texts, labels = corpus
    model = NaiveBayes.train(texts[:200], labels[:200], min_count=2)
    wanted = CountVectorizer(analyzer=str.split, vocabulary=list(model.vocabulary)).transform(texts)
    counts = model.document_counts(texts)
    wrapped = csr_array((counts.data, counts.indices, counts.indptr), counts.shape)
    assert wrapped.nnz == wanted.nnz
    assert_array_equal(wrapped.toarray(), wanted.toarray())
    assert_array_equal(counts.toarray(), wanted.toarray())
    assert model.document_counts([]).shape == (0, len(model.vocabulary))


@pytest.mark.parametrize("kind", PEERS)
@pytest.mark.parametrize("smoother", [AddLambda(0.5), lambda counts: AddLambda(0.5)(counts)])
def test_many_labels(corpus, kind, smoother):
    texts, labels = corpus[0], np.arange(400) % 300
    counts = CountVectorizer(analyzer=str.split).fit_transform(texts)
    wanted = PEERS[kind](alpha=0.5).fit(counts, labels).predict_joint_log_proba(counts)
    model = NaiveBayes.train(texts, labels, variant=kind(), smoother=smoother)
    assert_allclose(model.log_scores(texts), wanted, rtol=0, atol=1e-9)
