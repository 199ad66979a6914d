"""What only a real process shows: pipes, signals, terminals and imports."""

import os
import re
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import pytest

pty = pytest.importorskip("pty")

COMMAND = sys.executable, "-m", "probmodels"
COMMANDS = (
    *("", "train", "evaluate", "predict", "explain", "inspect"),
    *("hmm", "hmm score", "hmm decode", "hmm fit", "hmm sample"),
    *("tagger", "tagger train", "tagger tag", "tagger evaluate"),
)


def without(modules, *arguments):
    """Run a command as if these modules were not installed."""
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({modules!r}));"
        "from probmodels.cli import main; sys.exit(main())"
    )
    return subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(cli, command):
    examples = cli(*command.split(), "--help").partition("Examples:\n")[2].partition("\n\n")[0]
    assert len(examples.splitlines()) >= 2
    assert all(f"probmodels {command}" in line for line in examples.splitlines())


def test_version(cli):
    assert re.fullmatch(r"probmodels \d+\.\d+\S*\n", cli("--version"))


def test_help_needs_no_heavy_import():
    done = without(["numpy", "numba", "attrs", "matplotlib"], "hmm", "fit", "--help")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("module", "extra"), [("typer", "cli"), ("rich", "cli"), ("matplotlib", "plot")]
)
def test_a_missing_extra_gives_its_install_line(cli, module, extra):
    done = without([module], "hmm", "fit", "weather.json", "-o", "m", "--plot", "p.png")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert f'pip install ".[{extra}]"' in done.stderr


def test_lines_are_answered_as_they_arrive_until_ctrl_c(airline):
    with subprocess.Popen(
        [*COMMAND, "predict", "air.model"],
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A runner may ignore it.
    ) as process:
        for text in "", "thank you", "lost bag":
            process.stdin.write(f"{text}\n".encode())
            assert select.select([process.stdout], [], [], 120)[0]
            assert process.stdout.readline().decode() == f"{airline.predict_one(text)}\n"
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, b"")


def test_a_closed_pipe_ends_the_command_quietly(cli):
    command = [*COMMAND, "hmm", "sample", "weather.json", "-n", "100000", "--csv"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_reported_once(cli):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "inspect", "weather.json"], stdout=full, stderr=PIPE)
    assert done.returncode == 1
    assert done.stderr == b"probmodels: standard output: No space left on device\n"


def test_a_file_on_standard_input_is_not_overwritten(airline):
    with open("test_data.txt") as texts:
        command = [*COMMAND, "predict", "air.model", "-o", "test_data.txt"]
        assert b"is an input" in subprocess.run(command, stdin=texts, stderr=PIPE).stderr


def test_appending_through_standard_output_loses_nothing(airline):
    Path("log").write_text("earlier\n")
    command = [*COMMAND, "predict", "air.model"]
    with open("log", "a") as log:
        subprocess.run([*command, "-o", "/dev/stdout"], input=b"thank you", stdout=log, check=True)
        assert b"also an input" in subprocess.run([*command, "log"], stdout=log, stderr=PIPE).stderr
    assert Path("log").read_text() == "earlier\npositive\n"


def test_a_terminal_gets_a_progress_bar_and_standard_output_none(airline):
    Path("[red].jsonl").write_text('{"label": "a", "text": "x"}\n' * 3)
    ours, theirs = pty.openpty()
    command = [*COMMAND, "train", "[red].jsonl", "-o", "m"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=PIPE, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # How Linux says that the other end has closed.
            while more := os.read(ours, 4096):
                shown += more
        os.close(ours)
        assert (
            process.stdout.read() == b"Columns read: text as text; label as label. Left: none\n"
            b"Saved m: 3 documents, 1 label, 1 word\n"
        )
    assert b"Reading" in shown
    assert b"100%" in shown
