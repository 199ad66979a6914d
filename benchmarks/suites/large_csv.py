"""Training from 1 GB of CSV, and from the same table in Parquet, as whole processes.

The peer takes minutes and gigabytes. PROBMODELS_CSV_MEGABYTES sets another size.
"""

import csv
import json
import os
import pickle
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context
from pathlib import Path

from benchmarks.corpora import tweets
from benchmarks.harness import Row, public_data
from benchmarks.processes import PROBMODELS, finish

_TWEETS_TOGETHER = 200_000
_SCIKIT_LEARN = """
import pickle, sys
import pandas
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

table = pandas.read_csv(sys.argv[1], na_filter=False, dtype={"label": "category"})
model = make_pipeline(CountVectorizer(), MultinomialNB()).fit(table["text"], table["label"])
with open(sys.argv[2], "wb") as file:
    pickle.dump(model, file)
print(len(table))
"""


def run() -> Iterator[Row]:
    megabytes = int(os.environ.get("PROBMODELS_CSV_MEGABYTES", "1000"))
    small = public_data() / "airline/Tweets.csv"
    with tempfile.TemporaryDirectory() as folder:
        table, our_model, their_model = (Path(folder, n) for n in ("tweets.csv", "ours", "theirs"))
        with ProcessPoolExecutor(1, get_context("spawn")) as elsewhere:
            elsewhere.submit(_write, table, megabytes).result()
        finish([*PROBMODELS, "train", small, "-o", our_model])  # Compiles the kernels, if need be.
        ours = finish([*PROBMODELS, "train", table, "-o", our_model, "--json"])
        columnar = table.with_suffix(".parquet")
        parquet = finish([*PROBMODELS, "train", columnar, "-o", our_model, "--json"])
        if json.loads(parquet.output) != json.loads(ours.output):
            raise AssertionError("the two formats gave different models")
        theirs = finish([sys.executable, "-c", _SCIKIT_LEARN, table, their_model])
        documents = json.loads(ours.output)["documents"]
        if documents != int(theirs.output) or _agreement(our_model, their_model) < 0.95:
            raise AssertionError("the two models disagree")
        work = f"`probmodels train`, {table.stat().st_size / 1e6:,.0f} MB of CSV"
    peer = "pandas + scikit-learn"
    yield Row(f"{work}, {documents:,} tweets", ours.seconds, peer, theirs.seconds, floor=6)
    yield Row(
        f"{work}: peak memory", ours.megabytes, peer, theirs.megabytes, ceiling=400, unit="MB"
    )
    work = "`probmodels train`, the same table in Parquet"
    yield Row(work, parquet.seconds, "our CSV", ours.seconds, floor=1)
    yield Row(f"{work}: peak memory", parquet.megabytes, unit="MB")


def _write(path: Path, megabytes: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("text", "label"))
        for seed in count(1):
            writer.writerows(zip(*tweets(_TWEETS_TOGETHER, seed=seed), strict=True))
            if file.tell() >= megabytes * 1e6:
                break
    import pandas

    frame = pandas.read_csv(path, dtype=str, na_filter=False)
    frame.to_parquet(path.with_suffix(".parquet"))


def _agreement(our_model: Path, their_model: Path) -> float:
    """The share of equal predictions. The tokenizers differ a little, so it is not quite all."""
    from probmodels import NaiveBayes, load

    texts = tweets(5000).texts
    ours = load(our_model, NaiveBayes[str]).predict(texts)
    theirs = pickle.loads(their_model.read_bytes()).predict(texts).tolist()
    return sum(one == other for one, other in zip(ours, theirs, strict=True)) / len(texts)
