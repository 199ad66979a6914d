import bz2
import gzip
import io
import lzma
import os
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probmodels.errors import FileFormatError, InputError, InputTypeError
from probmodels.files import read_line_batches, read_lines, source


@given(st.text("ab\r\né\x85\x0c\u2028😀"), st.integers(1, 9), st.sampled_from(["utf-8", "utf-16"]))
def test_lines_are_pythons_own_wherever_blocks_end(text, size, encoding):
    expected = [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "_BLOCK_BYTES", size)
        assert list(read_lines(io.BytesIO(text.encode(encoding)), encoding=encoding)) == expected


def test_gzip_is_found_by_content_and_a_byte_order_mark_is_dropped(write):
    assert list(read_lines(write(gzip.compress("\ufeffa\n\nb".encode())))) == ["a", "", "b"]


def test_a_gzip_file_cut_short_is_refused(write):
    with pytest.raises(FileFormatError, match="damaged gzip"):
        list(read_lines(write(gzip.compress(b"a\n" * 100)[:-5])))


def test_standard_input_is_read_and_left_open(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a\nb\n"))))
    assert list(read_lines("-")) == ["a", "b"]
    assert not sys.stdin.closed


def test_lines_from_a_pipe_come_before_it_closes():
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe, open(writing, "wb", buffering=0) as feed:
        batches = read_line_batches(pipe)
        for word in "one", "two":
            feed.write(f"{word}\n".encode())
            assert next(batches) == [word]


def test_a_wrong_encoding_is_named_with_its_line(write, block_bytes):
    block_bytes(16)
    path = write(b"plain\n" * 30 + b"caf\xe9\n")
    with pytest.raises(FileFormatError, match=rf"{re.escape(str(path))}, line 31.*--encoding"):
        list(read_lines(path))
    with pytest.raises(FileFormatError, match="not ascii text"):
        list(read_lines(path, encoding="ascii"))
    assert list(read_lines(path, encoding="latin-1"))[-1] == "café"


@pytest.mark.parametrize("encoding", ["klingon", "zip", ""])
def test_an_unknown_encoding_is_refused(write, encoding):
    with pytest.raises(InputError, match="not a known text encoding"):
        list(read_lines(write("a"), encoding=encoding))


@pytest.mark.parametrize("wrong", [io.StringIO("a"), 3, ["a"], None])
def test_a_source_must_be_a_path_or_bytes(wrong):
    with pytest.raises(InputTypeError, match="binary mode"):
        list(read_lines(wrong))


@pytest.mark.parametrize(("module", "name"), [(bz2, "bzip2"), (lzma, "xz")])
def test_other_compression_is_named(write, module, name):
    with pytest.raises(FileFormatError, match=f"compressed with {name}: only gzip"):
        list(read_lines(write(module.compress(b"text"))))
