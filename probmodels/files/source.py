"""Opens a file, plain or gzipped, and hands its text on in blocks of whole lines."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import IO, NamedTuple, TypeAlias, cast

from probmodels.errors import FileFormatError, InputError, InputTypeError, LimitError

#: A path, ``"-"`` for standard input, or a stream of bytes.
Source: TypeAlias = str | os.PathLike[str] | IO[bytes]

MAX_ROW_LENGTH = 1 << 25
PARQUET, FEATHER, WORKBOOK = "a Parquet file", "a Feather file", "a workbook or another archive"
_MAGIC = {
    b"PAR1\x15": PARQUET,
    b"ARROW1\0": FEATHER,
    b"PK\x03\x04": WORKBOOK,
    b"\xd0\xcf\x11\xe0": WORKBOOK,
}
_PACKED = re.compile(rb"(?P<bzip2>BZh\d1AY&SY)|(?P<xz>\xfd7zXZ\0)|(?P<zstd>\(\xb5/\xfd)")
_BLOCK_BYTES = 1 << 16  # Larger buffers fall out of the cache, and are mapped afresh each time.


class Block(NamedTuple):
    """Lines that each end in a line feed."""

    text: str
    first_line: int


class Text:
    """An open file: its name, its first block to look at, and one pass over all its blocks."""

    def __init__(self, name: str, blocks: Iterator[Block]) -> None:
        first = next(blocks, Block("", 1))
        self.name, self.head = name, first.text
        self.blocks: Iterator[Block] = chain([first], blocks)

    def line_batches(self) -> Iterator[tuple[int, list[str]]]:
        """Each block's first line number and lines."""
        # Not splitlines, which also breaks at form feeds and other characters within texts.
        return ((first, text.split("\n")[:-1]) for text, first in self.blocks if text)

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        return chain.from_iterable(enumerate(lines, first) for first, lines in self.line_batches())

    def error(self, line: int, problem: str) -> FileFormatError:
        return FileFormatError(f"{self.name}, line {line}: {problem}")


class Binary(NamedTuple):
    """An open table that is not text."""

    name: str
    kind: str
    stream: IO[bytes]


def read_lines(source: Source, *, encoding: str = "utf-8") -> Iterator[str]:
    """Every line, blank ones included, without its line end."""
    return chain.from_iterable(read_line_batches(source, encoding=encoding))


def read_line_batches(source: Source, *, encoding: str = "utf-8") -> Iterator[list[str]]:
    """The same lines in lists. From a pipe or terminal, each list holds what has come so far."""
    with open_text(source, encoding, prompt=True) as text:
        for _, lines in text.line_batches():
            yield lines


@contextmanager
def open_text(
    source: Source, encoding: str, *, prompt: bool = False, line_limit: int | None = None
) -> Iterator[Text]:
    with open_file(source, encoding, prompt=prompt, line_limit=line_limit) as file:
        if isinstance(file, Binary):
            raise FileFormatError(f"{file.name} is {file.kind}, and not text")
        yield file


@contextmanager
def open_file(
    source: Source, encoding: str, *, prompt: bool = False, line_limit: int | None = None
) -> Iterator[Text | Binary]:
    """Open ``source``. With ``prompt``, a block does not wait to be full."""
    name = name_of(source)
    with ExitStack() as stack:
        stream = _open_bytes(source, stack)
        with _gzip_errors(name):
            start = stream.peek(16)
            if packed := _PACKED.match(start):
                raise FileFormatError(
                    f"{name} is compressed with {packed.lastgroup}: only gzip is read"
                )
            kind = next((kind for magic, kind in _MAGIC.items() if start.startswith(magic)), None)
            if kind and (isinstance(stream, gzip.GzipFile) or not stream.seekable()):
                stream = cast(io.BufferedReader, io.BytesIO(stream.read()))
        if kind:
            yield Binary(name, kind, stream)
            return
        if start.startswith((b"[{", b"[[")):  # A JSON array is often all on one line.
            line_limit = line_limit or 1 << 30
        read = stream.read1 if prompt else stream.read
        yield Text(name, _blocks(read, name, encoding, line_limit or MAX_ROW_LENGTH))


def name_of(source: Source) -> str:
    """What a message calls a source."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return str(getattr(source, "name", "the stream"))


def shown(value: object) -> str:
    """A file's content as a message quotes it: short, with control characters escaped."""
    written = repr(value[:61] if isinstance(value, str) else value)
    return written if len(written) <= 60 else written[:57] + "..."


def _open_bytes(source: Source, stack: ExitStack) -> io.BufferedReader:
    stream: object = sys.stdin.buffer if source == "-" else source
    if isinstance(stream, str | os.PathLike):
        stream = stack.enter_context(open(stream, "rb"))  # noqa: SIM115
    if isinstance(stream, io.TextIOBase) or not hasattr(stream, "readinto"):
        raise InputTypeError(
            f'a source is a path, "-" or a file opened in binary mode, not {type(source).__name__}'
        )
    if not hasattr(stream, "peek"):
        stream = io.BufferedReader(cast(io.RawIOBase, stream))
        stack.callback(stream.detach)  # The caller's stream stays open.
    if (buffered := cast(io.BufferedReader, stream)).peek(2).startswith(b"\x1f\x8b"):
        stream = stack.enter_context(gzip.open(buffered))  # noqa: SIM115
    return cast(io.BufferedReader, stream)


@contextmanager
def _gzip_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FileFormatError(f"{name} is a damaged gzip file: {error}") from None


def _decoder(encoding: str) -> io.IncrementalNewlineDecoder:
    """The one that ``open`` uses. A text file itself would wait for a pipe to fill a block."""
    try:
        "".encode(encoding)  # Also refuses codecs that are not for text, such as "zip".
    except (LookupError, ValueError):
        raise InputError(f"{shown(encoding)} is not a known text encoding") from None
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), translate=True)


def _blocks(read: Callable[[int], bytes], name: str, encoding: str, limit: int) -> Iterator[Block]:
    decoder, line, chunk = _decoder(encoding), 1, b" "
    begun: list[str] = []  # The pieces of a line that has not ended yet.
    length = 0
    while chunk:
        try:
            with _gzip_errors(name):
                chunk = read(_BLOCK_BYTES)
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            line += chunk.count(b"\n", 0, getattr(error, "start", 0))
            raise FileFormatError(
                f"{name}, line {line}: this is not {encoding} text. Name its encoding, such as "
                "latin-1, cp1252 or utf-16, with encoding= (--encoding)"
            ) from None
        if length + len(text) > limit and not 0 <= text.find("\n") <= limit - length:
            raise LimitError(f"{name}, line {line}: a line may have at most {limit:,} characters")
        if cut := text.rfind("\n") + 1:
            yield Block("".join([*begun, text[:cut]]), line)
            begun, length, line = [], 0, line + text.count("\n")
        begun.append(text[cut:])
        length += len(text) - cut
    if length:
        yield Block("".join([*begun, "\n"]), line)
