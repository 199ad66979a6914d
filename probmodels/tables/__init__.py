"""Users' data as typed columns, with their missing values. Nothing else converts it."""

from probmodels.tables.coding import Coded, as_coded, coded
from probmodels.tables.conversion import (
    Run,
    Table,
    as_sequence,
    is_masked,
    listed,
    plain_step,
    untabled,
)
from probmodels.tables.grouping import split_sequences
from probmodels.tables.joining import join
from probmodels.tables.missing import is_missing_step, without_missing
from probmodels.tables.numbers import Numbers, as_numbers, refuse_first, refuse_infinite
from probmodels.tables.selection import (
    as_table,
    columns_at,
    columns_of,
    copy_of,
    lagged,
    taken,
    without_gaps,
)

__all__ = [
    "Coded",
    "Numbers",
    "Run",
    "Table",
    "as_coded",
    "as_numbers",
    "as_sequence",
    "as_table",
    "coded",
    "columns_at",
    "columns_of",
    "copy_of",
    "is_masked",
    "is_missing_step",
    "join",
    "lagged",
    "listed",
    "plain_step",
    "refuse_first",
    "refuse_infinite",
    "split_sequences",
    "taken",
    "untabled",
    "without_gaps",
    "without_missing",
]
