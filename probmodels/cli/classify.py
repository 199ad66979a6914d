"""``evaluate``, ``predict`` and ``explain``: putting a classifier to use."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from probmodels.cli import options, progress
from probmodels.cli.failures import UsageError, refuse_options
from probmodels.cli.figures import check_plots, save_plot
from probmodels.cli.output import as_json, check_files, lines_to, remark, require_one_format, say
from probmodels.cli.plugins import load_model
from probmodels.cli.spelling import respelt
from probmodels.errors import FileFormatError, ImpossibleError, InputError

if TYPE_CHECKING:
    from probmodels.cli.examples import Unlabelled
    from probmodels.files import Source

_STRUCTURED = re.compile(
    r"\.([ct]sv|jsonl?|ndjson|parquet|feather|xlsx?|ods)(\.gz)?$", re.IGNORECASE
)
_MEASURES = (
    *("accuracy", "documents", "micro_f1", "macro_f1", "log_loss", "brier_score"),
    *("calibration_error", "labels", "precision", "recall", "f1", "support", "confusion"),
)


def evaluate(
    model: options.Model,
    data: options.Corpus,
    where: options.Labelled,
    file: options.File,
    plot: Annotated[
        str | None, Option("--plot", metavar="FILE", help="Draw the confusion matrix.")
    ] = None,
    plot_reliability: Annotated[
        str | None,
        Option("--plot-reliability", metavar="FILE", help="Draw the reliability diagram."),
    ] = None,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Measure a classifier on labelled texts or rows.

    \b
    Examples:
      probmodels evaluate reviews.model held-out.csv --plot confusion.png
      probmodels evaluate tweets.model texts.txt --labels labels.txt --json
    """
    from probmodels.cli import examples

    check_files([model, data, where.labels], [plot, plot_reliability])
    check_plots(plot, plot_reliability)
    classifier = load_classifier(model, plugins)
    if gives_sets(classifier):
        refuse_options("with several labels a text", plot=plot, plot_reliability=plot_reliability)
    if takes_rows(classifier):
        rows = examples.rows_for(classifier, data, where, file)
        evaluation, report = classifier.evaluate(rows.table, rows.labels), rows.report
    else:
        with examples.texts_in(data, suited(where, classifier), file, "Evaluating") as corpus:
            texts, truths = corpus.streams()
            evaluation = classifier.evaluate(texts, respelt(truths, classifier.labels))
        report = examples.report_of(corpus.columns)
    if plot or plot_reliability:
        from probmodels import plots

        if plot:
            save_plot(plots.confusion_matrix(evaluation), plot)
        if plot_reliability:
            save_plot(plots.reliability(evaluation), plot_reliability)
    if json:
        say(as_json(measures(evaluation) | report.facts))
    else:
        say(f"{evaluation}\n\n{report.line}".rstrip())


def predict(
    model: options.Model,
    data: Annotated[
        str,
        Argument(
            metavar="FILE", help="Lines or a table. By default, standard input.", show_default=False
        ),
    ] = "-",
    output: options.Output = None,
    text_columns: options.TextColumns = None,
    *,
    file: options.File,
    top: Annotated[
        int | None,
        Option(
            "--top", metavar="K", min=1, help="Give the K likeliest labels, with probabilities."
        ),
    ] = None,
    min_probability: Annotated[
        float | None,
        Option("--min-probability", metavar="P", min=0, max=1, help="Give no label less likely."),
    ] = None,
    plugins: options.Plugins = None,
    csv: Annotated[
        bool,
        Option(
            "--csv", help="Write each text, its label, the probabilities and any other columns."
        ),
    ] = False,
    json: Annotated[
        bool, Option("--json", help="Write the label and the probabilities, an object a line.")
    ] = False,
) -> None:
    """Label each line, or each row of a table.

    Every line gets one answer, a blank line too, as soon as it arrives.

    \b
    Examples:
      echo "Lovely crew" | probmodels predict reviews.model
      probmodels predict reviews.model new.csv --text-column body --csv -o labelled.csv
      probmodels predict intents.model queries.txt --top 3 --min-probability 0.1
    """
    import attrs

    from probmodels.cli.answers import Answers, beside

    require_one_format(csv=csv, json=json)
    check_files([model, data], [output])
    classifier = load_classifier(model, plugins)
    if gives_sets(classifier) and min_probability is not None:
        classifier = attrs.evolve(
            classifier,
            thresholds=dict.fromkeys(classifier.labels, min_probability),
            at_least_one=False,
        )
    answers = Answers(classifier, top, min_probability)
    style = answers.csv if csv else answers.json if json else answers.plain
    with (
        progress.reading(data, "Predicting", printing=output in (None, "-")) as source,
        _unlabelled(classifier, source, text_columns, file, csv) as found,
        lines_to(output) as write,
    ):
        heading, done = [answers.heading(found.kind, found.kept)] if csv else [], 0
        for items, names, kept in found.batches:
            try:
                write([*heading, *beside(style(items, names), kept)])
            except ImpossibleError as error:
                row = done + 1 + int(classifier.log_scores(items).max(axis=1).argmin())
                cause = str(error).partition(". ")[2]
                cause = "Train with a --smoother" if cause.startswith("Smoothing") else cause
                raise ImpossibleError(
                    f"{'text' if found.kind == 'text' else 'row'} {row} is impossible under every "
                    f"label. {cause}"
                ) from None
            heading, done = [], done + len(names)
        write(heading)


def explain(
    model: options.Model,
    text: Annotated[
        str, Argument(metavar="TEXT", help="The text, or a table's file; - for standard input.")
    ],
    file: options.File,
    row: Annotated[
        int | None, Option("--row", metavar="N", min=1, help="Of a table. By default, the first.")
    ] = None,
    against: Annotated[
        str | None,
        Option("--against", metavar="LABEL", help="Compare with this label, not the runner-up."),
    ] = None,
    label: Annotated[
        str | None,
        Option("--label", metavar="LABEL", help="Of several labels a text, the one to explain."),
    ] = None,
    plot: Annotated[
        str | None, Option("--plot", metavar="FILE", help="Draw the words' contributions.")
    ] = None,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Show each word's or column's share in a prediction.

    \b
    Examples:
      probmodels explain reviews.model "Late again, but a lovely crew" --plot why.png
      probmodels explain reviews.model - --against neutral < letter.txt
      probmodels explain penguins.model new.csv --row 7
    """
    import attrs

    from probmodels.files import read_lines

    check_files([model, text if text == "-" else None], [plot])
    check_plots(plot)
    classifier = load_classifier(model, plugins)
    item: object = text
    if takes_rows(classifier):
        check_files([model, text], [plot])
        with _unlabelled(classifier, text, None, file) as found:
            rows = (table[at : at + 1] for table, *_ in found.batches for at in range(len(table)))
            if (item := next(islice(rows, (row or 1) - 1, None), None)) is None:
                raise InputError(f"{text} has no row {row or 1:,}")
    else:
        refuse_options("with a model of texts", row=row, **file.for_tables())
        if text == "-":
            item = "\n".join(read_lines(text, encoding=file.encoding))
    rival, own = respelt([against, label], classifier.labels)
    if gives_sets(classifier):
        refuse_options("with several labels a text; give --label", against=against)
        explanation = classifier.explain(item, own)
    else:
        refuse_options("with one label a text; give --against", label=label)
        explanation = classifier.explain(item, against=rival)
    if plot:
        from probmodels import plots

        save_plot(plots.contributions(explanation), plot)
    parts = {"contributions": [part._asdict() for part in explanation.contributions]}
    say(as_json(attrs.asdict(explanation, recurse=False) | parts) if json else explanation)


def load_classifier(path: str, plugins: list[str] | None) -> Any:
    """Of texts, of texts with several labels, or of rows."""
    model: object = load_model(path, None, plugins)
    if not hasattr(model, "labels"):
        kind = "a tagger" if hasattr(model, "tags") else "an HMM"
        raise FileFormatError(f"cannot load {path}: it holds {kind}, not a classifier")
    return model


def takes_rows(classifier: object) -> bool:
    return hasattr(classifier, "families")


def gives_sets(classifier: object) -> bool:
    return hasattr(classifier, "thresholds")


def suited(where: options.Labelled, classifier: object) -> options.Labelled:
    """The options, with labels read as the model has them."""
    if where.multilabel not in (None, gives_sets(classifier)):
        flag = "--multilabel" if where.multilabel else "--no-multilabel"
        raise UsageError(f"{flag} does not suit this model, which was trained otherwise")
    return where._replace(multilabel=True) if gives_sets(classifier) else where


def measures(evaluation: object) -> dict[str, object]:
    """Those that this kind of evaluation has."""
    return {name: getattr(evaluation, name) for name in _MEASURES if hasattr(evaluation, name)}


@contextmanager
def _unlabelled(
    classifier: Any,
    source: "Source",
    text_columns: list[str] | None,
    file: options.File,
    keep: bool = False,
) -> Iterator["Unlabelled"]:
    """With ``keep``, a table's unread columns come too."""
    from probmodels.cli import examples
    from probmodels.files import read_line_batches
    from probmodels.files.source import name_of

    if takes_rows(classifier):
        refuse_options("with a model of a table, which knows its columns", text_column=text_columns)
        with examples.open_rows(classifier, source, file) as table:
            found = examples.unlabelled_rows(classifier, table, file, keep)
            remark(found.report.line)
            yield found
    elif text_columns or _STRUCTURED.search(name_of(source)):
        with file.layout().open(source, text_columns or (), "prose") as table:
            found = examples.unlabelled_texts(table, text_columns or (), file, keep)
            remark(found.report.line)
            yield found
    else:
        refuse_options("without --text-column", **file.for_tables())
        lines = read_line_batches(source, encoding=file.encoding)
        yield examples.Unlabelled(((texts, texts, ()) for texts in lines), examples.report_of(None))
