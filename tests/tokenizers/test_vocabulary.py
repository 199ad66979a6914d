import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probmodels.errors import InputError, InputTypeError, LimitError
from probmodels.tokenizers import (
    Batch,
    Vocabulary,
    VocabularyBuilder,
    Whitespace,
    WordNgrams,
    Words,
    table,
)

WORDS = st.lists(st.text("ab \0é\ud800", max_size=3) | st.text("ab", min_size=14, max_size=50))


@given(WORDS, WORDS)
def test_it_behaves_as_a_dict_of_ids(words, others):
    ids = {word: place for place, word in enumerate(dict.fromkeys(words))}
    vocabulary = Vocabulary(words)
    assert list(vocabulary) == vocabulary[:] == list(ids)
    assert vocabulary.ids(words + others).tolist() == [ids.get(w, -1) for w in words + others]
    assert [word in vocabulary for word in others] == [word in ids for word in others]
    assert pickle.loads(pickle.dumps(vocabulary)) == vocabulary


@given(WORDS, WORDS)
def test_extending_keeps_ids_and_leaves_the_base_alone(words, others):
    base, other = Vocabulary(words), Vocabulary(others)
    builder = VocabularyBuilder(base)
    mapping = builder.add(other)
    merged = builder.build()
    builder.add(["later"])
    assert merged == Vocabulary(words + others)
    assert [merged[word] for word in mapping] == list(other)
    assert base == Vocabulary(words)
    assert "later" not in merged


def test_words_that_differ_in_one_byte_anywhere_are_distinct():
    words = ["a" * at + "b" + "a" * (size - at) for size in range(70) for at in range(size + 1)]
    assert list(Vocabulary(words)) == words


@pytest.mark.parametrize("form", ["{}", "a long shared prefix {} and a shared ending"])
def test_growth_and_colliding_hashes_lose_no_word(form):
    # Among this many words, some twenty pairs have the same 31-bit hash.
    words = list(map(form.format, range(300_000)))
    builder = VocabularyBuilder()
    assert np.array_equal(builder.add(words), np.arange(len(words)))
    assert np.array_equal(builder.build().ids(words), np.arange(len(words)))
    assert list(builder.build()) == words


def test_a_word_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(table, "MOST_WORDS", 200)
    builder = VocabularyBuilder()
    builder.add(map(str, range(200)))
    with pytest.raises(LimitError, match="at most 200 words"):
        builder.add(["one more"])


def test_encoding_skips_unknown_tokens():
    ids, bounds = Vocabulary(["b", "a"]).encode(Whitespace(), Batch(["a x b", "", "x", "b b"]))
    assert (ids.tolist(), bounds.tolist()) == ([1, 0, 0, 0], [0, 2, 2, 2, 4])


@pytest.mark.parametrize("tokenizer", [Words(), Whitespace(), WordNgrams(), str.split])
def test_the_reader_agrees_with_batches(tokenizer):
    texts = ["a B c", "", "我喜欢 a", "a unknown", "e\u0301 ½", "a b " * 900, "😀 c", "ดีมาก"]
    vocabulary = Vocabulary(t for text in texts for t in tokenizer(text) if "unknown" not in t)
    read = vocabulary.reader(tokenizer)
    for text in texts * 2:
        ids, bounds = read(text)
        assert np.array_equal(ids[: bounds[1]], vocabulary.encode(tokenizer, Batch([text]))[0])


def test_sequence_methods_and_subsets():
    vocabulary = Vocabulary({"c", "a", "b"})
    assert (vocabulary[-1], vocabulary.index("b"), 1 in vocabulary) == ("c", 1, False)
    assert list(vocabulary.subset([True, False, True])) == ["a", "c"]
    assert list(vocabulary.subset([2, 0])) == ["c", "a"]
    assert vocabulary.subset([]) == Vocabulary()
    assert repr(vocabulary) == "<Vocabulary of 3: 'a', 'b', 'c'>"
    with pytest.raises(IndexError):
        vocabulary[3]
    with pytest.raises(ValueError, match="not in the vocabulary"):
        vocabulary.index("d")
    with pytest.raises(InputError, match="among 3 words"):
        vocabulary.subset([3])
    with pytest.raises(InputTypeError, match=r"words\[1\] is None"):
        vocabulary.ids(["a", None])
    with pytest.raises(ValueError, match="read-only"):
        vocabulary.offsets[1] = 99


@pytest.mark.parametrize(
    ("text", "offsets", "message"),
    [
        (b"a b a ", [0, 2, 4, 6], "'a' .* more than once"),
        (b"a b ", [0, 2, 9], "from 0 to 4"),
        (b"a b ", [-2, 2, 4], "from 0 to 4"),
        (b"a b ", [0, 99, 4], r"offsets\[2\] is 4, but they must rise"),
        (b"a b ", [0, 2, 2, 4], "must rise"),
        (b"a b ", [0, 1, 4], "no space ends"),
        (b"a \xc3 ", [0, 2, 4], "not UTF-8 at byte 2"),
        (b"a ", [0.0, 2.0], "integer offsets"),
        (b"a ", [[0, 2]], "one row"),
    ],
)
def test_damaged_arrays_are_refused(text, offsets, message):
    with pytest.raises(InputError, match=message):
        Vocabulary.from_arrays(np.frombuffer(text, np.uint8), offsets)


def test_words_that_differ_in_any_one_byte_stay_apart_in_a_large_table():
    words = [f"{'a' * at}{n:x}{'a' * (69 - at)}" for at in range(70) for n in range(1000)]
    numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
    found = Vocabulary(words).ids([*words, "a" * 99])
    assert found.tolist() == [*map(numbers.get, words), -1]


def test_words_whose_hashes_all_collide_stay_apart(monkeypatch):
    # Without keys, each four bytes are multiplied by the next four, which here are zeros.
    monkeypatch.setattr(table, "_KEYS", np.zeros_like(table._KEYS))
    zeros = "\0" * 8
    words = [f"{zeros * at}{n:04}{zeros * (9 - at)}" for at in range(9) for n in range(1, 80)]
    known = Vocabulary(words[::2])
    assert len(set(known._table.slots[known._table.slots != 0] >> 32)) == 1
    assert known.ids(words).tolist() == [-1 if n % 2 else n // 2 for n in range(len(words))]
    ids, bounds = known.encode(list, Batch([words[1:2], [], words[:-1], words[1:4], words[1:2]]))
    assert ids.tolist() == [*range(len(known) - 1), 1]
    assert np.diff(bounds).tolist() == [0, 0, len(known) - 1, 1, 0]


@pytest.mark.parametrize("words", [set(), {""}, {"b", "", "é\0", "a b" * 20}])
def test_a_set_is_searched_and_grown_like_its_sorted_list(words):
    listed = sorted(words)
    assert Vocabulary(words) == Vocabulary(listed)
    assert Vocabulary(words).ids([*listed, "new"]).tolist() == [*range(len(words)), -1]
    assert VocabularyBuilder(Vocabulary(words)).add(["new", *listed]).tolist() == [
        len(words),
        *range(len(words)),
    ]
