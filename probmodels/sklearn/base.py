"""What the estimators share: text as input, and plugins as parameters that a search can enter."""

from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from probmodels.errors import InputError
from probmodels.files.values import fields_of


class TextEstimator(BaseEstimator):  # type: ignore[misc]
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
        nested = sorted(key for key in parameters if key.split("__")[0] in self._default_plugins)
        super().set_params(**{key: parameters[key] for key in parameters.keys() - nested})
        for key in nested:  # Sorted, so that a plugin is replaced before its fields are.
            name, *path = key.split("__")
            plugin = (
                _replaced(self._plugin(name), path, parameters[key]) if path else parameters[key]
            )
            setattr(self, name, plugin)
        return self

    def _plugin(self, name: str) -> Any:
        return self._default_plugins[name] if (plugin := getattr(self, name)) is None else plugin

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


def _replaced(plugin: object, path: list[str], value: object) -> object:
    """A new plugin with one field changed, for plugins are frozen."""
    name, *rest = path
    if name not in (fields := fields_of(plugin) or {}):
        raise InputError(f"{plugin!r} has no parameter {name!r}; it has {sorted(fields)}")
    return type(plugin)(**fields | {name: _replaced(fields[name], rest, value) if rest else value})
