"""A column of categories as its distinct values, and a code for each row."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, Self, cast, overload

import attrs
import numpy as np

from probmodels.arrays import Ints
from probmodels.errors import ObservationError
from probmodels.labels import plain_label
from probmodels.tables.conversion import Run, as_sequence, listed, plain_column
from probmodels.tables.missing import without_missing

if TYPE_CHECKING:
    from narwhals import Series
    from narwhals.typing import IntoSeries

_OBJECT = np.dtype(np.object_)


@attrs.frozen(eq=False)
class Coded(Sequence[Hashable]):
    """A data frame's strings or categories, which are many times slower as Python objects."""

    distinct: list[Hashable]
    codes: Ints

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Hashable]:
        values = np.fromiter(self.distinct, _OBJECT, len(self.distinct))
        return iter(cast(list[Hashable], values[self.codes].tolist()))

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


def as_coded(values: object) -> Run:
    """``as_sequence``, except that a data frame's own library codes its strings and categories."""
    return as_sequence(values, (), coded_column)


def coded_column(series: "Series[IntoSeries]") -> Run:
    import narwhals

    native: Any = series.to_native()
    declared = series.dtype in (narwhals.Categorical, narwhals.Enum)
    # pandas' objects pass for strings by their first few, and may be anything after those.
    if not (declared or series.dtype == narwhals.String) or getattr(native, "dtype", 0) is _OBJECT:
        return plain_column(series)
    if series.implementation.is_pandas():  # Ten times as fast as the general way.
        codes, unique = native.factorize()
        return Coded([None, *unique.tolist()], codes + 1)
    if declared and not series.implementation.is_polars():
        return Coded(*coded(plain_column(series)))
    if not (distinct := (series := series.cast(narwhals.String)).drop_nulls().unique().to_list()):
        return plain_column(series)
    codes = series.replace_strict(
        distinct, [*range(1, len(distinct) + 1)], return_dtype=narwhals.Int64
    )
    return Coded([None, *distinct], codes.fill_null(0).to_numpy())


def coded(column: Run) -> tuple[list[Hashable], Ints]:
    """Distinct values, and each row's place among them. Some may be missing, or in no row."""
    if isinstance(column, Coded):
        return column.distinct, column.codes
    if isinstance(column, np.ndarray) and column.dtype.kind in "biufmM" and column.ndim == 1:
        values, present = without_missing(column)
        array = np.asarray(values)
        if array.dtype.kind == "i" and len(array) and _is_dense(array):
            offsets = array.astype(np.int64) - (least := int(array.min()))
            is_used = np.bincount(offsets) > 0
            unique, codes = np.flatnonzero(is_used) + least, (is_used.cumsum() - 1)[offsets]
        else:
            unique, codes = np.unique(array, return_inverse=True)
        distinct: list[Any] = listed(unique)
        distinct = list(map(plain_label, distinct)) if unique.dtype.kind in "mM" else distinct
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


def numbered(column: Run) -> tuple[list[Hashable], Ints]:
    """``coded``, with only the values that occur, in order of first appearance."""
    distinct, codes = coded(column)
    firsts = np.full(len(distinct), len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    order = firsts.argsort()
    used = order[: np.count_nonzero(firsts < len(codes))]
    return [distinct[code] for code in used.tolist()], order.argsort()[codes]


def _is_dense(whole: Ints) -> bool:
    """Whether counting the numbers is quicker than sorting them."""
    return int(whole.max()) - int(whole.min()) < len(whole)
