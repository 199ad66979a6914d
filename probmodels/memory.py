"""How much memory this process may take."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_PROCESS = Path("/proc/self")
_CONTROL_GROUPS = Path("/sys/fs/cgroup")


def memory_limits() -> Iterator[tuple[int, str]]:
    """Each limit in bytes, and what sets it. Windows has none: it fails what it cannot back."""
    if sys.platform != "win32":
        yield os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), "this machine has"
    if sys.platform == "linux":
        with suppress(OSError):  # A sandbox may hide /proc.
            yield from ((size, "ulimit leaves") for size in _left_by_ulimit())
        with suppress(OSError):
            yield from ((size, "this container allows") for size in _control_group_limits())


def _left_by_ulimit() -> Iterator[int]:
    """These limits count all that is mapped, and libraries alone map hundreds of megabytes."""
    import resource

    pages = (_PROCESS / "statm").read_bytes().split()
    for kind, used in (resource.RLIMIT_AS, pages[0]), (resource.RLIMIT_DATA, pages[5]):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY:
            yield max(limit - int(used) * resource.getpagesize(), 0)


def _control_group_limits() -> Iterator[int]:
    for line in os.fsdecode((_PROCESS / "cgroup").read_bytes()).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # Version 2.
            top, name = _CONTROL_GROUPS, "memory.max"
        elif "memory" in controllers.split(","):
            top, name = _CONTROL_GROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        # Every group above binds too, and a container may see its own as the top one.
        group = PurePosixPath(path.lstrip("/"))
        for folder in group, *group.parents:
            with suppress(OSError, ValueError):  # No limit is no file, or the word "max".
                yield int((top / folder / name).read_bytes())
