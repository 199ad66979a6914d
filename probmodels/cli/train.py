"""``train``: labelled texts to a saved classifier."""

from collections.abc import Hashable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from probmodels.cli import options, progress
from probmodels.cli.failures import refuse_options
from probmodels.cli.output import as_json, check_files, counted, require_file, say
from probmodels.cli.plugins import chosen, given, load_model
from probmodels.cli.spelling import respelt
from probmodels.display import printable

if TYPE_CHECKING:
    from probmodels.naive_bayes import Tuning
    from probmodels.protocols import Tokenizer


class Prior(StrEnum):
    LEARNED = "learned"
    UNIFORM = "uniform"


def train(
    data: options.Corpus,
    output: options.NewModel,
    labels: options.Labels = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    separator: options.Separator = None,
    header: options.Header = None,
    encoding: options.Encoding = "utf-8",
    tune: Annotated[
        bool, Option("--tune", help="Choose the settings by cross-validation, in memory.")
    ] = False,
    tokenizer: Annotated[
        str | None,
        Option(
            "--tokenizer",
            metavar="PLUGIN",
            help="Such as words (the default), tweets, 'WordNgrams(1,2)' or module:object.",
        ),
    ] = None,
    smoother: options.Smoother = None,
    variant: Annotated[
        str | None,
        Option(
            "--variant",
            metavar="NAME",
            help="multinomial (the default), bernoulli, complement, or with settings, as in "
            "'complement(idf=True)'.",
        ),
    ] = None,
    prior: Annotated[Prior | None, Option("--prior", help="The labels' prior.")] = None,
    min_count: Annotated[
        int | None, Option("--min-count", metavar="N", min=0, help="Ignore rarer words.")
    ] = None,
    max_words: Annotated[
        int | None, Option("--max-words", metavar="N", min=1, help="Keep the N most telling words.")
    ] = None,
    update: options.Update = None,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Train a text classifier.

    \b
    Examples:
      probmodels train reviews.csv -o reviews.model --tune
      probmodels train texts.txt --labels labels.txt -o tweets.model --tokenizer tweets
      probmodels train more.csv --update reviews.model -o reviews.model
    """
    from probmodels import NaiveBayes, save
    from probmodels.cli.descriptions import settings_of
    from probmodels.files import read_corpus

    require_file(output)
    check_files([data, labels], [output])
    named = {"tokenizer": tokenizer, "smoother": smoother, "variant": variant}
    limits = {"prior": prior and prior.value, "min_count": min_count, "max_words": max_words}
    if update is not None:
        refuse_options(
            "with --update, which keeps the settings", tune=tune or None, **named, **limits
        )
    else:
        refuse_options("without --update", plugin=plugins)
    if tune:
        refuse_options(
            "with --tune, which chooses it", smoother=smoother, variant=variant, **limits
        )
    settings = chosen(**named) | given(limits)
    old = None if update is None else load_model(update, NaiveBayes[Hashable], plugins)

    tuning = None
    with progress.reading(data, "Reading") as source:
        corpus = read_corpus(
            source,
            labels=labels,
            text_column=text_column,
            label_column=label_column,
            separator=separator,
            header=header,
            encoding=encoding,
        )
        if tune:
            whole = corpus.lists()
        elif old is not None:
            texts, names = corpus.streams()
            model = old.updated(texts, respelt(names, old.labels))
        else:
            model = NaiveBayes.train(*corpus.streams(), **settings)
    if tune:
        tuning = _tuned(*whole, settings.get("tokenizer"))
        model = tuning.model
    save(model, output)

    documents, words = round(model.counts.documents.sum()), len(model.vocabulary)
    if json:
        facts = {"documents": documents, "labels": model.labels, "words": words}
        if tuning is not None:
            facts["held_out_accuracy"] = tuning.trials[0].evaluation.accuracy
        say(as_json(facts))
        return
    if tuning is not None:
        say(
            f"The best of {counted(len(tuning.trials), 'candidate')}, with accuracy "
            f"{tuning.trials[0].evaluation.accuracy:.2%} on held-out folds:\n{settings_of(model)}"
        )
    sizes = counted(documents, "document"), counted(len(model.labels), "label")
    say(f"Saved {printable(output)}: {', '.join(sizes)}, {counted(words, 'word')}")


def _tuned(
    texts: list[str], labels: Sequence[Hashable], tokenizer: "Tokenizer | None"
) -> "Tuning[Hashable]":
    from probmodels import tune

    with progress.working("Tuning") as advance:
        return tune(
            texts,
            labels,
            tokenizers=None if tokenizer is None else [tokenizer],
            callback=lambda step: advance("", step.done, step.total),
        )
