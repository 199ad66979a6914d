"""``tune``'s default search against a tuned linear SVM, and its decisions, on the public sets.

Only training texts choose and calibrate. Errors and shortfalls are shown, so lower is better.
"""

import gzip
import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks.corpora import NAMES, Split, labelled
from benchmarks.harness import Row, public_data
from benchmarks.text_peers import accuracy, ready
from probmodels import MultiLabelNaiveBayes, NaiveBayes, tune

Answer = TypeVar("Answer")

SVM = "tuned SVM"
FALSE_ALARM = 20


def run() -> Iterator[Row]:
    texts, labels, _, _ = labelled("sms")
    ready(tune(texts[:500], labels[:500]).model)  # Loads the kernels.
    yield from against_the_svm()
    yield rare_label()
    yield from costly_false_alarms()
    yield from several_labels()


def against_the_svm() -> Iterator[Row]:
    leads = []
    for name in (*NAMES, "clinc"):
        texts, labels, new_texts, new_labels = intents() if name == "clinc" else labelled(name)
        ours, model = cpu_timed(partial(tuned, texts, labels))
        theirs, svm = cpu_timed(partial(tuned_svm, texts, labels))
        yield Row(f"{name}: tune", ours, f"{SVM}, vectorized once", theirs, floor=2)
        result = model.evaluate(new_texts, new_labels)
        error = 100 * (1 - result.accuracy)
        peer = 100 * (1 - accuracy(svm.predict(new_texts), new_labels))
        leads.append(peer - error)
        yield Row(f"{name}: test error", error, SVM, peer, ceiling=peer + 0.3, unit="%")
        yield Row(f"{name}: calibration error", result.calibration_error, ceiling=0.04, unit="")
    yield Row("median test error, less the SVM's", -np.median(leads), ceiling=-0.5, unit="points")


def tuned(texts: list[str], labels: list[str]) -> NaiveBayes[str]:
    return ready(tune(texts, labels).model)


def tuned_svm(texts: list[str], labels: list[str]) -> Any:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    parts = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    search = GridSearchCV(LinearSVC(random_state=0), {"C": [0.1, 0.3, 1]}, cv=3)
    return make_pipeline(make_union(words, parts), search).fit(texts, labels)


def rare_label() -> Row:
    texts, labels, new_texts, new_labels = labelled("thai")
    model = tune(texts, np.equal(labels, "q"), metric="macro_f1").model
    f1 = f1_score(np.equal(new_labels, "q"), model.predict(new_texts))
    return Row("thai, questions against the rest: 1 - F1", 1 - f1, ceiling=0.59, unit="")


def costly_false_alarms() -> Iterator[Row]:
    texts, labels, new_texts, new_labels = labelled("sms")
    for seed in range(3):
        model = tune(texts, labels, costs={("ham", "spam"): FALSE_ALARM}, seed=seed).model
        (_, false_alarms), (misses, _) = model.evaluate(new_texts, new_labels).confusion.tolist()
        work = f"sms, seed {seed}: total cost, at {FALSE_ALARM} a false alarm"
        yield Row(work, FALSE_ALARM * false_alarms + misses, ceiling=30, unit="")


def several_labels() -> Iterator[Row]:
    (texts, tags), (new_texts, new_tags) = articles("train"), articles("test")

    def tagger() -> MultiLabelNaiveBayes[str]:
        model = tune(texts, tags, multilabel=True).model
        model.predict(["text"])
        return model

    seconds, model = cpu_timed(tagger)
    yield Row(f"reuters, {len(model.labels)} tags: tune", seconds, ceiling=10)
    result, marks = model.evaluate(new_texts, new_tags), MultiLabelBinarizer().fit(tags).transform
    for average, f1, least in ("micro", result.micro_f1, 88.1), ("macro", result.macro_f1, 49):
        wanted = f1_score(marks(new_tags), marks(model.predict(new_texts)), average=average)
        np.testing.assert_allclose(f1, wanted)
        yield Row(f"reuters: 100 - {average} F1", 100 - 100 * f1, ceiling=100 - least, unit="%")


def intents() -> Split:
    parts = json.loads((public_data() / "clinc" / "data_full.json").read_text(encoding="utf-8"))
    return Split(*([pair[i] for pair in parts[name]] for name in ("train", "test") for i in (0, 1)))


def articles(part: str) -> tuple[list[str], list[list[str]]]:
    with gzip.open(public_data() / "reuters" / f"{part}.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    return [row["text"] for row in rows], [row["labels"] for row in rows]


def cpu_timed(call: Callable[[], Answer]) -> tuple[float, Answer]:
    """The best of up to three calls, stopping once four seconds are spent."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 4:
        start = time.process_time()
        answer = call()
        times.append(time.process_time() - start)
    return min(times), answer
