"""Each compilation takes seconds, so all but the first two tests use one tiny kernel."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

COUNTING = """
from numba.core import event
with event.install_recorder("numba:compile") as compilations:
    answer = {}
print(answer, "compiled" if compilations.buffer else "loaded")
"""
TINY = """
from probmodels.compiled import kernel

def factor():
    return 1234567

@kernel
def scaled(x):
    return factor() * x
"""
CALL = COUNTING.format("scaled(2)")
# Permissions do not bind root. Numba compiles once first, for the new user may be unable to import.
AS_ANOTHER_USER = """
import os, platformdirs
from probmodels.compiled import Kernel
Kernel(scaled.source, on_disk=False)(2)
if os.getuid() == 0:
    os.setuid(65534)
"""


class Installation:
    """A copy of the package with a tiny kernel beside it, and an empty home."""

    def __init__(self, root, python, folder):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(root / "probmodels", folder / "probmodels", ignore=ignored)
        (folder / "tiny.py").write_text(TINY)
        (folder / "home").mkdir()
        self.folder, self._python = folder, python

    def run(self, source=CALL, cache="", **settings):
        home = self.folder / "home"
        places = {"PYTHONPATH": self.folder, "HOME": home, "XDG_CACHE_HOME": home / ".cache"}
        source = f"from tiny import scaled\n{source}"
        done = self._python("-c", source, NUMBA_CACHE_DIR=cache, **places, **settings)
        assert done.stderr == ""
        return done.stdout.strip()

    def kernels(self):
        return sorted(self.folder.rglob("*.kernel*"))

    def lock(self):
        for path in self.folder, *self.folder.rglob("*"):
            path.chmod(0o555)


@pytest.fixture
def installation(root, python):
    with TemporaryDirectory() as folder:  # pytest's own folders are closed to other users.
        yield Installation(root, python, Path(folder))


def test_a_second_process_compiles_nothing(python, root):
    source = "from tests import jobs" + COUNTING.format(
        "jobs.answers(jobs.models()), jobs.training_answers()"
    )
    first, second = (python("-c", source, PYTHONPATH=root, PYTHONHASHSEED=seed) for seed in (1, 2))
    assert second.stdout == first.stdout.rpartition(" ")[0] + " loaded\n"


def test_a_second_process_leaves_the_compiler_and_its_imports_alone(python, root):
    # Numba's own import looks at SciPy's version. To compile, it imports SciPy's linear algebra.
    source = """
import sys, numba
before = set(sys.modules)
from probmodels import HMM, NaiveBayes
from probmodels.emissions import Categorical
NaiveBayes.train(["a"], [1]).predict(["a"]), HMM([1], [[1]], Categorical([[1]])).viterbi([0])
print([name for name in set(sys.modules) - before if name.startswith("scipy")])
"""
    python("-c", source, PYTHONPATH=root)
    assert python("-c", source, PYTHONPATH=root).stdout == "[]\n"


def test_code_made_under_other_settings_is_kept_apart(installation):
    assert installation.run(NUMBA_OPT=0) == "2469134 compiled"
    # Changed after the import, a setting reaches only part of the compiler.
    late = "import os, numba; del os.environ['NUMBA_OPT']" + CALL
    assert installation.run(late, NUMBA_OPT=1) == "2469134 compiled"
    assert installation.run() == "2469134 compiled"
    assert installation.run(NUMBA_BOUNDSCHECK=1) == "2469134 compiled"
    assert installation.run(NUMBA_OPT=0) == "2469134 loaded"
    assert installation.run(NUMBA_NUM_THREADS=97, NUMBA_DISABLE_CUDA=1) == "2469134 loaded"


def test_processes_may_start_together_on_an_empty_cache(installation):
    cache = installation.folder / "chosen"
    sources = [COUNTING.format(f"scaled({x})") for x in (2, 2, 0.5)]
    with ThreadPoolExecutor(3) as pool:
        outputs = pool.map(lambda source: installation.run(source, cache), sources)
        assert [output.split()[0] for output in outputs] == ["2469134", "2469134", "617283.5"]
    both = COUNTING.format("scaled(2), scaled(0.5)")
    assert installation.run(both, cache) == "(2469134, 617283.5) loaded"
    assert [file.parent for file in installation.kernels()] == [cache / "probmodels"] * 2


def test_a_damaged_or_outdated_kernel_is_compiled_again(installation):
    assert installation.run() == "2469134 compiled"
    (file,) = installation.kernels()
    sound = file.read_bytes()
    # Another constant in the machine code: the file would still load and run.
    altered = sound.replace((1234567).to_bytes(4, "little"), (1234566).to_bytes(4, "little"))
    assert altered != sound
    for damaged in altered, sound[: len(sound) // 2]:
        file.write_bytes(damaged)
        assert installation.run() == "2469134 compiled"
    assert installation.run() == "2469134 loaded"
    (installation.folder / "tiny.py").write_text(TINY.replace("1234567", "5"))
    assert installation.run() == "10 compiled"


@pytest.mark.skipif(not hasattr(os, "setuid"), reason="it needs POSIX permissions")
def test_a_read_only_installation_uses_what_it_shipped_with_and_compiles_the_rest(installation):
    installation.run()
    shipped = installation.kernels()
    installation.lock()
    source = AS_ANOTHER_USER + CALL + COUNTING.format("scaled(0.5)")
    assert installation.run(source) == "2469134 loaded\n617283.5 compiled"
    assert installation.kernels() == shipped

    (installation.folder / "home").chmod(0o777)
    assert installation.run(source) == "2469134 loaded\n617283.5 compiled"
    assert installation.run(source) == "2469134 loaded\n617283.5 loaded"
    (added,) = set(installation.kernels()) - set(shipped)
    assert added.is_relative_to(installation.folder / "home")
