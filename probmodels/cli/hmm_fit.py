"""``hmm fit``: unlabelled sequences to a saved HMM."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from probmodels.cli import guessing, options, progress
from probmodels.cli.failures import UsageError, refuse_options
from probmodels.cli.figures import check_plots, save_plot
from probmodels.cli.hmm import load_hmm
from probmodels.cli.output import as_json, check_files, counted, require_file, say
from probmodels.cli.plugins import chosen, given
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
    emission: Annotated[
        str | None,
        Option(
            "--emission",
            metavar="PLUGIN",
            help="Such as poisson, full-gaussian or 'mixture.of(gaussian, 2)'. By default, "
            "categorical for symbols and gaussian for numbers, unless all are whole.",
        ),
    ] = None,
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
    format: options.SequenceFormat = None,
    columns: options.Columns = None,
    separator: options.Separator = None,
    header: options.Header = None,
    decimal: options.DecimalMark = None,
    missing: options.Missing = None,
    encoding: options.Encoding = "utf-8",
    plot: Annotated[
        str | None, Option("--plot", metavar="FILE", help="Draw the training curve.")
    ] = None,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Learn a model from unlabelled sequences.

    A MODEL whose name ends in .json is saved as JSON, which you can edit.

    \b
    Examples:
      probmodels hmm fit flow.csv --column flow --states 2 -o flow.json
      probmodels hmm fit counts.txt --emission poisson --states 1-4 -o counts.json
      probmodels hmm fit genome.fa --start guess.json --frozen transitions -o islands.json
    """
    from probmodels import baum_welch, save
    from probmodels.cli.sequences import Reader, naming
    from probmodels.hmm import choose_states, fit_hmm

    paths = files or ["-"]
    require_file(output)
    check_files([start, *paths], [output, plot])
    check_plots(plot)
    search = {"restarts": restarts, "seed": seed}
    if start is None:
        refuse_options("without --start", frozen=frozen, plugin=plugins)
    else:
        refuse_options("with --start", states=states, emission=emission, **search)
    sizes = _sizes(states or "1-6")
    stopping = {"max_iterations": max_iterations, "tolerance": tolerance}
    settings = chosen(smoother=smoother) | given(search | stopping)
    guess = None if start is None else load_hmm(start, plugins)
    recipe: Any = guess.emission if guess else chosen(emission=emission).get("emission")
    reader = Reader(recipe, format, columns, separator, header, decimal, missing, encoding)
    data = list(reader.read(paths))

    if guess is None:
        recipe = _recipe(recipe, data)
        if format is None:
            _refuse_case_slips(data)

    selection = None
    result: Fit[Any, Any, Any]
    with progress.working("Fitting") as advance, naming(data) as sequences:
        settings["callback"] = lambda step: advance(
            f"{counted(len(step.model.states), 'state')}, iteration {step.iteration}, "
            f"log-likelihood {step.log_likelihood:,.2f}"
        )
        if guess is not None:
            result = baum_welch(guess, sequences, frozen=frozen or (), **settings)
        elif len(sizes) == 1:
            result = fit_hmm(sequences, sizes[0], recipe, **settings)
        else:
            selection = choose_states(sequences, sizes, recipe, **settings)
            result = selection.fit
    save(result.model, output)
    if plot:
        from probmodels import plots

        save_plot(plots.training_curve(result), plot)
    _report(result, selection, data, output, json)


def _sizes(written: str) -> range:
    if found := re.fullmatch(r"(\d{1,9})(?:(?:-|\.\.|:)(\d{1,9}))?", written.strip()):
        sizes = range(int(found[1]), int(found[2] or found[1]) + 1)
        if sizes.start and 0 < len(sizes) <= _MOST_CANDIDATES:
            return sizes
    raise UsageError(f"--states takes a number such as 3 or a range such as 2-5, not {written!r}")


def _recipe(asked: Any, data: "list[Named]") -> Any:
    import numpy as np

    from probmodels.emissions import Categorical

    if len({each.format is options.Format.NUMBERS for each in data}) > 1:
        raise UsageError("some of the files hold numbers, and others symbols. Give --format")
    numbers = data[0].format is options.Format.NUMBERS
    if (
        numbers
        and asked is None
        and not any((np.mod(np.asarray(each.steps), 1) > 0).any() for each in data)
    ):
        raise UsageError(
            "whole numbers could be measurements, counts or symbols. "
            "Give --emission gaussian, poisson or categorical"
        )
    if numbers or asked not in (None, Categorical):
        return asked
    dna = all(
        each.format is options.Format.FASTA
        and isinstance(each.steps, str)
        and guessing.is_dna(each.steps)
        for each in data
    )
    return Categorical.over(missing="N") if dna else Categorical


def _refuse_case_slips(data: "list[Named]") -> None:
    spellings: dict[str, str] = {}
    for each in data:
        if each.format is options.Format.SYMBOLS:
            for symbol in dict.fromkeys(each.steps):
                if not isinstance(symbol, str):
                    continue
                if (first := spellings.setdefault(symbol.casefold(), symbol)) != symbol:
                    raise InputError(
                        f"{each.name}: the symbols {symbol!r:.60} and {first!r:.60} differ only in "
                        "letter case. Spell them alike or, to keep both, give --format symbols "
                        "or --format letters"
                    )


def _report(
    result: "Fit[Any, Any]",
    selection: "Selection[object] | None",
    data: "list[Named]",
    output: str,
    json: bool,
) -> None:
    from probmodels.cli.descriptions import describe

    steps, total = sum(len(each.steps) for each in data), result.log_likelihoods[-1]
    if json:
        facts = {
            "states": len(result.model.states),
            "sequences": len(data),
            "steps": steps,
            "log_likelihood": total,
            "iterations": result.iterations,
            "converged": result.converged,
        }
        say(as_json(facts | ({} if selection is None else {"bic": dict(selection.scores)})))
        return
    if selection is not None:
        say(f"{selection}\n")
    say(
        f"{describe(result.model).text}\n\n"
        f"Saved {printable(output)}: log-likelihood {total:,.4f} on {counted(steps, 'step')} in "
        f"{counted(len(data), 'sequence')}, {'' if result.converged else 'not '}converged after "
        f"{counted(result.iterations, 'iteration')}"
    )
