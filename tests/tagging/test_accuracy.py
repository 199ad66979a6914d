import random
from collections import Counter

import numpy as np
import pytest
from nltk.tag.tnt import TnT

from probmodels import Tagger
from probmodels.files import read_conllu


def ewt(folder, part, tags="upos"):
    return list(read_conllu(folder / "ewt" / f"en_ewt-ud-{part}.conllu.gz", tags=tags))


@pytest.fixture(scope="module")
def english(public_data):
    return Tagger.train(ewt(public_data, "train"))


def test_evaluation_counts_what_tagging_gives(tagger, training, held_out):
    sentences = [*held_out, [], [("the", "NEW"), ("the", "NEW"), ("a", "NOUN")]]
    seen = {word for sentence in training for word, _ in sentence}
    outcomes = [
        [
            (word in seen, truth, tag)
            for (word, truth), tag in zip(pairs, tagger.tag([w for w, _ in pairs]), strict=True)
        ]
        for pairs in filter(None, sentences)
    ]
    flat = [outcome for sentence in outcomes for outcome in sentence]
    evaluation = tagger.evaluate(iter(sentences))
    assert (evaluation.words, evaluation.sentences) == (len(flat), len(held_out) + 1)
    assert evaluation.accuracy == np.mean([a == b for _, a, b in flat])
    assert evaluation.known_accuracy == np.mean([a == b for known, a, b in flat if known])
    assert evaluation.unknown_accuracy == np.mean([a == b for known, a, b in flat if not known])
    assert evaluation.sentence_accuracy == np.mean([all(a == b for _, a, b in s) for s in outcomes])
    mistakes = Counter((a, b) for _, a, b in flat if a != b)
    assert {(a, b): n for a, b, n in evaluation.confusions} == mistakes
    assert [c.words for c in evaluation.confusions] == sorted(mistakes.values(), reverse=True)


def test_the_report_shows_tags_as_text_and_leaves_out_empty_groups(tagger):
    evaluation = tagger.evaluate([[("the", "<b>\x1b[2J"), ("book", "NOUN")]])
    assert evaluation.unknown_accuracy is None
    assert "unknown" not in str(evaluation)
    assert r"<b>\x1b[2J" in str(evaluation)
    assert "&lt;b&gt;" in evaluation._repr_html_()


def test_accuracy_on_the_english_web_treebank(english, public_data):
    evaluation = english.evaluate(ewt(public_data, "dev"))
    assert evaluation.accuracy > 0.948
    assert evaluation.unknown_accuracy > 0.8


def test_confidences_are_calibrated(english, public_data):
    dev = ewt(public_data, "dev")
    tagged = english.tag_with_confidence_many([word for word, _ in pairs] for pairs in dev)
    tags, confidences = map(np.array, zip(*(pair for s in tagged for pair in s), strict=True))
    right = tags == [tag for pairs in dev for _, tag in pairs]
    gaps = np.bincount((confidences * 10).astype(int), confidences - right)
    assert np.abs(gaps).sum() / len(right) < 0.006


@pytest.mark.parametrize("tags", ["upos", "xpos"])
@pytest.mark.parametrize("size", [30, 300])
def test_it_beats_tnt_with_little_training_data(public_data, tags, size):
    sentences = ewt(public_data, "dev", tags)
    random.Random(0).shuffle(sentences)
    training, held_out = sentences[:size], sentences[-200:]
    peer = TnT(C=True, N=100)
    peer.train(training)
    assert Tagger.train(training).evaluate(held_out).accuracy > peer.accuracy(held_out) + 0.02
