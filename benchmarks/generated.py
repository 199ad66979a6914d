"""Made-up tables, texts and models at any scale. Each is made, or written, when first asked for."""

from collections.abc import Hashable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from probmodels import HMM, MixedNaiveBayes, MultiLabelNaiveBayes, NaiveBayes, Tagger, save
from probmodels.emissions import Categorical, Gaussian, Regression
from probmodels.hmm import split_sequences
from probmodels.tables import Table
from probmodels.transitions import Logistic

AnyHMM: TypeAlias = HMM[Any, Hashable, Any, Any, Any]

_STATES = "low", "middle", "high"
_START, _MATRIX = np.full(3, 1 / 3), 0.91 * np.eye(3) + 0.03
_LEVELS = Gaussian([0, 3, 6], [1, 1, 1])
_MOVES = Logistic(np.dstack([np.log(_MATRIX), 0.5 - np.eye(3)]), ["x"])
_LAGGED = Regression([[0, 0.5, 0.1], [2, 0.3, 0], [4, 0.2, 0.1]], [1, 1, 1], lags=2)
_SYMBOLS = Categorical(0.7 * np.eye(3) + 0.1, ["rest", "walk", "run"])


class Generated:
    """Sizes are those at a ``scale`` of 1."""

    plain: AnyHMM = HMM(_START, _MATRIX, _LEVELS, states=_STATES, columns=["level"])
    varying: AnyHMM = HMM(_START, _MOVES, _LEVELS, states=_STATES, columns=["level"])
    lagged: AnyHMM = HMM(_START, _MATRIX, _LAGGED, states=_STATES, columns=["level"])
    symbolic: AnyHMM = HMM(_START, _MATRIX, _SYMBOLS, states=_STATES, columns=["gait"])

    def __init__(self, folder: Path, scale: int) -> None:
        self.folder, self.scale = folder, scale

    def file(self, name: str) -> Path:
        """The attribute that ``name`` begins with, in the format that it ends with."""
        if (path := self.folder / name).exists():
            return path
        value = getattr(self, path.stem)
        match path.suffix:
            case ".model":
                save(value, path)
            case ".csv":
                value.to_csv(path, index=False)
            case ".rcsv":  # As R's write.table does, with row names that have no heading.
                value.set_axis(value.index.astype(str)).to_csv(path, index_label=False, quoting=2)
            case ".eucsv":  # With a header of two rows, thousands marks and decimal commas.
                marks = str.maketrans(",.", ".,")
                value = value.set_axis(pd.MultiIndex.from_product([["a"], value]), axis=1)
                written = value.map(lambda n: f"{1000 * n:,.2f}".translate(marks))
                written.to_csv(path, sep=";", index=False)
            case ".xlsx" | ".ods":
                value.to_excel(path, index=False)
            case ".json":
                value.to_json(path, orient="records")
            case ".parquet" | ".feather":
                getattr(value, f"to_{path.suffix[1:]}")(path)
            case _:
                path.write_text("".join(f"{line}\n" for line in value), encoding="utf-8")
        return path

    def _series(self, steps: int) -> pd.DataFrame:
        """One hidden path, seen through a column of each family."""
        rng, steps = np.random.default_rng(0), steps * self.scale
        x = rng.normal(size=steps)
        sample = self.varying.sample(steps, covariates={"x": x}, seed=0)
        path = sample.path
        columns = {
            "level": sample.observations,
            "x": x,
            "kind": rng.choice(["rain", "sun", "wind"], steps),
            "gait": _SYMBOLS.sample(path, rng),
            "amount": rng.gamma(5, 4.0**path) + 0.01,
            "angle": rng.vonmises(2 * path - 2, 4),
            "share": rng.beta(3 + 8 * path, 19 - 8 * path),
            "count": rng.negative_binomial(8, 1 / (1 + 0.3 * 4.0**path)),
            "hits": rng.binomial(10, 0.15 + 0.35 * path),
            "state": sample.states,
            "some": pd.Series(sample.states).where(rng.random(steps) < 0.1),
        }
        return pd.DataFrame(columns).round(4)

    @cached_property
    def short(self) -> pd.DataFrame:
        return self._series(500)

    @cached_property
    def series(self) -> pd.DataFrame:
        return self._series(10_000)

    @cached_property
    def levels(self) -> pd.DataFrame:
        return self.series[["level"]]

    @cached_property
    def sheet(self) -> pd.DataFrame:
        return self.short[["level", "x"]]

    @cached_property
    def numbers(self) -> pd.DataFrame:
        return self.series[["level", "x"]]

    @cached_property
    def long(self) -> pd.DataFrame:
        """30,000 rows, a hundred for each subject, in no order."""
        rows = np.random.default_rng(0).permutation(30_000 * self.scale)
        levels = self.plain.sample(len(rows), seed=0).observations.round(4)
        return pd.DataFrame({"id": rows // 100, "t": rows % 100, "level": levels[rows]})

    @cached_property
    def dated(self) -> pd.DataFrame:
        """The same with names and dates, as text."""
        days = pd.date_range("2024-01-01", periods=100).strftime("%d/%m/%Y")
        return self.long.assign(id="subject " + self.long["id"].astype(str), t=days[self.long["t"]])

    @cached_property
    def panel(self) -> pd.DataFrame:
        """Ten subjects."""
        return self.long[self.long["id"] < 10 * self.scale]

    @cached_property
    def subjects(self) -> list[Table]:
        return split_sequences(self.panel, by="id", time="t")

    @cached_property
    def rows(self) -> pd.DataFrame:
        """5,000 rows of six numbers, with gaps, and six categories."""
        rng, truth = np.random.default_rng(0), np.array(self.classes)
        columns: dict[str, Any] = {}
        for n, size in enumerate((2, 5, 12, 20, 40, 80)):
            numbers = rng.normal(truth * n / 6).round(3)
            columns[f"number{n}"] = np.where(rng.random(len(truth)) < 0.02, np.nan, numbers)
            codes = (rng.geometric(1 / size, len(truth)) + truth) % size
            columns[f"category{n}"] = [f"value{code}" for code in codes]
        return pd.DataFrame(columns)

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.rows.assign(label=self.labels)

    @cached_property
    def classes(self) -> list[int]:
        return [*map(int, np.random.default_rng(1).geometric(0.4, 5_000 * self.scale) % 5)]

    @cached_property
    def labels(self) -> list[str]:
        return [f"class{number}" for number in self.classes]

    @cached_property
    def texts(self) -> list[str]:
        """5,000 of 12 words: nine from an ever larger vocabulary, and three that hint at labels."""
        rng, truth = np.random.default_rng(0), np.array(self.classes)[:, np.newaxis]
        hints = 20 * truth + rng.integers(60, size=(len(truth), 3))
        words = np.hstack([rng.zipf(1.3, (len(truth), 9)) % 10**6, hints])
        return [" ".join(f"w{word:x}" for word in row) for row in words.tolist()]

    @cached_property
    def few(self) -> pd.DataFrame:
        return self.corpus[: 500 * self.scale]

    @cached_property
    def corpus(self) -> pd.DataFrame:
        """``tags`` are a text's label, and one of 20 more if its last word is even."""
        ends = (int(text.rpartition("w")[2], 16) for text in self.texts)
        more = (f",tag{end // 2 % 20}" * (1 - end % 2) for end in ends)
        tags = list(map(str.__add__, self.labels, more))
        return pd.DataFrame({"text": self.texts, "label": self.labels, "tags": tags})

    @cached_property
    def tags(self) -> list[list[str]]:
        return [cell.split(",") for cell in self.corpus["tags"]]

    @cached_property
    def essay(self) -> list[str]:
        return [" ".join(self.texts[: 100 * self.scale])]

    @cached_property
    def classifier(self) -> NaiveBayes[str]:
        return NaiveBayes.train(self.texts, self.labels)

    @cached_property
    def costly(self) -> NaiveBayes[str]:
        return NaiveBayes.train(self.texts, self.labels, costs={("class0", "class1"): 20})

    @cached_property
    def multilabel(self) -> MultiLabelNaiveBayes[str]:
        return MultiLabelNaiveBayes.train(self.texts, self.tags)

    @cached_property
    def mixed(self) -> MixedNaiveBayes[str]:
        return MixedNaiveBayes.train(self.rows, self.labels)

    @cached_property
    def sentences(self) -> list[list[tuple[str, str]]]:
        """A thousand of the texts, with their hints as an entity."""
        found = []
        for text, label in zip(self.texts[: 1_000 * self.scale], self.labels, strict=False):
            tags = [*"O" * 9, f"B-{label}", f"I-{label}", f"I-{label}"]
            found.append(list(zip(text.split(), tags, strict=True)))
        return found

    @cached_property
    def tagged(self) -> list[str]:
        return list(chain.from_iterable([*map("\t".join, each), ""] for each in self.sentences))

    @cached_property
    def lines(self) -> list[str]:
        return [f"{text}." for text in self.texts[: len(self.sentences)]]

    @cached_property
    def tagger(self) -> Tagger[str]:
        return Tagger.train(self.sentences)
