from pathlib import Path

import pytest

from probmodels import Tagger
from probmodels.files import read_conllu

SAMPLE = Path(__file__).parents[2] / "data" / "tagging"


@pytest.fixture(scope="session")
def training():
    return list(read_conllu(SAMPLE / "train.conllu"))


@pytest.fixture(scope="session")
def held_out():
    return list(read_conllu(SAMPLE / "test.conllu"))


@pytest.fixture(scope="session")
def tagger(training):
    return Tagger.train(training)
