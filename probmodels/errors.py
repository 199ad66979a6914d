"""Every error that the library raises on purpose."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self


class ProbModelsError(Exception):
    """The base of them all."""


class InputError(ProbModelsError, ValueError):
    """An argument has the right type and a wrong value."""


class InputTypeError(ProbModelsError, TypeError):
    """An argument is the wrong kind of thing."""


class ObservationError(InputError):
    """One observation is at fault. Callers that cut or join sequences restate its place."""

    def __init__(
        self, problem: str, position: int, sequence: int | None = None, feature: int | None = None
    ) -> None:
        super().__init__(problem, position, sequence, feature)
        self.problem = problem
        self.position = position
        self.sequence = sequence
        #: Which of the step's values, until the problem names its column.
        self.feature = feature

    def shifted(self, steps: int) -> Self:
        return type(self)(self.problem, self.position + steps, None, self.feature)

    def within(self, bounds: Iterable[int]) -> Self:
        """From a place among sequences end to end, which begin at ``bounds``, to a place in one."""
        firsts = list(map(int, bounds))
        sequence = bisect_right(firsts, self.position) - 1
        return type(self)(self.problem, self.position - firsts[sequence], sequence, self.feature)

    def __str__(self) -> str:
        within = "" if self.sequence is None else f" of sequence {self.sequence}"
        return f"position {self.position}{within}: {self.problem}"


class ImpossibleError(InputError):
    """The model gives the input probability zero, so there is no best answer."""


class ImpossibleSequenceError(ObservationError, ImpossibleError):
    """No path explains a sequence. The position is where the last one dies."""


class UnderflowError(InputError):
    """A result is too small to be written as a plain probability."""


class PluginError(InputError, TypeError):
    """A plugin broke its protocol."""


class MissingMemberError(PluginError):
    """A part, or one within it, lacks the optional member that a call needs."""


class LimitError(InputError):
    """The input is past a stated limit, or needs more memory than the machine has."""


class FileFormatError(InputError):
    """A data file or model file cannot be read as it stands."""


class MissingExtraError(ProbModelsError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into the command that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed. In a clone of probmodels, run: "
            f'pip install ".[{extra}]"'
        ) from error


def plugin_name(plugin: object) -> str:
    """What an error calls a plugin: a function's name, or an object's class."""
    return str(getattr(plugin, "__qualname__", type(plugin).__qualname__))
