"""Each kind of model in words and tables, and as data."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, cast

import attrs
import numpy as np

from probmodels.arrays import Floats
from probmodels.cli.output import counted
from probmodels.display import Cell, Figure, printable, text_table
from probmodels.errors import plugin_name
from probmodels.files.values import fields_of

if TYPE_CHECKING:
    from probmodels.hmm.model import Model
    from probmodels.naive_bayes import MixedNaiveBayes, NaiveBayes
    from probmodels.tagging import Tagger

#: Wider tables are cut short in text. The data is always whole.
_MOST_COLUMNS = 12
_SETTINGS = "tokenizer", "variant", "smoother", "min_count", "max_words", "temperature"


class Description(NamedTuple):
    facts: dict[str, object]
    text: str


def describe(model: object, top: int = 8) -> Description:
    # Told apart by a member, so that only this model's own modules are imported.
    if hasattr(model, "transitions"):
        return _hmm(cast("Model[object, Hashable]", model))
    if hasattr(model, "families"):
        return _of_rows(cast("MixedNaiveBayes[Hashable]", model))
    if hasattr(model, "labels"):
        return _classifier(cast("NaiveBayes[Hashable]", model), top)
    return _tagger(cast("Tagger[Hashable]", model))


def sizes_of(model: "NaiveBayes[Hashable] | MixedNaiveBayes[Hashable]") -> Description:
    labels = counted(len(model.labels), "label")
    if hasattr(model, "families"):
        rows = round(cast("MixedNaiveBayes[Hashable]", model).rows.sum())
        text = f"{counted(rows, 'row')}, {labels}, {counted(len(model.families), 'column')}"
        facts = {"documents": rows, "labels": model.labels, "families": model.families}
        return Description(facts, text)
    documents = round(getattr(model, "documents", model.counts.documents.sum()))
    words = len(model.vocabulary)
    text = f"{counted(documents, 'document')}, {labels}, {counted(words, 'word')}"
    return Description({"documents": documents, "labels": model.labels, "words": words}, text)


def settings_of(model: "NaiveBayes[Hashable]") -> str:
    values = ((name, _setting(getattr(model, name))) for name in _SETTINGS)
    return "\n".join(
        f"  {name:<13}{f'{value:.4g}' if isinstance(value, float) else printable(value)}"
        for name, value in values
        if value and (name, value) != ("temperature", 1)
    )


def _classifier(model: "NaiveBayes[Hashable]", top: int) -> Description:
    # With several labels a text, a first row counts all the texts.
    counts, sizes = model.counts.documents.tolist(), sizes_of(model)
    documents, telling = counts[-len(model.labels) :], model.informative_words(top)
    if several := hasattr(model, "thresholds"):
        priors = {y: size / counts[0] for y, size in zip(model.labels, documents, strict=True)}
    else:
        priors = model.priors
    facts = {
        "kind": "multi-label classifier" if several else "classifier",
        **sizes.facts,
        "costs": _costs(model),
        **{name: _setting(getattr(model, name)) for name in _SETTINGS},
        "priors": priors,
        "informative_words": {label: dict(pairs) for label, pairs in telling.items()},
    }
    rows: list[Sequence[Cell]] = [
        (str(label), round(size), priors[label], ", ".join(word for word, _ in telling[label]))
        for label, size in zip(model.labels, documents, strict=True)
    ]
    lines = [
        f"A Naive Bayes {facts['kind']}: {sizes.text}",
        settings_of(model),
        *_cost_lines(model),
        "",
        text_table(("label", "documents", "prior", "most telling words"), rows),
    ]
    return Description(facts, "\n".join(lines))


def _of_rows(model: "MixedNaiveBayes[Hashable]") -> Description:
    sizes, given = (
        sizes_of(model),
        dict(cast(Iterable[tuple[Hashable, float]], model.column_weights)),
    )
    weights = {name: given.get(name, 1.0) for name in model.families}
    facts = {
        "kind": "table classifier",
        **sizes.facts,
        "costs": _costs(model),
        "column_weights": weights,
        "priors": model.priors,
    }
    labels = zip(model.priors.items(), model.rows.tolist(), strict=True)
    lines = [
        f"A Naive Bayes classifier of tables: {sizes.text}",
        *_cost_lines(model),
        "",
        text_table(("label", "rows", "prior"), [(str(y), round(n), p) for (y, p), n in labels]),
        "",
        text_table(
            ("column", "family", "weight"),
            [(str(name), family, weights[name]) for name, family in model.families.items()],
        ),
    ]
    return Description(facts, "\n".join(lines))


def _costs(model: object) -> list[dict[str, object]]:
    pairs = getattr(model, "costs", ())
    return [{"truth": truth, "prediction": given, "cost": cost} for (truth, given), cost in pairs]


def _cost_lines(model: object) -> list[str]:
    form = "  cost         {cost:g} for {truth} taken as {prediction}"
    return [printable(form.format(**cost)) for cost in _costs(model)]


def _hmm(model: "Model[object, Hashable]") -> Description:
    from probmodels.parts import reads

    names, start, moves = list(map(str, model.states)), model.start, model.transitions
    long_run = None if reads(start) or reads(moves) else model.stationary_distribution()
    facts = {
        "kind": "hmm",
        "states": model.states,
        "columns": model.columns,
        "start": _as_data(start),
        "transitions": _as_data(moves),
        "end": _as_data(model.end),
        "stationary_distribution": _as_data(long_run),
        "emission": _as_data(model.emission),
    }
    columns = [("start", start), ("long run", long_run), ("end", model.end)]
    if isinstance(moves, np.ndarray):
        columns += zip((f"to {name}" for name in names), moves.T, strict=True)
    chain = [(name, column) for name, column in columns if isinstance(column, np.ndarray)]
    others = [
        _moves(part, names) or f"The {role}: {printable(repr(part)[:300])}"
        for role, part in (("start", start), ("transitions", moves))
        if not isinstance(part, np.ndarray)
    ]
    observed = list(map(str, model.columns or ()))
    kind = printable(plugin_name(model.emission))
    of = f" of {printable(', '.join(observed)[:200])}" if observed else ""
    parts = [
        f"An HMM: {counted(len(names), 'state')}, {kind} emissions{of}",
        _by_state(names, chain),
        *others,
        *_emission_tables(model.emission, names, observed),
    ]
    return Description(facts, "\n\n".join(filter(None, parts)))


def _tagger(model: "Tagger[Hashable]") -> Description:
    sizes = {
        "sentences": round(model.counts.sentences),
        "words": round(model.counts.words),
        "distinct_words": len(model.vocabulary),
    }
    facts = {"kind": "tagger", **sizes, "tags": model.tags, "smoother": _setting(model.smoother)}
    lines = [
        f"A tagger: {counted(len(model.tags), 'tag')}, {counted(sizes['sentences'], 'sentence')}, "
        f"{counted(sizes['words'], 'word')} ({sizes['distinct_words']:,} distinct)",
        f"  smoother  {printable(facts['smoother'])}",
        f"  tags      {' '.join(map(printable, model.tags))}",
    ]
    return Description(facts, "\n".join(lines))


def _setting(value: object) -> object:
    if not callable(value) and not attrs.has(type(value)):
        return value
    return plugin_name(value) if hasattr(value, "__qualname__") else repr(value)


def _as_data(value: object) -> object:
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, tuple):
        return list(map(_as_data, value))
    if not (hasattr(value, "log_likelihoods") or hasattr(value, "term_names")):
        return value
    fields = fields_of(value) or {}
    return {"type": plugin_name(value), **{name: _as_data(item) for name, item in fields.items()}}


def _moves(part: object, states: list[str]) -> str:
    """The log odds of transitions that read covariates, a row for each move that has any."""
    table, terms = np.asarray(getattr(part, "coefficients", ())), getattr(part, "term_names", None)
    if terms is None or table.ndim != 3:
        return ""
    moves = [(i, j) for i, j in np.ndindex(table.shape[:2]) if table[i, j].any()]
    rows = [
        (f"{states[i]} to {states[j]}", *(Figure(f"{x:.4g}") for x in table[i, j]))
        for i, j in moves
    ]
    return text_table(("log odds of", *terms), rows)


def _emission_tables(emission: object, states: list[str], names: list[str]) -> Iterator[str]:
    """The emission's own numbers, and then those of the emissions within it."""
    fields, columns = fields_of(emission) or {}, []
    for name, value in fields.items():
        if (
            isinstance(value, np.ndarray)
            and value.dtype == float
            and value.shape[:1] == (len(states),)
        ):
            for place in np.ndindex(value.shape[1:]):
                columns.append((_title(emission, name, place, names), value[:, *place]))
    yield _by_state(states, columns)
    held = (
        item for value in fields.values() for item in (value if type(value) is tuple else [value])
    )
    widths, left = iter(getattr(emission, "widths", None) or ()), iter(names)
    for inner in (item for item in held if hasattr(item, "log_likelihoods")):
        parts = (getattr(inner, "state_count", None) or len(states)) // len(states)
        rows = [f"{state}, component {part + 1}" for state in states for part in range(parts)]
        own = list(islice(left, next(widths, None) or getattr(inner, "feature_count", None) or 1))
        yield from _emission_tables(inner, rows if parts > 1 else states, own)


def _title(emission: object, field: str, place: tuple[int, ...], names: list[str]) -> str:
    if field == "probabilities" and len(place) == 1 and len(names) < 2:
        symbol = (getattr(emission, "symbols", None) or range(place[0] + 1))[place[0]]
        return f"P({names[0]}={symbol})" if names else f"P({symbol})"
    if field == "coefficients" and (terms := getattr(emission, "term_names", None)):
        return ": ".join([*names, terms[place[0]]])
    by_feature = names and field != "weights" and all(at < len(names) for at in place)
    which = [names[at] for at in place or [0]] if by_feature else [str(at + 1) for at in place]
    singular = re.sub("(?<=ss)es$|(?<!s)s$", "", re.sub("ies$", "y", field))
    return f"{singular.replace('_', ' ')} {','.join(which)}".strip()


def _by_state(states: list[str], columns: list[tuple[str, Floats]]) -> str:
    if not columns:
        return ""
    shown = columns[:_MOST_COLUMNS]
    cells = [_legible(column.tolist(), name) for name, column in shown]
    table = text_table(
        ("state", *(name for name, _ in shown)), list(zip(states, *cells, strict=True))
    )
    more = len(columns) - len(shown)
    return table + f"\n({counted(more, 'more column')}: inspect --json gives all)" * (more > 0)


def _legible(column: list[float], name: str) -> Sequence[Cell]:
    """Four decimals suit probabilities, and not a variance of 1e-7."""
    small = any(0 < abs(value) < 0.01 for value in column)
    if small and not name.startswith(("P(", "to ", "start", "long run", "end", "weight", "prob")):
        return [f"{value:.4g}" for value in column]
    return column
