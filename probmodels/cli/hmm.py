"""``hmm score``, ``hmm decode``, ``hmm evaluate`` and ``hmm sample``."""

import math
import os
from collections.abc import Hashable
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from typer import Option

from probmodels.cli import options, progress
from probmodels.cli.failures import UsageError
from probmodels.cli.figures import check_plots, save_plot
from probmodels.cli.output import as_json, check_files, lines_to, remark, require_one_format, say
from probmodels.cli.plugins import load_model
from probmodels.display import text_table
from probmodels.errors import InputError

if TYPE_CHECKING:
    from probmodels.cli.hmm_formats import Decoded
    from probmodels.cli.sequences import Named, Reader
    from probmodels.hmm import HMM


def score(
    model: options.Model,
    files: options.Sequences = None,
    *,
    series: options.Series,
    file: options.File,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Give each sequence's log-likelihood.

    \b
    Examples:
      echo walk shop read | probmodels hmm score weather.json
      probmodels hmm score islands.json reads.fa.gz --json
    """
    from probmodels.cli.sequences import in_groups, naming, report_of

    paths = files or ["-"]
    check_files([model, *paths])
    hmm = load_hmm(model, plugins)
    reader = reader_for(hmm, series, file)
    rows: list[tuple[str, int, float]] = []
    report = report_of([])
    with progress.working("Scoring", inputs=paths):
        for group in in_groups(reader.read(paths)):
            report = report_of(group)
            with naming(group) as sequences:
                scores = hmm.log_likelihood_many(sequences).tolist()
            rows += zip((each.name for each in group), map(len, sequences), scores, strict=True)
    steps, total = sum(row[1] for row in rows), sum(row[2] for row in rows)
    if json:
        each = [dict(zip(("name", "steps", "log_likelihood"), row, strict=True)) for row in rows]
        say(as_json({"log_likelihood": total, "steps": steps, "sequences": each} | report.facts))
    else:
        rows += [("(all)", steps, total)] * (len(rows) > 1)
        say(text_table(("sequence", "steps", "log-likelihood"), rows))
        remark(report.line)


def decode(
    model: options.Model,
    files: options.Sequences = None,
    output: options.Output = None,
    *,
    series: options.Series,
    file: options.File,
    plot: Annotated[
        str | None,
        Option("--plot", metavar="FILE", help="Draw the first sequence and its states."),
    ] = None,
    plot_trellis: Annotated[
        str | None, Option("--plot-trellis", metavar="FILE", help="Draw the start of its trellis.")
    ] = None,
    plugins: options.Plugins = None,
    filtered: Annotated[
        bool, Option("--filtered", help="Judge each step by those up to it, with no look-ahead.")
    ] = False,
    bed: Annotated[
        bool, Option("--bed", help="Write runs of one state as BED, as is the default for FASTA.")
    ] = False,
    csv: Annotated[
        bool, Option("--csv", help="Write a row for each step, with the states' posteriors.")
    ] = False,
    json: Annotated[bool, Option("--json", help="Write JSON, an object a sequence.")] = False,
) -> None:
    """Find each sequence's most probable states.

    \b
    Examples:
      echo walk shop read | probmodels hmm decode weather.json
      probmodels hmm decode islands.json genome.fa -o islands.bed
      probmodels hmm decode flow.json flow.csv --column flow --csv --plot regimes.png
      probmodels hmm decode elk.model elk.csv --sequence-column ID --filtered --csv
    """
    from probmodels.cli.hmm_formats import PathFormats
    from probmodels.cli.sequences import in_groups, report_of

    paths = files or ["-"]
    require_one_format(bed=bed, csv=csv, json=json)
    check_files([model, *paths], [output, plot, plot_trellis])
    check_plots(plot, plot_trellis)
    hmm = load_hmm(model, plugins)
    reader = reader_for(hmm, series, file)
    with (
        progress.working("Decoding", inputs=paths, printing=output in (None, "-")),
        lines_to(output) as write,
    ):
        forms = PathFormats(hmm.states)
        style = forms.bed if bed else forms.json if json else forms.csv if csv else forms.usual
        for number, group in enumerate(in_groups(reader.read(paths))):
            decoded = _filtered(hmm, group) if filtered else _smoothed(hmm, group, csv)
            if number == 0:
                remark(report_of(group).line)
                _draw(hmm, group[0], plot, plot_trellis)
            write(style(decoded))


def evaluate(
    model: options.Model,
    files: options.Sequences = None,
    *,
    state_column: Annotated[
        str, Option("--state-column", metavar="COLUMN", help="The true states, where known.")
    ],
    series: options.Series,
    file: options.File,
    plot: Annotated[
        str | None, Option("--plot", metavar="FILE", help="Draw the confusion matrix.")
    ] = None,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Measure the decoded states against known ones.

    \b
    Examples:
      probmodels hmm evaluate room.model monday.csv --state-column occupied
    """
    from probmodels.cli.classify import measures
    from probmodels.cli.sequences import naming, report_of

    paths = files or ["-"]
    check_files([model, *paths], [plot])
    check_plots(plot)
    hmm = load_hmm(model, plugins)
    with progress.working("Evaluating", inputs=paths):
        data = list(reader_for(hmm, series, file, state_column).read(paths))
        with naming(data) as sequences:
            evaluation = hmm.evaluate(sequences, [each.states or () for each in data])
    if plot:
        from probmodels import plots

        save_plot(plots.confusion_matrix(evaluation), plot)
    report = report_of(data)
    if json:
        say(as_json({"steps": evaluation.steps} | measures(evaluation) | report.facts))
        return
    names = list(map(str, evaluation.labels))
    rows = [(name, *row) for name, row in zip(names, evaluation.confusion.tolist(), strict=True)]
    confusion = text_table(("true state", *(f"decoded {name}" for name in names)), rows)
    say(f"{evaluation}\n\n{confusion}\n\n{report.line}")


def sample(
    model: options.Model,
    length: Annotated[
        int | None, Option("--length", "-n", metavar="N", min=1, help="Steps; by default, 100.")
    ] = None,
    count: Annotated[int, Option("--count", metavar="N", min=1, help="Sequences.")] = 1,
    seed: Annotated[
        int | None, Option("--seed", metavar="N", min=0, help="Makes the result repeatable.")
    ] = None,
    covariates: Annotated[
        str | None,
        Option("--covariates", metavar="FILE", help="A table of them, with a row for each step."),
    ] = None,
    output: options.Output = None,
    plugins: options.Plugins = None,
    fasta: Annotated[bool, Option("--fasta", help="Write FASTA.")] = False,
    csv: Annotated[
        bool, Option("--csv", help="Write a row for each step, with its hidden state.")
    ] = False,
    json: Annotated[bool, Option("--json", help="Write JSON, an object a sequence.")] = False,
) -> None:
    """Generate sequences, in a form that the other commands read.

    \b
    Examples:
      probmodels hmm sample weather.json --length 30 --seed 1
      probmodels hmm sample islands.json --length 5000 --count 3 --fasta -o made-up.fa
    """
    import numpy as np

    from probmodels.cli.hmm_formats import SampleFormats

    require_one_format(fasta=fasta, csv=csv, json=json)
    check_files([model, covariates], [output])
    hmm = load_hmm(model, plugins)
    symbols = getattr(hmm.emission, "symbols", None) or [None]
    if fasta and not all(isinstance(s, str) and len(s) == 1 and s.isalpha() for s in symbols):
        raise InputError("--fasta needs a model whose symbols are single letters")
    reader, rows = reader_for(hmm, options.Series(as_is=True), options.File()), None
    if bool(names := reader.needs.covariates) != bool(covariates):
        raise UsageError(f"--covariates goes with a model that reads some. This reads {len(names)}")
    if covariates is not None:
        rows = reader.covariates(covariates, names)[None][:length]
    length = length or (100 if rows is None else len(rows))
    rng = np.random.default_rng(seed)
    with lines_to(output) as write:
        forms = SampleFormats(hmm, count)
        style = forms.fasta if fasta else forms.csv if csv else forms.json if json else forms.usual
        samples = (hmm.sample(length, seed=rng, covariates=rows) for _ in range(count))
        write(chain.from_iterable(map(style, range(1, count + 1), samples)))


def load_hmm(path: str, plugins: list[str] | None) -> "HMM[object, Hashable]":
    from probmodels import HMM

    return load_model(path, HMM, plugins)


def reader_for(
    hmm: "HMM[object, Hashable]",
    series: options.Series,
    file: options.File,
    state_column: str | None = None,
) -> "Reader":
    from probmodels.cli.needs import of_model
    from probmodels.cli.sequences import Reader

    return Reader(hmm.emission, of_model(hmm, state_column), series, file)


def _smoothed(hmm: "HMM[object, Hashable]", group: "list[Named]", tables: bool) -> "list[Decoded]":
    from probmodels.cli.hmm_formats import Decoded
    from probmodels.cli.sequences import naming

    with naming(group) as sequences:
        paths = hmm.viterbi_many(sequences)
        chances = hmm.posteriors_many(sequences) if tables else [None] * len(group)
    return list(map(Decoded, group, paths, chances))


def _filtered(hmm: "HMM[object, Hashable]", group: "list[Named]") -> "list[Decoded]":
    from probmodels.cli.hmm_formats import Decoded
    from probmodels.cli.sequences import naming
    from probmodels.hmm import Decoding

    found = []
    for each in group:
        with naming([each]) as (steps,):
            table = hmm.filtered(steps)
        found.append(Decoded(each, Decoding(table.argmax(axis=1), hmm.states, math.nan), table))
    return found


def _draw(
    hmm: "HMM[object, Hashable]", first: "Named", series: str | None, trellis: str | None
) -> None:
    if series or trellis:
        from probmodels import plots

        if series:
            title = os.path.basename(first.name)
            features = list(map(str, hmm.columns or ()))
            save_plot(
                plots.decoded_series(hmm, first.steps, features=features, title=title), series
            )
        if trellis:
            save_plot(plots.trellis(hmm, first.steps), trellis)
