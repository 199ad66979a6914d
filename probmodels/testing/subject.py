"""A plugin under test: calling it, comparing its answers and wording what it got wrong."""

import math
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Generic, TypeVar

import attrs
import numpy as np

from probmodels.errors import PluginError, plugin_name
from probmodels.files.values import fields_of

Plugin = TypeVar("Plugin")

_TOLERANCE = 1e-6  # Loose enough for a plugin that works in float32.

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


@attrs.frozen
class Subject(Generic[Plugin]):
    kind: str
    plugin: Plugin

    def fault(self, problem: str) -> PluginError:
        return PluginError(f"the {self.kind} {plugin_name(self.plugin)} {problem}")

    def failure(self, occasion: str, error: Exception) -> PluginError:
        return self.fault(f"failed {occasion}: {type(error).__name__}: {error}")

    @contextmanager
    def trying(self, occasion: str) -> Iterator[None]:
        """Say on what occasion the block failed. The result is judged, not NumPy's warnings."""
        try:
            with np.errstate(all="ignore"):
                yield
        except PluginError as error:
            raise type(error)(f"{occasion}, {error}") from error
        except Exception as error:
            raise self.failure(occasion, error) from error

    def reloaded(self) -> "Subject[Plugin]":
        """The plugin as a model file would bring it back."""
        if (fields := fields_of(self.plugin)) is None:
            return self
        with self.trying("when built again from its fields, as loading a model does"):
            return Subject(self.kind, type(self.plugin)(**fields))

    def lost_in_saving(self) -> PluginError:
        return self.fault(
            "answers differently when built again from its fields, as loading a model does. "
            "Keep all that it knows in fields that __init__ takes and leaves as they are"
        )


def shown(value: object) -> str:
    return _brief.repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)


def alike(first: object, second: object) -> bool:
    """Equality up to rounding, through sequences, mappings, arrays, dataclasses and attrs."""
    if isinstance(first, Integral) and isinstance(second, Integral):
        return bool(first == second)
    if isinstance(first, Real) and isinstance(second, Real):
        return math.isclose(first, second, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE * 1e-3)
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        return alike(np.asarray(first).tolist(), np.asarray(second).tolist())
    if isinstance(first, tuple | list) and isinstance(second, tuple | list):
        return len(first) == len(second) and all(map(alike, first, second))
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(alike(first[k], second[k]) for k in first)
    if type(first) is type(second) and (fields := fields_of(first)):
        return alike(fields, fields_of(second))
    return bool(first == second)
