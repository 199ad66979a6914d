"""The forms in which ``predict`` writes its answers. Each method gives a line for each item."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from probmodels.cli.output import as_json, csv_cell
from probmodels.display import printable


class Answers:
    """``model`` is any kind of classifier, and ``items`` are whatever it takes."""

    def __init__(self, model: Any, top: int | None, least: float | None) -> None:
        self._model, self._least = model, least
        self._labels: Sequence[Hashable] = model.labels
        self._top = min(top or 0, len(self._labels))
        self._text = cache(lambda decision: ",".join(map(printable, self._listed(decision))))
        self._cell = cache(lambda decision: csv_cell(self._text(decision)))
        self._json = cache(
            lambda decision: as_json(
                self._listed(decision) if isinstance(decision, frozenset) else decision
            )
        )

    def heading(self, first: str, kept: Sequence[str]) -> str:
        """Of the input's ``kept`` columns, one that has a name of ours gives way."""
        ranks = (f"{what} {n + 1}" for n in range(self._top) for what in ("label", "probability"))
        chances = ranks if self._top else (f"P({label})" for label in self._labels)
        ours = first, "label", *chances
        theirs = (f"input {name}" if name in ours else name for name in kept)
        return ",".join(map(csv_cell, (*ours, *theirs)))

    def plain(self, items: object, _: Iterable[object]) -> Iterable[str]:
        if not self._top:
            return map(self._text, self._decisions(items))
        return (
            "\t".join([f"{self._text(label)}\t{chance:.6g}" for label, chance in best])
            for best in self._best(items)
        )

    def csv(self, items: object, names: Iterable[object]) -> Iterable[str]:
        if self._top:
            rest: Iterable[str] = (
                "".join(f",{self._cell(label)},{chance:.6g}" for label, chance in best)
                + ",," * (self._top - len(best))
                for best in self._best(items)
            )
        else:
            rest = map((",%.6g" * len(self._labels)).__mod__, self._probabilities(items))
        return (
            f"{_field(name)},{self._cell(decision)}{more}"
            for name, decision, more in zip(names, self._decisions(items), rest, strict=True)
        )

    def json(self, items: object, _: Iterable[object]) -> Iterator[str]:
        if self._top:
            pairs = (
                [f'{{"label": {self._json(label)}, "probability": {p!r}}}' for label, p in best]
                for best in self._best(items)
            )
            rest: Iterable[str] = (f'"top": [{", ".join(each)}]' for each in pairs)
        else:
            keys = (as_json(str(label)).replace("%", "%%") for label in self._labels)
            form = '"probabilities": {' + ", ".join(f"{key}: %r" for key in keys) + "}"
            rest = map(form.__mod__, self._probabilities(items))
        for decision, more in zip(self._decisions(items), rest, strict=True):
            key = "labels" if isinstance(decision, frozenset) else "label"
            yield f'{{"{key}": {self._json(decision)}, {more}}}'

    def _listed(self, decision: Hashable) -> list[Hashable]:
        if isinstance(decision, frozenset):
            return [label for label in self._labels if label in decision]
        return [] if decision is None else [decision]

    def _decisions(self, items: object) -> list[Hashable]:
        # With several labels a text, the model's own thresholds have been set to it.
        given = self._least is not None and not hasattr(self._model, "thresholds")
        least = {"min_probability": self._least} if given else {}
        decisions: list[Hashable] = self._model.predict(items, **least)
        return decisions

    def _probabilities(self, items: object) -> Iterator[tuple[float, ...]]:
        return map(tuple, np.asarray(self._model.predict_proba(items)).tolist())

    def _best(self, items: object) -> list[list[tuple[Hashable, float]]]:
        rows, least = self._model.top(items, self._top), self._least
        return [[pair for pair in row if pair[1] >= least] for row in rows] if least else list(rows)


def beside(lines: Iterable[str], columns: Sequence[Iterable[object]]) -> Iterable[str]:
    """Lines of CSV, with further columns."""
    return map(",".join, zip(lines, *(map(_field, column) for column in columns), strict=True))


def _field(value: object) -> str:
    return "" if value is None else csv_cell(value)
