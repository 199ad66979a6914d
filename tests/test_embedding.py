import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from tests import jobs

THREADS = 6


@pytest.fixture
def script(python, root):
    return lambda source, **environment: python("-c", source, PYTHONPATH=root, **environment)


@pytest.fixture
def restless_threads():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.usefixtures("restless_threads")
def test_threads_share_each_kind_of_model():
    expected = [jobs.answers(jobs.models(), variation) for variation in range(THREADS)]
    shared, together = jobs.models(), Barrier(THREADS)

    def work(variation):
        together.wait()
        return [jobs.answers(shared, variation) for _ in range(5)]

    with ThreadPoolExecutor(THREADS) as pool:
        assert list(pool.map(work, range(THREADS))) == [[each] * 5 for each in expected]


def test_threads_may_race_to_the_first_import_and_compilation(script, tmp_path):
    source = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
import probmodels

def work(thread):
    together.wait()
    if thread % 2:
        return probmodels.NaiveBayes.train(["a b", "c"], "x y".split()).predict_one("c")
    from probmodels.emissions import Categorical
    hmm = probmodels.HMM([1, 0], [[0, 1], [1, 0]], Categorical([[1, 0], [0, 1]]))
    return hmm.viterbi([0, 1]).states

together = threading.Barrier(6)
assert "numba" not in sys.modules
with ThreadPoolExecutor(6) as pool:
    print(list(pool.map(work, range(6))))
"""
    done = script(source, NUMBA_CACHE_DIR=tmp_path)
    assert (done.stdout, done.stderr) == (f"{[[0, 1], 'y'] * 3}\n", "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_forked_child_uses_its_parents_models_and_compiles_for_itself(script):
    source = """
import os, signal, threading, time
from probmodels.compiled import Kernel
from tests import jobs

def double(x):
    return 2 * x

used, unused = jobs.models(), jobs.models()
expected = jobs.answers(used)
labels = used["classifier"].predict(jobs.TEXTS * 300, workers=2)

from numba.core.compiler_lock import global_compiler_lock

def compiling():
    with global_compiler_lock:
        begun.set()
        time.sleep(0.2)

begun = threading.Event()
threading.Thread(target=compiling).start()
begun.wait()
if os.fork() == 0:
    signal.alarm(120)
    assert jobs.answers(used) == jobs.answers(unused) == expected
    assert used["classifier"].predict(jobs.TEXTS * 300, workers=2) == labels
    assert Kernel(double, on_disk=False)(21) == 42
    os._exit(0)
assert os.wait()[1] == 0
assert jobs.answers(used) == expected
"""
    script(source)


def test_the_library_is_silent_starts_no_thread_and_changes_no_global_state(script):
    source = """
import gc, locale, logging, os, random, signal, sys, threading, warnings
import numba, numpy as np
import scipy.linalg  # Numba imports it to compile, and its BLAS, like NumPy's, may start a pool.

def state():
    return {
        "random": random.getstate(),
        "numpy random": repr(np.random.get_state()[1].tolist()) + repr(np.random.get_state()[2:]),
        "numpy settings": (np.geterr(), np.get_printoptions()),
        "logging": (logging.root.level, logging.root.handlers[:], logging.root.manager.disable),
        "warnings": warnings.filters[:],
        "numba": {name: repr(v) for name, v in vars(numba.config).items() if name.isupper()},
        "environment": (dict(os.environ), os.getcwd(), os.listdir(), sys.path[:]),
        "interpreter": (gc.get_threshold(), sys.getrecursionlimit(), sys.getswitchinterval()),
        "hooks": (sys.excepthook, sys.stdout, [signal.getsignal(n) for n in signal.Signals]),
        "locale": locale.setlocale(locale.LC_ALL),
        "subnormal numbers": sys.float_info.min / 4 > 0,
        "system threads": os.path.exists("/proc") and len(os.listdir("/proc/self/task")),
    }

started, start = [], threading.Thread.start
threading.Thread.start = lambda thread: started.append(thread) or start(thread)
before = state()

import tempfile
from probmodels import load, save
from probmodels.compiled import Kernel
from tests import jobs

def double(x):
    return 2 * x

with tempfile.TemporaryDirectory() as folder:
    models = jobs.models()
    for name, model in models.items():
        save(model, f"{folder}/{name}")
    jobs.answers({name: load(f"{folder}/{name}") for name in models})
jobs.training_answers()
Kernel(double, on_disk=False)(1)

changed = {name: (before[name], now) for name, now in state().items() if now != before[name]}
assert not changed, changed
assert not started
models["classifier"].predict(jobs.TEXTS, workers=2)
assert started and threading.active_count() == 1
"""
    done = script(source)
    assert (done.stdout, done.stderr) == ("", "")


@pytest.mark.parametrize(
    "job", [lambda: jobs.answers(jobs.models()), jobs.training_answers], ids=["use", "training"]
)
def test_results_do_not_depend_on_numpys_error_settings(job):
    expected = job()
    with np.errstate(all="raise"):
        assert job() == expected


def test_imports_load_only_what_they_need(script):
    source = """
import json, sys
loaded = lambda: print(json.dumps(sorted({name.split(".")[0] for name in sys.modules})))
import probmodels
loaded()
from probmodels import *
import probmodels.testing
loaded()
NaiveBayes.train(["a"], [1]).predict(["a"])
loaded()
"""
    bare, named, used = (set(json.loads(line)) for line in script(source).stdout.splitlines())
    extras = {"typer", "click", "rich", "matplotlib", "sklearn", "dask", "pandas"}
    assert not bare & {"numpy", "numba", *extras}
    assert not named & {"numba", "llvmlite", *extras}
    assert "numba" in used
    assert not used & extras


@pytest.mark.parametrize(
    ("module", "absent", "extra"),
    [("sklearn", "sklearn", "sklearn"), ("dask", "dask", "dask"), ("plots", "matplotlib", "plot")],
)
def test_a_missing_extra_gives_its_install_command(script, module, absent, extra):
    source = f"""
import sys
sys.modules["{absent}"] = None
try:
    import probmodels.{module}
except ImportError as error:
    print(type(error).__name__, error)
"""
    message = script(source).stdout
    assert message.startswith(f"MissingExtraError {absent}")
    assert f'pip install ".[{extra}]"' in message
