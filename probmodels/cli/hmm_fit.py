"""``hmm fit``: sequences, with or without known states, to a saved HMM."""

import re
from collections.abc import Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from probmodels.cli import guessing, options, progress
from probmodels.cli.failures import UsageError, refuse_options
from probmodels.cli.figures import check_plots, save_plot
from probmodels.cli.hmm import load_hmm, reader_for
from probmodels.cli.output import as_json, check_files, counted, require_file, say
from probmodels.cli.plugins import chosen, for_column, given, plugin
from probmodels.display import printable
from probmodels.errors import InputError

if TYPE_CHECKING:
    from probmodels.cli.sequences import Named
    from probmodels.hmm import Fit, Selection

_MOST_CANDIDATES = 1000


def fit(
    output: options.NewModel,
    files: options.Sequences = None,
    states: Annotated[
        str | None,
        Option(
            "--states",
            metavar="N|LOW-HIGH",
            help="The number of states, or a range to choose from by BIC. By default, 1-6.",
        ),
    ] = None,
    emissions: Annotated[
        list[str] | None,
        Option(
            "--emission",
            metavar="[COLUMN=]PLUGIN",
            help="Such as poisson, student-t, step=gamma or 'mixture.of(gaussian, 2)'. By default, "
            "categorical for symbols and gaussian for numbers, unless all are whole. "
            "May be repeated.",
        ),
    ] = None,
    transitions_on: Annotated[
        list[str] | None,
        Option("--transitions-on", metavar="COLUMN", help="A covariate of them. May be repeated."),
    ] = None,
    stationary: Annotated[
        bool, Option("--stationary", help="Start from the long-run distribution of the states.")
    ] = False,
    state_column: options.StateColumn = None,
    start: Annotated[
        str | None, Option("--start", metavar="MODEL", help="Improve this model instead.")
    ] = None,
    frozen: Annotated[
        list[str] | None,
        Option(
            "--frozen",
            metavar="PART",
            help="Keep part of that model: start, transitions, emission or a parameter such as "
            "means. May be repeated.",
        ),
    ] = None,
    restarts: Annotated[
        int | None, Option("--restarts", metavar="N", min=1, help="How many starts compete.")
    ] = None,
    seed: Annotated[
        int | None, Option("--seed", metavar="N", min=0, help="For the starts. By default, 0.")
    ] = None,
    max_iterations: Annotated[
        int | None, Option("--max-iterations", metavar="N", min=0, help="Stop after this many.")
    ] = None,
    tolerance: Annotated[
        float | None,
        Option("--tolerance", metavar="GAIN", min=0, help="Stop when an iteration gains less."),
    ] = None,
    smoother: options.Smoother = None,
    *,
    series: options.Series,
    file: options.File,
    plot: Annotated[
        str | None, Option("--plot", metavar="FILE", help="Draw the training curve.")
    ] = None,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Learn a model from sequences, with or without known states.

    A MODEL whose name ends in .json is saved as JSON, which you can edit.

    \b
    Examples:
      probmodels hmm fit flow.csv --column flow --states 2 -o flow.json
      probmodels hmm fit counts.txt --emission poisson --states 1-4 -o counts.json
      probmodels hmm fit elk.csv --sequence-column ID --emission step=gamma -o elk.model
      probmodels hmm fit load.csv --column load --transitions-on hour -o load.model
      probmodels hmm fit rates.csv --emission 'rate=regression.on("gap", lags=1)' -o rates.model
      probmodels hmm fit room.csv --state-column occupied -o room.model
      probmodels hmm fit genome.fa --start guess.json --frozen transitions -o islands.json
    """
    from probmodels import baum_welch, save
    from probmodels.cli.needs import of_recipes
    from probmodels.cli.sequences import Reader, Rereadable, naming
    from probmodels.hmm import choose_states, fit_hmm, train_supervised
    from probmodels.transitions import Logistic

    paths = files or ["-"]
    require_file(output)
    check_files([start, *paths], [output, plot])
    check_plots(plot)
    sizes = _sizes(states or "1-6")
    stopping = {"max_iterations": max_iterations, "tolerance": tolerance}
    settings = chosen(smoother=smoother) | given({"restarts": restarts, "seed": seed} | stopping)
    if start is None:
        refuse_options("without --start", frozen=frozen, plugin=plugins)
        if state_column is not None:
            refuse_options("with --state-column", restarts=restarts, plot=plot, **stopping)
        with_text = any("categorical" in written.lower() for written in emissions or ())
        sources, titles = list(map(Rereadable, paths)), dict[str, str]()
        while True:  # A second time if need be, so that the model has the file's own names.
            asked = {
                name and titles.get(name, name): plugin("emission", text, titles)
                for name, text in map(for_column, emissions or ())
            }
            covariates = [titles.get(name, name) for name in transitions_on or ()]
            moves = Logistic.on(*covariates) if covariates else None
            needs = of_recipes(asked, moves, state_column, with_text)
            data = list(Reader(asked.get(None), needs, series, file).read(sources))
            if titles or not (titles := data[0].origin.titles if data[0].origin else {}):
                break
        _require_alike(data)
        if series.format is None:
            _refuse_case_slips(data)
        settings["emission"] = _recipe(asked, data, needs.covariates)
        settings |= {"transitions": moves, "start": "stationary" if stationary else None}
    else:
        form = {"emission": emissions, "transitions_on": transitions_on, "states": states}
        refuse_options(
            "with --start", **form, stationary=stationary or None, restarts=restarts, seed=seed
        )
        guess = load_hmm(start, plugins)
        data = list(reader_for(guess, series, file, state_column).read(paths))
    known: Any = state_column and [each.states for each in data]

    result: Fit[Any, Any, Any] | None = None
    selection = None
    with progress.working("Fitting") as advance, naming(data) as sequences:

        def show(step: Any) -> None:
            advance(
                f"{counted(len(step.model.states), 'state')}, iteration {step.iteration}, "
                f"log-likelihood {step.log_likelihood:,.2f}"
            )

        if start is not None:
            settings |= {"known": known, "frozen": frozen or ()}
            result = baum_welch(guess, sequences, callback=show, **settings)
        elif known:
            model = train_supervised(sequences, known, **settings)
            if states is not None and len(model.states) not in sizes:
                raise UsageError(f"{state_column} has {len(model.states)} states, not {states}")
        elif len(sizes) == 1:
            result = fit_hmm(sequences, sizes[0], callback=show, **settings)
        else:
            selection = choose_states(sequences, sizes, callback=show, **settings)
            result = selection.fit
        model = model if result is None else result.model
        total = result.log_likelihoods[-1] if result else model.log_likelihood_many(sequences).sum()
    save(model, output)
    if plot and result is not None:
        from probmodels import plots

        save_plot(plots.training_curve(result), plot)
    _report(model, float(total), result, selection, data, output, json)


def _sizes(written: str) -> range:
    if found := re.fullmatch(r"(\d{1,9})(?:(?:-|\.\.|:)(\d{1,9}))?", written.strip()):
        sizes = range(int(found[1]), int(found[2] or found[1]) + 1)
        if sizes.start and 0 < len(sizes) <= _MOST_CANDIDATES:
            return sizes
    raise UsageError(f"--states takes a number such as 3 or a range such as 2-5, not {written!r}")


def _require_alike(data: "list[Named]") -> None:
    """Several files must hold the same kind of steps, and tables the same columns."""
    from probmodels.tables import Table

    if len({each.format is options.Format.NUMBERS for each in data}) > 1:
        raise UsageError("some of the files hold numbers, and others symbols. Give --format")
    kinds = {frozenset(e.steps.names): e.steps.names for e in data if isinstance(e.steps, Table)}
    if len(named := list(filter(None, kinds.values()))) > 1:
        raise UsageError(
            f"some files have the columns {list(named[0])!r:.200}, and others "
            f"{list(named[1])!r:.200}. Name each --column to fit"
        )


def _recipe(
    asked: dict[str | None, Any], data: "list[Named]", covariates: Sequence[Hashable]
) -> Any:
    """What was asked for, with the usual emission wherever nothing was."""
    import numpy as np

    from probmodels import parts
    from probmodels.emissions import Categorical, Gaussian, Independent
    from probmodels.emissions.specification import Recipe, drafted
    from probmodels.tables import as_numbers

    usual = asked.get(None)
    if (origin := data[0].origin) is None:
        if usual not in (None, Categorical):
            return usual
        dna = all(
            each.format is options.Format.FASTA
            and isinstance(each.steps, str)
            and guessing.is_dna(each.steps)
            for each in data
        )
        return Categorical.over(missing="N") if dna else Categorical
    tables = {id(each.origin): each.origin.values for each in data if each.origin}.values()
    names = [
        n for n in origin.values.names or range(len(origin.values.columns)) if n not in covariates
    ]
    names += [name for name in covariates if name in asked]
    rest = [name for name in names if name not in asked]
    if usual is not None and not rest:
        raise UsageError("an --emission that names no column is for those given as --column")
    numeric = [name for name in rest if isinstance(origin.values.column(name), np.ndarray)]
    real = any((as_numbers(t.column(name)) % 1 > 0).any() for t in tables for name in numeric)
    if usual is None and numeric and not real:
        raise UsageError(
            "whole numbers could be measurements, counts or symbols. "
            "Give --emission gaussian, poisson or categorical"
        )
    each = {name: usual or (Gaussian if name in numeric else Categorical) for name in rest}
    if rest == names and (len(rest) == 1 or Categorical not in each.values()):
        family = each[rest[0]]
        if len(rest) == 1 or not origin.values.names or parts.reads(family):
            return family
        # By name, since these columns are settled, and none is to be taken for an id.
        needed = parts.covariates(family), parts.lags(family)
        return Recipe(partial(drafted, family), *needed, reads=tuple(rest))
    by_column = {name: each.get(name) or asked[str(name)] for name in names}
    return by_column if origin.values.names else Independent.of(*by_column.values())


def _refuse_case_slips(data: "list[Named]") -> None:
    spellings: dict[str, str] = {}
    for each in data:
        if each.format is options.Format.SYMBOLS:
            for symbol in dict.fromkeys(getattr(each.steps, "columns", [each.steps])[0]):
                if not isinstance(symbol, str):
                    continue
                if (first := spellings.setdefault(symbol.casefold(), symbol)) != symbol:
                    raise InputError(
                        f"{each.name}: the symbols {symbol!r:.60} and {first!r:.60} differ only in "
                        "letter case. Spell them alike or, to keep both, give --format symbols "
                        "or --format letters"
                    )


def _report(
    model: Any,
    total: float,
    result: "Fit[Any, Any, Any] | None",
    selection: "Selection[Any, Any, Any, Any] | None",
    data: "list[Named]",
    output: str,
    json: bool,
) -> None:
    from probmodels.cli.descriptions import describe
    from probmodels.cli.sequences import report_of

    steps, report = sum(len(each.steps) for each in data), report_of(data)
    facts = {"states": len(model.states), "sequences": len(data), "steps": steps}
    ending, notes = "", result.notes if result else ()
    more: dict[str, object] = {"log_likelihood": total, "notes": notes}
    if result is not None:
        more |= {"iterations": result.iterations, "converged": result.converged}
        ending = (
            f", {'' if result.converged else 'not '}converged after "
            f"{counted(result.iterations, 'iteration')}"
        )
    if json:
        bic = {} if selection is None else {"bic": dict(selection.scores)}
        say(as_json(facts | more | bic | report.facts))
        return
    saved = (
        f"Saved {printable(output)}: log-likelihood {total:,.4f} on {counted(steps, 'step')} in "
        f"{counted(len(data), 'sequence')}{ending}"
    )
    last = "\n".join(filter(None, [*map(printable, notes), report.line, saved]))
    say("\n\n".join([*[str(selection)] * (selection is not None), describe(model).text, last]))
