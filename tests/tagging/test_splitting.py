import gzip
import io
import random
import re

import attrs
import pytest

from probmodels import Tagger, load, save
from probmodels.errors import InputError, InputTypeError
from probmodels.files import read_conllu


def treebank(*sentences):
    """``du=de+le`` is a multiword token, and ``a|b`` two words with no space between them."""
    lines = []
    for sentence in sentences:
        number = 1
        for token, joined, glued in re.findall(r"([^ |=]+)(?:=([^ |]+))?(\|?)", sentence):
            words = joined.split("+") if joined else [token]
            rows = [(f"{number}-{number + len(words) - 1}", token)] if joined else []
            for at, (name, word) in enumerate([*rows, *enumerate(words, number)]):
                misc = "SpaceAfter=No" if glued and not at else "_"
                lines.append(f"{name}\t{word}\t_\tX\t_\t_\t_\t_\t_\t{misc}")
            number += len(words)
        lines.append("")
    return list(read_conllu(io.BytesIO("\n".join(lines).encode())))


FRENCH = treebank(
    "Il boit l'|eau du=de+le puits|, dit|-il|.",
    "M. Roy va au=à+le lac aujourd'hui|, peut-être|.",
    "Qu'|a|-t-il vu des gens|, des amis des=de+les rois ?",
)
ENGLISH = treebank(
    "Mr. Li's=Li+'s well|-|known dog doesn't=does+n't bark|.",
    "We won't=will+not pay $|3.5 for a 15|-|year lease at 5 o'clock|, #sorry #no #way",
)
SPANISH = treebank("darlo=dar+lo verlo=ver+lo oírlo=oír+lo comer del=de+el pelo")


@pytest.mark.parametrize(
    ("sentences", "line", "words"),
    [
        (FRENCH, "Il boit l'eau du lac.", "Il boit l' eau de le lac ."),
        (FRENCH, "Du pain, DU vin, Au revoir", "De le pain , DE LE vin , À le revoir"),
        (
            FRENCH,
            "L’idée qu'il (aujourd'hui) « l'a ».",
            "L’ idée qu' il ( aujourd'hui ) « l' a » .",
        ),
        (FRENCH, "Mange-t-il, M. Roy? prend-il", "Mange -t-il , M. Roy ? prend -il"),
        (FRENCH, "des arcs-en-ciel don't", "des arcs-en-ciel don't"),
        (ENGLISH, '"We don\'t," (he said)...', '" We do n\'t , " ( he said ) ...'),
        (ENGLISH, "Mr. Wu’s e.g., 4.5 o'clock?!", "Mr. Wu ’s e.g. , 4.5 o'clock ?!"),
        (ENGLISH, "do n't 's :) ... http://a.b/c-d", "do n't 's :) ... http://a.b/c-d"),
        (ENGLISH, "I'd l'eau du #tag $7 -5 .5 C++", "I'd l'eau du #tag $ 7 -5 .5 C++"),
        (ENGLISH, "Won't DOESN'T far-off", "Will not DOES N'T far - off"),
        (SPANISH, "¿comerlo del suelo?", "¿ comer lo de el suelo ?"),
        (SPANISH, "मेरा नाम है। 👩‍👧", "मेरा नाम है । 👩‍👧"),
    ],
)
def test_a_line_is_split_as_the_training_data_was(sentences, line, words):
    assert Tagger.train(sentences).split(line) == words.split()


def test_plain_pairs_teach_elisions_by_their_words_alone():
    tagger = Tagger.train([[("l'", "D"), ("n't", "R"), ("", "X")]])
    assert tagger.split("l'eau isn't du") == ["l'", "eau", "is", "n't", "du"]


def test_what_is_learnt_adds_up_and_is_saved(tmp_path):
    whole = Tagger.train(FRENCH + ENGLISH + FRENCH)
    assert ("du", ("de", "le"), 2) in whole.counts.joins
    save(Tagger.train(ENGLISH + FRENCH), tmp_path / "m")
    assert load(tmp_path / "m").updated(FRENCH) == whole
    assert Tagger.train(FRENCH).merged(load(tmp_path / "m")) == whole


def test_no_character_is_lost_and_no_word_is_empty():
    tagger, rng = Tagger.train([*ENGLISH, [("l'", "D"), ("-il", "P")]]), random.Random(0)
    pieces = [*"'’-.,!?($#*=_ 3ßİé\u0301", "l'", "n't", "dog", "Li's", "-il"]
    lines = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(5000)]
    for line in [*lines, "(" * 100_000 + "a" + "'s" * 100_000]:
        words = tagger.split(line)
        assert all(words)
        assert "".join(words) == line.replace(" ", "")


def test_refusals():
    tagger = Tagger.train(FRENCH)
    with pytest.raises(InputTypeError, match="takes a string"):
        tagger.split(["du"])
    for join in ("du", ("de", ""), 1), ("du", ("de", "le"), 0), "du":
        with pytest.raises(InputError, match="joins"):
            attrs.evolve(tagger.counts, joins=(join,))


def test_the_english_web_treebanks_own_text(public_data):
    train, dev = (public_data / f"ewt/en_ewt-ud-{part}.conllu.gz" for part in ("train", "dev"))
    tagger = Tagger.train(read_conllu(train))
    lines = re.findall(r"(?m)^# text = (.*)", gzip.decompress(dev.read_bytes()).decode())
    pairs = zip(lines, read_conllu(dev), strict=True)
    assert sum(tagger.split(line) == [w for w, _ in words] for line, words in pairs) > 1800
