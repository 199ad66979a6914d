"""What the estimators share: text as input, and plugins as parameters that a search can enter."""

from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from probmodels.errors import InputError
from probmodels.files.values import fields_of


class PluginEstimator(BaseEstimator):  # type: ignore[misc]
    """A plugin's fields are nested parameters, such as ``smoother__pseudocount``."""

    #: The parameters that hold plugins, and what None stands for in each.
    _default_plugins: ClassVar[dict[str, object]]

    def get_params(self, deep: bool = True) -> dict[str, object]:
        parameters: dict[str, object] = super().get_params(deep)
        if deep:
            for name in self._default_plugins:
                parameters |= _nested(name, self._plugin(name))
        return parameters

    def set_params(self, **parameters: object) -> Self:
        own, nested = _grouped(parameters)
        for name, changes in nested.items():
            if name not in self._default_plugins:
                raise InputError(f"{type(self).__name__} has no parameter {name!r} with fields")
            plugin = own.get(name, getattr(self, name))
            own[name] = _changed(self._default_plugins[name] if plugin is None else plugin, changes)
        super().set_params(**own)
        return self

    def _plugin(self, name: str) -> Any:
        return self._default_plugins[name] if (plugin := getattr(self, name)) is None else plugin


class TextEstimator(PluginEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


def _nested(prefix: str, plugin: object) -> dict[str, object]:
    parameters = {}
    for name, value in (fields_of(plugin) or {}).items():
        parameters[f"{prefix}__{name}"] = value
        parameters |= _nested(f"{prefix}__{name}", value)
    return parameters


def _grouped(
    parameters: dict[str, object],
) -> tuple[dict[str, object], dict[str, dict[str, object]]]:
    """The parameters with plain names; and those named ``a__b``, as ``b`` under ``a``."""
    own: dict[str, object] = {}
    nested: dict[str, dict[str, object]] = {}
    for key, value in parameters.items():
        name, _, rest = key.partition("__")
        if rest:
            nested.setdefault(name, {})[rest] = value
        else:
            own[key] = value
    return own, nested


def _changed(plugin: object, changes: dict[str, object]) -> object:
    """A new plugin, for they are frozen. It is built once: fields may be valid only together."""
    fields = fields_of(plugin) or {}
    own, nested = _grouped(changes)
    if unknown := [name for name in (*own, *nested) if name not in fields]:
        raise InputError(f"{plugin!r} has no parameter {unknown[0]!r}; it has {sorted(fields)}")
    fields |= own
    fields |= {name: _changed(fields[name], inner) for name, inner in nested.items()}
    return type(plugin)(**fields)
