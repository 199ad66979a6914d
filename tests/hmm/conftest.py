import numpy as np
import pytest


@pytest.fixture(scope="session")
def simulate():
    """(observations, states) from a chain that stays put with probability ``stay``."""

    def draw(emission, steps, seed=0, stay=0.9):
        rng = np.random.default_rng(seed)
        count = emission.state_count
        jumps = (rng.random(steps) > stay) * rng.integers(1, max(count, 2), steps)
        states = jumps.cumsum() % count
        return emission.sample(states, rng), states

    return draw


@pytest.fixture(scope="session")
def earthquakes(public_data):
    return np.loadtxt(public_data / "series" / "earthquakes.txt")
