"""Whatever happens to a file, a reader gives what it now says or raises one of our errors."""

import csv
import gzip
import io
import json
import re

import pytest

from probmodels import files
from probmodels.errors import ProbModelsError

PAIRS = [(f'text {n}, "so" café', ["pos", "neg"][n % 2]) for n in range(8)]
TABLE = "text,label\n" + "".join('"{}",{}\n'.format(t.replace('"', '""'), y) for t, y in PAIRS)
WORD = "{}\tw\t_\tX\t_\t_\t_\t_\t_\t_\n"


def lines_of(data):
    return [line for line in re.split("\r\n|\r|\n", data.decode()) if line.strip()]


def table_agrees(data, pairs):
    rows = csv.reader(io.StringIO(data.decode(), newline=None), skipinitialspace=True)
    rows = [row for row in rows if "".join(row).strip()][1:]
    return [text.strip() for text, _ in pairs] == [row[0].strip() for row in rows]


def fasta_agrees(data, records):
    letters = "".join("".join(x.split()) for x in lines_of(data) if x[0] not in ">;")
    return "".join(record.sequence for record in records) == letters.upper()


def one_a_line(data, items):
    return len(items) == len(lines_of(data))


def rows_kept(data, items):
    """All lines but blank ones and those above the data (a header, which damage may split)."""
    return (
        len(items) >= sum(bool(re.search(r"\d.*\d|\d$", line)) for line in lines_of(data)[1:]) - 1
    )


READERS = {
    "csv": (
        TABLE,
        lambda file: files.read_table(
            file, text_column=1, label_column=2, header=True, separator=","
        ),
        table_agrees,
    ),
    "csv unaided": (TABLE, files.read_corpus, rows_kept),
    "tsv unaided": ("".join(f"{y}\t{t}\n" for t, y in PAIRS), files.read_corpus, rows_kept),
    "json": (
        "".join(json.dumps({"text": t, "label": y}) + "\n" for t, y in PAIRS),
        files.read_json_lines,
        lambda data, pairs: (
            [t for t, _ in pairs] == [json.loads(x)["text"] for x in lines_of(data)]
        ),
    ),
    "fasttext": ("".join(f"__label__{y} {t}\n" for t, y in PAIRS), files.read_fasttext, one_a_line),
    "parallel": (
        "pos\nneg\n" * 4,
        lambda file: files.read_parallel(io.BytesIO(b"text\n" * 8), file),
        one_a_line,
    ),
    "conllu": (
        ("# c\n" + WORD.format(1) + WORD.format(2) + "\n") * 3,
        files.read_conllu,
        lambda data, sentences: (
            sum(map(len, sentences))
            == sum(bool(re.match(r"\s*\d+\t", line)) for line in lines_of(data))
        ),
    ),
    "symbols": (
        "up down,up\n" * 4,
        files.read_symbols,
        lambda data, runs: (
            [s for run in runs for s in run] == re.findall(r"[^\s,]+", data.decode())
        ),
    ),
    "fasta": (">a b\nACGTAC\nacgt\n" * 3, files.read_fasta, fasta_agrees),
    "numbers": ("a,b\n" + "1.5,-2e3\n" * 8, files.read_numbers, rows_kept),
    "spaced numbers": ("1.5 2\n" * 8, files.read_numbers, rows_kept),
    "lines": (
        "one\ntwo é\n" * 4,
        lambda file: filter(str.strip, files.read_lines(file)),
        one_a_line,
    ),
}


@pytest.mark.parametrize("name", READERS)
def test_damage_gives_the_files_content_or_our_error(mutations, name):
    content, read, agrees = READERS[name]
    refused = 0
    for data in mutations(content.encode(), 600):
        try:
            result = list(read(io.BytesIO(data)))
        except ProbModelsError:
            refused += 1
        else:
            assert agrees(data, result), data
    assert 0 < refused < 600


def test_damaged_gzip_gives_the_same_texts_or_our_error(mutations):
    for data in mutations(gzip.compress(TABLE.encode(), mtime=0), 400):
        try:
            result = list(files.read_corpus(io.BytesIO(data)))
        except ProbModelsError:
            continue
        assert result == PAIRS


def test_damage_to_one_labels_file_leaves_the_other_whole(mutations, write, tmp_path):
    write("kept\n", "b.txt")
    for data in mutations("one\ntwo é\n".encode() * 4, 200):
        write(data, "a.txt")
        try:
            result = list(files.read_folder(tmp_path))
        except ProbModelsError:
            continue
        assert result == [(line, "a") for line in lines_of(data)] + [("kept", "b")]
