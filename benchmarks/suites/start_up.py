"""A whole process that makes one call: the first ever, which compiles, and each later one."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.harness import Row

_HMM = """
from probmodels import HMM, baum_welch
from probmodels.emissions import Categorical, Gaussian
chain = [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]]
coins = HMM(*chain, Categorical([[0.9, 0.1], [0.2, 0.8]]))
levels = HMM(*chain, Gaussian([0, 1], [1, 1]))
"""
_TEXT = """
from probmodels import NaiveBayes
model = NaiveBayes.train(["a fine flight", "late again"], ["good", "bad"])
"""
PROGRAMS = {
    "likelihood, categorical": _HMM + "coins.log_likelihood([0, 1, 1])",
    "likelihood, Gaussian": _HMM + "levels.log_likelihood([0.2, 1.3])",
    "Viterbi, categorical": _HMM + "coins.viterbi([0, 1, 1])",
    "Baum-Welch, categorical": _HMM + "baum_welch(coins, [[0, 1, 1]], max_iterations=2)",
    "Baum-Welch, Gaussian": _HMM + "baum_welch(levels, [[0.2, 1.3, 0.9]], max_iterations=2)",
    "training a classifier": _TEXT,
    "training a classifier and predicting": _TEXT + "model.predict(['so late'])",
    "the same, from an Arrow column": (
        _TEXT + "import pyarrow\nmodel.predict(pyarrow.array(['so late'] * 1000))"
    ),
    "tuning a classifier": (
        "from probmodels import tune\n"
        "tune([f'flight {n} gate {n % 2}' for n in range(60)], ['good', 'bad'] * 30)"
    ),
    "training a tagger and tagging": (
        "from probmodels import Tagger\n"
        "Tagger.train([[('a', 'DET'), ('cat', 'NOUN')]]).tag(['a', 'dog'])"
    ),
}


def run() -> Iterator[Row]:
    for name, program in PROGRAMS.items():
        with tempfile.TemporaryDirectory() as cache:
            yield Row(f"First ever process: {name}", _seconds(program, cache), ceiling=4)
            later = min(_seconds(program, cache) for _ in range(3))
            yield Row(f"Later processes: {name}", later, ceiling=0.8)


def _seconds(program: str, cache: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", program], env={**os.environ, "NUMBA_CACHE_DIR": cache}, check=True
    )
    return time.perf_counter() - start
