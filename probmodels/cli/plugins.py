"""Plugins as people name them on a command line, and models that need them.

A name is a built-in, an entry point or ``module:object``. Arguments may follow, as in Python:
``word-ngrams(1, 2, tokenizer=tweets)``. They are literals or further names, never code.
Backslashes in a string are kept as typed.
"""

import ast
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from inspect import getmembers
from typing import Any, TypeVar

from probmodels.cli.failures import UsageError
from probmodels.cli.output import require_file
from probmodels.errors import InputError

Kind = TypeVar("Kind")

_HOMES = {
    "tokenizer": "tokenizers",
    "smoother": "smoothers",
    "variant": "naive_bayes",
    "emission": "emissions",
}
# A quoted string is matched first, so that names within it are left alone.
_STRING_OR_NAME = re.compile(
    r"""r?"(?:\\.|[^"\\])*"|r?'(?:\\.|[^'\\])*'"""
    r"|(?<![\w.])(?!(?:True|False|None)\b)(?P<name>[^\W\d][\w.:-]*+)(?!\s*=)"
)


def plugin(kind: str, written: str, titles: Mapping[str, str] | None = None) -> Any:
    """The tokenizer, smoother, variant, emission or family that ``--KIND WRITTEN`` asks for.

    ``titles`` respells the names of columns among its arguments.
    """
    found: dict[str, object] = {}

    def placeholder(match: re.Match[str]) -> str:
        if match["name"] is None:
            return "r" + match[0].removeprefix("r")  # In a pattern, \b is no backspace.
        found[key := f"_{len(found)}"] = _named(
            kind, match["name"], "(" in written[: match.start()]
        )
        return key

    def value(node: ast.expr) -> object:
        match node:
            case ast.Name(key):
                thing = found[key]
                # An emission's class is itself the recipe: training sizes it to the data.
                recipe = kind == "emission" or hasattr(thing, "log_likelihoods")
                return thing() if isinstance(thing, type) and not recipe else thing
            case ast.Call(ast.Name(key), arguments, keywords) if callable(build := found[key]):
                options = {str(keyword.arg): value(keyword.value) for keyword in keywords}
                return build(*map(value, arguments), **options)
            case ast.Tuple(items) | ast.List(items):
                return tuple(map(value, items))
            case ast.Constant(str(text)) if titles:
                return titles.get(text, text)
            case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
                return ast.literal_eval(node)
        raise SyntaxError

    source = _STRING_OR_NAME.sub(placeholder, written.strip())
    try:
        tree = ast.parse(source, mode="eval").body
        if not isinstance(tree, ast.Name | ast.Call):
            raise SyntaxError
        return value(tree)
    except (SyntaxError, RecursionError):
        raise UsageError(f"--{kind} takes NAME or 'NAME(ARGUMENTS)', not {written!r}") from None
    except (TypeError, ValueError) as error:
        raise UsageError(f"--{kind} {written}: {error}") from None


def chosen(**written: str | None) -> dict[str, Any]:
    """Keyword arguments for the library: the plugins that were named, by kind."""
    return {kind: plugin(kind, text) for kind, text in given(written).items()}


def for_column(written: str) -> tuple[str | None, str]:
    """``COLUMN=PLUGIN`` as its two halves. An equals sign among arguments names no column."""
    column, sign, rest = written.partition("=")
    named = sign and column.count("(") == column.count(")")
    return (column.strip(), rest) if named else (None, written)


def given(options: Mapping[str, object]) -> dict[str, Any]:
    """Those that were given. The library's own defaults stand for the rest."""
    return {name: value for name, value in options.items() if value is not None}


def load_model(path: str, kind: type[Kind] | None, supplied: Sequence[str] | None) -> Kind:
    """Open a model, with the plugins of ``--plugin`` and of installed packages."""
    from probmodels.files import MissingPluginError, load, load_entry_points

    require_file(path)
    attempt: Callable[..., Kind] = load
    placed, loose = {}, {}
    for written in supplied or ():
        place, _, name = written.rpartition("=")
        if place:
            placed[place] = _imported(name)
        else:
            loose[name] = _imported(name)
    try:
        return attempt(path, kind, plugins=placed)
    except MissingPluginError:
        load_entry_points()  # Only now: it is slow, and a broken package should not matter before.
    try:
        return attempt(path, kind, plugins=placed)
    except MissingPluginError as error:
        missing = error.missing
    for place, name in missing.items():
        # A script that saved the model knew its own module as __main__.
        alike = [each for each in loose if each.split(":")[-1] == name.split(":")[-1]]
        if not alike:
            raise InputError(
                f"{path} uses the plugin {name!r}, which is never imported unasked. Install the "
                f"package that offers it, or add --plugin {place}=MODULE:OBJECT"
            )
        placed[place] = loose[name if name in loose else alike[0]]
    return attempt(path, kind, plugins=placed)


def _named(kind: str, name: str, is_argument: bool) -> object:
    from probmodels.files import load_entry_points

    built_in = _built_in(kind)
    head, dot, method = name.partition(".")
    if ":" not in name and (found := built_in.get(_plain(head))) is not None:
        if not dot:
            return found
        if not method.startswith("_") and hasattr(found, method):
            return getattr(found, method)
    installed = load_entry_points()  # This also registers them, so that a model is saved whole.
    if name in installed:
        return installed[name]
    if ":" in name:
        return _imported(name)
    names = [
        re.sub(r"(?<=[a-z])(?=[A-Z])", "-", each.__name__).lower()
        for each in built_in.values()
        if each is not str
    ]
    quotes = f'. A column or other text needs quotes, as in "{name}"' * is_argument
    raise UsageError(
        f"there is no {kind} named {name!r}{quotes}. Choose from "
        f"{', '.join([*names, *installed])}, or name your own as module:object"
    )


def _built_in(kind: str) -> dict[str, type]:
    if kind == "family":
        from probmodels.naive_bayes import Bins

        return {**_built_in("emission"), "bins": Bins, **_built_in("tokenizer")}
    module = import_module(f"probmodels.{_HOMES[kind]}")
    method = {"variant": "linear", "emission": "log_likelihoods"}.get(kind, "__call__")
    classes = [
        each
        for name in sorted(module.__all__)
        if isinstance(each := getattr(module, name), type)
        and any(method in vars(base) for base in each.__mro__)
        and not any(getattr(it, "__isabstractmethod__", False) for _, it in getmembers(each))
    ]
    return {_plain(each.__name__): each for each in classes + [str] * (kind == "tokenizer")}


def _plain(name: str) -> str:
    return re.sub("[-_]", "", name).lower()


def _imported(name: str) -> object:
    if not re.fullmatch(r"[\w.]+:[\w.]+", name):
        raise UsageError(f"a plugin is named as module:object, not as {name!r}")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # Last, so that a stray file shadows no installed module.
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"cannot import {name}: {type(error).__name__}: {error}") from error
