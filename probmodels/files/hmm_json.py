"""An HMM as a small JSON file that people can write and edit."""

import inspect
import json
from collections.abc import Mapping
from typing import IO

import numpy as np

from probmodels import emissions
from probmodels.errors import FileFormatError, InputTypeError, LimitError, ProbModelsError
from probmodels.files.archive import MAX_HEADER_BYTES
from probmodels.files.source import shown
from probmodels.files.table import listed
from probmodels.files.values import MAX_DEPTH, built, fields_of
from probmodels.hmm import HMM
from probmodels.transitions import Covariate, Logistic

# Each type of emission, and the key that implies it when "type" is left out.
_EMISSIONS: dict[str, tuple[type, str]] = {
    "regression": (emissions.Regression, "coefficients"),
    "multinomial": (emissions.Multinomial, "trials"),
    "categorical": (emissions.Categorical, "probabilities"),
    "gaussian": (emissions.Gaussian, "variances"),
    "full_gaussian": (emissions.FullGaussian, "covariances"),
    "poisson": (emissions.Poisson, "rates"),
    "mixture": (emissions.Mixture, "components"),
    "independent": (emissions.Independent, "parts"),
    "gamma": (emissions.Gamma, "shapes"),
    "log_normal": (emissions.LogNormal, "log_means"),
    "von_mises": (emissions.VonMises, "concentrations"),
    "beta": (emissions.Beta, "alphas"),
    "student_t": (emissions.StudentT, "degrees"),
    "negative_binomial": (emissions.NegativeBinomial, "sizes"),
    "binomial": (emissions.Binomial, ""),
}
#: The other keys that take an object, which can be of only one class.
_OTHERS: dict[str, type] = {"transitions": Logistic, "terms": Covariate, "response": Covariate}
_TYPES = {kind: name for name, (kind, _) in _EMISSIONS.items()}


def read_hmm(start: bytes, rest: IO[bytes]) -> object:
    """The HMM in a file, whose first bytes have been read already."""
    data = start + rest.read(MAX_HEADER_BYTES)
    _check_size(data)
    try:
        document = json.loads(data, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise _too_deep() from None
    except ProbModelsError:
        raise
    except ValueError as error:
        raise FileFormatError(f"it is neither a model file nor valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise FileFormatError("an HMM in JSON is one object, between { and }")
    return _build(HMM, document, "the HMM", 0)


def write_hmm(file: IO[bytes], model: object) -> None:
    """Numbers are written so that they read back to the bit."""
    data = (_formatted(_plain(model), "") + "\n").encode(errors="backslashreplace")
    _check_size(data)
    file.write(data)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    keys: dict[str, object] = {}
    for key, value in pairs:
        if key.strip().lower() in keys:
            raise FileFormatError(f"the key {shown(key)} is given twice")
        keys[key.strip().lower()] = value
    return keys


def _build(kind: type, keys: Mapping[str, object], what: str, depth: int) -> object:
    fields = inspect.signature(kind).parameters.values()
    names = [field.name for field in fields]
    # A misspelt key is refused, not passed over: it would silently change the model.
    unknown = [key for key in keys if key not in names and key not in ("comment", "description")]
    lacking = [f.name for f in fields if f.default is f.empty and f.name not in keys]
    if unknown or lacking:
        problem = (
            f"has the unknown key {listed(unknown)}" if unknown else f"lacks {listed(lacking)}"
        )
        raise FileFormatError(f"{what} {problem}. Its keys are {listed(names)}")
    arguments = {name: _value(keys[name], name, depth + 1) for name in names if name in keys}
    return built(lambda: kind(**arguments), what)


def _value(node: object, key: str, depth: int) -> object:
    if depth > MAX_DEPTH:
        raise _too_deep()
    if isinstance(node, list):
        return tuple(_value(item, key, depth + 1) for item in node)
    if not isinstance(node, dict):
        return node
    if key in _OTHERS and (key != "transitions" or "coefficients" in node):
        return _build(_OTHERS[key], node, f"the {key}", depth)
    if key not in ("emission", "components", "parts"):
        raise FileFormatError(f"{shown(key)} takes a list in [ ], not an object in {{ }}")
    implied = next((name for name, (_, sign) in _EMISSIONS.items() if sign in node), "")
    name = str(node.pop("type", implied)).strip().lower()
    if name not in _EMISSIONS:
        raise FileFormatError(f'{shown(key)} needs a "type", one of {listed(list(_EMISSIONS))}')
    return _build(_EMISSIONS[name][0], node, f"the {name} emission", depth)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if type(value) is tuple:
        return [_plain(item) for item in value]
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) not in (HMM, *_TYPES, *_OTHERS.values()):
        raise InputTypeError(
            f"JSON cannot hold this HMM's {type(value).__name__}. "
            "Save it under a name that does not end in .json"
        )
    fields = {key: _plain(item) for key, item in (fields_of(value) or {}).items()}
    lead: dict[str, object] = {"states": fields["states"]} if type(value) is HMM else {}
    if type(value) in _TYPES:
        lead["type"] = _TYPES[type(value)]
    given = {**lead, **fields}.items()
    return {
        k: item for k, item in given if item is not None and (item is not False or k == "missing")
    }


def _formatted(node: object, indent: str) -> str:
    """JSON with each row of a matrix on a line of its own."""
    inner = indent + "  "
    if isinstance(node, dict):
        lines = [f'{inner}"{key}": {_formatted(item, inner)}' for key, item in node.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(node, list) and node and isinstance(node[0], list | dict):
        return "[\n" + ",\n".join(inner + _formatted(item, inner) for item in node) + f"\n{indent}]"
    return json.dumps(node, ensure_ascii=False)


def _check_size(data: bytes) -> None:
    if len(data) > MAX_HEADER_BYTES:
        raise LimitError(f"an HMM in JSON may take at most {MAX_HEADER_BYTES >> 20} MiB")


def _too_deep() -> LimitError:
    return LimitError(f"an HMM in JSON may be nested at most {MAX_DEPTH} deep")
