"""Replacing a file at once, through a draft beside it.

Each draft has a claim: an empty file that its writer holds from before the draft is made until it
is gone. The system lets go for a writer that is killed, which is how the next one can tell.
"""

import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

_DRAFT, _CLAIM = ".tmp", ".lock"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A new file that becomes ``path`` if the block ends well."""
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    # The name itself may be too long to add to, and some file systems ignore its case.
    prefix = f".probmodels-{zlib.crc32(os.fsencode(name.lower())):08x}-"
    _remove_abandoned(folder, prefix)
    try:
        with _claimed_draft(os.path.join(folder, prefix)) as draft:
            with open(draft, "xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
    except OSError as error:
        if error.errno and (error.filename is None or prefix in str(error.filename)):
            error.filename = os.fspath(path)  # The user never heard of the draft.
        raise


@contextmanager
def _claimed_draft(prefix: str) -> Iterator[str]:
    while True:
        stem = prefix + os.urandom(8).hex()
        try:
            with open(stem + _CLAIM, "xb") as claim:
                _hold(claim)
                if os.path.exists(claim.name):  # Until it was held, it looked abandoned.
                    yield stem + _DRAFT
                    return
        finally:
            for suffix in _DRAFT, _CLAIM:
                with suppress(OSError):
                    os.remove(stem + suffix)


def _remove_abandoned(folder: str, prefix: str) -> None:
    with suppress(OSError):  # A folder may take files and refuse to list them.
        stems = {
            os.path.splitext(name)[0] for name in os.listdir(folder) if name.startswith(prefix)
        }
        for stem in stems:
            with suppress(OSError):  # Its writer is alive, or it is another user's.
                with suppress(FileNotFoundError):
                    _remove_unless_held(os.path.join(folder, stem + _CLAIM))
                os.remove(os.path.join(folder, stem + _DRAFT))


if sys.platform == "win32":

    def _hold(claim: IO[bytes]) -> None:
        """Windows removes no file that is open."""

    _remove_unless_held = os.remove

else:
    import fcntl

    def _hold(claim: IO[bytes]) -> None:
        with suppress(OSError):  # On a file system without locks, nobody can remove it either.
            fcntl.flock(claim, fcntl.LOCK_EX)

    def _remove_unless_held(path: str) -> None:
        with open(path, "rb") as claim:
            fcntl.flock(claim, fcntl.LOCK_SH | fcntl.LOCK_NB)
            os.remove(path)
