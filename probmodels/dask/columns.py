"""Dask turns a column of objects into strings, so a list of tokens arrives as its printed form."""

import re

import pandas

from probmodels.errors import InputError
from probmodels.tokenizers.batching import described

_SAMPLE = 100
# Python prints a string in double quotes only if it holds a single one, so JSON does not match.
_PRINTED = re.compile(
    r"""(?x) (?=[\[({]) (?:
        '(?:[^'\\]|\\.)*+' | "[^"']*+'(?:[^"\\]|\\.)*+"
      | [-\d.\s,:\[\](){}] | None | True | False | nan | array | frozenset | np\.\w+
    )++ (?<=[\])}])"""
)


def require_unconverted(column: pandas.Series) -> None:
    """Refuse a column of strings whose first values are all printed lists, tuples or the like."""
    if column.dtype == object or not pandas.api.types.is_string_dtype(column.dtype):
        return
    sample = column.iloc[:_SAMPLE].dropna().tolist()
    # A short partition may well hold only texts such as "(1)".
    if all(map(_PRINTED.fullmatch, sample)) and (
        telling := [text for text in sample if "'" in text or ", " in text]
    ):
        raise InputError(
            f"the column {column.name!r} holds printed collections, such as "
            f"{described(telling[0])}. Dask turns objects into strings unless "
            'dask.config.set({"dataframe.convert-string": False}) comes before the frame is made. '
            "If they were strings all along, pass the column with .astype(object)"
        )
