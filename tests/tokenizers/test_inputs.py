from itertools import count

import numpy as np
import pandas as pd
import polars as pl
import pytest

from probmodels import NaiveBayes
from probmodels.errors import InputError, InputTypeError, PluginError
from probmodels.tokenizers import Regex, Tweets, WordNgrams, Words, batches, iterate

TEXTS = [f"text {number}" for number in range(10_000)]


def train(texts, tokenizer):
    return NaiveBayes.train(texts, [0] * len(texts), tokenizer=tokenizer)


@pytest.mark.parametrize(
    "column",
    [
        list,
        tuple,
        iter,
        np.array,
        lambda texts: np.array(texts, object),
        lambda texts: np.array(texts, np.dtypes.StringDType()),
        lambda texts: pd.Series(texts, index=np.arange(len(texts))[::-1] / 2),
        lambda texts: pd.Series(texts, dtype="category"),
        pd.Index,
        pl.Series,
        lambda texts: pl.Series(texts).to_arrow(),
        lambda texts: dict(enumerate(texts)).values(),
    ],
)
def test_any_column_gives_its_strings_in_order(column):
    read = []
    for batch in batches(column(TEXTS)):
        assert batch.start == len(read)
        read += batch.documents
    assert read == TEXTS
    assert set(map(type, read)) == {str}


def test_numbers_come_out_as_python_values():
    assert list(map(type, iterate(np.arange(2), "labels"))) == [int, int]


def test_an_endless_stream_is_read_lazily():
    numbers = count()
    next(batches(map(str, numbers)))
    assert next(numbers) < 5000


@pytest.mark.parametrize("for_threads", [False, True])
def test_batches_stay_small_when_texts_grow(for_threads):
    texts = ["a"] * 200 + ["b" * 100_000] * 100 + ["c" * 3_000_000, "d"]
    cut = [batch.documents for batch in batches(texts, for_threads=for_threads)]
    assert [text for documents in cut for text in documents] == texts
    assert all(sum(map(len, documents[1:])) < 2_000_000 for documents in cut)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ("a text", "a single string"),
        (b"a text", "a single string"),
        (pd.DataFrame({"text": ["a"]}), "a whole table"),
        (pl.DataFrame({"text": ["a"]}), "a whole table"),
        (np.array([["a"], ["b"]]), r"shape \(2, 1\)"),
        ({"a": 1}, "a mapping"),
        ({"a"}, "a set"),
        (None, "must be iterable"),
    ],
)
def test_what_is_not_a_column_is_refused(corpus, message):
    with pytest.raises(InputTypeError, match=f"texts .*{message}"):
        batches(corpus)


@pytest.mark.parametrize("tokenizer", [Words(), Tweets(), Regex("a"), WordNgrams(), str.split])
@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan"), pd.NA])
def test_a_missing_text_is_named(tokenizer, missing):
    with pytest.raises(InputError, match=r"texts\[5000\] is missing"):
        train([*TEXTS[:5000], missing, "a"], tokenizer)


@pytest.mark.parametrize("column", [pd.Series, pl.Series, lambda x: np.ma.masked_equal(x, None)])
def test_a_gap_in_a_column_is_named(column):
    with pytest.raises(InputError, match=r"texts\[1\] is missing"):
        train(column(["a", None]), Words())


@pytest.mark.parametrize("text", [7, b"bytes", ["a", "list"]])
def test_built_in_tokenizers_read_only_strings(text):
    with pytest.raises(InputTypeError, match=r"texts\[1\] is .*, but Words reads strings"):
        train(["a", text], Words())
    with pytest.raises(InputTypeError, match="the text is"):
        Words()(text)


def test_a_plugin_reads_any_documents_and_returns_any_iterable():
    def digits(number):
        yield from str(number)

    assert list(train([12, 23], digits).vocabulary) == ["1", "2", "3"]
    assert list(train([("a b", "c\0")], iter).vocabulary) == ["a b", "c\0"]


@pytest.mark.parametrize("result", ["a string", b"bytes", None, 3, ["a", 3], [["a"]], [np.nan]])
def test_a_plugin_that_breaks_the_protocol_is_named(result):
    def broken(text):
        return result if text == "bad" else [text]

    with pytest.raises(PluginError, match=r"broken returned .* for texts\[2\]"):
        train(["a", "b", "bad", "c"], broken)


def test_a_plugins_own_error_gains_the_position():
    with pytest.raises(ZeroDivisionError) as caught:
        train([1, 0], lambda number: [str(1 / number)])
    assert "texts[1]" in caught.value.__notes__[0]
