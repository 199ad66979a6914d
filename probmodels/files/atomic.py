"""Writing a file so that it is either wholly new or left as it was."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from probmodels.drafts import replacing


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of ``path`` only once the block has ended well.

    An existing file keeps its permissions, and a symbolic link keeps pointing to it. A file that
    this process was handed open, such as the one behind ``/dev/stdout``, is added to instead.
    """
    file: IO[bytes]
    mode = os.stat(path).st_mode if os.path.exists(path) else None
    if mode is not None and not (stat.S_ISREG(mode) and os.access(path, os.W_OK)):
        # A pipe or device must not be replaced, and a folder or read-only file must be refused.
        with open(path, "wb") as file:
            yield file
        return
    if (descriptor := _descriptor_of(path)) is not None:
        with _added_to(descriptor) as file:
            yield file
        return
    with replacing(path) as file:
        if mode is not None:
            os.chmod(file.name, stat.S_IMODE(mode))
        yield file


def _descriptor_of(path: str | os.PathLike[str]) -> int | None:
    """The descriptor that ``path`` names, or the standard stream that already goes there."""
    named = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", os.path.abspath(path))
    for descriptor in [int(named[1])] if named else [1, 2]:
        with suppress(OSError):  # There is no such file, or the stream is closed.
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _added_to(descriptor: int) -> Iterator[IO[bytes]]:
    import shutil  # These two are slow to import, and seldom needed.
    import tempfile

    # Through a draft, since an archive's writer seeks back, which a file opened with >> ignores.
    with tempfile.TemporaryFile() as draft:
        yield draft
        draft.seek(0)
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        with open(descriptor, "wb", closefd=False) as file:
            shutil.copyfileobj(draft, file)
