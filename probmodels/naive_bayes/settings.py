"""A classifier's default settings, and the checks on given ones."""

from probmodels.checks import as_number, require_whole
from probmodels.errors import InputError, plugin_name
from probmodels.naive_bayes.event_models import Multinomial, require_event_model
from probmodels.smoothers import AddLambda, require_smoother
from probmodels.tokenizers.tokenizing import require_tokenizer
from probmodels.tokenizers.words import WORDS

__all__ = ["LAPLACE", "MULTINOMIAL", "WORDS", "check_settings", "shown"]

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


def shown(setting: object) -> str:
    """A function by its name, and any other setting by its ``repr``."""
    return plugin_name(setting) if hasattr(setting, "__qualname__") else repr(setting)
