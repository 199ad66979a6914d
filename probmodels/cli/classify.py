"""``evaluate``, ``predict`` and ``explain``: putting a classifier to use."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from probmodels.cli import options, progress
from probmodels.cli.failures import UsageError, refuse_options
from probmodels.cli.figures import check_plots, save_plot
from probmodels.cli.output import as_json, check_files, csv_cell, lines_to, require_one_format, say
from probmodels.cli.plugins import load_model
from probmodels.cli.spelling import respelt
from probmodels.display import printable
from probmodels.errors import ImpossibleError

if TYPE_CHECKING:
    from collections.abc import Hashable

    from probmodels.naive_bayes import Evaluation, NaiveBayes

    Classifier = NaiveBayes[Hashable]

_STRUCTURED = re.compile(r"\.([ct]sv|jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)


def evaluate(
    model: options.Model,
    data: options.Corpus,
    labels: options.Labels = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    separator: options.Separator = None,
    header: options.Header = None,
    encoding: options.Encoding = "utf-8",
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
    """Measure a classifier on labelled texts.

    \b
    Examples:
      probmodels evaluate reviews.model held-out.csv --plot confusion.png
      probmodels evaluate tweets.model texts.txt --labels labels.txt --json
    """
    from probmodels.files import read_corpus

    check_files([model, data, labels], [plot, plot_reliability])
    check_plots(plot, plot_reliability)
    classifier = _classifier(model, plugins)
    with progress.reading(data, "Evaluating") as source:
        texts, truths = read_corpus(
            source,
            labels=labels,
            text_column=text_column,
            label_column=label_column,
            separator=separator,
            header=header,
            encoding=encoding,
        ).streams()
        evaluation = classifier.evaluate(texts, respelt(truths, classifier.labels))
    if plot or plot_reliability:
        from probmodels import plots

        if plot:
            save_plot(plots.confusion_matrix(evaluation), plot)
        if plot_reliability:
            save_plot(plots.reliability(evaluation), plot_reliability)
    say(as_json(_measures(evaluation)) if json else evaluation)


def predict(
    model: options.Model,
    file: options.Lines = "-",
    output: options.Output = None,
    text_column: options.TextColumn = None,
    separator: options.Separator = None,
    header: options.Header = None,
    encoding: options.Encoding = "utf-8",
    plugins: options.Plugins = None,
    csv: Annotated[
        bool, Option("--csv", help="Write each text, its label and the probabilities.")
    ] = False,
    json: Annotated[
        bool, Option("--json", help="Write the label and the probabilities, an object a line.")
    ] = False,
) -> None:
    """Label each line, or each row of a table or of JSON Lines.

    Every line gets one answer, a blank line too, as soon as it arrives.

    \b
    Examples:
      echo "Lovely crew" | probmodels predict reviews.model
      probmodels predict reviews.model new.csv --text-column body --csv -o labelled.csv
    """
    from probmodels.files import read_column, read_line_batches

    require_one_format(csv=csv, json=json)
    check_files([model, file], [output])
    if text_column is None:
        refuse_options("without --text-column", separator=separator, header=header)
        if _STRUCTURED.search(file):
            raise UsageError(
                f"{file} is not named like plain text. For a table or JSON Lines, give "
                "--text-column; to label its lines as they stand, send it to standard input"
            )
    classifier = _classifier(model, plugins)
    answers = (_rows if csv else _objects if json else _labels)(classifier)
    with (
        progress.reading(file, "Predicting", printing=output in (None, "-")) as source,
        lines_to(output) as write,
    ):
        if text_column is None:
            batches = read_line_batches(source, encoding=encoding)
        else:
            column = read_column(
                source, text_column, separator=separator, header=header, encoding=encoding
            )
            batches = iter(lambda: list(islice(column, 10_000)), [])
        names = (f"P({label})" for label in classifier.labels)
        heading = [",".join(map(csv_cell, ("text", "label", *names)))] if csv else []
        done = 0
        for texts in batches:
            try:
                write([*heading, *answers(texts)])
            except ImpossibleError:
                row = done + 1 + int(classifier.log_scores(texts).max(axis=1).argmin())
                raise ImpossibleError(
                    f"text {row} is impossible under every label. Train with a --smoother"
                ) from None
            heading, done = [], done + len(texts)
        write(heading)


def explain(
    model: options.Model,
    text: Annotated[str, Argument(metavar="TEXT", help="The text, or - for standard input.")],
    against: Annotated[
        str | None,
        Option("--against", metavar="LABEL", help="Compare with this label, not the runner-up."),
    ] = None,
    plot: Annotated[
        str | None, Option("--plot", metavar="FILE", help="Draw the words' contributions.")
    ] = None,
    encoding: options.Encoding = "utf-8",
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Show each word's share in a prediction.

    \b
    Examples:
      probmodels explain reviews.model "Late again, but a lovely crew" --plot why.png
      probmodels explain reviews.model - --against neutral < letter.txt
    """
    import attrs

    from probmodels.files import read_lines

    check_files([model, text if text == "-" else None], [plot])
    check_plots(plot)
    classifier = _classifier(model, plugins)
    if text == "-":
        text = "\n".join(read_lines(text, encoding=encoding))
    (rival,) = [None] if against is None else respelt([against], classifier.labels)
    explanation = classifier.explain(text, against=rival)
    if plot:
        from probmodels import plots

        save_plot(plots.contributions(explanation), plot)
    parts = {"contributions": [part._asdict() for part in explanation.contributions]}
    say(as_json(attrs.asdict(explanation, recurse=False) | parts) if json else explanation)


def _classifier(path: str, plugins: list[str] | None) -> "Classifier":
    from probmodels import NaiveBayes

    return load_model(path, NaiveBayes, plugins)


def _labels(model: "Classifier") -> Callable[[list[str]], Iterable[str]]:
    shown = {label: printable(label) for label in model.labels}
    return lambda texts: map(shown.__getitem__, model.predict(texts))


def _objects(model: "Classifier") -> Callable[[list[str]], Iterable[str]]:
    labels = [as_json(label) for label in model.labels]
    keys = (as_json(str(label)).replace("%", "%%") for label in model.labels)
    form = '{"label": %s, "probabilities": {' + ", ".join(f"{key}: %r" for key in keys) + "}}"
    return lambda texts: (form % (labels[best], *row) for best, row in _scored(model, texts))


def _rows(model: "Classifier") -> Callable[[list[str]], Iterable[str]]:
    labels = [csv_cell(label) for label in model.labels]
    form = "%s,%s" + ",%.6g" * len(labels)
    return lambda texts: (
        form % (csv_cell(text), labels[best], *row)
        for text, (best, row) in zip(texts, _scored(model, texts), strict=True)
    )


def _scored(model: "Classifier", texts: list[str]) -> Iterator[tuple[int, list[float]]]:
    probabilities = model.predict_proba(texts)
    return zip(probabilities.argmax(axis=1).tolist(), probabilities.tolist(), strict=True)


def _measures(evaluation: "Evaluation[Hashable]") -> dict[str, object]:
    overall = "accuracy", "documents", "macro_f1", "log_loss", "brier_score", "calibration_error"
    by_label = "precision", "recall", "f1", "support"
    return {
        **{name: getattr(evaluation, name) for name in overall},
        "labels": evaluation.labels,
        **{name: getattr(evaluation, name) for name in by_label},
        "confusion": evaluation.confusion.tolist(),
    }
