"""Progress bars, on standard error and only where that is a terminal."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from rich.progress import Progress


class Advance(Protocol):
    def __call__(self, note: str, done: float = 0, total: float | None = None) -> None: ...


@contextmanager
def working(title: str, *, inputs: Sequence[str] = (), printing: bool = False) -> Iterator[Advance]:
    """A bar for the block, and a function that moves it. Without a total it only pulses."""
    if not _welcome(inputs, printing):
        yield lambda note, done=0, total=None: None
        return
    with _bar() as bar:
        task = bar.add_task(title, total=None, note="")
        yield lambda note, done=0, total=None: bar.update(
            task, completed=done, total=total, note=note
        )


@contextmanager
def reading(path: str, title: str, *, printing: bool = False) -> Iterator[str | IO[bytes]]:
    """A source for a reader, with a bar that follows the bytes read."""
    if path != "-" and os.path.isfile(path) and _welcome([path], printing):
        with _bar() as bar, bar.open(path, "rb", task_id=bar.add_task(title, note="")) as stream:
            yield stream
    else:
        with working(title, inputs=[path], printing=printing):
            yield path


def _welcome(inputs: Sequence[str], printing: bool) -> bool:
    """A bar must not get in the way of typing, or of results that are printed meanwhile."""
    if not _is_terminal(sys.stderr) or ("-" in inputs and _is_terminal(sys.stdin)):
        return False
    # A pipe may well end at the same terminal as the bar.
    return not printing or (
        sys.stdout is not None and sys.stdout.seekable() and not sys.stdout.isatty()
    )


def _is_terminal(stream: IO[str] | None) -> bool:
    return stream is not None and stream.isatty()


def _bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
