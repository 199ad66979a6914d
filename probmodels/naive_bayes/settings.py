"""A classifier's default settings, and the checks on given ones."""

from probmodels.checks import as_number, require_whole
from probmodels.errors import InputError, InputTypeError, plugin_name
from probmodels.naive_bayes.event_models import Multinomial, require_event_model
from probmodels.smoothers import AddLambda, require_smoother
from probmodels.tokenizers.tokenizing import require_tokenizer
from probmodels.tokenizers.words import WORDS

__all__ = ["LAPLACE", "MULTINOMIAL", "WORDS", "check_settings", "require_alike", "shown", "summary"]

LAPLACE = AddLambda(1.0)
MULTINOMIAL = Multinomial()


def check_settings(
    tokenizer: object, smoother: object, variant: object, min_count: float, max_words: int | None
) -> None:
    """Refuse a bad setting before a long corpus is read."""
    require_tokenizer(tokenizer)
    require_smoother(smoother)
    require_event_model(variant)
    if not as_number(min_count, "min_count") >= 0:
        raise InputError(f"min_count must be 0 or more, not {min_count}")
    if max_words is not None:
        require_whole(max_words, "max_words")


def require_alike(model: object, other: object, *more: str) -> None:
    """Refuse to merge models of different kinds or settings."""
    if not isinstance(other, kind := type(model)):
        raise InputTypeError(f"merged takes a {kind.__name__}, not a {type(other).__name__}")
    for name in "tokenizer", "variant", "smoother", *more:
        if (ours := getattr(model, name)) != (theirs := getattr(other, name)):
            raise InputError(f"cannot merge models of different {name}: {ours!r} and {theirs!r}")


def summary(kind: type, labels: int, words: int, settings: tuple[object, ...]) -> str:
    """A model's ``repr``."""
    listed = ", ".join(shown(setting) for setting in settings if setting is not None)
    return f"<{kind.__name__} of {labels:,} labels, {words:,} words: {listed}>"


def shown(setting: object) -> str:
    """A function by its name, and any other setting by its ``repr``."""
    return plugin_name(setting) if hasattr(setting, "__qualname__") else repr(setting)
