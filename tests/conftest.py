import os
from pathlib import Path

import pytest
from hypothesis import settings

# Seeded and quick. No deadline: the first example may compile a kernel.
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def public_data():
    if "PROBMODELS_DATA" not in os.environ:
        pytest.skip("PROBMODELS_DATA does not name the folder of public data")
    return Path(os.environ["PROBMODELS_DATA"])
