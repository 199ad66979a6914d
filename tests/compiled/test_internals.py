"""Real work under a Numba that has dropped or changed what it does not document."""

import pytest

WORK = """
import numpy as np
from probmodels import HMM, NaiveBayes
from probmodels.emissions import Gaussian

model = NaiveBayes.train(["lovely crew", "lost bag", "lost again"], ["good", "bad", "bad"])
print(model.predict_proba(["lost crew", "lovely"]).round(12).tolist(), model.predict_one("bag"))
hmm = HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], Gaussian([0, 5], [1, 2]))
steps = np.array([0.1, 4.0, 6.0, 2.4, -1.0])
steps.flags.writeable = False
print(hmm.viterbi(steps).states, hmm.posteriors(steps).round(12).tolist())
print(hmm.filter().update(4.0).round(12).tolist())
"""
SMALL_WORK = """
from probmodels.compiled import kernel

def factor():
    return 21

print(kernel(lambda x: factor() * x)(2))
"""
# Its dispatchers can only be called, and of its inner modules only those for extensions remain.
NO_HOOKS = """
import builtins, numba

class Dispatcher:
    __slots__ = ("__call__",)

    def __init__(self, call):
        self.__call__ = call

def ours(scope):
    return (scope or {}).get("__name__", "").startswith("probmodels")

def guarded_import(name, scope=None, *rest, usual=__import__, **named):
    is_inner = name.startswith(("numba.core.", "numba.misc")) and name != "numba.core.imputils"
    if ours(scope) and is_inner:
        raise ModuleNotFoundError(name)
    return usual(name, scope, *rest, **named)

def njit(*arguments, usual=numba.njit, **options):
    if arguments:
        return usual(*arguments, **options)
    return lambda f: Dispatcher(usual(**options)(f)) if ours(f.__globals__) else usual(**options)(f)

builtins.__import__, numba.njit = guarded_import, njit
"""
CHANGES = {
    "the cache is ignored": """
from numba.core.caching import NullCache
from numba.core.dispatcher import Dispatcher
Dispatcher._cache = property(lambda self: NullCache(), lambda self, cache: None)
""",
    "results cannot be saved": """
from numba.core.compiler import CompileResult
del CompileResult._reduce
""",
    "results cannot be loaded": """
from numba.core.compiler import CompileResult
del CompileResult._rebuild
""",
    "the processor is not described": """
from numba.core.codegen import CPUCodegen
del CPUCodegen.magic_tuple
""",
    "an option is gone": """
from numba.core import cpu
del cpu.CPUTargetOptions.__mro__[1]._nrt
""",
}


def test_models_give_the_same_answers_without_any_hook(python, root, tmp_path):
    usual = python("-c", WORK, PYTHONPATH=root)
    bare = python("-c", NO_HOOKS + WORK, PYTHONPATH=root, NUMBA_CACHE_DIR=tmp_path)
    assert (bare.stdout, bare.stderr) == (usual.stdout, "")
    assert not list(tmp_path.rglob("*.kernel"))


@pytest.fixture(scope="module")
def warm(python, root, tmp_path_factory):
    settings = {"PYTHONPATH": root, "NUMBA_CACHE_DIR": tmp_path_factory.mktemp("cache")}
    python("-c", SMALL_WORK, **settings)
    assert list(settings["NUMBA_CACHE_DIR"].rglob("*.kernel"))
    return settings


@pytest.mark.parametrize("change", CHANGES)
def test_one_changed_name_costs_only_a_compilation(python, warm, change):
    # One kernel is on disk, and the other is new.
    source = CHANGES[change] + SMALL_WORK + "print(kernel(lambda x: factor() + x)(0.5))"
    done = python("-c", source, **warm)
    assert (done.stdout, done.stderr) == ("42\n21.5\n", "")
