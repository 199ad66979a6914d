"""Any failure becomes one line on standard error, and an exit status."""

import os
import re
import sys

from probmodels.errors import ProbModelsError

FAILED, MISUSED, CRASHED, INTERRUPTED, PIPE_CLOSED = 1, 2, 70, 130, 141

# The library's messages give a remedy twice, as in "header=True (--header)".
_KEYWORD_AND_FLAG = re.compile(r"\b\w+=\w* \((--[\w-]+)\)")


class UsageError(ProbModelsError):
    """The options make no sense, alone or together."""


class PipeClosedError(Exception):
    """Whatever was reading standard output, such as ``head``, has had enough."""


def report(error: Exception) -> int:
    if isinstance(error, PipeClosedError):
        return PIPE_CLOSED
    if os.environ.get("PROBMODELS_TRACEBACK"):
        raise error
    from probmodels.display import printable

    status, message = _described(error)
    print(f"probmodels: {printable(message)}", file=sys.stderr)
    return status


def refuse_options(reason: str, **options: object) -> None:
    """Refuse any of ``options`` that was given. One that would have no effect is a mistake."""
    for name, value in options.items():
        if value is not None:
            raise UsageError(f"--{name.replace('_', '-')} cannot be used {reason}")


def _described(error: Exception) -> tuple[int, str]:
    if isinstance(error, ProbModelsError):
        status = MISUSED if isinstance(error, UsageError) else FAILED
        return status, _KEYWORD_AND_FLAG.sub(r"\1", str(error))
    if isinstance(error, OSError):
        place = "" if error.filename is None else f"{error.filename}: "
        return FAILED, f"{place}{error.strerror or error}"
    if isinstance(error, MemoryError):
        return FAILED, "there is not enough memory"
    if hasattr(error, "format_message"):  # The parser's errors. Their class varies with Typer.
        command = getattr(getattr(error, "ctx", None), "command_path", "probmodels")
        return MISUSED, f"{' '.join(error.format_message().split())} (see {command} --help)"
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    return CRASHED, (
        f"unexpected {type(error).__name__} in {frame.filename}, line {frame.lineno}: {error}. "
        "Set PROBMODELS_TRACEBACK=1 to see the calls"
    )
