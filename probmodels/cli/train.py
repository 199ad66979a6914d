"""``train``: labelled texts, or a table's labelled rows, to a saved classifier."""

import os
import re
from enum import StrEnum
from typing import Annotated, Any, NamedTuple

from typer import Option

from probmodels.cli import options, progress
from probmodels.cli.classify import gives_sets, load_classifier, suited, takes_rows
from probmodels.cli.failures import UsageError, refuse_options
from probmodels.cli.output import Report, as_json, check_files, counted, require_file, say
from probmodels.cli.plugins import chosen, for_column, given, plugin
from probmodels.cli.spelling import respelt
from probmodels.display import printable


class Prior(StrEnum):
    LEARNED = "learned"
    UNIFORM = "uniform"


class _Rows(NamedTuple):
    table: Annotated[
        bool, Option("--table", help="Classify rows, as is the default if no column holds text.")
    ] = False
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="COLUMN", help="Learn from this column. May be repeated."),
    ] = None
    families: Annotated[
        list[str] | None,
        Option(
            "--family",
            metavar="COLUMN=PLUGIN",
            help="Such as age=poisson, zip=categorical, pay=bins, or name=None to leave it out. "
            "May be repeated.",
        ),
    ] = None


class _Trained(NamedTuple):
    model: Any
    report: Report
    tuning: Any = None


def train(
    data: options.Corpus,
    output: options.NewModel,
    where: options.Labelled,
    rows: _Rows,
    file: options.File,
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
    metric: Annotated[
        str | None,
        Option("--metric", metavar="NAME", help="What --tune improves, such as macro_f1."),
    ] = None,
    costs: Annotated[
        list[str] | None,
        Option(
            "--cost",
            metavar="TRUTH:PREDICTION=COST",
            help="Such as ham:spam=20, where other mistakes cost 1. May be repeated.",
        ),
    ] = None,
    update: options.Update = None,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Train a classifier of texts, or of a table's rows.

    \b
    Examples:
      probmodels train reviews.csv -o reviews.model --tune
      probmodels train texts.txt --labels labels.txt -o tweets.model --tokenizer tweets
      probmodels train news.jsonl --multilabel -o topics.model
      probmodels train penguins.csv --label-column species -o penguins.model --tune
      probmodels train more.csv --update reviews.model -o reviews.model
    """
    from probmodels import save
    from probmodels.files.columns import NoTextError

    require_file(output)
    check_files([data, where.labels], [output])
    named = {"tokenizer": tokenizer, "smoother": smoother, "variant": variant}
    limits = {"prior": prior and prior.value, "min_count": min_count, "max_words": max_words}
    if update is not None:
        others = {"column": rows.columns, "family": rows.families, "cost": costs}
        refuse_options(
            "with --update, which keeps the settings",
            tune=tune or None,
            **named,
            **limits,
            **others,
        )
    else:
        refuse_options("without --update", plugin=plugins)
    if where.multilabel:
        refuse_options("with --multilabel", prior=prior, cost=costs)
    if tune:
        refuse_options(
            "with --tune, which chooses it", smoother=smoother, variant=variant, **limits
        )
    else:
        refuse_options("without --tune", metric=metric)
    settings = chosen(**named) | given(limits | {"metric": metric})
    if costs:
        settings["costs"] = dict(map(_cost, costs))

    if update is not None:
        trained = _updated(load_classifier(update, plugins), data, where, file)
    elif any(rows):
        trained = _of_rows(data, where, rows, file, settings, tune)
    else:
        try:
            trained = _of_texts(data, where, file, settings, tune)
        except NoTextError:
            if data == "-" or not os.path.isfile(data):  # It cannot be read again.
                raise
            trained = _of_rows(data, where, rows, file, settings, tune)
    save(trained.model, output)
    _report(trained, output, json)


def _cost(written: str) -> tuple[tuple[str, str], float]:
    """Where a label holds a colon, two colons part the labels."""
    between = "::" if "::" in written else ":"
    found = re.fullmatch(r"(.+)=\s*(\d+\.?\d*|\.\d+)", written)
    if not found or len(labels := found[1].split(between)) != 2:
        raise UsageError(
            f"--cost takes TRUTH:PREDICTION=COST, such as ham:spam=20, not {written!r}. "
            "If a label holds a colon, put two between the labels"
        )
    return (labels[0].strip(), labels[1].strip()), float(found[2])


def _of_texts(
    data: str, where: options.Labelled, file: options.File, settings: dict[str, Any], tune: bool
) -> _Trained:
    import probmodels
    from probmodels.cli.examples import report_of, texts_in

    with texts_in(data, where, file, "Reading") as corpus:
        if not tune:
            kind: Any = (
                probmodels.MultiLabelNaiveBayes if where.multilabel else probmodels.NaiveBayes
            )
            model = kind.train(*corpus.streams(), **settings)
            return _Trained(model, report_of(corpus.columns))
        texts, labels = corpus.lists()
    if "tokenizer" in settings:
        settings["tokenizers"] = [settings.pop("tokenizer")]
    with progress.working("Tuning") as advance:
        settings["callback"] = lambda step: advance("", step.done, step.total)
        settings["multilabel"] = bool(where.multilabel)
        tuning = probmodels.tune(texts, labels, **settings)
    return _Trained(tuning.model, report_of(corpus.columns), tuning)


def _of_rows(
    data: str,
    where: options.Labelled,
    rows: _Rows,
    file: options.File,
    settings: dict[str, Any],
    tune: bool,
) -> _Trained:
    from probmodels.cli.examples import new_rows
    from probmodels.naive_bayes import MixedNaiveBayes, tune_table
    from probmodels.tokenizers import Words

    for_texts = (
        "variant",
        "metric",
        "min_count",
        "max_words",
        *["tokenizer"] * (not where.text_columns),
    )
    refuse_options("with a table's rows", **{name: settings.get(name) for name in for_texts})
    families = dict.fromkeys(where.text_columns or (), settings.pop("tokenizer", Words()))
    for column, family in map(for_column, rows.families or ()):
        if column is None:
            raise UsageError(f"--family takes COLUMN=PLUGIN, not {family!r}")
        families[column] = None if family.lower() == "none" else plugin("family", family)
    found = new_rows(data, where, file, rows.columns or (), families)
    settings["columns"] = {
        found.titles[column]: family for column, family in families.items() if family is not None
    }
    if not tune:
        return _Trained(MixedNaiveBayes.train(found.table, found.labels, **settings), found.report)
    with progress.working("Tuning"):
        tuning = tune_table(found.table, found.labels, **settings)
    return _Trained(tuning.model, found.report, tuning)


def _updated(old: Any, data: str, where: options.Labelled, file: options.File) -> _Trained:
    from probmodels.cli.examples import report_of, rows_for, texts_in

    if takes_rows(old):
        rows = rows_for(old, data, where, file)
        return _Trained(old.updated(rows.table, rows.labels), rows.report)
    with texts_in(data, suited(where, old), file, "Reading") as corpus:
        texts, labels = corpus.streams()
        model = old.updated(texts, respelt(labels, old.labels))
    return _Trained(model, report_of(corpus.columns))


def _report(trained: _Trained, output: str, json: bool) -> None:
    from probmodels.cli.descriptions import settings_of, sizes_of

    model, report, tuning = trained
    sizes, facts, lines = sizes_of(model), {}, [report.line]
    if tuning is not None and takes_rows(model):
        facts["held_out_accuracy"] = tuning.evaluation.accuracy
        lines.append(str(tuning))
    elif tuning is not None:
        best = tuning.trials[0].evaluation
        facts["held_out_accuracy"], measure = best.accuracy, f"accuracy {best.accuracy:.2%}"
        if gives_sets(model):
            facts |= {"held_out_micro_f1": best.micro_f1, "held_out_macro_f1": best.macro_f1}
            measure = f"micro F1 {best.micro_f1:.4f} and macro F1 {best.macro_f1:.4f}"
        lines.append(
            f"The best of {counted(len(tuning.trials), 'candidate')}, with "
            f"{measure} on held-out folds:\n{settings_of(model)}"
        )
    if json:
        say(as_json(sizes.facts | facts | report.facts))
    else:
        say("\n".join(filter(None, [*lines, f"Saved {printable(output)}: {sizes.text}"])))
