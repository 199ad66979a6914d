import os
import subprocess
import sys

PROGRAM = """
from probmodels.semirings import Tropical
from probmodels.trellis import Trellis
print(Trellis([[0, 1], [0, 1]], [[0, 0], [0, 0]]).total(Tropical()))
"""


def test_switching_numba_off_is_refused_and_not_answered_wrongly():
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True)
    assert b"cannot run while NUMBA_DISABLE_JIT is set" in done.stderr
