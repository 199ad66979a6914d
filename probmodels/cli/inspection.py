"""``inspect``: what a model file holds."""

from typing import Annotated

from typer import Option

from probmodels.cli import options
from probmodels.cli.output import as_json, say
from probmodels.cli.plugins import load_model


def inspect(
    model: options.Model,
    top: Annotated[
        int, Option("--top", metavar="N", min=0, help="Words to show for each label.")
    ] = 8,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Describe a classifier, HMM or tagger.

    \b
    Examples:
      probmodels inspect reviews.model --top 20
      probmodels inspect weather.json --json
    """
    from probmodels.cli.descriptions import describe

    description = describe(load_model(model, None, plugins), top)
    say(as_json(description.facts) if json else description.text)
