"""The kernel cache's files: where they go, and how a damaged one is told from a sound one."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numba

from probmodels.drafts import replacing

_SEAL_SIZE = hashlib.sha256().digest_size


def read(name: str) -> bytes | None:
    """What was written under ``name``. A folder need not be writable, so an image can ship warm."""
    for folder in _folders():
        with suppress(OSError):
            sealed = (folder / name).read_bytes()
            if sealed[:_SEAL_SIZE] == _seal(name, contents := sealed[_SEAL_SIZE:]):
                return contents
    return None


def write(name: str, contents: bytes) -> None:
    """Keep ``contents`` in the first folder that takes them, if any does."""
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(folder / name) as file:  # Other processes may be reading it.
                file.write(_seal(name, contents) + contents)
            return


def _seal(name: str, contents: bytes) -> bytes:
    """Damaged machine code still loads, and then crashes or gives wrong answers."""
    return hashlib.sha256(name.encode() + contents).digest()


def _folders() -> Iterator[Path]:
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "probmodels")
        return
    yield Path(__file__).with_name("__pycache__")
    from platformdirs import user_cache_path  # Most processes never get this far.

    # A user without a home gets "~/.cache" as it stands, which would be in the working directory.
    if (folder := user_cache_path("probmodels", appauthor=False)).is_absolute():
        yield folder
