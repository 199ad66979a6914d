"""The fields of a plugin: what is saved, shown and frozen."""

import dataclasses

import attrs


def declared_fields(value: object) -> dict[str, object] | None:
    """The arguments that build an instance of an attrs class or a dataclass again."""
    if attrs.has(kind := type(value)):
        return {f.alias: getattr(value, f.name) for f in attrs.fields(kind) if f.init}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
    return None
