"""Timing and reporting, shared by every suite."""

import os
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TypeVar

import attrs

Answer = TypeVar("Answer")


class UnavailableError(Exception):
    """A suite cannot run here, for the reason given."""


@attrs.frozen
class Row:
    """One measurement. ``floor`` is the least wanted ratio; ``ceiling`` the most wanted value."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    floor: float | None = None
    ceiling: float | None = None
    unit: str = "s"

    @property
    def ratio(self) -> float | None:
        return None if self.theirs is None else self.theirs / self.ours

    @property
    def missed(self) -> bool:
        if self.floor is not None and self.ratio is not None and self.ratio < self.floor:
            return True
        return self.ceiling is not None and self.ours > self.ceiling

    def markdown(self) -> str:
        target = f"{self.floor:g}×" if self.floor else ""
        if self.ceiling is not None:
            target = f"under {self.amount(self.ceiling)}"
        cells = (
            self.work,
            self.amount(self.ours),
            "" if self.theirs is None else f"{self.peer}: {self.amount(self.theirs)}",
            "" if self.ratio is None else f"{self.ratio:.1f}×",
            target + (" (missed)" if self.missed else ""),
        )
        return f"| {' | '.join(cells)} |"

    def amount(self, value: float) -> str:
        if self.unit != "s":
            return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"
        scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
        return f"{float(f'{value * scale:.3g}'):g} {unit}"


HEADER = "| Work | probmodels | Fastest peer | Ratio | Target |\n|---|---:|---:|---:|---|"


def timed(call: Callable[[], Answer], budget: float = 0.3) -> tuple[float, Answer]:
    """The best warm time in seconds, and the answer.

    The first call warms up. Calls then repeat until ``budget`` seconds are spent: at least twice,
    or once if one call takes over a second.
    """
    answer = call()
    times: list[float] = []
    spent = 0.0
    while spent < budget or (len(times) < 2 and spent < 1):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return min(times), answer


def compare(
    work: str,
    ours: Callable[[], Answer],
    peers: Mapping[str, Callable[[], Answer]],
    *,
    agree: Callable[[Answer, Answer], bool],
    floor: float,
) -> Row:
    """Time our call against the fastest peer whose answer agrees with ours."""
    seconds, answer = timed(ours)
    results = {name: timed(call) for name, call in peers.items()}
    right = {name: taken for name, (taken, theirs) in results.items() if agree(answer, theirs)}
    if not right:
        raise AssertionError(f"{work}: no peer agrees with our answer")
    fastest = min(right, key=right.__getitem__)
    if wrong := sorted(results.keys() - right.keys()):
        work += f" (left out for a different answer: {', '.join(wrong)})"
    return Row(work, seconds, fastest, right[fastest], floor)


def public_data() -> Path:
    """The folder of public data sets."""
    if "PROBMODELS_DATA" not in os.environ:
        raise UnavailableError("PROBMODELS_DATA does not name the folder of public data")
    return Path(os.environ["PROBMODELS_DATA"])


def report(name: str) -> None:
    """Run one suite and print its table."""
    suite = import_module(f"benchmarks.suites.{name}")
    header = getattr(suite, "HEADER", HEADER)
    print(f"\n### {name}\n\n{header}", flush=True)
    try:
        for row in suite.run():
            print(row.markdown(), flush=True)
    except UnavailableError as reason:
        print(f"\nSkipped: {reason}.")
