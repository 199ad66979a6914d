"""The kernel cache's files: where they go, and how a damaged one is told from a sound one."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numba
from numba.misc.appdirs import user_cache_dir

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
        draft = folder / f"{name}.{os.urandom(8).hex()}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_seal(name, contents) + contents)
            draft.replace(folder / name)  # At once, for other processes may be reading it.
            return
        except OSError:
            with suppress(OSError):
                draft.unlink()


def _seal(name: str, contents: bytes) -> bytes:
    """Damaged machine code still loads, and then crashes or gives wrong answers."""
    return hashlib.sha256(name.encode() + contents).digest()


def _folders() -> list[Path]:
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "probmodels")]
    folders = Path(__file__).with_name("__pycache__"), Path(user_cache_dir("probmodels", False))
    # A user without a home gets "~/.cache" as it stands, which would be in the working directory.
    return [folder for folder in folders if folder.is_absolute()]
