"""Telling a header from data."""

import pytest

from probmodels.errors import FileFormatError
from probmodels.files import read_frame

ROWS = "1.5,2.5\n2.5,3.5\n"


def test_inf_among_names_is_a_name(write):
    assert list(read_frame(write("rate,inf\n" + ROWS))["inf"]) == [2.5, 3.5]


def test_inf_among_numbers_is_a_faulty_number(write):
    with pytest.raises(FileFormatError, match=r"line 1.*'inf'"):
        read_frame(write("0.5,inf\n" + ROWS))
