import gzip
import io
import tracemalloc

import pytest

from probmodels.errors import FileFormatError, InputError
from probmodels.files import read_corpus, read_fasttext, read_folder, read_json_lines, read_parallel

PAIRS = [("so bad", "neg"), ("très bien", "pos")]
JSON_LINES = '{"text": "so bad", "label": "neg"}\n\n{"id": 1, "label": " pos", "text": "très bien"}'
FASTTEXT = "__label__neg so bad\n\n__label__pos\ttrès bien\n"


@pytest.mark.parametrize("content", [JSON_LINES, FASTTEXT, "text,label\nso bad,neg\ntrès bien,pos"])
def test_the_format_is_found_from_content_alone(content):
    assert list(read_corpus(io.BytesIO(gzip.compress(content.encode())))) == PAIRS


def test_a_corpus_can_be_read_again_and_in_every_shape(write):
    corpus = read_fasttext(write(FASTTEXT))
    assert list(corpus) == list(zip(*corpus.streams(), strict=True)) == PAIRS
    assert [corpus.lists()] == list(corpus.batches()) == [(["so bad", "très bien"], ["neg", "pos"])]


def test_streams_read_in_step_hold_little_memory(write, block_bytes):
    block_bytes(1 << 14)
    corpus = read_corpus(write("text,label\n" + ("word " * 40 + ",a\n") * 25_000))
    tracemalloc.start()
    count = sum(1 for _ in zip(*corpus.streams(), strict=True))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 25_000
    assert peak < 1_000_000


def test_json_keys_can_be_named_and_labels_become_text(write):
    path = write("".join(f'{{"a": "x", "B": {label}}}\n' for label in ("7", "7.0", "true", "0.5")))
    assert read_json_lines(path, text_key="a", label_key="b").lists()[1] == [
        "7",
        "7",
        "true",
        "0.5",
    ]
    assert len(list(read_corpus(path, text_column="a", label_column="B"))) == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (JSON_LINES + '\n{"text": "a"}', "line 4: the label is missing"),
        (JSON_LINES + '\n{"text": "a", "label": NaN}', "line 4: the label is missing"),
        (JSON_LINES + '\n{"body": "b", "label": "a"}', "line 4: the key 'text' is missing"),
        (JSON_LINES + '\n{"text": ["b"], "label": "a"}', "line 4: .* not one value"),
        (JSON_LINES + '\n{"text": "a", "label": ["a", "b"]}', "line 4: .*just one"),
        (JSON_LINES + '{"text": "a", "label": "b"}', "line 3: .*one whole JSON object"),
        (JSON_LINES + "\n" + "[" * 100_000, "line 4: .*one whole JSON object"),
        ('[{"text": "a", "label": "b"}, 3]', "record 2: 3 is not a row like the first"),
        ('[{"text": "a", "label": "b"}, {"text": "c"}]', "record 2: the label is missing"),
        ('\n[\n  {\n    "text": "a"\n    "label": "b"\n  }\n]', "line 5: this is not valid JSON"),
        ('{"a": "x", "b": "y"}', "which column holds the text.* 'a', 'b'"),
        (FASTTEXT + "no label", "line 4: 'no label' has no __label__"),
        (FASTTEXT + "__label__a __label__b c", "line 4: .*just one label, not 'a', 'b'"),
        (FASTTEXT + "__label__ c", "line 4: the label is missing"),
        (FASTTEXT + "__label__NEG c", "line 4: .*letter case"),
    ],
    ids=lambda value: value[-30:],
)
def test_no_faulty_line_is_passed_over(write, content, message):
    with pytest.raises(FileFormatError, match=message):
        list(read_corpus(write(content)))


def test_parallel_files_keep_empty_texts_and_ignore_blank_pairs(write):
    texts, labels = write("so bad\n\n\nfine\n\n\n", "t"), write("neg\r\nneg\r\n\r\npos", "l")
    assert list(read_corpus(texts, labels=labels)) == [PAIRS[0], ("", "neg"), ("fine", "pos")]


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("a\nb\nc\nd\n", "x\ny\n\n", "has 4 lines, but .* has 2"),
        ("a\n", "x\ny\nx\n", "has 1 lines, but .* has 3"),
        ("a\nb\nc\n", "x\n\ny\n", "line 2: the label is missing"),
    ],
)
def test_parallel_files_must_match(write, texts, labels, message):
    with pytest.raises(FileFormatError, match=message):
        list(read_parallel(write(texts, "t"), write(labels, "l")))


@pytest.mark.parametrize(
    "names",
    [
        ("neg.txt", "pos.TXT"),
        ("neg", "pos.txt.gz"),
        ("reviews.neg", "reviews.pos"),
        ("neg/1.txt", "pos/deeper/1.txt"),
    ],
)
def test_a_folder_gives_its_labels_by_name(write, tmp_path, names):
    for name, (text, _) in zip(names, PAIRS, strict=True):
        write(text + "\n", name)
    for name in "README.md", "LICENSE", ".DS_Store":
        write("not data", name)
    assert list(read_corpus(tmp_path)) == PAIRS


def test_a_file_in_a_labels_folder_is_one_text(write, tmp_path):
    write("one\r\n\r\ntwo\r\n", "a/1")
    write("", "b/1")
    assert list(read_folder(tmp_path)) == [("one\n\ntwo", "a"), ("", "b")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": "x"}, "2 or more labels"),
        ({"a.txt": "x", "b/1.txt": "x"}, "both folders and files"),
        ({"a.txt": "x", "b.txt": "\n"}, "'b' has no texts"),
        ({"a/1": "x", "b/.hidden": "x"}, "'b' has no texts"),
        ({"train.csv": "x", "test.csv": "x"}, "path of the file"),
        ({"train_data.txt": "x", "train_labels.txt": "x"}, "path of the file"),
        ({"train.txt": "a\tb c\n", "test.txt": "a\tb c\n"}, "path of the file"),
    ],
)
def test_a_folder_of_something_else_is_refused(write, tmp_path, files, message):
    for name, content in files.items():
        write(content, name)
    with pytest.raises(FileFormatError, match=message):
        list(read_folder(tmp_path))


def test_options_that_do_not_apply_are_refused(tmp_path):
    with pytest.raises(InputError, match="do not apply to a folder"):
        read_corpus(tmp_path, text_column="text")
    with pytest.raises(InputError, match="cannot both come from standard input"):
        read_corpus("-", labels="-")


def test_a_treebank_is_not_taken_for_labelled_texts(root):
    with pytest.raises(FileFormatError, match="holds CoNLL-U"):
        list(read_corpus(root / "data/tagging/train.conllu"))
