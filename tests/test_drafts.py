"""Drafts of the dead are removed, and those of the living are not."""

import errno
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from subprocess import PIPE

import pytest

from probmodels import drafts
from probmodels.drafts import replacing

fcntl = pytest.importorskip("fcntl")

WRITER = """
import sys
from probmodels.drafts import replacing
with replacing(sys.argv[1]) as file:
    print("begun", flush=True)
    file.write(sys.stdin.buffer.read())
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


@contextmanager
def writer(path):
    """A process that is half way through replacing ``path``."""
    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdin=PIPE, stdout=PIPE) as process:
        assert process.stdout.readline() == b"begun\n"
        yield process


def replace(path, contents=b"ours"):
    with replacing(path) as file:
        file.write(contents)


def test_a_living_writer_finishes_beside_a_dead_one(path):
    with writer(path) as living, writer(path) as dead:
        dead.kill()
        dead.wait()
        replace(path)
        assert len(list(path.parent.glob(".*.tmp"))) == 1
        living.communicate(b"theirs")
    assert (living.returncode, path.read_bytes()) == (0, b"theirs")
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("lost", [".*.tmp", ".*.lock"])
def test_what_is_left_of_a_kill_at_the_very_start_or_end_is_removed(path, lost):
    with writer(path) as dead:
        dead.kill()
    next(path.parent.glob(lost)).unlink()
    replace(path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(("module", "step"), [(fcntl, "flock"), (os, "replace")])
def test_a_rival_may_come_just_before_the_claim_or_the_renaming(path, monkeypatch, module, step):
    def interrupted(*arguments):
        monkeypatch.undo()
        replace(path, b"rival")
        getattr(module, step)(*arguments)

    monkeypatch.setattr(module, step, interrupted)
    with replacing(path) as file:
        replace(path, b"another rival")
        file.write(b"ours")
    assert path.read_bytes() == b"ours"
    assert list(path.parent.iterdir()) == [path]


def test_threads_may_replace_one_file_together(path):
    versions = [bytes([n]) * 1000 for n in range(100)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda contents: replace(path, contents), versions))
    assert path.read_bytes() in versions
    assert list(path.parent.iterdir()) == [path]


def test_without_locks_files_are_still_replaced_and_no_draft_is_harmed(path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with replacing(path) as file:
        replace(path, b"rival")
        file.write(b"ours")
    assert path.read_bytes() == b"ours"


def test_a_name_may_be_as_long_as_the_system_allows(tmp_path):
    replace(path := tmp_path / ("n" * os.pathconf(tmp_path, "PC_NAME_MAX")))
    assert path.read_bytes() == b"ours"


@pytest.mark.skipif(sys.platform != "linux", reason="finds open files as Linux does")
def test_under_the_rule_of_windows_that_an_open_file_stays(path, monkeypatch):
    def unless_open(usual):
        def call(name, *rest):
            held = {os.path.realpath(f"/proc/self/fd/{n}") for n in os.listdir("/proc/self/fd")}
            if name in held:
                raise PermissionError(errno.EACCES, "The file is in use", name)
            usual(name, *rest)

        return call

    with writer(path) as dead:
        dead.kill()
    monkeypatch.setattr(os, "remove", unless_open(os.remove))
    monkeypatch.setattr(os, "replace", unless_open(os.replace))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        on_windows = runpy.run_path(drafts.__file__)["replacing"]
    with on_windows(path) as file, on_windows(path) as rival:
        file.write(b"ours")
        rival.write(b"rival")
    assert path.read_bytes() == b"ours"
    assert list(path.parent.iterdir()) == [path]
