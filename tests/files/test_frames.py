"""Typed tables, from every format and as people lay them out."""

import datetime
import gzip
import io
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from probmodels.errors import FileFormatError, InputError, MissingExtraError
from probmodels.files import read_column, read_corpus, read_frame, read_numbers
from probmodels.tables import listed

FRAME = pd.DataFrame(
    {
        "text": ["so bad", "très bien", None],
        "count": pd.array([3, None, -1], "Int64"),
        "level": [1.234, None, 2e-9],
        "label": pd.Categorical(["neg", "pos", "neg"]),
    }
)
EXPECTED = {
    "text": ["so bad", "très bien", None],
    "count": [3, None, -1],
    "level": [1.234, None, 2e-9],
    "label": ["neg", "pos", "neg"],
}
WRITERS = {
    "csv": lambda file: FRAME.to_csv(file),
    "parquet": FRAME.to_parquet,
    "feather": FRAME.to_feather,
    "feather from polars": pl.DataFrame(
        EXPECTED, schema_overrides={"label": pl.Categorical}
    ).write_ipc,
    "xlsx": lambda file: FRAME.to_excel(file, engine="openpyxl", startrow=2, startcol=1),
    "ods": lambda file: FRAME.to_excel(file, engine="odf", index=False),
    "json": lambda file: FRAME.to_json(file, orient="records", indent=2),
    "json on one line": lambda file: FRAME.to_json(file, orient="records"),
    "json lines": lambda file: FRAME.to_json(file, orient="records", lines=True),
}


def saved(writer):
    writer(file := io.BytesIO())
    return file.getvalue()


def plain(table):
    columns = ([None if x != x else x for x in listed(column)] for column in table.columns)
    return dict(zip(table.names or range(len(table.columns)), columns, strict=True))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", WRITERS)
def test_every_format_reads_as_the_same_table(write, form, pack):
    path = write(pack(saved(WRITERS[form])))
    table = read_frame(path)
    assert plain(table) == EXPECTED
    assert [column.dtype.kind for column in table.columns[1:3]] == ["i", "f"]
    assert list(read_corpus(path)) == [("so bad", "neg"), ("très bien", "pos"), ("", "neg")]
    assert list(read_column(path, "count")) == ["3", "", "-1"]
    np.testing.assert_array_equal(read_numbers(path, columns="Level"), [1.234, np.nan, 2e-9])


@pytest.mark.parametrize("form", ["parquet", "feather", "xlsx", "ods"])
def test_a_file_cut_short_is_refused(write, form):
    with pytest.raises(FileFormatError, match="cannot be read"):
        read_frame(write(saved(WRITERS[form])[:-30]))


@pytest.mark.parametrize(("form", "module"), [("parquet", "pyarrow"), ("xlsx", "python_calamine")])
def test_without_the_extra_the_command_to_install_it_is_given(write, monkeypatch, form, module):
    path = write(saved(WRITERS[form]))
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[tables\]"'):
        read_frame(path)


def test_a_workbook_names_its_sheets_and_its_faulty_cells(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        days = [datetime.date(2020, 1, day) for day in (1, 2, 3)]
        pd.DataFrame({"day": days, "x": [1, 2, 3]}).to_excel(book, sheet_name="a", index=False)
        pd.DataFrame({"x": [1, "#DIV/0!", 3]}).to_excel(book, sheet_name="b", index=False)
    with pytest.raises(FileFormatError, match=r"sheets 'a', 'b'.*--sheet"):
        read_frame(path)
    assert plain(read_frame(path, sheet="a"))["day"] == list(map(str, days))
    with pytest.raises(FileFormatError, match="row 3: '#DIV/0!' is not"):
        read_frame(path, sheet="b")


PRICES = {"Date": ["2024-01-02", "2024-01-03"], "Close": [1.5, 2.5], "Volume": [10, 20]}
BODY = "2024-01-02,1.5,10\n2024-01-03,2.5,20\n"


@pytest.mark.parametrize(
    "top",
    [
        "Price,Close,Volume\nTicker,ABC,ABC\nDate,,\n",
        "Ticker,ABC,ABC\nPrice,Close,Volume\nDate,,\n",
        "Date,Close,Volume\n,USD,shares\n",
        "Date,Close,Volume\nyyyy-mm-dd,[$],\n",
        ",Market,Market\nDate,Close,Volume\n",
        "Prices,,\nExported,2024-02-01,\nRows,2,\n,,\nDate,Close,Volume\n",
        "# from the exchange\nDate, Close ,Volume\n",
    ],
)
def test_headers_of_several_rows(write, top):
    assert plain(read_frame(write(top + BODY))) == PRICES
    assert plain(read_frame(write(top + BODY), ["Date", "close", "Volume"])) == PRICES
    assert read_numbers(write(top + BODY)).tolist() == [[1.5, 10], [2.5, 20]]


def test_names_that_repeat_take_the_row_beside_them(write):
    top = "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n"
    table = read_frame(write(top + "2024-01-02,1,2,3,4\n2024-01-03,5,6,7,8\n"), ["Date", "Open B"])
    assert plain(table)["Open B"] == [4, 8]
    assert read_frame(write("a,a\n1,2\n")).names == ("a 1", "a 2")


@pytest.mark.parametrize(
    "content",
    [
        '"temp","light"\n"1",23.7,585.2\n"2",NA,578\n',
        '"temp" "light"\n"7" 23.7 585.2\n"9" NA 578\n',
        "temp\tlight\n1\t23.7\t585.2\n2\tNA\t578\n",
        '"";"temp";"light"\n"1";23,7;585,2\n"2";NA;578\n',
    ],
)
def test_row_names_as_r_saves_them(write, content):
    assert plain(read_frame(write(content))) == {"temp": [23.7, None], "light": [585.2, 578]}
    assert read_numbers(write(content)).shape == (2, 2)


def test_a_row_that_is_too_wide_is_not_taken_for_row_names(write):
    with pytest.raises(FileFormatError, match=r"line 2: .* has 3 field"):
        read_frame(write("year,flow\n1990,1,5\n1991,2,25\n"))


@pytest.mark.parametrize(
    "cells",
    [
        ('"1,203.77"', "987", '"-2,000,000"'),
        ("1.203,77", "987", "-2.000.000"),
        ("1 203,77", "987", "-2 000 000"),
        ("1\u202f203,77", "987,0", "−2\u202f000\u202f000"),
        ("1'203.77", "987", "-2'000'000"),
        ('"1,203.77"', "987", '"-20,00,000"'),
    ],
)
@pytest.mark.parametrize("form", ["{}", "x;{}", "x\t{}"])
def test_thousands_marks(write, cells, form):
    path = write("\n".join([form.replace("x", "name").format("value"), *map(form.format, cells)]))
    assert read_numbers(path).tolist() == [1203.77, 987, -2e6]


def test_only_a_column_that_could_be_read_two_ways_is_refused(write):
    path = write('a,b\n"1,203",1.5\n"2,500",2.5\n')
    with pytest.raises(FileFormatError, match=r"line 2: '1,203' could have.*--decimal"):
        read_frame(path)
    assert plain(read_frame(path, "b")) == {"b": [1.5, 2.5]}
    assert plain(read_frame(path, decimal=".")) == {"a": [1203, 2500], "b": [1.5, 2.5]}
    assert plain(read_frame(write("a;b\n1,203;0,5\n"))) == {"a": [1.203], "b": [0.5]}
    with pytest.raises(FileFormatError, match=r"'1\.203' could have"):
        read_frame(write("a;b\n1.203;0,5\n"))
    with pytest.raises(FileFormatError, match=r"line 3: '2\.5' is not"):
        read_frame(write("a;b\n1,5;1\n2.5;1\n"))


def test_types_hold_across_blocks(write, block_bytes):
    block_bytes(64)
    rows = [f"{2**53 + 1},1,,,w"] * 300 + [",0.5,7,late,None"]
    table = plain(read_frame(write("\n".join(["big,mixed,late,note,word", *rows]))))
    assert table["big"] == [2**53 + 1] * 300 + [None]
    assert table["mixed"] == [1.0] * 300 + [0.5]
    assert [table[name][-2:] for name in ("late", "note", "word")] == [
        [None, 7],
        [None, "late"],
        ["w", "None"],
    ]


def test_columns_can_be_kept_as_text_and_missing_values_named(write):
    path = write("zip,x,land\n007,-999,NA\n010,2,?\nA1,3,DE\n")
    with pytest.raises(FileFormatError, match=r"line 4: 'A1' is not .* 'zip'"):
        read_frame(path)
    assert plain(read_frame(path, text_columns="zip", missing=["-999", "?"])) == {
        "zip": ["007", "010", "A1"],
        "x": [None, 2, 3],
        "land": ["NA", None, "DE"],
    }


def test_a_code_for_a_missing_number_is_known_however_it_is_written(write):
    assert plain(read_frame(write("x\n-999.00\n1.5\n"), missing=["-999"])) == {"x": [None, 1.5]}
    stored = saved(pd.DataFrame({"x": [-999, 2], "blob": [b"\xff", b""]}).to_parquet)
    assert plain(read_frame(write(stored), "x", missing=["-999"])) == {"x": [None, 2]}


def test_a_table_without_a_header_has_no_names(write):
    assert plain(read_frame(write("39, Private, no\n50, ?, yes\n"))) == {
        0: [39, 50],
        1: ["Private", None],
        2: ["no", "yes"],
    }
    assert read_frame(write("sky,wind\nsun,calm\nrain,calm\n")).names == ("sky", "wind")
    assert len(read_frame(write("sun,calm\nrain,calm\n"))) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ID,step\n101,1.5\n101,2.5\n102,0.5\n", "'ID' seems to name sequences"),
        ("animal_id,step\na,1.5\nb,2.5\na,0.5\n", "'animal_id' seems to name sequences"),
        ("date,level\n2020-01-03,1.5\n2020-01-02,2.5\n2020-01-01,0.5\n", "newest row first"),
    ],
)
def test_rows_that_are_not_one_series_in_order_need_columns(write, content, message):
    with pytest.raises(FileFormatError, match=message):
        read_numbers(write(content))
    assert read_numbers(write(content), columns=2).tolist() == [1.5, 2.5, 0.5]


@pytest.mark.parametrize("content", ["x,y\nerr,err\n3,4\n", "id,x\na,err\nb,4\n", "x\nbad\n4\n5\n"])
def test_a_faulty_first_row_is_not_taken_for_units(write, content):
    with pytest.raises(FileFormatError, match=r"line 2: .* is not a finite number"):
        read_frame(write(content))


def test_years_as_names_and_json_without_objects(write):
    assert read_frame(write("land,2019,2020\nA,1,2\n")).names == ("land", "2019", "2020")
    np.testing.assert_array_equal(read_numbers(write("[1.5, null, 3]")), [1.5, np.nan, 3])
    assert read_numbers(write("[[1, 5], [3, 2]]")).tolist() == [[1, 5], [3, 2]]
    assert list(read_corpus(write('[["a b", "x"], ["c d", "x"]]'))) == [("a b", "x"), ("c d", "x")]


def test_options_of_another_format_are_refused(write):
    with pytest.raises(InputError, match="do not apply to a Parquet file"):
        read_frame(write(saved(WRITERS["parquet"])), separator=";")
    with pytest.raises(InputError, match="do not apply to a text file"):
        read_frame(write("a\n1\n"), sheet="a")


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_numbers_of_every_width_keep_their_values_across_batches(write, form):
    kinds = "int8", "uint16", "int64", "uint64", "float32", "float64"
    frame = pd.DataFrame({kind: (np.arange(25_000) % 101).astype(kind) for kind in kinds})
    table = read_frame(write(saved(getattr(frame, f"to_{form}"))))
    for kind in kinds:
        assert table[kind].dtype == kind.replace("float32", "float64")
        np.testing.assert_array_equal(table[kind], frame[kind])


def test_booleans_are_booleans_however_they_are_spelt(write):
    path = write("a,b,c\nTrue,true,true\nFALSE,,maybe\n")
    assert read_frame(path).columns == ([True, False], [True, None], ["true", "maybe"])
    assert read_frame(path, text_columns="a")["a"] == ["True", "FALSE"]


def visits(write, **columns):
    rows = len(next(iter(columns.values())))
    frame = pd.DataFrame(columns | {"visits": np.random.default_rng(0).poisson(20, rows)})
    return write(frame.to_csv(index=False))


DAYS = [str(day) for day in np.datetime64("2023-01-01") + np.arange(300)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"store": ["N"] * 300 + ["S"] * 300, "date": DAYS * 2}, "'store' parts the rows"),
        ({"store": ["N"] * 5 + ["S"] * 5}, "'store' parts the rows"),
        ({"store": ["N", "S"] * 300, "date": sorted(DAYS * 2)}, "'store' seems to name"),
        ({"store": [1] * 50 + [2] * 50, "date": DAYS[:50] * 2}, "goes back to a time"),
    ],
)
def test_several_series_are_not_read_as_one(write, block_bytes, columns, message):
    block_bytes(100)
    with pytest.raises(FileFormatError, match=message):
        read_numbers(path := visits(write, **columns))
    assert len(read_numbers(path, columns="visits")) == len(columns["store"])


@pytest.mark.parametrize(
    "columns",
    [
        {"store": ["N"] * 300, "date": DAYS},
        {"sky": ["dry"] * 250 + ["wet"] * 40 + ["dry"] * 10, "date": DAYS},
        {"date": sorted(DAYS[:100] * 3)},
        {"date": sorted(DAYS[:150] * 2), "time": ["06:00", "18:00"] * 150},
        {"month": ["Jan", "Feb", "Mar"] * 100},
    ],
)
def test_one_series_may_have_columns_that_repeat(write, block_bytes, columns):
    block_bytes(100)
    assert read_numbers(visits(write, **columns)).shape == (300,)
