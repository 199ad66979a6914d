"""``hmm summary`` and ``hmm forecast``."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from probmodels.cli import options, progress
from probmodels.cli.failures import UsageError
from probmodels.cli.hmm import load_hmm, reader_for
from probmodels.cli.output import (
    as_json,
    check_files,
    csv_cell,
    lines_to,
    remark,
    require_one_format,
    say,
)
from probmodels.display import text_table
from probmodels.errors import InputError

if TYPE_CHECKING:
    from probmodels.hmm import Forecast


def summary(
    model: options.Model,
    files: options.Sequences = None,
    level: Annotated[
        float, Option("--level", metavar="P", min=0, max=1, help="Of the intervals.")
    ] = 0.95,
    state_column: options.StateColumn = None,
    *,
    series: options.Series,
    file: options.File,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Give estimates, standard errors, AIC and BIC, on the data that a model was fitted to.

    \b
    Examples:
      probmodels hmm summary elk.model elk.csv --sequence-column ID
    """
    from probmodels.cli.sequences import naming, report_of
    from probmodels.hmm import summarize

    paths = files or ["-"]
    check_files([model, *paths])
    hmm = load_hmm(model, plugins)
    with progress.working("Summarizing", inputs=paths):
        data = list(reader_for(hmm, series, file, state_column).read(paths))
        known: Any = state_column and [each.states for each in data]
        with naming(data) as sequences:
            found = summarize(hmm, sequences, known=known, level=level)
    report = report_of(data)
    if not json:
        say(f"{found}\n\n{report.line}".rstrip())
        return
    names = "log_likelihood", "aic", "bic", "free_parameters", "steps", "level", "shares", "notes"
    facts = {name: getattr(found, name) for name in names}
    facts["parameters"] = {name: each._asdict() for name, each in found.parameters.items()}
    say(as_json(facts | report.facts))


def forecast(
    model: options.Model,
    files: options.Sequences = None,
    steps: Annotated[
        int | None,
        Option("--steps", "-n", metavar="N", min=1, help="How far ahead. By default, 10."),
    ] = None,
    quantiles: Annotated[
        list[float] | None,
        Option("--quantile", metavar="Q", help="By default, 0.05 and 0.95. May be repeated."),
    ] = None,
    future: Annotated[
        str | None,
        Option("--future", metavar="FILE", help="A table of the covariates of the steps ahead."),
    ] = None,
    output: options.Output = None,
    *,
    series: options.Series,
    file: options.File,
    plugins: options.Plugins = None,
    csv: Annotated[bool, Option("--csv", help="Write a row for each step ahead.")] = False,
    json: Annotated[bool, Option("--json", help="Write JSON, an object a sequence.")] = False,
) -> None:
    """Forecast the states and observations that follow each sequence.

    \b
    Examples:
      probmodels hmm forecast quakes.model quakes.txt --steps 30
      probmodels hmm forecast rates.model rates.csv --future outlook.csv --csv
    """
    from probmodels.cli.sequences import naming, report_of
    from probmodels.parts import reads

    paths = files or ["-"]
    require_one_format(csv=csv, json=json)
    check_files([model, *paths, future], [output])
    hmm = load_hmm(model, plugins)
    reader = reader_for(hmm, series, file)
    needed = [name for name in reader.needs.covariates if name not in reads(hmm.start)]
    if needed and not future:
        raise UsageError(f"this model reads {needed}: give their coming values as --future FILE")
    if future and not needed:
        raise UsageError("--future goes with a model that reads covariates. This one reads none")
    ahead = {} if future is None else reader.covariates(future, needed)
    data, records = list(reader.read(paths)), []
    remark(report_of(data).line)
    for each in data:
        if (rows := ahead.get(each.name, ahead.get(None))) is None and future:
            raise InputError(f"{future} has no rows for {each.name!r}")
        with naming([each]) as (past,):
            length = steps or (10 if rows is None else len(rows))
            found = hmm.forecast(past, length, future=rows and rows[:length])
            records.append({"name": each.name, **_facts(found, quantiles or (0.05, 0.95))})
    with lines_to(output) as write:
        if json:
            write(map(as_json, records))
            return
        header, table = _table(records, [f"P({state})" for state in hmm.states])
        if csv:
            write(",".join(map(_cell, row)) for row in [header, *table])
        else:
            write([text_table(header, table)])


def _facts(found: "Forecast", quantiles: Sequence[float]) -> dict[str, Any]:
    facts: dict[str, Any] = {"states": found.states, "columns": found.columns}
    if found.columns:
        facts |= {"mean": found.mean, "quantiles": {str(q): found.quantile(q) for q in quantiles}}
    if symbols := found.by_symbol:
        facts["probabilities"] = symbols
    return facts


def _table(records: list[dict[str, Any]], states: list[str]) -> tuple[list[str], list[Any]]:
    rows: list[Any] = []
    for record in records:
        names, symbols = record["columns"], record.get("probabilities", {})
        several, count = len(names) + len(symbols) > 1, len(record["states"])
        columns = []
        for at, name in enumerate(names):
            figures = {f"{100 * float(q):g}%": each for q, each in record["quantiles"].items()}
            for what, values in ({"mean": record["mean"]} | figures).items():
                columns.append((f"{name} " * several + what, values.reshape(count, -1)[:, at]))
        for name, chances in symbols.items():
            columns += [(f"P({f'{name}=' * several}{symbol})", p) for symbol, p in chances.items()]
        titles = [title for title, _ in columns]
        titles += [f"state {state}" if state in titles else state for state in states]
        values = [each.tolist() for _, each in columns] + record["states"].T.tolist()
        rows += zip([record["name"]] * count, range(1, count + 1), *values, strict=True)
    return ["sequence", "ahead", *titles], rows


def _cell(value: object) -> str:
    return f"{value:.9g}" if isinstance(value, float) else csv_cell(value)
