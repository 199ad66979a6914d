import itertools
import math
import random
import re

import numpy as np
import pytest
from seqeval.metrics import classification_report
from seqeval.metrics.sequence_labeling import get_entities

from probmodels import Tagger, load, save
from probmodels.errors import InputError
from probmodels.files import read_tagged
from probmodels.tagging import TagCounts, lexicon

LEGAL = {
    "BIO": r"(O |B-(\w) (I-\2 )*)*",
    "IOB1": r"(O |I-(\w) ([IB]-\2 )*)*",
    "BIOES": r"(O |S-\w |B-(\w) (I-\2 )*E-\2 )*",
}


def is_legal(tags, scheme):
    # Each span is taken whole, so that the match cannot backtrack for long.
    return re.fullmatch(LEGAL[scheme].replace(")*", ")*+"), "".join(f"{tag} " for tag in tags))


def corpus(scheme, seed=0, types="XYZ"):
    """Each tag has words of its own, so that jumbled words ask for illegal sequences."""
    rng, sentences = random.Random(seed), []
    for _ in range(300):
        tags = []
        for kind in rng.choices(["", *types], [len(types)] + [1] * len(types), k=4):
            roles = "B" + "I" * rng.randrange(3)
            if scheme == "BIOES":
                roles = "S" if roles == "B" else roles[:-1] + "E"
            if scheme == "IOB1" and not (tags and tags[-1][2:] == kind):
                roles = "I" + roles[1:]
            tags += [f"{role}-{kind}" for role in roles] if kind else ["O"]
        sentences.append([(f"{tag}{rng.randrange(3)}{tag}", tag) for tag in tags])
    return sentences


def jumbled(tagger, count):
    rng, words = random.Random(1), [*tagger.vocabulary, "new", "I-X9I-X"]
    return [rng.choices(words, k=rng.randrange(6)) for _ in range(count)]


@pytest.mark.parametrize("scheme", LEGAL)
def test_every_call_gives_legal_tags(scheme):
    slip = [("B-X0B-X", "B-X"), ("I-Y0I-Y", "I-Y"), ("O0O", "O"), ("B-Z0B-Z", "B-Z")]
    tagger = Tagger.train([*corpus(scheme), slip])
    assert tagger.scheme == scheme
    sentences = jumbled(tagger, 150)
    unruly = Tagger(tagger.counts).tag_many(sentences)
    assert not all(is_legal(tags, scheme) for tags in unruly)
    confident = tagger.tag_with_confidence_many(sentences)
    for words, tags, pairs in zip(sentences, tagger.tag_many(sentences), confident, strict=True):
        assert is_legal(tags, scheme)
        assert tags == tagger.tag(words) == [tag for tag, _ in pairs]
        taggings = tagger.best_taggings(words, 20)
        assert all(is_legal(each, scheme) and math.isfinite(log) for each, log in taggings)
        table = tagger.posteriors(words)
        assert table.sum(axis=1) == pytest.approx(1)
        chosen = [row[tagger.tags.index(tag)] for row, tag in zip(table, tags, strict=True)]
        assert chosen == pytest.approx([confidence for _, confidence in pairs])
        if len(words) == 1:
            assert all(is_legal([tag], scheme) for tag in np.array(tagger.tags)[table[0] > 0])


@pytest.mark.parametrize("scheme", LEGAL)
def test_shortlists_that_are_cut_keep_a_legal_path(scheme, monkeypatch):
    tagger = Tagger.train(corpus(scheme, types="ABCDEFGHJK"))
    monkeypatch.setattr(lexicon, "_MOST_ARCS", 0)
    words = [word for sentence in jumbled(tagger, 300) for word in sentence]
    assert is_legal(tagger.tag(words), scheme)


def test_spans_of_any_tags_are_seqevals():
    tagger = Tagger.train(corpus("BIOES", types="XY"))
    for length in range(5):
        for tags in itertools.product(tagger.tags, repeat=length):
            assert tagger.spans_of(tags) == [(k, a, b + 1) for k, a, b in get_entities([*tags])]
    assert tagger.spans(["O0O", "B-X0B-X", "E-X1E-X"]) == [("X", 1, 3)]
    with pytest.raises(InputError, match="'B-Q' is not one of"):
        tagger.spans_of(["B-Q"])


def assert_seqevals_scores(tagger, sentences):
    truth = [[tag for _, tag in pairs] for pairs in sentences]
    tagged = tagger.tag_many([word for word, _ in pairs] for pairs in sentences)
    report = classification_report(truth, tagged, output_dict=True, zero_division=0)
    expected = {name: pytest.approx([*row.values()]) for name, row in report.items()}
    found = tagger.evaluate(sentences, workers=2)
    support = sum(score.support for score in found.span_scores.values())
    assert [found.span_precision, found.span_recall, found.span_f1, support] == expected[
        "micro avg"
    ]
    assert {k: [s.precision, s.recall, s.f1, s.support] for k, s in found.span_scores.items()} == {
        name: row for name, row in expected.items() if not name.endswith(" avg")
    }
    return found, tagged


@pytest.mark.parametrize("scheme", LEGAL)
def test_evaluation_is_seqevals(scheme):
    tagger, rng = Tagger.train(corpus(scheme)), random.Random(2)
    sentences = [*corpus(scheme, 1), [], *corpus(scheme, 2, "XYW"), *corpus("BIOES", 3)]
    for sentence in sentences[::3]:
        rng.shuffle(sentence)
    evaluation, _ = assert_seqevals_scores(tagger, sentences)
    assert str(evaluation).splitlines()[1].startswith("all types")
    assert tagger.evaluate([[("O0O", "O")]]).span_f1 == 0
    with pytest.raises(InputError, match=r"tag of sentences\[1\]\[0\] is 'B_X'"):
        tagger.evaluate([[("a", "O")], [("b", "B_X")]])


@pytest.mark.parametrize(
    "tags", [["NOUN", "O", "I"], ["B", "I", "N"], ["I", "O"], ["B-X", "V"], ["S-G", "U-K"], [0, 1]]
)
def test_tags_that_only_look_alike_are_plain(tags):
    sentences = [[(f"w{tag}", tag) for tag in order] for order in itertools.permutations(tags)]
    tagger = Tagger.train(sentences)
    assert tagger == Tagger(TagCounts.of(sentences))
    assert tagger.evaluate(sentences).span_f1 is None
    with pytest.raises(InputError, match="spans need tags such as"):
        tagger.spans(["w"])


@pytest.mark.parametrize(
    ("tags", "scheme", "spans"),
    [
        ("B I O B", "BIO", [("", 0, 2), ("", 3, 4)]),
        ("B-a-b L-a-b O U-c", "BIOES", [("a-b", 0, 2), ("c", 3, 4)]),
        ("B-N M-N E-N S-V", "BIOES", [("N", 0, 3), ("V", 3, 4)]),
        ("I-X I-X O I-Y", "IOB1", [("X", 0, 2), ("Y", 3, 4)]),
        ("I-X E-X O E-X", None, [("X", 0, 2), ("X", 3, 4)]),
        ("B-X E-X B-Y E-Y", None, [("X", 0, 2), ("Y", 2, 4)]),
    ],
)
def test_other_spellings_of_spans(tags, scheme, spans):
    tagger = Tagger.train([list(zip("abcd", tags.split(), strict=True))] * 20)
    assert (tagger.scheme, tagger.spans(list("abcd"))) == (scheme, spans)
    assert len(tagger.tag(["b"])) == 1


def test_the_scheme_is_saved_and_found_again_after_an_update(tmp_path):
    first, second = corpus("IOB1")[:20], corpus("BIO")
    save(Tagger.train(first), tmp_path / "m")
    tagger = load(tmp_path / "m")
    assert (tagger.scheme, tagger.updated(second).scheme) == ("IOB1", "BIO")
    assert tagger.merged(Tagger.train(second)) == Tagger.train(first + second)
    with pytest.raises(InputError, match="do not follow"):
        Tagger(tagger.counts, scheme="BIOES")


def test_a_name_seen_only_inside_an_entity_can_open_one():
    names = [[("met", "O"), (first, "B-P"), (last, "I-P")] for first, last in ("aw", "bx", "cy")]
    others = [[("met", "O"), (word, "O")] for word in "mnopqrs"]
    assert Tagger.train(names + others).spans(["met", "w"]) == [("P", 1, 2)]


def test_wnut(public_data):
    tagger = Tagger.train(read_tagged(public_data / "wnut/train.conll"))
    test = list(read_tagged(public_data / "wnut/test.conll"))
    assert (tagger.counts.sentences, tagger.counts.words, len(test)) == (3394, 62_730, 1287)
    evaluation, tagged = assert_seqevals_scores(tagger, test)
    assert evaluation.span_f1 >= 0.187
    pairs = [pair for tags in tagged for pair in itertools.pairwise(["O", *tags])]
    assert [(a, b) for a, b in pairs if b[0] == "I" and a[1:] != b[1:]] == []
