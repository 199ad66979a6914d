"""Several labels a text, several text columns, and what must never become a class."""

import io

import pandas as pd
import pytest

from probmodels.errors import FileFormatError
from probmodels.files import read_corpus, read_fasttext, read_json_lines, read_parallel

LISTS = {
    "commas": 'text,label\nx y,4\nz,"4,27"\nw,27\n',
    "bars": "text\tlabels\nx y\t4\nz\t4 | 27\nw\t27\n",
    "printed lists": "text,tags\nx y,['4']\nz,\"['4', '27']\"\nw,['27']\n",
    "printed arrays": "text,tags\nx y,['4']\nz,['4' '27']\nw,['27']\n",
    "bare lists": 'text,tags\nx y,[4]\nz,"[4, 27]"\nw,[27]\n',
    "json": '[{"text":"x y","label":[4]},{"text":"z","label":[27,4]},{"text":"w","label":27}]',
    "fasttext": "__label__4 x y\n__label__4 __label__27 z\nw __label__27\n",
    "fasttext with commas": "__label__4 x y\n__label__4,__label__27 z\n__label__27 w\n",
}
SETS = [frozenset({"4"}), frozenset({"4", "27"}), frozenset({"27"})]


@pytest.mark.parametrize("form", LISTS)
def test_lists_of_labels_are_sets_or_are_refused(write, form):
    path = write(LISTS[form])
    texts, labels = read_corpus(path, multilabel=True).lists()
    assert ([text.strip() for text in texts], labels) == (["x y", "z", "w"], SETS)
    with pytest.raises(FileFormatError, match=r"(line|record) [23]: .*--multilabel"):
        list(read_corpus(path))


def test_every_reader_takes_multilabel(write):
    pd.DataFrame({"text": list("xzw"), "label": list(map(sorted, SETS))}).to_parquet(
        parquet := io.BytesIO()
    )
    corpora = [
        read_corpus(write(parquet.getvalue()), multilabel=True),
        read_json_lines(write(LISTS["json"], "j"), multilabel=True),
        read_fasttext(write(LISTS["fasttext"], "f"), multilabel=True),
        read_parallel(write("x\nz\nw\n", "t"), write("4\n4;27\n27\n", "l"), multilabel=True),
    ]
    assert [corpus.lists()[1] for corpus in corpora] == [SETS] * 4


def test_a_text_may_have_no_label_among_several(write):
    path = write("text,label\nx,a\ny,\nz,[]\n")
    assert read_corpus(path, multilabel=True).lists()[1] == [{"a"}, set(), set()]


def test_labels_between_spaces_or_brackets_do_not_become_a_class(write):
    with pytest.raises(FileFormatError, match="line 2: put commas between the labels 'a b'"):
        list(read_corpus(write("text,label\nx,a b\ny,a\nz,b\n"), multilabel=True))
    path = write('text,label\nx,"[a, b]"\ny,[a]\n')
    assert read_corpus(path, multilabel=True).lists()[1] == [{"a", "b"}, {"a"}]


def test_a_word_among_numeric_labels_is_not_taken_for_a_header(write):
    assert len(list(read_corpus(write("text,label\nhi,ok\nbar,1\nbaz,2\n")))) == 3
    with pytest.raises(FileFormatError, match=r"line 1: cannot tell.*--no-header"):
        list(read_corpus(write("so so,other\nbar x,1\nbaz y,2\n")))


def test_a_label_that_merely_holds_a_comma_is_one_label(write):
    labels = ["Paris, France", "Lyon, France", "food,drink", "other"] * 2
    path = write("text,label\n" + "".join(f'some text,"{label}"\n' for label in labels))
    assert read_corpus(path).lists()[1] == labels
    assert read_corpus(write("__label__a,b x\n__label__a,b y\n")).lists()[1] == ["a,b"] * 2
    assert read_corpus(write(LISTS["commas"]), multilabel=False).lists()[1] == ["4", "4,27", "27"]


@pytest.mark.parametrize("multilabel", [None, True])
def test_a_word_is_never_taken_into_a_fasttext_label(write, multilabel):
    path = write("__label__1,warm bread\n__label__2,stale roll\n")
    with pytest.raises(FileFormatError, match=r"line 1: .*'1,warm'.*--separator"):
        list(read_corpus(path, multilabel=multilabel))
    assert read_corpus(path, separator=",").lists()[0] == ["warm bread", "stale roll"]


@pytest.mark.parametrize("above", [2, 30, 300])
@pytest.mark.parametrize("below", [0, 30])
def test_a_header_among_the_rows_is_refused(write, above, below):
    rows = [f"{('pos', 'neg')[n % 2]},text number {n}\n" for n in range(above + below)]
    rows.insert(above, "polarity,tweet\n")
    with pytest.raises(FileFormatError, match=f"line {above + 1}: this header has data above it"):
        list(read_corpus(write("".join(rows))))


def test_text_columns_are_joined_and_the_others_are_named(write):
    path = write("id,title,body,label,\n1,Late,lost bag,neg,\n2,,thanks,pos,\n")
    corpus = read_corpus(path, text_column=["title", "body"])
    assert corpus.lists()[0] == ["Late\nlost bag", "thanks"]
    assert corpus.columns == (("title", "body"), "label", ("id",))
    list(corpus := read_corpus(path))
    assert corpus.columns == (("body",), "label", ("id", "title"))


def test_columns_are_not_chosen_by_their_length(write):
    path = write("headline,story,label\nLate,a very long story indeed,a\nFine,another story,b\n")
    with pytest.raises(FileFormatError, match=r"which column holds the text.*--text-column"):
        list(read_corpus(path))
