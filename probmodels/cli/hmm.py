"""``hmm score``, ``hmm decode`` and ``hmm sample``."""

import os
from collections.abc import Hashable
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from typer import Option

from probmodels.cli import options, progress
from probmodels.cli.figures import check_plots, save_plot
from probmodels.cli.output import as_json, check_files, lines_to, require_one_format, say
from probmodels.cli.plugins import load_model
from probmodels.display import text_table
from probmodels.errors import InputError

if TYPE_CHECKING:
    from probmodels.cli.sequences import Named
    from probmodels.hmm import HMM


def score(
    model: options.Model,
    files: options.Sequences = None,
    format: options.SequenceFormat = None,
    columns: options.Columns = None,
    separator: options.Separator = None,
    header: options.Header = None,
    decimal: options.DecimalMark = None,
    missing: options.Missing = None,
    encoding: options.Encoding = "utf-8",
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Give each sequence's log-likelihood.

    \b
    Examples:
      echo walk shop read | probmodels hmm score weather.json
      probmodels hmm score islands.json reads.fa.gz --json
    """
    from probmodels.cli.sequences import Reader, in_groups, naming

    paths = files or ["-"]
    check_files([model, *paths])
    hmm = load_hmm(model, plugins)
    reader = Reader(hmm.emission, format, columns, separator, header, decimal, missing, encoding)
    rows: list[tuple[str, int, float]] = []
    with progress.working("Scoring", inputs=paths):
        for group in in_groups(reader.read(paths)):
            with naming(group) as sequences:
                scores = hmm.log_likelihood_many(sequences).tolist()
            rows += zip((each.name for each in group), map(len, sequences), scores, strict=True)
    steps, total = sum(row[1] for row in rows), sum(row[2] for row in rows)
    if json:
        each = [dict(zip(("name", "steps", "log_likelihood"), row, strict=True)) for row in rows]
        say(as_json({"log_likelihood": total, "steps": steps, "sequences": each}))
    else:
        rows += [("(all)", steps, total)] * (len(rows) > 1)
        say(text_table(("sequence", "steps", "log-likelihood"), rows))


def decode(
    model: options.Model,
    files: options.Sequences = None,
    output: options.Output = None,
    format: options.SequenceFormat = None,
    columns: options.Columns = None,
    separator: options.Separator = None,
    header: options.Header = None,
    decimal: options.DecimalMark = None,
    missing: options.Missing = None,
    encoding: options.Encoding = "utf-8",
    plot: Annotated[
        str | None,
        Option("--plot", metavar="FILE", help="Draw the first sequence and its states."),
    ] = None,
    plot_trellis: Annotated[
        str | None, Option("--plot-trellis", metavar="FILE", help="Draw the start of its trellis.")
    ] = None,
    plugins: options.Plugins = None,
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
    """
    from probmodels.cli.hmm_formats import PathFormats
    from probmodels.cli.sequences import Reader, in_groups, naming

    paths = files or ["-"]
    require_one_format(bed=bed, csv=csv, json=json)
    check_files([model, *paths], [output, plot, plot_trellis])
    check_plots(plot, plot_trellis)
    hmm = load_hmm(model, plugins)
    reader = Reader(hmm.emission, format, columns, separator, header, decimal, missing, encoding)
    with (
        progress.working("Decoding", inputs=paths, printing=output in (None, "-")),
        lines_to(output) as write,
    ):
        forms = PathFormats(hmm.states)
        style = forms.bed if bed else forms.json if json else forms.usual
        for number, group in enumerate(in_groups(reader.read(paths))):
            with naming(group) as sequences:
                decodings = hmm.viterbi_many(sequences)
                tables = hmm.posteriors_many(sequences) if csv else None
            if number == 0:
                _draw(hmm, group[0], columns or [], plot, plot_trellis)
            if tables is None:
                write(chain.from_iterable(map(style, group, decodings)))
            else:
                write(chain.from_iterable(map(forms.csv, group, decodings, tables)))


def sample(
    model: options.Model,
    length: Annotated[
        int, Option("--length", "-n", metavar="N", min=1, help="Steps in a sequence.")
    ] = 100,
    count: Annotated[int, Option("--count", metavar="N", min=1, help="Sequences.")] = 1,
    seed: Annotated[
        int | None, Option("--seed", metavar="N", min=0, help="Makes the result repeatable.")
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
    check_files([model], [output])
    hmm = load_hmm(model, plugins)
    symbols = getattr(hmm.emission, "symbols", None) or [None]
    if fasta and not all(isinstance(s, str) and len(s) == 1 and s.isalpha() for s in symbols):
        raise InputError("--fasta needs a model whose symbols are single letters")
    rng = np.random.default_rng(seed)
    with lines_to(output) as write:
        forms = SampleFormats(hmm, count)
        style = forms.fasta if fasta else forms.csv if csv else forms.json if json else forms.usual
        samples = (hmm.sample(length, seed=rng) for _ in range(count))
        write(chain.from_iterable(map(style, range(1, count + 1), samples)))


def load_hmm(path: str, plugins: list[str] | None) -> "HMM[object, Hashable]":
    from probmodels import HMM

    return load_model(path, HMM, plugins)


def _draw(
    hmm: "HMM[object, Hashable]",
    first: "Named",
    features: list[str],
    series: str | None,
    trellis: str | None,
) -> None:
    if series or trellis:
        from probmodels import plots

        if series:
            title = os.path.basename(first.name)
            save_plot(
                plots.decoded_series(hmm, first.steps, features=features, title=title), series
            )
        if trellis:
            save_plot(plots.trellis(hmm, first.steps), trellis)
