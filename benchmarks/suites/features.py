"""Each feature through Python and through its command, at a usual size and at ten times it.

Times are of the processor, and warm. A command runs in this process, so its time has the reading
and the writing but not the start-up, which the ``command_line`` suite gives. A call that returns
many objects can grow steeply, once they set off the garbage collector's full passes.
"""

import gc
import io
import json
import math
import re
import shlex
import time
from collections.abc import Callable, Iterator, Sized
from contextlib import chdir, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.features import FEATURES, Feature
from benchmarks.generated import Generated
from benchmarks.harness import Row
from probmodels.cli import main

HEADER = (
    "| Feature | Usual size | Python | Ten times | Growth | Command | Ten times | Growth |\n"
    "|---|---|---:|---:|---:|---:|---:|---:|"
)
_MOST_GROWTH = 15
_ENOUGH_SECONDS = 0.15


class Timings(NamedTuple):
    feature: Feature
    python: list[float]
    command: list[float]

    def markdown(self) -> str:
        cells = self.feature.name, self.feature.size, *_shown(self.python), *_shown(self.command)
        return f"| {' | '.join(cells)} |"


def run() -> Iterator[Timings]:
    with TemporaryDirectory() as usual, TemporaryDirectory() as large:
        sizes = Generated(Path(usual), 1), Generated(Path(large), 10)
        for feature in FEATURES:
            timings = Timings(feature, [], [])
            for data in sizes:
                seconds, answer = _best(partial(feature.call, data))
                timings.python.append(seconds)
                if feature.command:
                    seconds, output = _best(partial(_command, feature.command, data))
                    timings.command.append(seconds)
                    _require_agreement(feature, answer, str(output))
            yield timings


def _best(call: Callable[[], object]) -> tuple[float, object]:
    """Of at least two calls, since the first may make the data or load a kernel."""
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < _ENOUGH_SECONDS:
        start = time.process_time()
        answer = call()
        times.append(time.process_time() - start)
    return min(times), answer


def _command(line: str, data: Generated) -> str:
    """Its output. A word such as long.csv is a generated file."""
    for name in re.findall(r"(?<!\S)[a-z]+\.[a-z]+(?!\S)", line):
        data.file(name)
    words, thresholds = shlex.split(line.format(scale=data.scale)), gc.get_threshold()
    with chdir(data.folder), patch("sys.argv", ["", *words]), redirect_stdout(io.StringIO()) as out:
        status = main()
    gc.set_threshold(*thresholds)  # A command sets them for the process that it takes to be its.
    if status:
        raise AssertionError(f"`probmodels {line}` failed")
    return out.getvalue()


def _require_agreement(feature: Feature, answer: object, output: str) -> None:
    """A number is to be the command's main figure, and a list to have an item for each line."""
    if isinstance(answer, float):
        facts = json.loads(output)
        figure = next(facts[key] for key in feature.FIGURES if key in facts)
        agree = math.isclose(answer, figure, rel_tol=1e-6)
    else:
        lines = output.count("\n") - ("--csv" in feature.command)
        agree = len(answer) == lines if isinstance(answer, Sized) else lines > 0
    if not agree:
        raise AssertionError(f"{feature.name}: the command and Python disagree")


def _shown(times: list[float]) -> list[str]:
    if not times:
        return [""] * 3
    growth = times[1] / times[0]
    return [*map(Row("", 0).amount, times), f"{growth:.1f}×" + " (steep)" * (growth > _MOST_GROWTH)]
