import copy
import math
import pickle
import random
import tracemalloc
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probmodels import Tagger, load, save
from probmodels.errors import ProbModelsError
from probmodels.smoothers import GoodTuring, MaximumLikelihood, WittenBell
from probmodels.tagging import TagCounts

any_word = st.text(st.characters(), max_size=9) | st.sampled_from(
    ["\0", "a\0b", "\ud800", "\u0301"]
)


def parsed(*lines):
    return [[tuple(pair.split("/")) for pair in line.split()] for line in lines]


def words_of(sentences):
    return [[word for word, _ in sentence] for sentence in sentences]


def test_context_settles_an_ambiguous_word(tagger):
    assert tagger.tag(["We", "can", "book", "the", "train", "."])[2:5] == ["VERB", "DET", "NOUN"]
    assert tagger.tag(["They", "train", "on", "the", "book", "."])[1::3] == ["VERB", "NOUN"]


def test_the_tag_two_back_matters():
    tagger = Tagger.train(parsed("a/A m/M x/P", "b/B m/M x/Q") * 5)
    assert tagger.tag_many([["a", "m", "x"], ["b", "m", "x"]]) == [list("AMP"), list("BMQ")]


def test_a_neighbouring_word_matters_even_when_its_tag_is_the_same():
    tagger = Tagger.train(parsed("a/A x/P", "b/A x/Q", "x/R c/C", "x/S d/C") * 5)
    pairs = [["a", "x"], ["b", "x"], ["x", "c"], ["x", "d"]]
    assert tagger.tag_many(pairs) == [list("AP"), list("AQ"), list("RC"), list("SC")]


@pytest.mark.parametrize(
    ("examples", "expected"),
    [
        ("читать/V писать/V играть/V новый/A белый/A старый/A", {"думать": "V", "умный": "A"}),
        ("kitabu/S kisu/S kiti/S vitabu/P visu/P viti/P", {"kikombe": "S", "vikombe": "P"}),
        ("12:30/T 9:45/T 10:10/T 1,230/N 9,45/N 10,10/N", {"٧:٢٨": "T", "7,28": "N"}),
        ("Αθήνα/P Νίκος/P Κρήτη/P θάλασσα/N δρόμος/N νίκη/N", {"Ωψ": "P", "ωψ": "N"}),
        ("rot/A tor/N ort/N tot/V", {"ROT": "A", "Tot": "V"}),
    ],
    ids=["suffix", "prefix", "shape", "capital", "another case"],
)
def test_unknown_words_are_tagged_by_their_spelling(examples, expected):
    tagger = Tagger.train(parsed(*examples.split()))
    assert {word: tagger.tag([word])[0] for word in expected} == expected


def test_a_rare_word_can_take_a_tag_that_it_was_never_seen_with():
    verbs = [f"to/T {stem}ate/V" for stem in ("rot", "rel", "cre", "don", "loc", "mut")]
    tagger = Tagger.train(parsed(*verbs * 20, *["the/D dog/N"] * 100, "the/D debate/N"))
    assert tagger.tag(["to", "debate"]) == ["T", "V"]


@given(any_word)
def test_an_unknown_word_does_not_spoil_its_neighbours(tagger, word):
    tags = tagger.tag(["She", "sells", "the", word, "in", "the", "garden", "."])
    assert tags[:3] + tags[4:] == ["PRON", "VERB", "DET", "ADP", "DET", "NOUN", "PUNCT"]


@given(
    st.lists(st.lists(st.tuples(any_word, st.integers(0, 11)), min_size=1), min_size=1, max_size=4),
    st.lists(st.lists(any_word, max_size=5), max_size=4),
)
def test_every_sentence_is_possible_and_the_answers_agree(training, sentences):
    tagger = Tagger.train(training, smoother=MaximumLikelihood())
    sentences += words_of(training)
    many, confident = tagger.tag_many(sentences), tagger.tag_with_confidence_many(sentences)
    for words, tags, pairs in zip(sentences, many, confident, strict=True):
        assert tagger.tag(words) == tags == [tag for tag, _ in pairs]
        assert tagger.best_taggings(words, 1)[0].log_probability > -math.inf
        table = tagger.posteriors(words)
        assert table.sum(axis=1) == pytest.approx([1] * len(words))
        chosen = [row[tagger.tags.index(tag)] for row, tag in zip(table, tags, strict=True)]
        assert chosen == pytest.approx([confidence for _, confidence in pairs])


def test_posteriors_are_the_sums_over_all_taggings(tagger):
    words = ["Zorbs", "light", "the", "glimmy", "play"]
    taggings = tagger.best_taggings(words, 10**5)
    assert taggings[0].tags == tagger.tag(words)
    assert 20 < len(taggings) == len({tuple(tags) for tags, _ in taggings}) < 10**5
    logs = [log_probability for _, log_probability in taggings]
    assert logs == sorted(logs, reverse=True)
    sums = np.zeros((len(words), len(tagger.tags)))
    for tags, log_probability in taggings:
        sums[range(len(words)), list(map(tagger.tags.index, tags))] += math.exp(log_probability)
    listed = tagger.posteriors(words) * (sums > 0)
    mass = listed.sum(axis=1, keepdims=True)
    assert sums == pytest.approx(listed / mass * mass.prod())


def test_empty_and_one_word_sentences(tagger, training):
    assert tagger.tag([]) == tagger.tag_many([]) == tagger.tag_with_confidence([]) == []
    assert tagger.tag_many([[], ["the"], []]) == [[], ["DET"], []]
    assert tagger.posteriors([]).shape == (0, len(tagger.tags))
    assert tagger.best_taggings([], 3) == [([], 0.0)]
    assert Tagger.train([[], *training, []]) == tagger == tagger.updated([[]])
    assert Tagger.train([[("a", 7)]]).tag_with_confidence(["b"]) == [(7, pytest.approx(1))]


@pytest.mark.parametrize("tag_count", [50, 500])
def test_a_very_long_sentence_of_unknown_words_takes_modest_memory(tag_count):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=7)) for _ in range(110_000)]
    pairs = [(word, rng.randrange(tag_count)) for word in words[100_000:]]
    training = [pairs[at : at + 20] for at in range(0, len(pairs), 20)]
    Tagger.train(training[:1]).tag(["compiles"])
    tracemalloc.start()
    try:
        tags = Tagger.train(training).tag(words[:100_000])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(tags) == 100_000
    assert peak < 300e6


def test_a_long_sentence_is_tagged_like_its_parts(tagger):
    words = ["The", "baker", "opens", "her", "shop", "at", "six", "."]
    pairs = tagger.tag_with_confidence(words * 12_500)
    assert [tag for tag, _ in pairs] == tagger.tag(words) * 12_500
    assert pairs[50_001][1] == pytest.approx(pairs[81][1])


def test_batches_and_threads_change_nothing(tagger, held_out):
    sentences = words_of(held_out) * 60
    expected = [tagger.tag(words) for words in sentences]
    assert tagger.tag_many(iter(sentences), workers=2) == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(copy.deepcopy(tagger).tag, sentences)) == expected


@pytest.mark.parametrize("form", [tuple, iter, np.array, pd.Series])
def test_words_may_come_in_any_column(tagger, form):
    words = ["The", "zebra", "jumped"]
    assert tagger.tag(form(words)) == tagger.tag(words)
    assert tagger.tag_many(form([words, words])) == [tagger.tag(words)] * 2


def test_composed_and_decomposed_letters_are_one_word():
    apart = unicodedata.normalize("NFD", "café")
    tagger = Tagger.train([[("café", "N")], [(apart, "N")], [("cafe", "V")]])
    assert list(tagger.vocabulary) == ["cafe", "café"]
    assert tagger.evaluate([[(apart, "N")]]).known_right == 1


@pytest.mark.parametrize("tags", [(3, 8), (("N", "sg"), ("N", "pl")), ("7", 7)])
def test_tags_keep_their_types_through_a_file(tags, tmp_path):
    tagger = Tagger.train([list(zip("ab", tags, strict=True))] * 3)
    save(tagger, tmp_path / "model")
    assert load(tmp_path / "model", Tagger).tag(["a", "b"]) == list(tags)


def test_updating_and_merging_equal_training_on_everything(tagger, training, tmp_path):
    first, rest = Tagger.train(training[:3]), Tagger.train(training[3:])
    assert first.tags != tagger.tags
    save(first, tmp_path / "model")
    assert load(tmp_path / "model", Tagger).updated(training[3:]) == tagger
    assert first.merged(rest) == rest.merged(first) == tagger != first
    with pytest.raises(ProbModelsError, match="smoothers differ"):
        first.merged(attrs.evolve(rest, smoother=WittenBell()))


def test_copies_score_the_same_to_the_bit(tagger):
    words = ["Strange", "leaves", "fell"]
    for other in pickle.loads(pickle.dumps(tagger)), copy.deepcopy(tagger):
        assert other == tagger
        assert np.array_equal(other.posteriors(words), tagger.posteriors(words))


@pytest.mark.parametrize("smoother", [WittenBell(), GoodTuring()])
def test_the_smoother_is_used(tagger, smoother):
    words = ["The", "zebra", "jumped"]
    other = attrs.evolve(tagger, smoother=smoother)
    assert other.tag(words) == ["DET", "NOUN", "VERB"]
    assert not np.allclose(other.posteriors(words), tagger.posteriors(words))


def test_counts_hold_each_window_and_nothing_across_sentences():
    counts = TagCounts.of(parsed("b/Y a/X", "a/X", "b/Y a/X") * 80_000)
    assert (counts.tags, list(counts.vocabulary)) == (("X", "Y"), ["a", "b"])
    assert counts.windows.tolist() == [[0, 1, 0, 2], [0, 2, 0, 2], [1, 2, 1, 0]]
    assert counts.occurrences.tolist() == [160_000, 80_000, 160_000]
    assert (counts.words, counts.sentences) == (400_000, 240_000)


def test_reused_arrays_hold_the_widest_short_sentences():
    rng = random.Random(0)
    tagger = Tagger.train([[(rng.choice("ab"), rng.randrange(12)) for _ in range(2000)]])
    sentences = [rng.choices("abc", k=length) for length in (100, 3, 101, 0, 99, 1)]
    assert list(map(tagger.tag, sentences)) == tagger.tag_many(sentences)
