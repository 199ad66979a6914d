"""Input past a stated limit is refused before it has taken much memory."""

import gzip
import re
import subprocess
import sys

import pytest

from probmodels.errors import LimitError
from probmodels.files import fasta, read_corpus, read_fasta
from tests.files.test_damaged_models import oversized_files

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")

UNDER_A_CAP = """
import io, resource, sys
from probmodels import files
from probmodels.errors import FileFormatError, LimitError

list(files.read_table(io.BytesIO(b"text,label\\na,b")))  # Numba starts before the cap is set.
with open("/proc/self/statm") as status:
    cap = int(status.read().split()[0]) * resource.getpagesize() + (500 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for reader, path in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        list(getattr(files, reader)(path))
    except (FileFormatError, LimitError) as error:
        print(type(error).__name__, error)
"""


def gigabyte(start, repeated):
    return gzip.compress(start) + gzip.compress(repeated * ((1 << 20) // len(repeated))) * 1024


def refusals_under_a_cap(cases):
    arguments = [str(part) for case in cases for part in case[:2]]
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, *arguments], capture_output=True, text=True, check=False
    )
    assert done.stderr == ""
    return done.stdout.splitlines()


@on_linux
def test_endless_lines_rows_and_texts_are_refused_under_a_memory_cap(write, tmp_path):
    line = write(gigabyte(b"", b"a"), "line")
    write(gigabyte(b"", b"a\n"), "folder/a/1")
    write("a", "folder/b/1")
    readers = "read_lines", "read_table", "read_json_lines", "read_fasttext", "read_conllu"
    cases = [
        *(
            (reader, line, "a line may have at most 33,554,432 characters")
            for reader in (*readers, "read_numbers")
        ),
        (
            "read_table",
            write(gigabyte(b'text,label\na,b\n"', b"a" * 63 + b"\n"), "q"),
            "quote left open",
        ),
        ("read_table", write(b"a," * 15_000_000, "wide"), "100,000 fields at most"),
        ("read_folder", tmp_path / "folder", "a text may have at most 33,554,432 characters"),
    ]
    for (_, _, expected), message in zip(cases, refusals_under_a_cap(cases), strict=True):
        assert message.startswith("LimitError")
        assert expected in message


@on_linux
def test_oversized_model_files_are_refused_under_a_memory_cap(write):
    cases = [
        ("load", write(data, str(number)), expected)
        for number, (data, expected) in enumerate(oversized_files())
    ]
    for (_, _, expected), message in zip(cases, refusals_under_a_cap(cases), strict=True):
        assert re.search(expected, message)


def test_labels_are_limited_in_number_and_length(write):
    with pytest.raises(LimitError, match="line 100001: a corpus may have 100,000 labels"):
        list(read_corpus(write("".join(f"__label__{n} a\n" for n in range(100_001)))))
    with pytest.raises(LimitError, match="1,000 characters"):
        list(read_corpus(write("text,label\na," + "b" * 1_001)))


@pytest.mark.parametrize("letters", ["ACGT" * 600_000, "ACGT\n" * 600_000], ids=["line", "lines"])
def test_a_fasta_record_is_limited(write, monkeypatch, letters):
    monkeypatch.setattr(fasta, "MAX_RECORD_LETTERS", 2 << 20)
    with pytest.raises(LimitError):
        list(read_fasta(write(">a\n" + letters)))
