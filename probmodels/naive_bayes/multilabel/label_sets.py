"""Reading a set of labels for each text, and counting texts towards every label that they have."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, starmap
from typing import TypeAlias

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.checks import is_missing
from probmodels.errors import InputError, InputTypeError
from probmodels.labels import Label, LabelIndex, in_label_order, plain_label
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.forgetting import DOUBT
from probmodels.naive_bayes.labelled import Doc, in_step
from probmodels.naive_bayes.sums import Also
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import Batch, iterate
from probmodels.tokenizers.batching import described

#: Names a row of counts. A label's is (its type's name, the label), which sorts as labels do.
Row: TypeAlias = tuple[str] | tuple[str, Label]
#: The first row, which has all the texts.
EVERY_TEXT = ("",)


def row_of(label: Label) -> Row[Label]:
    return type(label).__name__, label


def rows_for(labels: Iterable[Label]) -> tuple[Row[Label], ...]:
    return in_label_order([EVERY_TEXT, *map(row_of, in_label_order(labels))])


def labels_of(rows: tuple[Row[Label], ...]) -> tuple[Label, ...]:
    return tuple(row[1] for row in rows if len(row) == 2)


def are_rows(rows: tuple[Row[Label], ...]) -> bool:
    """Whether counts with these labels were made by ``counted_sets``."""
    if not all(isinstance(row, tuple) for row in rows):
        return False
    return not rows or rows == rows_for(labels_of(rows))


def checked_sets(label_sets: Iterable[Iterable[Label]]) -> Iterator[tuple[Label, ...]]:
    """Each text's distinct labels, in order."""
    return starmap(_checked, enumerate(iterate(label_sets, "label_sets")))


def _checked(position: int, labels: Iterable[Label]) -> tuple[Label, ...]:
    place = f"label_sets[{position}]"
    if isinstance(labels, str | bytes | Mapping) or not isinstance(labels, Iterable):
        raise InputTypeError(
            f"{place} is {described(labels)}, but each text needs a set or list of labels, "
            "which may be empty"
        )
    own = list(map(plain_label, labels))
    if any(map(is_missing, own)):
        raise InputError(f"{place} holds a missing label")
    try:
        distinct = in_label_order(own)
    except TypeError:
        raise InputTypeError(f"{place} is {described(own)}, but labels must be hashable") from None
    if len(own) > 2 and set(distinct) <= {0, 1}:
        raise InputError(
            f"{place} is {described(own)}, a row of an indicator matrix: list the labels instead"
        )
    return distinct


def memberships(sets: list[tuple[Label, ...]], index: LabelIndex[Label]) -> Also:
    """A text's place and a label's number, for each label of each text."""
    documents = np.repeat(np.arange(len(sets)), list(map(len, sets)))
    return documents, index.numbers(list(chain.from_iterable(sets)))


def batches_with_sets(
    texts: Iterable[Doc],
    label_sets: Iterable[Iterable[Label]],
    weights: Iterable[float] | None,
    index: LabelIndex[Label],
) -> Iterator[tuple[Batch[Doc], Also, Floats]]:
    """``labelled_batches``, with ``memberships`` in place of one label a text."""
    for batch, sets, amounts in in_step(texts, checked_sets(label_sets), weights, "label sets"):
        yield batch, memberships(sets, index), amounts


def counted_sets(
    counts: Counts[Row[Label]],
    texts: Iterable[Doc],
    label_sets: Iterable[Iterable[Label]],
    tokenizer: Tokenizer[Doc],
    weights: Iterable[float] | None,
) -> Counts[Row[Label]]:
    """``counts``, and those of more texts. Each text is tokenized once."""
    rows = LabelIndex[Row[Label]](counts.labels or [EVERY_TEXT])
    labels = LabelIndex(labels_of(counts.labels))

    def jobs() -> Iterator[tuple[Batch[Doc], Ints, Floats, Also]]:
        for batch, (documents, numbers), amounts in batches_with_sets(
            texts, label_sets, weights, labels
        ):
            rows.numbers(list(map(row_of, labels.labels[len(rows.labels) - 1 :])))
            yield batch, np.zeros(len(batch), np.int64), amounts, (documents, numbers + 1)

    return counts.extended(jobs(), rows, tokenizer)


def against_the_rest(counts: Counts[Row[Label]], row: int) -> Counts[bool]:
    """The texts that lack a row's label, and those that have it."""
    cells, (every, own) = counts.cells, counts.documents[[0, row]]
    first, chosen = slice(cells.indptr[1]), slice(*cells.indptr[row : row + 2])
    rest = np.maximum(cells.data[first] - cells.row(row).take(cells.indices[first]), 0.0)
    ids, values = np.append(cells.indices[first], cells.indices[chosen]), cells.data[chosen]
    words = WordCounts(
        ids, np.array([0, len(rest), len(ids)]), cells.words, np.append(rest, values)
    )
    tables = [max(every - own, 0.0), own], words, counts.occurrences, counts.document_frequency
    return Counts((False, True), counts.vocabulary, *tables, counts.weighting)


def require_subsets(counts: Counts[Row[Label]]) -> None:
    """After forgetting: a label can have no more than all the texts have."""
    if counts.labels and (
        counts.labels[0] != EVERY_TEXT
        or counts.documents.max() > (1 + DOUBT) * counts.documents[0]
        or (counts.cells.data > (1 + DOUBT) * counts.cells.row(0)[counts.cells.indices]).any()
    ):
        raise InputError("cannot forget what was never learnt: these texts had other labels too")
