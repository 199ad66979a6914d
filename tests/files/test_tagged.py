import pytest

from probmodels.errors import FileFormatError, InputError
from probmodels.files import read_conllu, read_tagged

ANN = [[("Ann", "B-PER"), ("left", "O")], [("#", "O")]]


@pytest.mark.parametrize(
    "content",
    [
        "Ann\tB-PER\nleft\tO\n\n#\tO",
        "\ufeff\r\nAnn \t B-PER\t\r\nleft\tO\r\n\t\r\n \r\n#\tO\r\n\r\n",
        "-DOCSTART- -X- -X- O\n\nAnn NNP B-NP B-PER\nleft VBD B-VP O\n-DOCSTART- O\n# SYM O O\n",
        "# id = 1\n Ann   B-PER\nleft\tO\n\n# id 2\tdomain=en\n# O\n",
    ],
)
def test_columns_as_they_are_published(write, content):
    assert list(read_tagged(write(content))) == ANN


@pytest.mark.parametrize(
    "pairs",
    [
        [("Ann", "I-PER"), ("Bo", "B-PER"), ("Rome", "I-LOC")],
        [("New York", "B-LOC"), ("\u3000", "O"), ("#a=b", "O"), ('"', "O"), ("1", "O")],
        [("a", "NN"), ("b", "I-TL"), ("c", "O"), ("d", "VB"), ("e", "IN-TL")],
        [("a", "O"), ("b", "O"), ("c", "PER"), ("d", "E-mail")],
    ],
)
def test_words_and_tags_are_kept_as_they_are(write, pairs):
    assert list(read_tagged(write("\n".join(map("\t".join, pairs))))) == [pairs]


def test_other_columns(write):
    path = write("1\tAnn\tB-PER\t-\n2\tleft\tO\t-\n\n1\t#\tO\t-\n")
    assert list(read_tagged(path, word_column=2, tag_column=3)) == ANN
    with pytest.raises(FileFormatError, match="line 1: column 1 numbers the words"):
        list(read_tagged(path))
    for options in {"tag_column": 5}, {"word_column": 4}, {"tag_column": 0}, {"tags": "xpos"}:
        with pytest.raises(InputError, match="column"):
            list(read_tagged(path, **options))


def test_conllu_is_told_by_its_content(write, root):
    path = root / "data/tagging/train.conllu"
    assert list(read_tagged(write(path.read_bytes()))) == list(read_conllu(path))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tO\nNew York\n", "line 2: 'New York' does not have the 2 columns of line 1"),
        ("\na N O\n\nb O\n", "line 4: .* 3 columns of line 2"),
        ("a O\nNew York B-LOC\n", "line 2"),
        ("a,O\n", "line 1: 'a,O' is not a word and its tag"),
        ("a\tO\n\tO\n", "line 2: the word is empty"),
        ("mot nom\na B-X\nb O\n", "line 1: the tag 'nom' is malformed"),
        ("Word POS\na DET\n", "line 1: this is a header"),
        ("sentence\tword\tner_tag\n1\tThe\tDET\n", "line 1: this is a header"),
        ("1\tThe\tDET\n1\tdog\tNOUN\n2\tA\tDET\n", "column 1 numbers the words or sentences"),
        ("The/DET dog/NOUN\n", "line 1: this looks like word/TAG pairs"),
        *(
            (f"a B-X\n\nb O\nc {tag}\nd {tag}\ne O\n", f"line 4: the tag '{tag}' is malformed")
            for tag in ("B-", "I_X", "X", "0", "b-X", "Q-X", "I")
        ),
        ("-DOCSTART- O\n\n", "no sentences"),
        ("B-X\ta\nO\tb\n", "line 1: column 1 has tags such as B-PER"),
        ("a O -\nb B-X -\n", "line 1: column 2 has tags such as B-PER"),
        ('"a"\t"B-X"\n', "line 1: the tags are in quotes"),
        ("", "no sentences"),
    ],
)
def test_faults_are_refused_with_their_line(write, content, message):
    with pytest.raises(FileFormatError, match=message):
        list(read_tagged(write(content)))


@pytest.mark.parametrize("pair", [("word", "NOUN"), ("'s", "POS"), ("the", "NP/N"), ("a/b", "X")])
def test_a_first_word_may_be_a_little_like_a_slip(write, pair):
    assert list(read_tagged(write(" ".join(pair)))) == [[pair]]
