"""The features that the ``features`` suite times: each one's Python call, and its command."""

import io
import runpy
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar

import attrs
import dask.bag
import numpy as np
import polars

from benchmarks.generated import Generated
from probmodels import MixedNaiveBayes, MultiLabelNaiveBayes, NaiveBayes, Tagger, load, plots, tune
from probmodels import dask as on_dask
from probmodels import emissions as e
from probmodels.files import read_frame, read_tagged
from probmodels.hmm import choose_states, fit_hmm, split_sequences, summarize, train_supervised
from probmodels.semirings import MaxProduct
from probmodels.sklearn import MixedNaiveBayesClassifier
from probmodels.transitions import Logistic


@attrs.frozen
class Feature:
    name: str
    size: str
    call: Callable[[Generated], object]
    command: str = ""

    #: Of these keys of a command's JSON, the first that it has is its main figure.
    FIGURES: ClassVar = "log_likelihood", "held_out_accuracy", "accuracy", "documents", "margin"


def _table(size: str, *rows: tuple[str, Callable[[Generated], object], str]) -> list[Feature]:
    return [Feature(name, size, call, command) for name, call, command in rows]


def _split(frame: object) -> Any:
    return split_sequences(frame, by="id", time="t")


def _score(d: Generated, sequences: Any) -> float:
    return float(d.plain.log_likelihood_many(sequences).sum())


def _reading(form: str, name: str, size: str) -> Feature:
    def call(d: Generated) -> float:
        return d.plain.log_likelihood(read_frame(d.file(name)))

    command = f"hmm score plain.model {name} --json"
    return Feature(f"Read and score {form}", size, call, command)


def _fit(name: str, emission: dict[str, Any], options: str, **settings: Any) -> Feature:
    def call(d: Generated) -> float:
        return float(fit_hmm([d.short], 3, emission, **settings).log_likelihoods[-1])

    command = f"hmm fit short.csv --states 3 {options} -o out --json"
    return Feature(f"Fit {name}", "500 steps", call, command)


def _family(column: str, family: Any, written: str = "") -> Feature:
    written = written or family.__name__
    return _fit(f"`{written}`", {column: family}, f"--emission '{column}={written}'")


def _taught(d: Generated, column: str) -> float:
    model: Any = train_supervised([d.levels], [d.series[column]])
    return float(model.log_likelihood(d.levels))


def _forecast(hmm: Any, past: Any, steps: int = 10) -> object:
    found = hmm.forecast(past, steps)
    return (found.mean, found.quantile(0.05), found.quantile(0.95))[0]


def _stream(d: Generated) -> object:
    return list(map(d.lagged.filter().update, d.short["level"].tolist()))


def _on_dask(d: Generated) -> object:
    with dask.config.set(scheduler="synchronous"):
        bag = dask.bag.from_sequence([d.numbers[n::10] for n in range(10)], npartitions=2)
        return on_dask.baum_welch(d.varying, bag, max_iterations=3)


def _drawn(plot: Callable[..., Any], *arguments: object) -> None:
    from matplotlib.figure import Figure

    plot(*arguments, ax=Figure().subplots()).figure.savefig(io.BytesIO())


def _curves(d: Generated) -> object:
    found = d.classifier.evaluate(d.texts, d.labels)
    return found.roc_auc, found.average_precision, found.threshold(precision=0.9)


def _curve_plot(plot: Callable[..., Any], d: Generated) -> None:
    _drawn(plot, d.classifier.evaluate(d.texts, d.labels))


def _tuned(d: Generated, labels: Any = None, **settings: Any) -> float:
    labels = (labels or d.labels)[: len(d.few)]
    return float(tune(d.few["text"], labels, **settings).trials[0].evaluation.accuracy)


def _entities(d: Generated) -> object:
    tagged = d.tagger.tag_with_confidence_many(map(d.tagger.split, d.lines))
    return [d.tagger.spans_of(tag for tag, _ in pairs) for pairs in tagged]


@cache
def _ctc() -> Any:
    example = Path(__file__).parents[1] / "examples" / "forced_alignment.py"
    return runpy.run_path(str(example))["ctc_trellis"]


def _aligned(d: Generated) -> object:
    scores = np.log(np.random.default_rng(0).random((1_500 * d.scale, 32)))
    return _ctc()(scores, np.arange(300) % 31 + 1, blank=0).best_path(MaxProduct())


_KEYS = "--sequence-column id --time-column t"
_TUNE, _TAGS = "train few.csv --tune -o out --json", "--multilabel --label-column tags"
_LAGS = e.Regression.on("x", lags=2, tied=True)
_POISSON = e.Regression.on("x", family="poisson")
_BINOMIAL = e.Regression.on("x", family="binomial", trials=10)

# fmt: off
FEATURES = [
    *_table(
        "30,000 shuffled rows",
        ("Split and score", lambda d: _score(d, _split(d.long)),
         f"hmm score plain.model long.csv {_KEYS} --json"),
        ("The same, from polars or Parquet",
         lambda d: _score(d, _split(polars.from_pandas(d.long))),
         f"hmm score plain.model long.parquet {_KEYS} --json"),
        ("The same, by names and dates", lambda d: _score(d, _split(d.dated)),
         f"hmm score plain.model dated.csv {_KEYS} --json"),
        ("Score a `groupby`", lambda d: _score(d, d.long[["id", "level"]].groupby("id")), ""),
        ("Split and decode", lambda d: d.plain.viterbi_many(_split(d.dated)),
         f"hmm decode plain.model dated.csv {_KEYS} --json"),
        ("Posteriors of each row", lambda d: np.vstack(d.plain.posteriors_many(_split(d.dated))),
         f"hmm decode plain.model dated.csv {_KEYS} --csv"),
        ("Filter each row", lambda d: np.vstack([*map(d.plain.filtered, _split(d.dated))]),
         f"hmm decode plain.model dated.csv {_KEYS} --filtered"),
    ),
    _reading("CSV", "numbers.csv", "10,000 rows"),
    _reading("Parquet", "numbers.parquet", "10,000 rows"),
    _reading("Feather", "numbers.feather", "10,000 rows"),
    _reading("a JSON array", "numbers.json", "10,000 rows"),
    _reading("R's row names", "numbers.rcsv", "10,000 rows"),
    _reading("two header rows and thousands marks", "numbers.eucsv", "10,000 rows"),
    _reading(".xlsx", "sheet.xlsx", "500 rows"),
    _reading(".ods", "sheet.ods", "500 rows"),
    _family("level", e.Gaussian),
    _family("level", e.Gaussian.tied(), "Gaussian.tied()"),
    _family("level", e.StudentT),
    _family("amount", e.Gamma),
    _family("amount", e.LogNormal),
    _family("angle", e.VonMises),
    _family("share", e.Beta),
    _family("count", e.NegativeBinomial),
    _family("hits", e.Binomial.out_of(10), "Binomial.out_of(10)"),
    _family("level", _LAGS, 'Regression.on("x", lags=2, tied=True)'),
    _family("count", _POISSON, 'Regression.on("x", family="poisson")'),
    _family("hits", _BINOMIAL, 'Regression.on("x", family="binomial", trials=10)'),
    _fit("an emission for each column", {"level": e.Gaussian, "gait": e.Categorical},
         "--emission level=gaussian --emission gait=categorical"),
    _fit("a stationary start", {"level": e.Gaussian}, "--column level --stationary",
         start="stationary"),
    _fit("transitions on a number and a category", {"level": e.Gaussian},
         "--column level --transitions-on x --transitions-on kind",
         transitions=Logistic.on("x", "kind")),
    *_table(
        "500 steps",
        ("Choose from 1 to 4 states",
         lambda d: float(choose_states([d.short[["level"]]], range(1, 5)).fit.log_likelihoods[-1]),
         "hmm fit short.csv --column level --states 1-4 -o out --json"),
        ("Filter a stream with lags, a step at a time", _stream, ""),
    ),
    *_table(
        "10,000 steps",
        ("Score with a covariate", lambda d: d.varying.log_likelihood(d.series),
         "hmm score varying.model series.csv --json"),
        ("Baum-Welch with a covariate, on Dask", _on_dask, ""),
        ("Summarize", lambda d: summarize(d.plain, [d.series]).log_likelihood,
         "hmm summary plain.model series.csv --json"),
        ("Summarize with lags", lambda d: summarize(d.lagged, [d.series]).log_likelihood,
         "hmm summary lagged.model series.csv --json"),
        ("Summarize with a covariate", lambda d: summarize(d.varying, [d.series]).log_likelihood,
         "hmm summary varying.model series.csv --json"),
        ("Sample with lags", lambda d: d.lagged.sample(len(d.series), seed=0).observations,
         "hmm sample lagged.model --length {scale}0000 --csv"),
        ("Sample with a covariate",
         lambda d: d.varying.sample(len(d.series), covariates=d.series, seed=0).observations,
         "hmm sample varying.model --covariates series.csv --csv"),
        ("Forecast", lambda d: _forecast(d.plain, d.series),
         "hmm forecast plain.model series.csv --csv"),
        ("Forecast symbols", lambda d: d.symbolic.forecast(d.series, 10).probabilities,
         "hmm forecast symbolic.model series.csv --csv"),
        ("Residuals with lags", lambda d: d.lagged.residuals(d.series), ""),
        ("Plot a forecast", lambda d: _drawn(plots.forecast_fan, d.lagged, d.series), ""),
        ("Plot residuals", lambda d: _drawn(plots.residual_check, d.plain, d.series), ""),
        ("Plot densities", lambda d: _drawn(plots.fitted_densities, d.lagged, d.series), ""),
        ("Plot transitions", lambda d: _drawn(plots.transition_curves, d.varying, d.series), ""),
        ("Train from states", lambda d: _taught(d, "state"),
         "hmm fit series.csv --column level --state-column state -o out --json"),
        ("Train from a tenth of them", lambda d: _taught(d, "some"),
         "hmm fit series.csv --column level --state-column some -o out --json"),
        ("Evaluate states", lambda d: d.plain.evaluate([d.series], [d.series["state"]]).accuracy,
         "hmm evaluate plain.model series.csv --state-column state --json"),
    ),
    Feature("Forecast with lags", "10 steps ahead",
            lambda d: _forecast(d.lagged, d.short, 10 * d.scale),
            "hmm forecast lagged.model short.csv --steps {scale}0 --csv"),
    Feature("Forecast each subject", "10 subjects",
            lambda d: [_forecast(d.plain, each) for each in d.subjects],
            f"hmm forecast plain.model panel.csv {_KEYS} --json"),
    *_table(
        "500 texts",
        ("Tune", _tuned, _TUNE),
        ("Tune for macro F1", partial(_tuned, metric="macro_f1"), f"{_TUNE} --metric macro_f1"),
        ("Tune several labels a text", lambda d: _tuned(d, d.tags, multilabel=True),
         f"{_TUNE} {_TAGS}"),
    ),
    *_table(
        "5,000 texts",
        ("Train from a table", lambda d: NaiveBayes.train(d.corpus["text"], d.labels),
         "train corpus.csv -o out --json"),
        ("`top`", lambda d: d.classifier.top(d.texts, 3),
         "predict classifier.model texts.txt --top 3"),
        ("`min_probability`", lambda d: d.classifier.predict(d.texts, min_probability=0.6),
         "predict classifier.model texts.txt --min-probability 0.6 --json"),
        ("Predict with costs", lambda d: d.costly.predict(d.texts),
         "predict costly.model texts.txt"),
        ("Evaluate", lambda d: d.classifier.evaluate(d.texts, d.labels).accuracy,
         "evaluate classifier.model corpus.csv --json"),
        ("Areas and a threshold", _curves, ""),
        ("Plot ROC", partial(_curve_plot, plots.roc), ""),
        ("Plot precision and recall", partial(_curve_plot, plots.precision_recall), ""),
        ("Plot accuracy by coverage", partial(_curve_plot, plots.accuracy_by_coverage), ""),
        ("`without` half", lambda d: d.classifier.without(d.texts[::2], d.labels[::2]), ""),
        ("Train several labels a text",
         lambda d: MultiLabelNaiveBayes.train(d.texts, d.tags).documents,
         f"train corpus.csv {_TAGS} -o out --json"),
        ("Predict them", lambda d: d.multilabel.predict(d.texts),
         "predict multilabel.model texts.txt"),
        ("Evaluate them", lambda d: d.multilabel.evaluate(d.texts, d.tags).accuracy,
         f"evaluate multilabel.model corpus.csv {_TAGS} --json"),
    ),
    Feature("Explain a text", "1,200 words", lambda d: d.classifier.explain(d.essay[0]).margin, ""),
    *_table(
        "5,000 rows",
        ("Train on 12 columns", lambda d: MixedNaiveBayes.train(d.rows, d.labels).rows.sum(),
         "train table.csv -o out --json"),
        ("Tune on them", lambda d: tune(d.rows, d.labels).evaluation.accuracy,
         "train table.csv --tune -o out --json"),
        ("Predict rows", lambda d: d.mixed.predict(d.rows), "predict mixed.model rows.csv"),
        ("`top` of rows", lambda d: d.mixed.top(d.rows, 3),
         "predict mixed.model rows.csv --top 3 --json"),
        ("Evaluate rows", lambda d: d.mixed.evaluate(d.rows, d.labels).accuracy,
         "evaluate mixed.model table.csv --json"),
        ("Update with rows", lambda d: d.mixed.updated(d.rows, d.labels).rows.sum(),
         "train table.csv --update mixed.model -o out --json"),
        ("Explain one row", lambda d: d.mixed.explain(d.rows.iloc[1000 * d.scale - 1]).margin,
         "explain mixed.model rows.csv --row {scale}000 --json"),
        ("Load and merge", lambda d: d.mixed.merged(load(d.file("mixed.model"), MixedNaiveBayes)),
         ""),
        ("As a scikit-learn estimator",
         lambda d: MixedNaiveBayesClassifier().fit(d.rows, d.labels).predict(d.rows), ""),
    ),
    *_table(
        "1,000 sentences",
        ("Read and train entities", lambda d: Tagger.train(read_tagged(d.file("tagged.conll"))),
         "tagger train tagged.conll -o out"),
        ("Split lines, and find spans and confidences", _entities,
         "tagger tag tagger.model lines.txt --json"),
        ("Evaluate spans", lambda d: d.tagger.evaluate(d.sentences).accuracy,
         "tagger evaluate tagger.model tagged.conll --json"),
    ),
    Feature("Align to 300 labels", "1,500 frames", _aligned),
]
# fmt: on
