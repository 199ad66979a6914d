"""What a table must hold: for a model, or for the options that describe a new one."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from probmodels import parts
from probmodels.cli.long_tables import Needs
from probmodels.emissions import Categorical, Covariate, Independent, Regression
from probmodels.transitions import Logistic


def of_model(hmm: Any, state_column: str | None = None) -> Needs:
    emission, symbols = hmm.emission, dict[Hashable, Sequence[Hashable]]()
    symbols |= {at: known for at, (known, _) in parts.symbol_tables(emission).items()}
    within = emission, hmm.transitions, hmm.start
    terms = [term for part in within for term in _terms(part)]
    symbols |= {term.name: term.levels for term in terms if term.levels}
    return Needs(
        parts.reads(emission) or hmm.columns or (),
        _covariates([emission], within[1:]),
        symbols,
        numeric=True if _is_built_in(emission) else None,
        with_text=any(isinstance(at, int) for at in symbols),
        is_new=False,
        state_column=state_column,
        states=hmm.states,
    )


def of_recipes(
    emissions: Mapping[str | None, object],
    transitions: object,
    state_column: str | None,
    with_text: bool,
) -> Needs:
    """``emissions`` go by column, with None for all the others."""
    named = {column: recipe for column, recipe in emissions.items() if column is not None}
    usual = emissions.get(None)
    numeric = usual is not Categorical if isinstance(usual, type) and _is_built_in(usual) else None
    return Needs(
        list(named),
        _covariates(list(emissions.values()), [transitions]),
        {column: () for column, recipe in named.items() if recipe is Categorical},
        numeric,
        with_text,
        state_column=state_column,
    )


def _covariates(emissions: Sequence[object], others: Sequence[object]) -> list[Hashable]:
    names = [*map(parts.covariates, emissions), *map(parts.reads, others)]
    return list(dict.fromkeys(name for each in names for name in each))


def _terms(part: object) -> Iterator[Covariate]:
    for inner in part.parts if isinstance(part, Independent) else ():
        yield from _terms(inner)
    if isinstance(part, Regression | Logistic):
        yield from part.terms


def _is_built_in(emission: object) -> bool:
    kind = emission if isinstance(emission, type) else type(emission)
    return kind.__module__.startswith("probmodels.emissions")
