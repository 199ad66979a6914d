import attrs
import numpy as np
import pytest

from probmodels import Tagger
from probmodels.errors import ProbModelsError
from probmodels.smoothers import WittenBell
from probmodels.tokenizers import Vocabulary

GOOD = [("a", "X"), ("b", "Y")]


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ([], "no training words"),
        ([[], []], "no training words"),
        ("a b", "single string"),
        (["a b"], r"sentences\[0\] is 'a b'"),
        (GOOD, r"sentences\[0\]\[0\] is 'a' \(str\), not a pair"),
        ([GOOD, ["to", "be"]], r"sentences\[1\]\[0\] is 'to' \(str\), not a pair"),
        ([GOOD, [("a", "X", "extra")]], "not a pair"),
        ([GOOD, None], r"sentences\[1\] must be iterable"),
        ([GOOD, [], [("a", "X"), (None, "X")]], r"sentences\[2\]\[1\] has None"),
        ([GOOD] * 40_000 + [[("a", None)]], r"tag of sentences\[40000\]\[0\] is missing"),
        ([[("a", float("nan"))]], "is missing"),
        ([[("a", ["X"])]], "a tag is one value"),
        ([[("a", 1), ("b", True)]], "different types"),
        ([[("NOUN", f"word{n}") for n in range(5000)]], "in that order"),
    ],
)
def test_bad_training_data(sentences, message):
    with pytest.raises(ProbModelsError, match=message):
        Tagger.train(sentences)


@pytest.mark.parametrize("smoother", [WittenBell, "laplace", lambda counts: counts])
def test_bad_smoothers(smoother):
    with pytest.raises(ProbModelsError, match="smoother"):
        Tagger.train([GOOD] * 2, smoother=smoother)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.tag("the dog"), "a sentence is a list"),
        (lambda t: t.tag(["the", None]), r"words\[1\] has None"),
        (lambda t: t.tag([b"the"]), r"words\[0\] has b'the'"),
        (lambda t: t.tag([["the", "dog"]]), r"words\[0\]"),
        (lambda t: t.tag_many(["the", "dog"]), r"sentences\[0\] is 'the'"),
        (lambda t: t.tag_many([["the"]] * 3000 + [["a", 3]]), r"sentences\[3000\]\[1\] has 3"),
        (lambda t: t.tag_many([["the"]], workers=0), "workers"),
        (lambda t: t.best_taggings(["the"], 0), "k must be"),
        (lambda t: t.evaluate([[]]), "no words"),
        (lambda t: t.evaluate([[("the", "DT")]]), "none of these tags, such as 'DT'"),
        (lambda t: t.merged("other"), "merges with a Tagger"),
        (lambda t: Tagger([GOOD]), "Tagger.train"),
    ],
)
def test_bad_calls(tagger, call, message):
    with pytest.raises(ProbModelsError, match=message):
        call(tagger)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tags": ("X",)}, "out of range"),
        ({"tags": ("Y", "X")}, "in order"),
        ({"tags": ("X", "X")}, "distinct"),
        ({"tags": ("X", None)}, "missing"),
        ({"tags": ("X", "Y", "Z")}, "tag 2 is in none"),
        ({"tags": "XY"}, "tuple"),
        ({"vocabulary": ("a", "b")}, "Vocabulary"),
        ({"vocabulary": Vocabulary(["a"])}, "out of range"),
        ({"vocabulary": Vocabulary(["a", "b", "c"])}, "word 2 is in none"),
        ({"windows": [[0, 2, 0, 1], [1, 0, 2, 2]]}, r"windows\[1, 2\] is 2"),
        ({"windows": [[0, -1, 0, 1], [1, 0, 1, 2]]}, r"windows\[0, 1\] is -1"),
        ({"windows": [[0, 2, 0, 1], [1]]}, "whole numbers"),
        ({"windows": np.zeros((2, 3), int)}, "shape"),
        ({"windows": np.zeros((2, 4))}, "whole numbers"),
        ({"occurrences": [1, 0]}, r"occurrences\[1\] is 0"),
        ({"occurrences": [2**62, 2**62]}, "at most"),
        ({"occurrences": 1}, "shape"),
    ],
)
def test_damaged_counts(changes, message):
    with pytest.raises(ProbModelsError, match=message):
        attrs.evolve(Tagger.train([GOOD]).counts, **changes)


@pytest.mark.parametrize("seed", range(10))
def test_any_counts_that_are_accepted_can_tag(tagger, seed):
    rng = np.random.default_rng(seed)
    windows = tagger.counts.windows.copy()
    windows[:, [1, 3]] = rng.integers(0, 1 + seed, (len(windows), 2))
    occurrences = 2 ** rng.integers(0, 44, len(windows))
    other = Tagger(attrs.evolve(tagger.counts, windows=windows, occurrences=occurrences))
    assert other.posteriors(["The", "zebra", "jumped"]).sum(axis=1) == pytest.approx([1, 1, 1])
