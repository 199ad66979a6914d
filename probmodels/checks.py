"""Checks on plain arguments that several parts of the library share."""

import math
from numbers import Integral, Real

import numpy as np

from probmodels.arrays import Seed
from probmodels.errors import InputError, InputTypeError

# By name, so that pandas need not be imported.
_MISSING_TYPES = frozenset({"NoneType", "NAType", "NaTType", "MaskedConstant"})


def is_missing(value: object) -> bool:
    """Whether this is how Python, NumPy or pandas says that there is no value."""
    if isinstance(value, (float, np.floating, np.datetime64)) or type(value).__name__ == "Decimal":
        return bool(value != value)
    return type(value).__name__ in _MISSING_TYPES


def require_whole(number: object, name: str, least: int = 1) -> None:
    """Refuse what is not a whole number of at least ``least``."""
    if isinstance(number, bool) or not isinstance(number, int | Integral) or int(number) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {number!r}")


def require_kind(value: object, kind: type, wanted: str) -> None:
    """Refuse such slips as a fit in place of its model, or a model in place of its results."""
    if not isinstance(value, kind):
        hint = ". Pass its .model" * isinstance(getattr(value, "model", None), kind)
        raise InputTypeError(f"this takes {wanted}, not this {type(value).__name__}{hint}")


def as_number(value: object, name: str) -> float:
    """A real number as a float. One that is too large for that becomes infinite."""
    if not isinstance(value, Real):
        raise InputTypeError(f"{name} must be a number, not {value!r}")
    try:
        return float(value)
    except OverflowError:
        return -math.inf if value < 0 else math.inf


def generator(seed: Seed) -> np.random.Generator:
    """The random generator that a ``seed`` argument stands for."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(
            f"seed must be a whole number (0 or more), a NumPy Generator or None, not {seed!r}"
        ) from None
