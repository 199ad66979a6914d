"""A request is measured against the tightest limit on the process."""

import subprocess
import sys

import pytest

from probmodels import memory
from probmodels.arrays import require_memory
from probmodels.errors import LimitError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")

LIMIT, LOOSER, NONE_IN_VERSION_1 = 200_000_000, 900_000_000, 2**63 - 4096
UNDER_ULIMIT = """
import resource, sys
import numpy as np
from probmodels.arrays import require_memory
from probmodels.errors import LimitError

require_memory(400_000_000, "It")
held = np.empty(400_000_000, np.uint8)
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
cap = 1024 * int(status[sys.argv[2]].split()[0]) + 300_000_000
resource.setrlimit(getattr(resource, sys.argv[1]), (cap, cap))
require_memory(250_000_000, "It")
np.empty(250_000_000, np.uint8)
try:
    require_memory(400_000_000, "It")
except LimitError as error:
    print(error)
"""


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Stands in for the system's files: this process's groups, and the limits of some."""
    monkeypatch.setattr(memory, "_PROCESS", tmp_path)
    monkeypatch.setattr(memory, "_CONTROL_GROUPS", tmp_path)

    def lay_out(groups, limits):
        for name, contents in {"cgroup": groups, **limits}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{contents}\n")

    return lay_out


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/", {"memory.max": LIMIT}),
        ("0::/pod/a:b", {"pod/a:b/memory.max": LIMIT, "pod/memory.max": LOOSER}),
        ("0::/pod/job", {"pod/job/memory.max": "max", "pod/memory.max": LIMIT}),
        ("4:memory:/docker/abc\n0::/", {"memory/memory.limit_in_bytes": LIMIT}),
        (
            "5:cpu:/other\n4:hugetlb,memory:/job",
            {
                "memory/memory.limit_in_bytes": NONE_IN_VERSION_1,
                "memory/job/memory.limit_in_bytes": LIMIT,
                "memory/other/memory.limit_in_bytes": 1,
            },
        ),
    ],
    ids=["v2 container", "v2 own group", "v2 parent", "v1 container", "v1 own group"],
)
def test_a_control_group_limits_memory(system, groups, limits):
    system(groups, limits)
    require_memory(LIMIT, "It")
    with pytest.raises(LimitError, match=r"need 0\.2 GB, and this container allows 0\.2 GB"):
        require_memory(LIMIT + 1, "It")


@pytest.mark.parametrize("hidden", [True, False])
def test_otherwise_the_machine_does(system, hidden):
    if not hidden:
        system("4:memory:/\n0::/", {"memory/memory.limit_in_bytes": NONE_IN_VERSION_1})
    require_memory(LIMIT, "It")
    with pytest.raises(LimitError, match="this machine has"):
        require_memory(2**64, "It")


@pytest.mark.parametrize(("limit", "usage"), [("RLIMIT_AS", "VmSize"), ("RLIMIT_DATA", "VmData")])
def test_a_ulimit_counts_less_what_is_taken_and_even_if_it_is_set_late(limit, usage):
    output = subprocess.check_output([sys.executable, "-c", UNDER_ULIMIT, limit, usage], text=True)
    assert output == "It would need 0.4 GB, and ulimit leaves 0.3 GB\n"
