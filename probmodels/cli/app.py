"""The tree of commands."""

from collections.abc import Callable, Mapping
from typing import Annotated

import rich  # noqa: F401 (so that half an extra is noticed now, and not in mid-command)
from typer import Context, Exit, Option, Typer
from typer.main import get_command

from probmodels import __version__
from probmodels.cli import classify, hmm, hmm_fit, hmm_statistics, inspection, tagger, train
from probmodels.cli.options import expanded
from probmodels.cli.output import say


def _help_if_bare(context: Context) -> None:
    if context.invoked_subcommand is None:
        say(context.get_help())


def _top(
    context: Context,
    version: Annotated[bool, Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if version:
        say(f"probmodels {__version__}")
        raise Exit
    _help_if_bare(context)


def _group(
    description: str,
    commands: Mapping[str, Callable[..., None]],
    callback: Callable[..., None] = _help_if_bare,
) -> Typer:
    group = Typer(
        help=description,
        callback=callback,
        invoke_without_command=True,
        add_completion=False,
        rich_markup_mode=None,  # Plain help shows in half the time, and its examples can be copied.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name, command in commands.items():
        group.command(name)(expanded(command))
    return group


_app = _group(
    """Naive Bayes text classifiers, hidden Markov models and taggers.

    \b
    Examples:
      probmodels train reviews.csv -o reviews.model
      probmodels evaluate reviews.model held-out.csv --plot confusion.png
      echo "Lovely crew" | probmodels predict reviews.model
      probmodels hmm fit flow.csv --states 2 -o flow.json
      probmodels hmm decode flow.json flow.csv --plot regimes.png

    Each command has its own --help. A file of data may be gzipped, or - for standard input.
    """,
    {
        "train": train.train,
        "evaluate": classify.evaluate,
        "predict": classify.predict,
        "explain": classify.explain,
        "inspect": inspection.inspect,
    },
    _top,
)
_app.add_typer(
    _group(
        """Fit, decode, summarize and forecast with hidden Markov models.

        \b
        Examples:
          probmodels hmm fit counts.txt --emission poisson --states 1-4 -o counts.json
          probmodels hmm decode islands.json genome.fa -o islands.bed
          echo walk shop read | probmodels hmm score weather.json
        """,
        {
            "fit": hmm_fit.fit,
            "score": hmm.score,
            "decode": hmm.decode,
            "evaluate": hmm.evaluate,
            "summary": hmm_statistics.summary,
            "forecast": hmm_statistics.forecast,
            "sample": hmm.sample,
        },
    ),
    name="hmm",
)
_app.add_typer(
    _group(
        """Train, run and evaluate part-of-speech taggers.

        \b
        Examples:
          probmodels tagger train train.conllu -o english.tagger
          probmodels tagger evaluate english.tagger test.conllu
          echo "The flight left." | probmodels tagger tag english.tagger
        """,
        {"train": tagger.train, "tag": tagger.tag, "evaluate": tagger.evaluate},
    ),
    name="tagger",
)

#: Built once, since Typer reads every command's annotations to do it.
command = get_command(_app)
