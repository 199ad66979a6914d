"""The names under which classes and functions are stored. A file can ask for nothing else."""

from importlib import import_module
from typing import TypeVar

from probmodels.errors import InputError, InputTypeError, PluginError

Plugin = TypeVar("Plugin")

ENTRY_POINT_GROUP = "probmodels.plugins"

_CLASSES_BY_MODULE = {
    "emissions": "Beta Binomial Categorical Covariate FullGaussian Gamma Gaussian Independent "
    "LogNormal Mixture Multinomial NegativeBinomial Poisson Regression StudentT VonMises",
    "transitions": "Logistic",
    "hmm": "HMM",
    "naive_bayes": "Bernoulli Complement Correction Counts MultiLabelNaiveBayes Multinomial "
    "NaiveBayes Weighting",
    "naive_bayes.word_counts": "WordCounts",
    "naive_bayes.mixed.columns": "BinnedColumn CategoricalColumn EmissionColumn GaussianColumn "
    "TextColumn",
    "naive_bayes.mixed": "MixedNaiveBayes",
    "smoothers": "AbsoluteDiscounting AddLambda Dirichlet GoodTuring JelinekMercer "
    "MaximumLikelihood WittenBell",
    "tagging": "TagCounts Tagger",
    "tokenizers": "CharacterNgrams Mapped Regex StopWords Tweets Union Vocabulary Whitespace "
    "WordNgrams Words",
}
#: Stored name to module. The names are part of the format; modules are imported when needed.
BUILT_IN = {
    f"{module.partition('.')[0]}.{name}": f"probmodels.{module}"
    for module, names in _CLASSES_BY_MODULE.items()
    for name in names.split()
}

_registered: dict[str, object] = {
    f"str.{name}": getattr(str, name) for name in ("casefold", "lower", "split", "strip", "upper")
}


def register(name: str, plugin: Plugin) -> Plugin:
    """Let models that use ``plugin`` be saved and loaded whole, by any program that calls this.

    An attrs class or a dataclass is stored with its fields. A function, or any other one object,
    is stored as the name alone.
    """
    if not isinstance(name, str) or not name:
        raise InputTypeError(f"register takes a name and then the plugin, not {name!r} first")
    holder = _registered.get(name, plugin)
    # Running a definition again, as in a notebook, gives a new object of the same origin.
    redefined = origin(holder) == origin(plugin) and "<lambda>" not in origin(plugin)
    if name in BUILT_IN or not (holder is plugin or redefined):
        raise InputError(f"the name {name!r} is already taken by another plugin")
    _registered[name] = plugin
    return plugin


def load_entry_points() -> dict[str, object]:
    """Import and register what installed packages offer in the group ``probmodels.plugins``."""
    from importlib.metadata import entry_points  # Slow to import, and seldom needed.

    plugins = {}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            plugins[entry.name] = register(entry.name, entry.load())
        except Exception as error:
            raise PluginError(
                f"the installed plugin {entry.name!r} ({entry.value}) cannot be loaded: {error}"
            ) from error
    return plugins


def find(name: str) -> object | None:
    """What a stored name stands for."""
    if name in BUILT_IN:
        found: object = getattr(import_module(BUILT_IN[name]), name.partition(".")[2])
        return found
    return _registered.get(name)


def stored_name(thing: object) -> str | None:
    """The name of a built-in or registered class, or of a registered function or object."""
    if isinstance(thing, type) and thing.__module__.startswith("probmodels."):
        name = f"{thing.__module__.split('.')[1]}.{thing.__name__}"
        if name in BUILT_IN and find(name) is thing:
            return name
    return next((name for name, known in tuple(_registered.items()) if known is thing), None)


def origin(thing: object) -> str:
    """Where a function, a class or an object's class was defined, as ``module:name``."""
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return (
        f"{getattr(named, '__module__', None) or 'builtins'}:{getattr(named, '__qualname__', '')}"
    )
