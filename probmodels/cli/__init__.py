"""The ``probmodels`` command. Needs the ``cli`` extra.

So that help is quick, modules that define commands import NumPy and the models only inside them.
"""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from probmodels.cli.failures import INTERRUPTED, report
from probmodels.errors import needs_extra

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default that of ``sys.argv``, and return its exit status."""
    if arguments is None:
        # The process is ours. Imports make many objects and no garbage, so collecting during them
        # and at exit is a fifth of a short command's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # Arrow's own allocator would keep a heap beside the one that the models use.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Output is read back as input, which is UTF-8 whatever the locale.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with needs_extra("cli"):
            from probmodels.cli.app import command
        # On Windows, Typer would expand ?, *, ~ and variables in every argument, even quoted text.
        status = command.main(
            arguments, prog_name="probmodels", standalone_mode=False, windows_expand_args=False
        )
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        return report(error)
    return int(status or 0)
