"""Whole processes, as a user starts them, once kernels are cached."""

import json
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, public_data
from benchmarks.processes import PROBMODELS, finish, quickest

_EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "airline_sentiment.py"
_SCIKIT_LEARN = """
import sys
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

def lines(name):
    with open(f"{sys.argv[1]}/{name}.txt", encoding="utf-8") as file:
        return [line.rstrip("\\n") for line in file]

words = CountVectorizer()
model = MultinomialNB().fit(words.fit_transform(lines("train_data")), lines("train_labels"))
print(f"{model.score(words.transform(lines('test_data')), lines('test_labels')):.2%}")
"""


def run() -> Iterator[Row]:
    yield Row("`probmodels --help`", quickest([*PROBMODELS, "--help"], 5).seconds, ceiling=0.3)

    data = public_data()
    ours = quickest([sys.executable, _EXAMPLE, data / "airline"])
    theirs = quickest([sys.executable, "-c", _SCIKIT_LEARN, data / "airline"])
    # The tokenizers differ a little, so the answers cannot be equal.
    if not 0 <= _accuracy(ours.output) - _accuracy(theirs.output) < 1:
        raise AssertionError(f"the accuracies disagree: {ours.output!r}, {theirs.output!r}")
    work = "The airline example: 7,320 tweets to train on, and as many to test"
    yield Row(work, ours.seconds, "scikit-learn", theirs.seconds, floor=1, ceiling=1)

    genome, treebank = data / "lambda/lambda_virus.fa", data / "ewt/en_ewt-ud-dev.conllu.gz"
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        jobs: list[tuple[str, str, list[str | Path]]] = [
            ("train", "14,640 tweets in CSV", [data / "airline/Tweets.csv", "-o", model]),
            ("predict", "7,320 tweets", [model, data / "airline/test_data.txt"]),
            ("hmm fit", "48,502 bases, 2 states", [genome, "--states", "2", "-o", model]),
            ("hmm decode", "48,502 bases", [model, genome]),
            ("tagger train", "2,001 sentences", [treebank, "-o", model]),
            ("tagger evaluate", "2,001 sentences", [model, treebank]),
        ]
        for command, size, arguments in jobs:
            finished = quickest([*PROBMODELS, *command.split(), *arguments], 2)
            yield Row(f"`probmodels {command}`, {size}", finished.seconds)
        yield from _tables(data, model)
        yield from _long_tables(Path(folder), model)


def _tables(data: Path, model: Path) -> Iterator[Row]:
    jobs = (
        ("hmm fit", "hmm evaluate", "occupancy/data{}.txt", "training", "--state-column=Occupancy"),
        ("train --tune", "evaluate", "tables/adult-{}.csv.gz", "train", "--label-column=15"),
    )
    for (fit, evaluate, name, part, option), least in zip(jobs, (0.977, 0.86), strict=True):
        train, test = (data / name.format(each) for each in (part, "test"))
        trained = quickest([*PROBMODELS, *fit.split(), train, option, "-o", model], 1)
        tested = quickest([*PROBMODELS, *evaluate.split(), model, test, option, "--json"], 1)
        if (accuracy := json.loads(tested.output)["accuracy"]) < least:
            raise AssertionError(f"{test.name}: the accuracy is {accuracy:.2%}")
        work = f"`probmodels {fit}` and `{evaluate}`, {test.name}: accuracy {accuracy:.2%}"
        yield Row(work, trained.seconds + tested.seconds)


def _long_tables(folder: Path, model: Path) -> Iterator[Row]:
    """Subjects are interleaved, and the newest rows are first."""
    table, levels = folder / "long.csv", [random.Random(n).gauss(0, 1) for n in range(997)]
    options: list[str | Path] = [table, "--sequence-column=id", "--time-column=t", "--json"]
    for groups in 10, 1_000, 10_000:
        with table.open("w", encoding="utf-8") as file:
            file.write("id,t,level\n")
            for t in range(1_000, 0, -1):
                file.writelines(f"{n},{t},{levels[n * t % 997]:.3f}\n" for n in range(groups))
        if groups == 10:
            finish([*PROBMODELS, "hmm", "fit", *options, "--states=2", "-o", model])
            finish([*PROBMODELS, "hmm", "score", model, *options])
            continue
        scored = finish([*PROBMODELS, "hmm", "score", model, *options])
        if [each["steps"] for each in json.loads(scored.output)["sequences"]] != [1_000] * groups:
            raise AssertionError("the sequences are not those that were written")
        work = f"`probmodels hmm score`, {1_000 * groups:,} rows of CSV in {groups:,} groups"
        yield Row(work, scored.seconds)
        yield Row(f"{work}: peak memory", scored.megabytes, unit="MB")


def _accuracy(output: str) -> float:
    return float(re.findall(r"(\d+\.\d+)%", output)[0])
