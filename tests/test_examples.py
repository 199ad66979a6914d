"""Each example runs from another folder, and what it prints is true."""

import itertools
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from probmodels.tokenizers import Words


@pytest.fixture
def printed(request, python, root, tmp_path):
    """Runs the example that the test is named for."""
    example = root / "examples" / f"{request.node.name.removeprefix('test_')}.py"
    return lambda *arguments: python(example, *arguments, TMPDIR=tmp_path, PYTHONUTF8=1).stdout


@pytest.fixture
def sample(root):
    """Training texts and labels, then test texts and labels."""
    return [
        (root / f"data/airline/{part}_{kind}.txt").read_text(encoding="utf-8").splitlines()
        for part in ("train", "test")
        for kind in ("data", "labels")
    ]


def numbers(text, pattern):
    """A row for each match, of the numbers that stand where the pattern has ``#``."""
    rows = re.findall(pattern.replace("#", r" *(-?[\d.]+)"), text, re.MULTILINE)
    assert rows, f"{pattern} is not in:\n{text}"
    return np.array(rows, float).reshape(len(rows), -1)


def peer(learner, texts, labels):
    return make_pipeline(CountVectorizer(analyzer=Words()), learner).fit(texts, labels)


def is_drawn(path):
    return len(np.unique(imread(path))) > 20


def test_every_example_has_a_test(root):
    assert [p.name for p in root.glob("examples/*.py") if f"test_{p.stem}" not in globals()] == []


def test_airline_sentiment(printed, sample):
    out, expected = printed(), peer(MultinomialNB(), *sample[:2])
    assert "synthetic sample" in out
    assert f"accuracy {expected.score(*sample[2:]):.2%} on 54 documents" in out
    tweet = re.search("^Thanks.*", out, re.MULTILINE)[0]
    ((negative, _, positive),) = expected.predict_proba([tweet])
    lead = math.log(positive / negative)
    assert (
        f"positive (probability {positive:.3f}) leads negative ({negative:.3f}) by {lead:.4f}"
        in out
    )
    assert re.search(r"share\nthanks ", out)


def test_classifying_loads_none_of_scipys_routines(python, root):
    # Numba imports the bare package, to look at its version.
    imported = python("-X", "importtime", root / "examples/airline_sentiment.py").stderr
    assert "probmodels.naive_bayes" in imported
    assert not re.search(r"scipy\.(special|sparse|optimize|linalg|stats)", imported)


def test_casino(printed):
    out = printed()
    assert numbers(out, "right die for #%").item() > 75  # Always saying "fair" gets two thirds.
    for source in "the casino's own", "from rolls and dice", "from rolls alone":
        assert_allclose(numbers(out, f"{source} # # # #"), [[1 / 6, 0.5, 0.95, 0.9]], atol=0.02)


def test_custom_semiring(printed):
    assert printed().splitlines() == [
        "Of 16 paths, [0 1 0 0] has the strongest weakest link: 0.30",
        "Compiled, unchanged, for long sequences: 0.30",
        "The most probable path is [0 1 0 0]",
    ]


def test_custom_smoother(printed, sample):
    out, labels = printed(), sample[1]
    names = "add one", "Witten-Bell", "square root"
    rows = np.vstack([numbers(out, f"{name} +accuracy #%, log loss #") for name in names])
    assert rows[:, 0].min() > 100 * max(map(labels.count, labels)) / len(labels) + 10
    assert rows[:, 1].max() < math.log(3)  # That of guessing evenly.
    assert len(set(rows[:, 1])) == 3


def test_custom_tokenizer(printed):
    assert printed().splitlines() == [
        "positive  The food was good",
        "negative  The food wasn't good",
        "positive  They are never late",
    ]


def test_custom_transitions(printed):
    out = printed()
    assert_allclose(numbers(out, "wakes with # and settles with #"), [[0.4, 0.1], [0.05, 0.5]], 0.1)
    assert_allclose(numbers(out, "an hour: # and #"), [[1, 8]], 0.05)
    ((fitted, loaded),) = numbers(out, "likelihood #, # when")
    assert fitted == loaded


def test_decoding(printed, root):
    out, hmm = printed(), json.loads((root / "data/weather.json").read_text())
    emission, week = hmm["emission"], ["walk", "walk", "shop", "read", "read", None, "walk"]
    paths = np.array(list(itertools.product(range(3), repeat=7)))
    chances = np.array(hmm["start"])[paths[:, 0]]
    chances *= np.array(hmm["transitions"])[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    for states, did in zip(paths.T, week, strict=True):
        if did:
            chances *= np.array(emission["probabilities"])[states, emission["symbols"].index(did)]
    assert f"log P(week) = {math.log(chances.sum()):.4f}" in out
    best = np.argsort(-chances)[:3]
    assert out.splitlines()[-3:] == [
        f"{math.log(chances[at]):.3f} {' '.join(hmm['states'][state] for state in paths[at])}"
        for at in best
    ]
    confidences = 100 * chances @ (paths == paths[best[0]]) / chances.sum()
    assert_allclose(numbers(out, " #%$").ravel(), confidences, atol=0.5)


def test_event_models(printed, sample):
    out, (texts, labels) = printed(), sample[:2]
    table = numbers(out, "^# # #$")
    training = [np.delete(column, np.s_[4::5]).tolist() for column in (texts, labels)]
    peers = [peer(learner, *training) for learner in (MultinomialNB(), BernoulliNB())]
    whole = [len(peers[0][0].vocabulary_), *(p.score(texts[4::5], labels[4::5]) for p in peers)]
    assert (len(table), table[0, 0]) == (10, 10)
    assert_allclose(table[-1], whole, atol=1e-4)
    assert is_drawn(out.split("The plot is in ")[1].strip())


def test_forced_alignment(printed):
    out = printed()
    (loss,), (best,) = numbers(out, "CTC loss #"), numbers(out, "log probability #")
    assert -1 < best < -loss < 0  # One alignment is less likely than all of them.
    heard = [run.span() for run in re.finditer(r"(\w)\1*", "--hh-eee-ll--lloooo-")]
    assert (numbers(out, "frames # to #") + np.array([0, 1])).tolist() == list(map(list, heard))


def test_gallery(printed):
    paths = list(map(Path, printed().splitlines()))
    assert [path.name for path in paths] == ["explanation.png", "regimes.png"]
    assert all(map(is_drawn, paths))


def test_genome_segments(printed, tmp_path):
    out = printed()
    rich, poor = (numbers(out, f"^generated\t#\t#\t{name}-rich\t#% GC") for name in ("GC", "AT"))
    assert_allclose(rich[:, 2], 58, atol=4)
    assert_allclose(poor[:, 2], 38, atol=4)
    starts, ends = np.sort(np.vstack([rich, poor])[:, :2], axis=0).T
    assert [*starts, 60_000] == [0, *ends]

    (tmp_path / "genome.fa").write_text(f">one\n{'ATTA' * 100}{'GCRG' * 50}{'GC' * 100}\n")
    assert printed(tmp_path / "genome.fa").splitlines()[1:] == [
        "one\t0\t400\tAT-rich\t0.0% GC",
        "one\t400\t800\tGC-rich\t100.0% GC",
    ]


def test_regimes(printed):
    out = printed()
    assert numbers(out, "^# # # +chosen")[0, 0] == 3
    regimes = numbers(out, "^regime .: # ± # W, #% of the time, about # steps")
    assert_allclose(regimes[:, :2], [[40, 5], [220, 30], [310, 50]], rtol=0.08)
    assert regimes[:, 2].sum() == pytest.approx(100, abs=1.5)
    assert_allclose(regimes[:, 3], [50, 50, 25], rtol=0.35)
    assert numbers(out, r"outage: \[# # # *\]").sum() == pytest.approx(1, abs=0.015)


def test_tagging(printed):
    out = printed()
    assert "from 48 sentences" in out
    (everything,), (known,), (unknown,) = (
        numbers(out, f"^{group} words # #") for group in ("all", "known", "unknown")
    )
    assert everything[0] == known[0] + unknown[0] == 109
    assert known[1] > 0.95 > unknown[1] > 0.5
    assert re.search(r"^painter +NOUN +NOUN", out, re.MULTILINE)
    assert "%  DET NOUN VERB PRON NOUN ADV PUNCT" in out.splitlines()[-3]
    first, second, third = numbers(out, "^#% ").ravel()
    assert 100 - second - third >= first > second >= third > 0


def test_loan_decisions(printed):
    text = printed()
    (plain, plain_area), (tuned, area) = numbers(text, "cost #, ROC area #")
    assert tuned < plain < 4000  # Refusing everyone would cost that.
    assert area > plain_area > 0.8
    [[answered, right]] = numbers(text, "answered #%, of which #%")
    assert answered > 30
    assert right == pytest.approx(95, abs=1.5)
    assert "Skipped: income, home" in text


def test_switching_regimes(printed):
    out = printed()
    for name, truth in (r"lag 1\[0\]", 0.6), (r"lag 1\[1\]", 0.9), ("variance", 0.25):
        ((value, error, low, high),) = numbers(out, f"rate: {name} # # # #")
        assert low < value < high
        assert abs(value - truth) < 3 * error < 0.1
    mean, low, high = numbers(out, "^ +[1-4] # # #$").T
    assert (low < mean).all()
    assert (np.diff(high - low) > 0).all()


def test_animal_tracks(printed):
    out = printed()
    assert_allclose(numbers(out, "dist_water #").ravel(), [-0.5, 1], atol=0.25)
    assert_allclose(numbers(out, r"step: mean\[.\] #").ravel(), [0.4, 3], rtol=0.1)
    assert numbers(out, "of # steps").ravel().tolist() == [600] * 4


def test_hamilton(printed):
    out = printed()
    assert_allclose(numbers(out, "growth # in recession, and #"), [[-0.5, 1.2]], atol=0.1)
    assert numbers(out, "for # of 796").item() / 796 == pytest.approx(2 / 7, abs=0.08)


@pytest.mark.parametrize(
    ("example", "arguments", "pattern", "published"),
    [
        (
            "hamilton",
            "rgnp.csv",
            "likelihood #\nMean growth # in .* and #",
            [-181.2634, -0.3588, 1.1635],
        ),
        ("animal_tracks", "elk.csv", "likelihood -1,#, AIC", [884.747]),
        ("switching_regimes", "fedfunds.csv fedfunds ogap inf", "likelihood #, AIC", [-229.2561]),
    ],
)
def test_published_fits(python, root, public_data, example, arguments, pattern, published):
    file, *columns = arguments.split()
    out = python(root / f"examples/{example}.py", public_data / "series" / file, *columns).stdout
    assert_allclose(numbers(out, pattern), [published], atol=1e-3)
