"""What Windows does differently, acted out on any system."""

import errno
import io
import json
import os
import sys
from types import SimpleNamespace

import pytest

from probmodels.cli import main
from probmodels.cli.app import command


class Refusing(io.FileIO):
    """Every write is an invalid argument, as it is on Windows to a pipe without a reader."""

    def write(self, data):
        raise OSError(errno.EINVAL, "Invalid argument")


def inspect_into(file, monkeypatch):
    with Refusing(file, "w") as raw, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", io.TextIOWrapper(raw))
        return main(["inspect", "weather.json"])


def test_a_closed_pipe_ends_the_command_quietly(cli, monkeypatch, capsys):
    reader, writer = os.pipe()
    os.close(reader)
    assert (inspect_into(writer, monkeypatch), capsys.readouterr().err) == (141, "")


def test_the_same_error_from_a_file_is_reported(cli, monkeypatch, capsys):
    assert inspect_into("log", monkeypatch) == 1
    assert capsys.readouterr().err == "probmodels: standard output: Invalid argument\n"


@pytest.mark.parametrize("text", ["*", "weather.jso?", "~", "$MOOD"])
def test_arguments_arrive_as_typed(cli, airline, monkeypatch, capsys, text):
    expected = cli.json("explain", "air.model", text)
    monkeypatch.setenv("MOOD", "lost bag")
    monkeypatch.setattr(sys, "argv", ["probmodels", "explain", "air.model", text, "--json"])
    monkeypatch.setattr("gc.set_threshold", lambda _: None)  # The process is not the command's.
    parser = sys.modules[command.main.__module__]
    monkeypatch.setattr(parser, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    assert main() == 0
    assert json.loads(capsys.readouterr().out) == expected
