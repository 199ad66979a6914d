"""Opens a text file, plain or gzipped, and hands it on in blocks of whole lines."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import IO, NamedTuple, TypeAlias, cast

import numpy as np

from probmodels.errors import FileFormatError, InputError, InputTypeError, LimitError

#: A path, ``"-"`` for standard input, or a stream of bytes.
Source: TypeAlias = str | os.PathLike[str] | IO[bytes]

MAX_ROW_BYTES = 32 << 20
_BLOCK_BYTES = 1 << 18  # Larger buffers fall out of the cache, and are mapped afresh each time.
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"


class Block(NamedTuple):
    """Lines in UTF-8, each ending in a line feed. No carriage return is left in them."""

    data: bytes
    first_line: int


class Text:
    """An open file: its name, its first block to look at, and one pass over all its blocks."""

    def __init__(self, name: str, blocks: Iterator[Block]) -> None:
        self.name = name
        first = next(blocks, Block(b"", 1))
        self.head = self.decode(first)
        self.blocks: Iterator[Block] = chain([first], blocks)

    def decode(self, block: Block) -> str:
        try:
            return block.data.decode()
        except UnicodeDecodeError as error:
            line = block.first_line + block.data.count(b"\n", 0, error.start)
            raise _undecodable(f"{self.name}, line {line}", "UTF-8") from None

    def line_batches(self) -> Iterator[tuple[int, list[str]]]:
        """Each block's first line number and lines."""
        for block in self.blocks:
            # Not splitlines, which also breaks at form feeds and other characters within texts.
            if lines := self.decode(block).split("\n")[:-1]:
                yield block.first_line, lines

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        return chain.from_iterable(enumerate(lines, first) for first, lines in self.line_batches())

    def error(self, line: int, problem: str) -> FileFormatError:
        return FileFormatError(f"{self.name}, line {line}: {problem}")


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
    """Open ``source``. With ``prompt``, a block does not wait to be full."""
    name = name_of(source)
    with ExitStack() as stack:
        stream = _open_bytes(source, stack)
        chunks: Iterable[bytes] = iter(
            partial(stream.read1 if prompt else stream.read, _BLOCK_BYTES), b""
        )
        if _codec_name(encoding) not in ("utf-8", "utf-8-sig"):
            chunks = codecs.iterencode(codecs.iterdecode(chunks, encoding), "utf-8")
        yield Text(name, _blocks(_checked(chunks, name, encoding), name, line_limit))


def name_of(source: Source) -> str:
    """What a message calls a source."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return str(getattr(source, "name", "the stream"))


def shown(value: object) -> str:
    """A file's content as a message quotes it: short, with control characters escaped."""
    written = repr(value[:61] if isinstance(value, str) else value)
    return written if len(written) <= 60 else written[:57] + "..."


def _open_bytes(source: Source, stack: ExitStack) -> io.BufferedIOBase:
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
    buffered = cast(io.BufferedReader, stream)
    if buffered.peek(2).startswith(_GZIP_MAGIC):
        return stack.enter_context(gzip.GzipFile(fileobj=buffered, mode="rb"))
    if buffered.peek(4).startswith(_ZIP_MAGIC):
        raise FileFormatError(
            f"{name_of(source)} is a workbook, a model or another zip archive, and not text. "
            "Save a workbook as CSV, or unpack an archive"
        )
    return buffered


def _codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # Also refuses codecs that are not for text, such as "zip".
    except (LookupError, ValueError):
        raise InputError(f"{shown(encoding)} is not a known text encoding") from None
    return codecs.lookup(encoding).name


def _checked(chunks: Iterable[bytes], name: str, encoding: str) -> Iterator[bytes]:
    try:
        yield from chunks
    except UnicodeError:
        raise _undecodable(name, encoding) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FileFormatError(f"{name} is a damaged gzip file: {error}") from None


def _blocks(chunks: Iterable[bytes], name: str, limit: int | None) -> Iterator[Block]:
    limit = limit or MAX_ROW_BYTES
    line = 1
    pending = bytearray()
    for chunk in _with_line_feeds(chunks):
        if len(pending) + len(chunk) > limit and not 0 <= chunk.find(b"\n") <= limit - len(pending):
            raise LimitError(f"{name}, line {line}: a line may take at most {limit >> 20:,} MiB")
        cut = chunk.rfind(b"\n") + 1
        if cut:
            data = b"".join((pending, memoryview(chunk)[:cut]))
            pending.clear()
            yield Block(data.removeprefix(codecs.BOM_UTF8) if line == 1 else data, line)
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        pending += chunk[cut:]


def _with_line_feeds(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Make every line end in a line feed, the last included."""
    last = b"\n"
    for chunk in chunks:
        if last == b"\r":
            chunk, last = chunk.removeprefix(b"\n"), b"\n"
        last = chunk[-1:] or last
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield chunk
    if last not in b"\r\n":
        yield b"\n"


def _undecodable(place: str, encoding: str) -> FileFormatError:
    return FileFormatError(
        f"{place}: this is not {encoding} text. Name its encoding, such as latin-1, cp1252 or "
        "utf-16, with encoding= (--encoding)"
    )
