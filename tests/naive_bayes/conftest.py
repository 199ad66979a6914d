import numpy as np
import pytest

from benchmarks.corpora import labelled


@pytest.fixture(scope="session")
def airline(public_data):
    return labelled("airline", public_data)


@pytest.fixture(scope="session")
def corpus():
    """Three overlapping topics of unequal sizes, with repeated words and some empty texts."""
    rng = np.random.default_rng(0)
    labels = rng.choice(["news", "sport", "travel"], 400, p=[0.6, 0.3, 0.1]).tolist()
    shift = {"news": 0, "sport": 1, "travel": 3}
    texts = [
        " ".join(f"w{word + shift[label]}" for word in rng.zipf(1.3, rng.integers(25)) % 500)
        for label in labels
    ]
    return texts, labels
