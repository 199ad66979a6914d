"""Writing results: to a pipe as they come, to a file whole or not at all, and never as code."""

import errno
import math
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO, NamedTuple, TypeAlias

from probmodels.cli.failures import PipeClosedError, UsageError
from probmodels.display import printable

Write: TypeAlias = Callable[[Iterable[str]], None]

_LINES_TOGETHER = 4096
_NAMES_SHOWN = 30
# A spreadsheet computes a cell that starts like this, unless it is just a number.
_FORMULA = re.compile(r"\s*(?:[=@＝＠＋－]|[-+](?!\d+(?:\.\d+)?$))")


class Report(NamedTuple):
    """The columns that were read and left, for JSON and in a line, which is empty for no table."""

    facts: dict[str, object]
    line: str

    @staticmethod
    def of(roles: Mapping[str, Sequence[str]], left: Sequence[str] = ()) -> "Report":
        """Columns under the role "" are a model's observations or features."""
        inputs = [name for role in ("", "text", "covariate") for name in roles.get(role, ())]
        others = {name: role for role, names in roles.items() if role for name in names}
        facts = {"columns": inputs, "column_roles": others, "columns_left": list(left)}
        read = "; ".join(f"{_names(n)}{role and f' as {role}'}" for role, n in roles.items() if n)
        return Report({**facts}, read and f"Columns read: {read}. Left: {_names(left) or 'none'}")


def say(text: object) -> None:
    _to_standard_output(f"{text}\n")


@contextmanager
def lines_to(path: str | None) -> Iterator[Write]:
    """A function that writes lines to ``path``, or without one to standard output."""
    if path is None or path == "-":
        yield partial(_in_pieces, _to_standard_output)
        return
    from probmodels.files import write_atomically

    with write_atomically(path) as file:
        yield partial(_in_pieces, lambda text: file.write(text.encode(errors="backslashreplace")))


def as_json(value: object) -> str:
    """Strict JSON on one line, in ASCII. An infinity is the string "Infinity" or "-Infinity"."""
    import json

    try:
        return json.dumps(value, allow_nan=False, default=_plain)
    except (ValueError, TypeError):
        return json.dumps(_finite(value), allow_nan=False, default=_plain)


def csv_cell(value: object) -> str:
    """Users' text as a CSV field that a spreadsheet shows and does not compute."""
    text = printable(value)
    if _FORMULA.match(text):
        text = "'" + text
    # Also quoted for a semicolon, at which spreadsheets in many countries start a new cell.
    needs_quotes = '"' in text or "," in text or ";" in text
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (count != 1)}"


def remark(text: str) -> None:
    """For whoever is watching, where standard output is taken by results."""
    if text and sys.stderr is not None and sys.stderr.isatty():
        print(text, file=sys.stderr)


def require_one_format(**formats: bool) -> None:
    if len(chosen := [f"--{name}" for name, wanted in formats.items() if wanted]) > 1:
        raise UsageError(f"choose one of {' and '.join(chosen)}")


def check_files(inputs: Iterable[str | None], outputs: Iterable[str | None] = ()) -> None:
    """Before any work: every input is there, and no output would replace one or cannot be made."""
    sources = [path for path in inputs if path is not None]
    if sources.count("-") > 1:
        raise UsageError("standard input can be read only once")
    if "-" in sources and sys.stdin is None:
        raise UsageError("standard input is closed")
    held = {path: _identity(sys.stdin if path == "-" else path) for path in sources}
    if (printed := _identity(sys.stdout)) and printed in held.values():
        raise UsageError("standard output goes to a file that is also an input")
    targets = [path for path in outputs if path is not None and path != "-"]
    if len({os.path.realpath(path) for path in targets}) < len(targets):
        raise UsageError("two outputs were given the same file")
    for path in targets:
        _require_writable(path)
        real = os.path.realpath(path)
        for source, identity in held.items():
            if identity and os.path.exists(path) and _identity(path) == identity:
                raise UsageError(f"{path} is an input, and would be overwritten")
            if os.path.isdir(source) and real.startswith(os.path.realpath(source) + os.sep):
                raise UsageError(f"{path} is inside {source}, where it would be read as data")


def require_file(path: str) -> None:
    """Standard output will not do for a model under any name, since the report goes there."""
    if path == "-" or (os.path.isfile(path) and _identity(path) == _identity(sys.stdout)):
        raise UsageError("a model needs a file of its own, and cannot go through a pipe")


def _names(names: Sequence[object]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" * (len(names) > _NAMES_SHOWN)
    return ", ".join(printable(name)[:60] for name in names[:_NAMES_SHOWN]) + more


def _identity(file: str | IO[str] | None) -> tuple[int, int] | None:
    """What tells a regular file from all others, under any name or link."""
    try:
        status = os.stat(file) if isinstance(file, str) else file and os.fstat(file.fileno())
    except ValueError:  # A stream that is not a file.
        return None
    return (status.st_dev, status.st_ino) if status and stat.S_ISREG(status.st_mode) else None


def _require_writable(path: str) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path or ".") or path.endswith(os.sep):
        raise OSError(errno.EISDIR, "this is a folder; name a file", path or ".")
    if os.path.exists(path):
        allowed = os.access(path, os.W_OK)
    elif not os.path.isdir(folder):
        raise OSError(errno.ENOENT, "its folder does not exist", path)
    else:
        allowed = os.access(folder, os.W_OK)
    if not allowed:
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)


def _to_standard_output(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except OSError as error:
        is_pipe = stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
        # Python flushes again as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Windows reports a closed pipe as an invalid argument.
        if isinstance(error, BrokenPipeError) or (is_pipe and error.errno == errno.EINVAL):
            raise PipeClosedError from None
        raise OSError(error.errno, error.strerror, "standard output") from None


def _in_pieces(send: Callable[[str], object], lines: Iterable[str]) -> None:
    remaining = iter(lines)
    while piece := list(islice(remaining, _LINES_TOGETHER)):
        send("\n".join([*piece, ""]))


def _plain(value: object) -> object:
    """NumPy's arrays and numbers as Python's, and anything else as its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _finite(value: object) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, Mapping):
        return {str(key): _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return value
