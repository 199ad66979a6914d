"""Columns that are read as UTF-8, against lists of the same texts."""

import sys
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from probmodels import NaiveBayes
from probmodels.errors import InputError, InputTypeError, LimitError
from probmodels.tokenizers import (
    CharacterNgrams,
    Tweets,
    Whitespace,
    Words,
    batches,
    scanner,
)
from probmodels.tokenizers.arrow import ArrowTexts

PIECES = ["late", "Don't", " ", " ", ".", "\n", "\0", "é", "e\u0301", "ﬁ", "㍿", "Жук", "我喜欢"]
PIECES += ["กินข้าว", "👍🏽", "\U0010ffff", "a" * 63, "@United"]
RANDOM = np.random.default_rng(0)
TEXTS = [
    "".join(PIECES[piece] for piece in RANDOM.integers(len(PIECES), size=RANDOM.integers(30)))
    for _ in range(3000)
]
LABELS = RANDOM.choice(["z", "été", "", "b"], len(TEXTS)).tolist()


def in_chunks(values, kind="string"):
    cuts = [0, 0, 1, 130, 130, 2000, len(values)]
    chunks = [pa.array(values[cuts[at] : cuts[at + 1]], kind) for at in range(len(cuts) - 1)]
    return pa.chunked_array(chunks)


def sliced(values):
    return pa.array(["é", None, *values, None])[2:-1]


COLUMNS = {
    "string": pa.array,
    "large": lambda values: pa.array(values, "large_string"),
    "view": lambda values: in_chunks(values, pa.string_view()),
    "chunks": in_chunks,
    "slice": sliced,
    "dictionary": lambda values: sliced(values).dictionary_encode(),
    "dictionaries": lambda values: pa.chunked_array(
        [chunk.dictionary_encode() for chunk in in_chunks(values).chunks]
    ),
    "pandas": lambda values: pd.Series(values[::-1], dtype="string[pyarrow]")[::-1],
    "pandas chunks": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(in_chunks(values))),
    "pandas view": lambda values: pd.arrays.ArrowExtensionArray(pa.array(values, pa.string_view())),
    "pandas category": lambda values: pd.Series(values, dtype="string[pyarrow]").astype("category"),
    "polars": lambda values: pl.concat([pl.Series(["", *values[:9]]), pl.Series(values[9:])])[1:],
    "polars category": lambda values: pl.Series(values, dtype=pl.Categorical),
}
every_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)


def tokens(tokenizer, texts):
    spans = [tokenizer.spans(batch) for batch in batches(texts)]
    sizes = [size for each in spans for size in np.diff(each.bounds).tolist()]
    return [token for each in spans for token in each.strings()], sizes


@every_column
def test_a_column_gives_a_lists_model_and_answers_without_making_strings(column, monkeypatch):
    monkeypatch.delattr(ArrowTexts, "tolist")
    texts, labels, weights = column(TEXTS), column(LABELS), np.arange(len(TEXTS)) % 3
    assert isinstance(next(batches(texts)).source, ArrowTexts)
    model = NaiveBayes.train(texts, labels, weights=weights)
    expected = NaiveBayes.train(TEXTS, LABELS, weights=weights)
    assert model == expected
    assert list(model.vocabulary) == list(expected.vocabulary)
    assert np.array_equal(model.log_scores(texts, workers=2), model.log_scores(TEXTS))
    assert model.evaluate(texts, labels).accuracy == model.evaluate(TEXTS, LABELS).accuracy


@pytest.mark.parametrize("tokenizer", [Whitespace(), CharacterNgrams(), Tweets()])
def test_other_tokenizers_agree(tokenizer):
    assert tokens(tokenizer, in_chunks(TEXTS)) == tokens(tokenizer, TEXTS)


@every_column
def test_a_plugin_is_given_the_strings(column):
    given = []
    NaiveBayes.train(column(TEXTS), LABELS, tokenizer=lambda text: given.append(text) or ["a"])
    assert given == TEXTS


def test_texts_that_grow_or_are_all_empty():
    for texts in ["a"] * 200 + ["é" * 100_000] * 9, [""] * 200:
        assert tokens(Words(), pl.Series(texts)) == tokens(Words(), texts)


@every_column
def test_a_gap_is_named(column):
    with pytest.raises(InputError, match=r"texts\[2500\] is missing"):
        NaiveBayes.train(column([*TEXTS[:2500], None, *TEXTS[2501:]]), LABELS)
    with pytest.raises(InputError, match=r"labels\[2500\] is missing"):
        NaiveBayes.train(TEXTS, column([*LABELS[:2500], None, *LABELS[2501:]]))


def test_a_gap_inside_a_dictionary_is_named():
    column = pa.DictionaryArray.from_arrays([0] * 200 + [1], ["a", None])
    with pytest.raises(InputError, match=r"texts\[200\] is missing"):
        NaiveBayes.train(column, ["a"] * 201)
    with pytest.raises(InputError, match=r"labels\[200\] is missing"):
        NaiveBayes.train(["a"] * 201, column)


@pytest.mark.parametrize(("texts", "labels"), [(3000, 2000), (2000, 3000)])
def test_columns_of_different_lengths_are_refused(texts, labels):
    with pytest.raises(InputError, match=f"{texts:,} texts but {labels:,} labels"):
        NaiveBayes.train(pa.array(TEXTS[:texts]), pa.array(LABELS[:labels]))


@pytest.mark.parametrize("column", [pa.array, pd.Series, pl.Series])
def test_bytes_are_not_text(column):
    with pytest.raises(InputTypeError, match=r"texts\[0\] is b'a'"):
        NaiveBayes.train(column([b"a"] * 200), [1] * 200)


def test_the_limit_counts_characters_and_not_bytes(monkeypatch):
    monkeypatch.setattr(scanner, "LONGEST_TEXT", 10)
    assert tokens(Words(), pa.array(["é" * 10] * 200))[0] == ["é" * 10] * 200
    with pytest.raises(LimitError, match=r"texts\[200\]"):
        tokens(Words(), pa.array(["a"] * 200 + ["é" * 11]))


def test_polars_needs_no_pyarrow(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert NaiveBayes.train(pl.Series(TEXTS), pl.Series(LABELS)) == NaiveBayes.train(TEXTS, LABELS)


def test_polars_loads_no_pandas(python, root):
    source = """
import sys, polars, probmodels
probmodels.NaiveBayes.train(*[polars.Series(["a"] * 200)] * 2)
print("pyarrow" in sys.modules, "pandas" in sys.modules)
"""
    assert python("-c", source, PYTHONPATH=root).stdout == "True False\n"


def unchecked(texts):
    return pa.array(texts, pa.binary()).view(pa.string())


def test_every_character_is_decoded():
    points = np.r_[:0xD800, 0xE000:0x110000]
    text = "".join(map(chr, points))
    decoded, lengths = ArrowTexts(unchecked([text.encode()])).code_points()
    assert np.array_equal(decoded[:-2], points)
    assert lengths.tolist() == [len(text)]


def test_only_what_python_decodes_is_taken_for_text():
    firsts = [0x41, 0x80, 0xC1, 0xC2, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5, 0xF8]
    seconds, others = [0x41, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC2], [0x41, 0xBF]
    for text, size in product(map(bytes, product(firsts, seconds, others, others)), (1, 2, 3, 4)):
        texts = [b"a" * 63 + text[:size], text[size:]]
        is_sound = all(each.decode(errors="ignore").encode() == each for each in texts)
        assert (ArrowTexts(unchecked(texts)).code_points() is not None) == is_sound, texts
    with pytest.raises(UnicodeDecodeError):
        tokens(Words(), unchecked([b"a"] * 200 + [b"\xff"]))
