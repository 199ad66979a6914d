"""Saying how a column is to be modelled, and what its type says if nobody does."""

import inspect
from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from decimal import Decimal
from enum import Enum
from numbers import Real
from types import NoneType
from typing import TypeAlias, TypeVar, cast

import attrs
import numpy as np

from probmodels.arrays import Floats, as_floats
from probmodels.checks import is_missing, require_whole
from probmodels.emissions import Categorical, Gaussian
from probmodels.emissions.specification import Learnable, Specification, drafted
from probmodels.errors import InputError, InputTypeError
from probmodels.naive_bayes.candidates import Candidate
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.mixed.columns import (
    BinnedColumn,
    CategoricalColumn,
    EmissionColumn,
    GaussianColumn,
    Targets,
    TextColumn,
    numbers_in,
)
from probmodels.naive_bayes.mixed.rows import in_column
from probmodels.naive_bayes.settings import MULTINOMIAL
from probmodels.protocols import Tokenizer
from probmodels.tables import Coded, Run, Table, copy_of
from probmodels.tokenizers.tokenizing import require_tokenizer

Name = TypeVar("Name", bound=Hashable)


def _edges(edges: Iterable[float] | None) -> tuple[float, ...] | None:
    if edges is None:
        return None
    array = as_floats(list(edges), "edges", 1)
    if not np.isfinite(array).all() or (np.diff(array) <= 0).any():
        raise InputError(f"edges must be finite and rise, not {array.tolist()!r:.80}")
    return tuple(array.tolist())


@attrs.frozen
class Bins:
    """Numbers as categories: at most ``count`` bins of about equal size, or those of ``edges``.

    The edges are fixed by the first training. A number on an edge belongs to the bin above it.
    """

    count: int = 10
    edges: tuple[float, ...] | None = attrs.field(default=None, converter=_edges, kw_only=True)

    def __attrs_post_init__(self) -> None:
        require_whole(self.count, "count", 2)

    def edges_for(self, values: Run) -> Floats:
        """A value that would overfill a bin has one to itself, and the rest share the others."""
        if self.edges is not None:
            return np.array(self.edges)
        numbers = numbers_in(values)
        distinct, sizes = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
        cuts = np.arange(len(distinct) - 1)
        if len(distinct) > self.count:
            largest = -np.sort(-sizes)[: self.count]
            left = sizes.sum() - largest.cumsum() + largest
            full = (left / np.arange(self.count, 0, -1)).min()
            shares = np.minimum(sizes / full, 1.0)
            cuts = np.flatnonzero(np.diff(np.floor(shares.cumsum() - shares / 2)))
        below, above = distinct[cuts], distinct[cuts + 1]
        edges: Floats = np.maximum(below / 2 + above / 2, np.nextafter(below, np.inf))
        return edges


#: An emission as ``fit_hmm`` takes one, bins, a tokenizer or a text's settings. None is unused.
ColumnFamily: TypeAlias = (
    Specification[Learnable] | Bins | type[Bins] | Tokenizer[str] | Candidate[str] | None
)
Column: TypeAlias = GaussianColumn | BinnedColumn | CategoricalColumn | TextColumn


def names_of(table: Table) -> tuple[Hashable, ...]:
    names = table.names or tuple(range(len(table.columns)))
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"two columns are named {twice!r}")
    return names


def families_of(
    table: Table, columns: Mapping[Name, ColumnFamily] | None
) -> dict[Hashable, ColumnFamily]:
    """Every column's family: as in ``columns``, or else the usual one for its type."""
    if not isinstance(columns, Mapping | None):
        raise InputTypeError(f"columns must map names to families, not {columns!r:.60}")
    if not len(table):
        raise InputError("there are no training rows")
    names = names_of(table)
    asked = cast(Mapping[Hashable, ColumnFamily], columns or {})
    if unknown := [name for name in asked if name not in names]:
        raise InputError(f"there is no column {unknown[0]!r}, among {list(names)!r:.200}")
    families = dict(asked)
    for name, values in zip(names, table.columns, strict=True):
        if name not in families:
            with in_column(name):
                families[name] = _usual_for(values)
    if all(family is None for family in families.values()):
        raise InputError("every column is left out, so there is nothing to learn from")
    return {name: families[name] for name in names}


def refuse_labels(
    table: Table, labels: tuple[Hashable, ...], targets: Targets, named: Container[Hashable]
) -> None:
    """The labels' own column, left in the table, would make every score look perfect."""
    if len(labels) > 1:
        name = copy_of(Coded(list(labels), targets.truth), table, named)
        if name is not None:
            raise InputError(
                f"the column {name!r} holds the labels themselves. Leave it out with "
                f"columns={{{name!r}: None}} or, to learn from it, give it a family there"
            )


def _usual_for(values: Run) -> ColumnFamily:
    if isinstance(values, Coded):
        return Categorical
    kinds: set[type]
    if isinstance(values, np.ndarray) and values.dtype != object:
        kinds = {values.dtype.type}
    elif not (kinds := set(map(type, values)) - {NoneType}) <= {str, int, bool}:
        kinds = {
            kind for kind in kinds if any(type(v) is kind and not is_missing(v) for v in values)
        }
    symbols = {kind for kind in kinds if issubclass(kind, str | bytes | bool | np.bool_ | Enum)}
    for kind in kinds - symbols:
        if not issubclass(kind, Real | Decimal) or issubclass(kind, np.timedelta64):
            raise InputError(
                f"it holds {kind.__name__}, which is neither a number nor a category. Convert it, "
                "or give it a family in columns=, where None leaves it out"
            )
    if symbols and any(issubclass(kind, float | np.floating) for kind in kinds):
        word = next(value for value in values if type(value) in symbols)
        raise InputError(
            f"it holds both real numbers and {word!r:.40}. Use None for a missing number, "
            "or name the column in columns= as Categorical"
        )
    return Gaussian if kinds and not symbols else Categorical


def counted(family: ColumnFamily, values: Run, targets: Targets) -> Column:
    """What a model keeps of a column of this family."""
    return _blank(Bins() if family is Bins else family, values, targets).counted(values, targets)


def _blank(family: ColumnFamily, values: Run, targets: Targets) -> Column:
    nothing = np.zeros((0, 0))
    if family is Gaussian:
        return GaussianColumn(np.zeros((0, 3)))
    if family is Categorical:
        return CategoricalColumn(nothing)
    if isinstance(family, Bins):
        edges = family.edges_for(values)
        return BinnedColumn(np.zeros((0, len(edges) + 1)), edges)
    if isinstance(family, Candidate):
        counts = Counts[int].of([], [], family.tokenizer, family.variant)
        return TextColumn(counts, family.tokenizer, family.variant, family.smoother)
    if not callable(family) and not hasattr(family, "log_likelihoods"):
        raise InputTypeError(
            f"a family is an emission such as Gaussian, Bins() or a tokenizer, not {family!r:.60}"
        )
    if hasattr(family, "log_likelihoods") or (_drafts(family) and not isinstance(family, type)):
        form = drafted(cast(Specification[Learnable], family), values, targets.labels)
        return EmissionColumn(nothing, form=form, from_class=isinstance(family, type))
    require_tokenizer(tokenizer := cast(Tokenizer[str], family))
    return TextColumn(Counts[int].of([], [], tokenizer, MULTINOMIAL), tokenizer, MULTINOMIAL)


def _drafts(function: object) -> bool:
    """Whether it needs observations and a number of states. A tokenizer needs just a text."""
    try:
        inspect.signature(cast(Callable[..., object], function)).bind("")
    except TypeError:
        return True
    except ValueError:  # A built-in function, which has no signature.
        pass
    return False
