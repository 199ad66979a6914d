import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probmodels.errors import FileFormatError, InputError
from probmodels.files import read_column, read_corpus, read_table, source

PAIRS = [
    ("Great, thanks; really", "pos"),
    ('He said "no"\ntwice', "neg"),
    ("café was cold", "neg"),
    ("lovely crew today", "pos"),
]


def written(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


ROWS = [("text", "label"), *PAIRS]
CLEAN = written(ROWS)
AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": written(ROWS, delimiter=";"),
    "tabs": written(ROWS, delimiter="\t"),
    "bars": written(ROWS, delimiter="|"),
    "all quoted": written(ROWS, quoting=csv.QUOTE_ALL),
    "all quoted tabs": written(ROWS, quoting=csv.QUOTE_ALL, delimiter="\t"),
    "spaces after commas": written(ROWS, delimiter="~")
    .replace("~", ", ")
    .replace("Great, thanks; really", '"Great, thanks; really"'),
    "blank rows": "\n" + written([*ROWS[:2], (), ("", ""), (" ",), *ROWS[2:], ("", "")]),
    "titles": "Survey of 2020\n\nExported by,someone\n" + CLEAN,
    "padded title": "Survey,\n,\n" + CLEAN,
    "separator line": "sep=;\n" + written(ROWS, delimiter=";"),
    "header case and space": written([(" TEXT ", "Label "), *PAIRS]),
    "reordered": written([row[::-1] for row in ROWS]),
    "extra columns": written([(f"n{n}", *row, "x") for n, row in enumerate(ROWS)]),
    "trailing separators": written([ROWS[0], *((*pair, "") for pair in PAIRS)]),
    "names ending so": written([("Review Text", "airline_sentiment"), *PAIRS]),
    "unknown label name": written([("Text", "Klasse"), *PAIRS]),
    "unknown names, ids": written([("Nr", "Satz", "Art"), *((n, *p) for n, p in enumerate(PAIRS))]),
    "unknown names, index": written([("", "v1", "v2"), *((n, *p) for n, p in enumerate(PAIRS))]),
    "numbered by pandas": written([("", 0, 1), *((n, *p) for n, p in enumerate(PAIRS))]),
    "stray cells": written([("v1", "v2", ""), (*PAIRS[0], "x"), *((*p, "") for p in PAIRS[1:])]),
    "no header": written(PAIRS),
    "no header, label first": written([pair[::-1] for pair in PAIRS], delimiter="\t"),
}


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_a_table_reads_as_the_clean_one(write, form):
    assert list(read_corpus(write(AS_PEOPLE_SAVE_IT[form]))) == PAIRS


@given(
    st.lists(st.tuples(st.text('ab ,;\n"é😀\0'), st.sampled_from(["x", "y,z"])), max_size=12),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 60),
)
def test_what_the_csv_module_writes_is_read_wherever_blocks_end(pairs, separator, quoting, size):
    pairs = [("first", "x")] * 50 + pairs
    data = written([ROWS[0], *pairs], delimiter=separator, quoting=quoting).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "_BLOCK_BYTES", size)
        assert list(read_table(io.BytesIO(data), separator=separator, header=True)) == pairs


def test_columns_go_by_name_or_by_number_from_one(write):
    path = write("Report\na,b,c\nx,one two,p\ny,three four,q\n")
    expected = [("one two", "p"), ("three four", "q")]
    assert list(read_table(path, text_column="B", label_column="c")) == expected
    assert list(read_table(path, text_column=2, label_column="3", header=True)) == expected
    assert list(read_column(write("a,b\nx,y\n", "plain"), 2, header=True)) == ["y"]
    assert list(read_column(path, "b")) == ["one two", "three four"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text_column": "words"}, "no column 'words'. Its columns are 'text', 'label'"),
        ({"text_column": 0}, "run from 1 to 2"),
        ({"label_column": 3}, "run from 1 to 2"),
        ({"text_column": 1, "label_column": "text"}, "same column"),
        ({"text_column": "text", "header": False}, "no header"),
        ({"separator": "::"}, "one character"),
    ],
)
def test_wrong_options_are_named(write, options, message):
    with pytest.raises(InputError, match=message):
        list(read_table(write(CLEAN), **options))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "fine,Pos\n", r"line 7: the labels 'Pos' and 'pos' \(.*line 2\).*letter case"),
        (CLEAN + "fine,pos.\n", "line 7: .*punctuation"),
        (CLEAN + "fine, \n", "line 7: the label is missing"),
        (CLEAN + "fine\n", "line 7: 'fine' has 1 field"),
        (CLEAN + "fine, really,pos\n", "line 7: .* has 3 field.*must be in quotes"),
        (CLEAN + '"fine,pos\nok,neg\n', "line 7: a quote opens"),
        (CLEAN + '"fine" day,pos\n', "line 7: .*after its closing quote"),
        (CLEAN + CLEAN, "line 7: the header is repeated"),
        ("id,label\n1,a\n2,b\n3,a\n", "which column holds the text"),
        ("id,text\n1,a b\n2,c d\n3,e f\n", "which column holds the label"),
        ("text,day\na b,2020-01-01\nc d,2020-01-01\n", "which column holds the label"),
        ("text,class,topic\na b,c,d\n", "which column holds the label"),
        ("Review Text,Rating\nso good,a\nso bad,b\n", "line 1: cannot tell whether 'Rating'"),
        ("Satz,Klasse\nsehr gut,a\nsehr schlecht,b\n", "line 1: cannot tell whether 'Klasse'"),
        (CLEAN + "Total,4\n,\n", "line 7: this row is a summary"),
        (CLEAN + ",4\n", "line 7: this row is a summary"),
        ("id,text,label\n1,a b,x\nTotal,,1\n", "line 3: this row is a summary"),
        (CLEAN + '"so,pos\nok,neg\n5",pos\n', "line 7: quotes join .* up to line 9"),
        ('label,text\na,"so\nb,ok"\nb,fine\n', "line 2: quotes join .* up to line 3"),
        ("text,label\na,1\nb,1.0\n", "line 3: .*'1.0' and '1' .*decimal places"),
        ("PK\x03\x04", "archive that cannot be read"),
        ("Title\t\na\tgood day\na\tfine day\n", "line 1: this looks like a title"),
        ("so, one text\nanother\na third\n", "one column.*--labels"),
        ("text,label\n", "no labelled texts"),
        ("text,label\n,a\n,b\n", "only empty ones"),
        ("\n \n", "is empty"),
    ],
)
def test_a_faulty_or_ambiguous_table_is_refused_with_cause_and_line(write, content, message):
    with pytest.raises(FileFormatError, match=message):
        list(read_corpus(write(content)))


@pytest.mark.parametrize(
    "first", [("Thanks", "praise"), ("Great review", "praise"), ("Satz", "Klasse")]
)
def test_a_first_row_that_may_be_data_needs_the_flag(write, first):
    path = write(written([first, *PAIRS]))
    with pytest.raises(FileFormatError, match=r"line 1: cannot tell.*--no-header"):
        list(read_table(path))
    assert list(read_table(path, header=False)) == [first, *PAIRS]
    assert list(read_table(path, header=True)) == PAIRS


@pytest.mark.parametrize("names", [("Kommentar", "Stimmung"), ("headline", "section")])
def test_unfamiliar_names_above_many_sentences_are_a_header(write, names):
    pairs = [(f"sentence number {row}", "pos" if row % 3 else "neg") for row in range(20)]
    assert list(read_table(write(written([names, *pairs])))) == pairs


@pytest.mark.parametrize(
    "last", [("so so", "average"), ("Total", "neg"), ("one, two\nthree", "neg"), ("fine", "3")]
)
def test_a_last_row_that_only_resembles_a_fault_is_kept(write, last):
    assert list(read_table(write(written([*ROWS, last])))) == [*PAIRS, last]


def test_a_lone_column_keeps_its_empty_cells(write):
    path = write('text\na\n\n""\nb\n\n')
    assert list(read_column(path, "text")) == ["a", "", "", "b"]


def test_a_column_may_be_a_key_of_json_lines(write):
    lines = '{"id": 1, "Body": "a\\nb"}\n\n{"Body": null}\n{"Body": 7}\n'
    assert list(read_column(write(lines), "body")) == ["a\nb", "", "7"]
    with pytest.raises(FileFormatError, match="line 3: the key 'id' is missing"):
        list(read_column(write(lines), "id"))
    with pytest.raises(FileFormatError, match=r"no column 'text'\. Its columns are 'id', 'Body'"):
        list(read_column(write(lines), "text"))


def test_lines_are_counted_across_blocks(write, block_bytes):
    block_bytes(100)
    with pytest.raises(FileFormatError, match="line 402: the label is missing"):
        list(read_table(write("text,label\n" + '"a\nb",x\n' * 200 + "c,\n")))


def test_labels_that_differ_in_space_or_unicode_form_are_one(write):
    labels = ["café", " cafe\u0301", "café\u00a0", "ｏｋ", "ok", "C", "C++", "คำ"]
    path = write(written([ROWS[0], *(("a", label) for label in labels)]))
    assert read_table(path).lists()[1] == ["café"] * 3 + ["ok"] * 2 + labels[-3:]


def test_data_that_resembles_a_header_is_kept(write):
    pairs = [("so so", "economy class"), ("bad review", "economy class"), ("a b c", "first class")]
    assert list(read_table(write(written(pairs)))) == pairs
    assert list(read_table(write(written(pairs[1::-1])))) == pairs[1::-1]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Hello" he said', "fine", "more"],
        ['"Hello', "swallowed if quotes counted", 'bye"'],
        ["fine", "more", '"never closed'],
    ],
)
@pytest.mark.parametrize("rows_before", [0, 300])
def test_quote_marks_are_text_in_an_unquoted_tsv(write, block_bytes, texts, rows_before):
    block_bytes(500)
    texts = ["plain words"] * rows_before + texts
    assert read_table(write("".join(f"ham\t{text}\n" for text in texts))).lists()[0] == texts


def test_a_long_field_is_read_and_the_csv_module_is_left_alone(write):
    limit, text = csv.field_size_limit(), "long, " * 2_000_000
    assert list(read_table(write(f'text,label\n"{text}",a\nb,c\n'))) == [(text, "a"), ("b", "c")]
    assert csv.field_size_limit() == limit


def test_a_header_is_found_above_rows_that_are_longer_than_a_block(write, block_bytes):
    block_bytes(20)
    assert list(read_table(write(AS_PEOPLE_SAVE_IT["unknown names, ids"]))) == PAIRS
