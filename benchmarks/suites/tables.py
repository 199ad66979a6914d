"""Classifying tables, and declining to answer: speed, Adult, penguins and CLINC150."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import attrs
import numpy as np
import pandas as pd
import polars as pl
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from benchmarks.harness import Row, compare, public_data, timed
from benchmarks.text_peers import timed_once
from probmodels import MixedNaiveBayes, tune
from probmodels.arrays import Floats
from probmodels.naive_bayes import tune_table

ROWS = 1_000_000
NUMBERS = [f"number {i}" for i in range(6)]
CATEGORIES = {f"category {size}": size for size in (2, 5, 12, 40, 300, 2000)}


def run() -> Iterator[Row]:
    yield from speed()
    yield from accuracy()
    yield from out_of_scope()


def speed() -> Iterator[Row]:
    """Training, and then the scores of the same rows. Both sides start from the same frame."""
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=ROWS)
    columns: dict[str, Any] = {name: rng.normal(truth * rng.random()) for name in NUMBERS}
    for name, size in CATEGORIES.items():
        words = np.array([f"value {code}" for code in range(size)], object)
        columns[name] = words[(rng.geometric(1 / size, ROWS) + truth) % size].tolist()
    frame = pd.DataFrame(columns)
    frames = {
        "pandas, strings": frame,
        "pandas, categories": frame.astype(dict.fromkeys(CATEGORIES, "category")),
        "polars, strings": pl.DataFrame(columns),
    }
    for form, table in frames.items():
        yield compare(
            f"train and score 1,000,000 rows of 12 columns ({form})",
            partial(_our_scores, table, truth),
            {"GaussianNB + CategoricalNB": partial(_their_scores, table, truth)},
            agree=partial(np.allclose, rtol=1e-9),
            floor=2,
        )
    seconds, tuning = timed_once(partial(tune_table, frame, truth))
    yield Row("tune, the same rows", seconds)
    row = frame.iloc[0].to_dict()
    yield Row("predict_one, the tuned model", timed(partial(tuning.model.predict_one, row))[0])


def _our_scores(table: Any, truth: Any) -> Floats:
    return MixedNaiveBayes.train(table, truth).log_scores(table)


def _their_scores(table: Any, truth: Any) -> Floats:
    """Categories that already have codes are spared the encoder."""
    numbers, categories = table[NUMBERS].to_numpy(), table[list(CATEGORIES)]
    if all(str(kind) == "category" for kind in categories.dtypes):
        codes = new_codes = np.column_stack([categories[name].cat.codes for name in CATEGORIES])
    else:
        codes = (encoder := OrdinalEncoder()).fit_transform(categories)
        new_codes = encoder.transform(categories)
    normal, counted = (
        GaussianNB(var_smoothing=0).fit(numbers, truth),
        CategoricalNB().fit(codes, truth),
    )
    scores: Floats = normal.predict_joint_log_proba(numbers) - counted.class_log_prior_
    scores += counted.predict_joint_log_proba(new_codes)
    return scores


def accuracy() -> Iterator[Row]:
    folder = public_data() / "tables"
    read = partial(pd.read_csv, header=None, comment="|", skipinitialspace=True, na_values="?")
    adult = [read(folder / f"adult-{part}.csv.gz").add_prefix("c") for part in ("train", "test")]
    penguins = pd.read_csv(folder / "penguins.csv")
    fifth = penguins.index % 5 == 4
    for name, (train, test), target, ceiling in (
        ("Adult", adult, "c14", 14.0),
        ("penguins", (penguins[~fifth], penguins[fifth]), "species", None),
    ):
        labels, new_labels = train.pop(target), test.pop(target).str.rstrip(".")
        seconds, tuning = timed(partial(tune_table, train, labels))
        result = tuning.model.evaluate(test, new_labels)
        plain = MixedNaiveBayes.train(train, labels).evaluate(test, new_labels)
        theirs = 100 * (1 - _logistic().fit(train, labels).score(test, new_labels))
        error = 100 * (1 - result.accuracy)
        yield Row(f"{name}: tune", seconds)
        yield Row(f"{name}: test error, untuned", 100 * (1 - plain.accuracy), unit="%")
        work = f"{name}: test error, tuned (logistic regression: {theirs:.3g} %)"
        yield Row(work, error, ceiling=ceiling, unit="%")
        yield Row(f"{name}: calibration error, tuned", result.calibration_error, unit="")


def _logistic() -> Any:
    encoded = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(encoded, LogisticRegression(max_iter=1000))


def out_of_scope() -> Iterator[Row]:
    """The threshold is set on the validation queries, which are all in scope.

    Doubling the temperature was chosen on the out-of-scope queries for training and validation.
    """
    [path] = (public_data() / "clinc").glob("*.json")
    parts = json.loads(path.read_text(encoding="utf-8"))
    train, validation, strange = (
        ([text for text, _ in parts[name]], [label for _, label in parts[name]])
        for name in ("train", "val", "oos_test")
    )
    tuned = tune(*train).model
    softened = attrs.evolve(tuned, temperature=2 * tuned.temperature)
    for name, model in ("as tuned", tuned), ("temperature doubled", softened):
        threshold = model.evaluate(*validation).threshold(coverage=0.9)
        answers = model.predict(strange[0], min_probability=threshold)
        answered = 100 * (1 - answers.count(None) / len(answers))
        work = f"clinc, {name}: out-of-scope queries answered at 90% coverage"
        yield Row(work, answered, ceiling=12.5 if model is tuned else None, unit="%")
