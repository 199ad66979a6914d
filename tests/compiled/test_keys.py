"""Code that may differ never shares a name in the cache."""

from collections import namedtuple

import numba
import numpy as np
import pytest

from probmodels.compiled.keys import describe, digest, reached_from, toolchain

Pair = namedtuple("Pair", "low high")
Swapped = namedtuple("Swapped", "high low")


def closing_over(first, second):
    return lambda: (first, second)


def with_default(value):
    return lambda x=value: x


def test_each_value_that_is_compiled_in_changes_the_key():
    def keys():
        values = [None, 1, 1.0, True, 0.0, -0.0, "a", b"a", (1, 2), Pair(1, 2), Swapped(1, 2)]
        values += [np.int64(1), np.int32(1), np.float32, np.float64, np.add, np.maximum, min, max]
        values += [np.arange(2000), np.where(np.arange(2000) == 999, 0, np.arange(2000))]
        values += [with_default(1), with_default(2), lambda: 1, closing_over(1, 2)]
        kernels = [closing_over(a, b) for a in values for b in values]
        return [digest(describe(reached_from(each))) for each in kernels]

    first = keys()
    assert len(set(first)) == len(first)
    assert keys() == first


@pytest.mark.parametrize(
    "setting",
    [
        *("OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "BOUNDSCHECK", "CPU_NAME", "CPU_FEATURES"),
        *("DEBUGINFO_DEFAULT", "EXTEND_VARIABLE_LIFETIMES", "ENABLE_PROFILING", "DEBUG_JIT"),
        *("USING_SVML", "LLVM_REFPRUNE_PASS", "JIT_COVERAGE", "ONE_YET_TO_BE_INVENTED"),
    ],
)
def test_each_setting_changes_the_key(monkeypatch, setting):
    before = digest(toolchain())
    monkeypatch.setattr(numba.config, setting, "another", raising=False)
    assert digest(toolchain()) != before
