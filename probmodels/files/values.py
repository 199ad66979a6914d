"""Models and plugins to and from the header's JSON: a name and fields, with arrays set aside."""

import enum
import json
import math
from collections.abc import Callable, Mapping
from typing import cast

import numpy as np

from probmodels.arrays import locked
from probmodels.errors import (
    FileFormatError,
    InputError,
    InputTypeError,
    LimitError,
    ProbModelsError,
)
from probmodels.fields import declared_fields
from probmodels.files import registry
from probmodels.files.archive import Archive, Array, packed
from probmodels.files.source import shown

MAX_DEPTH = 50

_VOCABULARY = "tokenizers.Vocabulary"
_SCALARS = (type(None), bool, int, str)


class MissingPluginError(InputError):
    """A model needs plugins that the file cannot hold. ``missing`` maps each place to its name."""

    def __init__(self, message: str, missing: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.missing = dict(missing or {})


def fields_of(value: object) -> dict[str, object] | None:
    """The arguments that build ``value`` again, if it is the kind of thing that they describe."""
    kind = type(value)
    if registry.stored_name(kind) == _VOCABULARY:
        return {name: getattr(value, name) for name in ("text", "offsets")}
    if isinstance(value, enum.Enum):
        return {"value": value.value}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    return declared_fields(value)


class Encoder:
    """Turns a value into JSON, and gathers its arrays. A place is a path of fields, such as a.b."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def encode(self, value: object, place: str = "") -> object:
        _check_depth(place)
        if isinstance(value, np.bool_ | np.integer | np.floating | np.str_):
            value = value.item()
        if type(value) in _SCALARS:
            return value
        if type(value) is float:
            return value if math.isfinite(value) else {"float": str(value)}
        if type(value) is bytes:
            return {"bytes": value.hex()}
        if type(value) is np.ndarray:
            self.arrays[place], dtype = packed(value)
            return {"array": place, "dtype": dtype}
        if type(value) is tuple:
            if all(type(item) in _SCALARS for item in value):
                return list(value)
            return [self.encode(item, _within(place, at)) for at, item in enumerate(value)]
        if type(value) is list:
            return {"list": self.encode(tuple(value), place)}
        if type(value) is frozenset or type(value) is set:
            return {type(value).__name__: self.encode(tuple(sorted(value, key=repr)), place)}
        if type(value) is dict:
            return {"dict": self.encode(tuple(value.items()), place)}
        return self._object(value, place)

    def _object(self, value: object, place: str) -> object:
        if not isinstance(value, type) and (name := registry.stored_name(value)):
            return {"name": name}
        fields, name = fields_of(value), registry.stored_name(type(value))
        if name and fields is None and getattr(value, "__dict__", None) == {}:
            fields = {}
        if name and fields is not None:
            return {"name": name, "fields": self._fields(fields, place)}
        node: dict[str, object] = {"unregistered": registry.origin(value)}
        is_plugin = callable(value) or hasattr(value, "log_likelihoods") or hasattr(value, "linear")
        if fields is not None:
            # Its fields may have been learned, so they are kept if they can be.
            attempt = Encoder()
            try:
                node["fields"] = attempt._fields(fields, place)
                self.arrays |= attempt.arrays
            except InputTypeError:
                if not is_plugin:
                    raise
        elif not is_plugin:
            raise InputTypeError(
                f"{place} is of type {type(value).__name__}, which a model file cannot hold. "
                "It takes numbers, strings, arrays, enums, dataclasses and collections of those"
            )
        return node

    def _fields(self, fields: Mapping[str, object], place: str) -> dict[str, object]:
        return {key: self.encode(item, _within(place, key)) for key, item in fields.items()}


class Decoder:
    """Builds values from JSON, calling only classes that are built in, registered or supplied."""

    def __init__(self, archive: Archive, supplied: Mapping[str, object]) -> None:
        self._archive = archive
        self._supplied = supplied
        self._used: set[str] = set()
        self._missing: dict[str, str] = {}

    def whole(self, node: object) -> object:
        value = self._decode(node, "")
        if self._missing:
            needs = ", ".join(
                f"{shown(name)} as its {shown(at)}" for at, name in self._missing.items()
            )
            example = ", ".join(f"{json.dumps(place[:200])}: ..." for place in self._missing)
            raise MissingPluginError(
                f"the model uses {needs}, which this program has not registered. Supply it with "
                f"load(path, plugins={{{example}}}) (--plugin), or call probmodels.files.register "
                "before saving and before loading. If an installed package offers it, call "
                "probmodels.files.load_entry_points() first",
                self._missing,
            )
        if unused := sorted(self._supplied.keys() - self._used):
            raise InputError(f"the model needs no plugin supplied as {unused[0]!r}")
        return value

    def _decode(self, node: object, place: str) -> object:
        _check_depth(place)
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                if not any(isinstance(item, list | dict) for item in node):
                    return tuple(node)
                return tuple(self._decode(item, _within(place, at)) for at, item in enumerate(node))
            case {"array": str(name), "dtype": str(dtype)}:
                return self._archive.array(name, dtype)
            case {"float": "inf" | "-inf" | "nan" as text}:
                return float(text)
            case {"bytes": str(text)}:
                return self._built(lambda: bytes.fromhex(text), place)
            case {"name": str(name)} | {"unregistered": str(name)}:
                return self._object(cast(dict[str, object], node), name, place)
            case dict() if len(node) == 1:
                for kind in (list, set, frozenset, dict):
                    if isinstance(items := node.get(kind.__name__), list):
                        return self._collection(kind, self._decode(items, place), place)
        raise FileFormatError(f"its header has an unknown kind of value at {shown(place)}")

    def _collection(self, kind: Callable[..., object], items: object, place: str) -> object:
        return self._built(lambda: kind(items), place)

    def _object(self, node: Mapping[str, object], name: str, place: str) -> object:
        thing = registry.find(name) if "name" in node else None
        if thing is None and (key := self._supplied_as(place, name)) is not None:
            self._used.add(key)
            thing = self._supplied[key]
            # An object stands for its class, whose saved fields are the ones that the model had.
            same_class = registry.origin(thing).partition(":")[2] == name.partition(":")[2]
            if not isinstance(thing, type):
                if "fields" not in node or not (same_class or "name" in node):
                    return thing
                thing = type(thing)
            elif "fields" not in node:
                raise InputError(f"supply {shown(key)} as an object, not as a class")
        if thing is None:
            self._missing[place] = name
        fields = node.get("fields", {})
        if not isinstance(fields, dict) or not all(map(str.isidentifier, fields)):
            raise FileFormatError(f"its header has faulty fields at {shown(place)}")
        if thing is not None and isinstance(thing, type) != ("fields" in node):
            raise FileFormatError(f"{shown(name)} is not the kind of thing that was saved")
        arguments = {key: self._decode(item, _within(place, key)) for key, item in fields.items()}
        if not isinstance(thing, type):
            return thing
        if name in registry.BUILT_IN:  # A locked array need not be copied again.
            arguments |= {k: locked(v) for k, v in arguments.items() if isinstance(v, np.ndarray)}
        build = getattr(thing, "from_arrays") if name == _VOCABULARY else thing  # noqa: B009
        return self._built(lambda: cast(Callable[..., object], build)(**arguments), place)

    def _supplied_as(self, place: str, name: str) -> str | None:
        """A plugin is supplied by its place or, to cover all its places, by its name."""
        return next((key for key in (place, name) if key in self._supplied), None)

    def _built(self, build: Callable[[], object], place: str) -> object:
        return None if self._missing else built(build, shown(place) if place else "the model")


def built(build: Callable[[], object], what: str) -> object:
    """Call a constructor with a file's values, which may be anything at all."""
    try:
        return build()
    except Exception as error:
        if isinstance(error, LimitError) or type(error) is ProbModelsError:  # Not the file's fault.
            raise
        raise FileFormatError(f"{what} is not valid: {str(error)[:300]}") from error


def _within(place: str, key: str | int) -> str:
    return f"{place}.{key}" if place else str(key)


def _check_depth(place: str) -> None:
    if place.count(".") >= MAX_DEPTH or len(place) > 100 * MAX_DEPTH:
        raise LimitError(f"a model's values may be nested at most {MAX_DEPTH} deep")
