"""Masks, nulls, types and every digit of an integer survive the way in."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from probmodels import HMM
from probmodels.emissions import Categorical, Gaussian, Poisson
from probmodels.errors import InputError
from probmodels.hmm import fit_hmm

CHAIN = [0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]]
COUNTS = [1, 0, None, 2, 9, 8, 9, 7]
WITH_NULLS = {
    "pandas": pd.Series,
    "pandas, nullable": lambda values: pd.Series(values, dtype="Int64"),
    "polars": pl.Series,
    "arrow": pa.array,
}


def test_a_masked_row_stays_masked_on_its_own():
    hmm = HMM(*CHAIN, Gaussian([[0, 0], [5, 5]], [[1, 1], [2, 2]]))
    rows = np.ma.masked_equal([[5.0, -999]], -999)
    expected = hmm.posteriors([[5.0, None]])
    assert_allclose(hmm.posteriors(rows), expected)
    assert_allclose(hmm.posteriors(list(rows)), expected)
    assert_allclose(hmm.filter().update(rows[0]), expected[0])


@pytest.mark.parametrize("column", WITH_NULLS.values(), ids=WITH_NULLS)
def test_integers_with_a_null_are_read_as_in_a_list(column):
    with pytest.raises(InputError, match="whole numbers could be"):
        fit_hmm([column(COUNTS)], 2)
    for family in Poisson, Categorical:
        assert fit_hmm([column(COUNTS)], 2, family).model == fit_hmm([COUNTS], 2, family).model


@pytest.mark.parametrize(
    "column",
    [
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pl.Series(values, dtype=pl.Categorical),
        lambda values: pa.array(values).dictionary_encode(),
        lambda values: np.array(values, np.dtypes.StringDType(na_object=None)),
    ],
)
def test_a_null_among_symbols_is_missing(column):
    symbols = ["a", "a", None, "b", "b", "a"]
    assert fit_hmm([column(symbols)], 2).model == fit_hmm([symbols], 2).model


@pytest.mark.parametrize("column", [list, pd.Series, pl.Series])
def test_decimals_are_numbers(column):
    texts = ["0.1", "0.3", "0.2", "5.1", "5.4", "4.9"]
    expected = fit_hmm([list(map(float, texts))], 2).model.emission
    assert_allclose(
        fit_hmm([column(list(map(Decimal, texts)))], 2).model.emission.means, expected.means
    )


@pytest.mark.parametrize("form", ["pandas, nullable", "polars", "arrow"])
def test_large_integers_keep_their_last_digit(form):
    hmm = HMM(*CHAIN, Categorical(np.eye(2), symbols=[2**53, 2**53 + 1]))
    assert_array_equal(hmm.viterbi(WITH_NULLS[form]([2**53 + 1, None])).path, [1, 1])
