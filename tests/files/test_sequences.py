import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from probmodels.errors import FileFormatError
from probmodels.files import (
    FastaRecord,
    read_conllu,
    read_fasta,
    read_numbers,
    read_symbols,
    stream_numbers,
)

NAN = np.nan
PAIRS = [[1.5, 2], [-3, 4], [5, 6]]


def word(number, form, upos="X", xpos="FW"):
    return f"{number}\t{form}\t_\t{upos}\t{xpos}\t_\t_\t_\t_\t_\n"


def test_conllu_gives_words_and_not_ranges_or_empty_nodes(write):
    first = "# text\n" + word("1-2", "don't", "_") + word(1, "do", "AUX") + word(2, "n't")
    path = write(first + word(2.1, "gone") + "\n\n" + word(1, "#") + word(1, "10 000", "NUM", "CD"))
    expected = [[("do", "AUX"), ("n't", "X")], [("#", "X")], [("10 000", "NUM")]]
    assert list(read_conllu(path)) == expected
    assert list(read_conllu(path, tags="xpos"))[-1] == [("10 000", "CD")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (word(1, "a") + word(3, "b"), "line 2: word 2 should come next"),
        (word(1, "a").replace("\t", " "), "line 1: .*10 fields between tabs"),
        (word(1, "a", "_"), "line 1: 'a' has no UPOS tag"),
        (word(1, ""), "line 1: the word is empty"),
        ("# only this\n", "no sentences"),
    ],
)
def test_faulty_conllu_is_refused(write, content, message):
    with pytest.raises(FileFormatError, match=message):
        list(read_conllu(write(content)))


@pytest.mark.parametrize("size", [1, 7, 20, 1000])
def test_fasta_records_are_whole_wherever_blocks_end(write, block_bytes, size):
    block_bytes(size)
    content = "\n>a one > two\r\nACgt\n; note\n\nnn AC\n>empty\n> é\nM*-\n"
    assert list(read_fasta(write(content))) == [
        FastaRecord("a", "one > two", "ACGTNNAC"),
        FastaRecord("empty", "", ""),
        FastaRecord("é", "", "M*-"),
    ]
    with pytest.raises(FileFormatError, match="line 11: '7' is not a sequence letter"):
        list(read_fasta(write(content + "AC\nA7")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\nACGT\n", "line 2: a FASTA record begins with a >name"),
        (">a\nAC\n>\nAC", "line 3: the record has no name"),
        (">a\nAC>b\nAC", "line 2: '>' is not"),
        ("", "no FASTA records"),
    ],
)
def test_faulty_fasta_is_refused(write, content, message):
    with pytest.raises(FileFormatError, match=message):
        list(read_fasta(write(content)))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1 2 3 \n", [1, 2, 3]),
        ("1, 2,NA,3", [1, 2, NAN, 3]),
        ("7", [7]),
        ("1\n2\n3\n\n", [1, 2, 3]),
        ("NaN\n2\nn/a\n", [NAN, 2, NAN]),
        ('x\n1\n""\n3\n', [1, NAN, 3]),
        ("Rainfall\nmm\n1\n2\n", [1, 2]),
        ("Rainfall\n\nmm\n1\n2\n", [1, 2]),
        ("1.5,2\n-3,4\n\n5,6\n", PAIRS),
        ("  1.5   2\n-3 4\n5\t6\n", PAIRS),
        ("# a b\n1.5 2\n-3 4\n5 6\n", PAIRS),
        ("a;b\n1,5;2\n−3;4\n5;6\n;\n", PAIRS),
        ("Title,,\n\ndate,a,b\n2020-01-01,1.5,2\n2020-01-02,-3,4\n2020-01-03,5,6\n", PAIRS),
        (",a,notes,b\n0,1.5,,2\n1,-3,,4\n2,5,,6\n", PAIRS),
        ("Year,a,b\n1990,1.5,2\n1991,-3,4\n1992,5,6\n", PAIRS),
        (",0,1\n0,1.5,2\n1,-3,4\n2,5,6\n", PAIRS),
        ("month,2020,2021\nJan,1.5,2\nFeb,-3,4\nMar,5,6\n", PAIRS),
        ("time,b\n1.5,2\n-3,4\n5,6\n", PAIRS),
        ("0\n1\n0\n1\n2\n", [0, 1, 0, 1, 2]),
        ("1990\n1991\n1992\n", [1990, 1991, 1992]),
        ("% wet\n1\n2\n", [1, 2]),
        ("day,a\n1,\n2,4\n3,\n", [NAN, 4, NAN]),
    ],
)
def test_numbers_as_people_save_them(write, content, expected):
    np.testing.assert_array_equal(
        read_numbers(write(content)), np.array(expected, float), strict=True
    )


def test_numeric_columns_and_the_decimal_mark_can_be_given(write):
    path = write("t,a,b\n1,2,3\n4,5,6\n")
    assert read_numbers(path, columns=["B", 1]).tolist() == [[3, 1], [6, 4]]
    assert read_numbers(write("0\n1.5\n", "one"), header=True).tolist() == [1.5]
    assert read_numbers(write("0\n" + "1.5\n" * 9, "one"), header=False)[0] == 0
    assert read_numbers(path, columns=2).tolist() == [2, 5]
    assert read_numbers(write("1,234\n2,5\n"), decimal=",").tolist() == [1.234, 2.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\n1\n\n2\n", "line 3: the row is empty"),
        ("a,b\n1,2\n,\n3,4\n", "line 3: the row is empty"),
        ("Rainfall\nbroken\n1\n2\n", "line 2: 'broken' is not a finite number"),
        ("0,1\n1.5,2.0\n3.0,4.5\n", "line 1: cannot tell whether this row names the columns"),
        ("a\n1\ninf\n", "line 3: 'inf' is not"),
        ("a\n1\n2²\n", "line 3: '2²' is not"),
        ("a\nabout 1\n2\n3\n", "line 2: 'about 1' is not"),
        ("a;b\n1,234;1\n2,345;2\n", "line 2: '1,234' .*--decimal"),
        ("a\n1,5\n2,5\n", "line 2: '1,5'"),
        ("a,b\n$1,1\n$2,2\n", r"line 2: '\$1' is not"),
        ("n,a\nx,1\ny,2\nTotal,3\n", "line 4: this row is a summary"),
        ("1 2 3\n4 5 6\n7 8\n", "line 3: .* has 2 field"),
        ("a,b\n" + "1,\n" * 300 + "1,2\n", "column 2 starts empty"),
        ("1990,5.5\n1991,3\n1992,4\n", "whether column 1 is a measurement.*--column"),
        ("Wert;Jahr\n5;1990\n3;1991\n4;1992\n", "whether column 2 is a measurement"),
        ("".join(f"{1990 + n // 12},{n % 5}\n" for n in range(30)), "whether column 1"),
        ("".join(f"{n / 10},{n % 5}\n" for n in range(30)), "whether column 1"),
        ("1O.5\n2\n3\n", "line 1: cannot tell whether '1O.5' is a column's name"),
        ("#DIV/0!\n2\n3\n", "line 1: cannot tell"),
        ("-\n2\n3\n", "line 1: cannot tell"),
        ("flow\n" + "2.5\n3\n" * 4 + "22\n", "line 10: this row is a summary"),
        ("a,b\nx,y\n", "no column of numbers"),
    ],
    ids=lambda value: value[:30],
)
def test_doubtful_numbers_are_refused(write, content, message):
    with pytest.raises(FileFormatError, match=message):
        read_numbers(write(content))


@given(
    arrays(
        float,
        st.tuples(st.integers(2, 9), st.integers(1, 4)),
        elements=st.floats(allow_infinity=False),
    ),
    st.sampled_from([" ", ",", ";", "\t"]),
)
def test_what_numpy_writes_is_read_to_the_bit(values, delimiter):
    values[-1] = 1.0
    file = io.BytesIO()
    np.savetxt(file, values, delimiter=delimiter)
    file.seek(0)
    np.testing.assert_array_equal(read_numbers(file), values.squeeze(), strict=True)


def test_numbers_stream_in_pieces(write, block_bytes):
    block_bytes(64)
    pieces = list(stream_numbers(write("a\n" + "".join(f"{n}\n" for n in range(500)))))
    assert len(pieces) > 10
    assert np.concatenate(pieces).tolist() == list(range(500))
    with pytest.raises(FileFormatError, match="line 501: this row is a summary"):
        read_numbers(write("".join(f"{n}\n" for n in [*range(500), sum(range(500))])))


@pytest.mark.parametrize(
    ("content", "letters", "expected"),
    [
        ("up down\n\nup, up,down,,\nup\n", False, [["up", "down"], ["up", "up", "down"], ["up"]]),
        ("up\ndown\n\n \nup\n", False, [["up", "down"], ["up"]]),
        ("HT T\nH,H\n", True, ["HTT", "HH"]),
        ("caf\u00e9 cafe\u0301", False, [["caf\u00e9"] * 2]),
        ("\u00e9e\u0301", True, ["\u00e9\u00e9"]),
        ("H\nT\n\nH\n", True, ["HT", "H"]),
    ],
)
def test_symbols_run_along_lines_or_down_one_column(write, content, letters, expected):
    assert read_symbols(write(content), letters=letters) == expected


@pytest.mark.parametrize(
    ("content", "message"), [("a b\na,,b", "line 2: .*left out"), ("\n", "no symbols")]
)
def test_faulty_symbols_are_refused(write, content, message):
    with pytest.raises(FileFormatError, match=message):
        read_symbols(write(content))
