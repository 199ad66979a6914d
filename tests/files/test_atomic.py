import errno
import os
import subprocess
import sys

import pytest

from probmodels import load, save
from probmodels.files import write_atomically
from tests.files import records

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX limits and links")

SAVE = """
import os, resource, signal, sys
from probmodels import load, save
model = load(sys.argv[1])
{trouble}
try:
    save(model, sys.argv[2])
except OSError as error:
    print(error.errno, error.filename)
"""


def save_in_trouble(path, trouble):
    command = [
        sys.executable,
        "-B",
        "-c",
        SAVE.format(trouble=trouble),
        records.FOLDER / "hmm.model",
        path,
    ]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_running_out_of_room_leaves_the_previous_file_and_nothing_else(write, tmp_path):
    path = write("previous")
    done = save_in_trouble(path, "resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))")
    assert done.stdout.split() == [str(errno.EFBIG), str(path)]
    assert path.read_text() == "previous"
    assert list(tmp_path.iterdir()) == [path]


def test_a_kill_leaves_the_previous_file_and_a_draft_that_the_next_save_removes(write, tmp_path):
    path = write("previous")
    kill = "import numpy; numpy.lib.format.write_array = lambda *a, **k: os.kill(os.getpid(), 9)"
    for _ in range(2):
        assert save_in_trouble(path, kill).returncode == -9
        assert path.read_text() == "previous"
        assert len(list(tmp_path.glob(".*.tmp"))) == 1
    save(load(records.FOLDER / "hmm.model"), path)
    assert list(tmp_path.iterdir()) == [path]


def test_links_and_permissions_are_kept(write, tmp_path):
    target, link = write("previous"), tmp_path / "link"
    target.chmod(0o600)
    link.symlink_to(target)
    model = load(records.FOLDER / "hmm.model")
    save(model, link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert load(target) == model


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with write_atomically(pipe) as file:
            file.write(b"through")
        assert reader.read() == b"through"


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_the_file_behind_standard_output_is_added_to(write, name):
    log, model = write("earlier\n"), records.FOLDER / "hmm.model"
    script = SAVE.format(trouble="print('first')") + "print('last')"
    with log.open("ab") as output:
        subprocess.run([sys.executable, "-c", script, model, name], stdout=output, check=True)
    save(load(model), plain := write("", "plain"))
    assert log.read_bytes() == b"earlier\nfirst\n" + plain.read_bytes() + b"last\n"


def test_a_missing_folder_is_reported_under_the_users_path(tmp_path):
    with (
        pytest.raises(FileNotFoundError, match="absent/model"),
        write_atomically(tmp_path / "absent/model"),
    ):
        pass
