"""Whole default searches against peers: switching regressions, animal tracks and short series."""

import logging
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from hmmlearn.hmm import CategoricalHMM, GaussianHMM, PoissonHMM
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

from benchmarks.harness import Row, compare, public_data, timed
from probmodels import HMM
from probmodels.emissions import Categorical, Gamma, Gaussian, Poisson, Regression, VonMises
from probmodels.hmm import fit_hmm, split_sequences
from probmodels.transitions import Logistic

_STATIONARY: dict[str, Any] = {"start": "stationary", "smoother": None}


def run() -> Iterator[Row]:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="statsmodels")
    yield from _short()
    truth = HMM("stationary", [[0.98, 0.02], [0.05, 0.95]], Gaussian([3.7, 9.6], [4.4, 4.4]))
    simulated = pd.DataFrame({"y": truth.sample(20_000, seed=0).observations})
    yield _switching("Two means, 20,000 simulated steps", simulated, "y", 2, 0, floor=10)
    rates = pd.read_csv(public_data() / "series/fedfunds.csv")
    for work, states, lags, covariates in (
        ("two means", 2, 0, ()),
        ("one lag", 2, 1, ()),
        ("one lag and two covariates", 2, 1, ("ogap", "inf")),
        ("one lag and two covariates, 3 states", 3, 1, ("ogap", "inf")),
    ):
        yield _switching(
            f"Federal funds rate, {work}", rates, "fedfunds", states, lags, *covariates
        )
    yield _elk()


def _as_good(ours: float, theirs: float) -> bool:
    """Searches may end at different maxima, but ours must not be the lower."""
    return ours > theirs - 0.01


def _score(*arguments: Any, **options: Any) -> float:
    return float(fit_hmm(*arguments, **options).log_likelihoods[-1])


def _switching(
    work: str, table: Any, response: str, states: int, lags: int, *covariates: str, floor: int = 3
) -> Row:
    """Against statsmodels' one default fit."""
    family = Regression.on(*covariates, lags=lags, tied=True) if lags else Gaussian.tied()
    terms = table[list(covariates)].assign(lag=table[response].shift()).dropna()

    def theirs() -> float:
        if not lags:
            return float(MarkovRegression(table[response].to_numpy(), states).fit().llf)
        values = table[response][terms.index].to_numpy()
        return float(MarkovRegression(values, states, exog=terms.to_numpy()).fit().llf)

    ours = partial(_score, [table], states, {response: family}, **_STATIONARY)
    return compare(work, ours, {"statsmodels": theirs}, agree=_as_good, floor=floor)


def _elk() -> Row:
    tracks = split_sequences(pd.read_csv(public_data() / "series/elk.csv"), by="ID")
    options = {"transitions": Logistic.on("dist_water"), "smoother": None}
    seconds, score = timed(
        partial(_score, tracks, 2, {"step": Gamma, "angle": VonMises}, **options)
    )
    if not _as_good(score, -1884.747):
        raise AssertionError(f"the elk's log-likelihood is {score}, below moveHMM's")
    return Row("Elk tracks, with a covariate on the transitions", seconds, ceiling=0.4)


def _ten_starts(peer: Any, states: int, column: Any) -> float:
    """hmmlearn's best, by its faster arithmetic, and to a looser tolerance than ours."""
    options = {"n_iter": 500, "tol": 1e-4, "implementation": "scaling"}
    models = (peer(states, random_state=seed, **options) for seed in range(10))
    return max(float(model.fit(column).score(column)) for model in models)


def _short() -> Iterator[Row]:
    cases: list[tuple[Any, Any]] = [
        (GaussianHMM, Gaussian([0, 3], [1, 2])),
        (GaussianHMM, Gaussian([0, 3, 7], [1, 2, 1])),
        (PoissonHMM, Poisson([2, 8, 20])),
        (CategoricalHMM, Categorical([[0.6, 0.2, 0.1, 0.1], [0.1, 0.1, 0.3, 0.5]])),
    ]
    for peer, emission in cases:
        states, family = emission.state_count, type(emission)
        truth = HMM("stationary", 0.85 * np.eye(states) + 0.15 / states, emission)
        series = truth.sample(200, seed=0).observations
        yield compare(
            f"200 steps, {states} {family.__name__} states",
            partial(_score, [series], states, family),
            {"hmmlearn, 10 starts": partial(_ten_starts, peer, states, series[:, np.newaxis])},
            agree=_as_good,
            floor=10,
        )
