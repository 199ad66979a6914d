"""A column of categories as its distinct values, and a code for each row."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import Any, Self, overload

import attrs
import numpy as np

from probmodels import tables
from probmodels.arrays import Ints, all_below
from probmodels.errors import ObservationError
from probmodels.labels import plain_label
from probmodels.tables import Run, as_sequence, listed, without_missing

_FEW_CODES = 1 << 12
_OBJECT = np.dtype(np.object_)


@attrs.frozen(eq=False)
class Coded(Sequence[Hashable]):
    """A data frame's strings or categories, which are many times slower as Python objects."""

    distinct: list[Hashable]
    codes: Ints

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Hashable]:
        return map(self.distinct.__getitem__, self.codes.tolist())

    @overload
    def __getitem__(self, index: int) -> Hashable: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Hashable | Self:
        return self.at(index) if isinstance(index, slice) else self.distinct[self.codes[index]]

    def at(self, rows: slice | Ints) -> Self:
        """Never with more values than rows, so that work on a part costs only that part's share."""
        distinct, codes = self.distinct, self.codes[rows]
        if len(distinct) > len(codes):
            kept, codes = np.unique(codes, return_inverse=True)
            distinct = [distinct[code] for code in kept.tolist()]
        return type(self)(distinct, codes)


def column_of(values: Any) -> Run:
    """``as_sequence``, except that a data frame's own library codes its strings and categories."""
    if isinstance(values, np.ndarray) or not hasattr(values, "__array__"):
        return as_sequence(values)
    import narwhals

    series = narwhals.from_native(values, series_only=True, pass_through=True)
    kind = series.dtype if isinstance(series, narwhals.Series) else None
    declared = kind in (narwhals.Categorical, narwhals.Enum)
    # pandas' objects pass for strings by their first few, and may be anything after those.
    if not (declared or kind == narwhals.String) or getattr(values, "dtype", None) is _OBJECT:
        return as_sequence(values)
    if series.implementation.is_pandas():  # Ten times as fast as the general way.
        codes, unique = values.factorize()
        return Coded([None, *unique.tolist()], codes + 1)
    if declared and not series.implementation.is_polars():
        return Coded(*coded(as_sequence(values)))
    distinct = (series := series.cast(narwhals.String)).drop_nulls().unique().to_list()
    if not distinct:
        return as_sequence(values)
    codes = series.replace_strict(
        distinct, [*range(1, len(distinct) + 1)], return_dtype=narwhals.Int64
    )
    return Coded([None, *distinct], codes.fill_null(0).to_numpy())


def coded(column: Run) -> tuple[list[Hashable], Ints]:
    """Distinct values, and each row's place among them. Some may be missing, or in no row."""
    if isinstance(column, Coded):
        return column.distinct, column.codes
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf" and column.ndim == 1:
        values, present = without_missing(column)
        array = np.asarray(values)
        if array.dtype.kind == "i" and all_below(codes := array.astype(np.int64), _FEW_CODES):
            distinct: list[Hashable] = list(range(codes.max(initial=0) + 1))
        else:
            unique, codes = np.unique(array, return_inverse=True)
            distinct = unique.tolist()
        if present is None:
            return distinct, codes
        padded = np.full(len(column), len(distinct))
        padded[present] = codes
        return [*distinct, None], padded
    places: dict[object, int] = defaultdict(count().__next__)
    steps = column if isinstance(column, list) else listed(column)
    try:
        codes = np.fromiter(map(places.__getitem__, steps), np.int64, len(steps))
    except TypeError:
        row = next((i for i, step in enumerate(steps) if not isinstance(step, Hashable)), 0)
        raise ObservationError(f"{steps[row]!r:.60} is not one value", row) from None
    return list(map(plain_label, places)), codes


def taken(column: Run, rows: Ints) -> Run:
    return column.at(rows) if isinstance(column, Coded) else tables.taken(column, rows)
