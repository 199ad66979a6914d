"""Ctrl-C is seen between spans, whatever the call. The work after it is counted, not timed."""

import _thread
import threading
import time

import numpy as np
import pytest

from probmodels import HMM, baum_welch

STEPS, STATES = 600_000, 64


class Interrupting:
    """Presses Ctrl-C when it is first asked for scores."""

    def __init__(self):
        self.steps, self.pressed = 0, threading.Lock()

    def log_likelihoods(self, observations):
        self.steps += len(observations)
        if self.pressed.acquire(blocking=False):
            _thread.interrupt_main()
        return np.zeros((len(observations), STATES))


CALLS = {
    "log_likelihood": lambda hmm, seen: hmm.log_likelihood(seen),
    "viterbi": lambda hmm, seen: hmm.viterbi(seen),
    "path_entropy": lambda hmm, seen: hmm.path_entropy(seen),
    "posteriors": lambda hmm, seen: hmm.posteriors(seen),
    "sample_paths": lambda hmm, seen: hmm.sample_paths(seen, 1),
    "baum_welch": lambda hmm, seen: baum_welch(hmm, [seen], frozen="emission"),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_long_call_stops_within_a_span(call):
    hmm = HMM(np.full(STATES, 1 / STATES), np.eye(STATES) / 2 + 0.5 / STATES, Interrupting())
    with pytest.raises(KeyboardInterrupt):
        call(hmm, np.zeros(STEPS))
    assert hmm.emission.steps < STEPS / 20


def test_workers_stop_within_their_sequences():
    class Slow(Interrupting):
        def log_likelihoods(self, observations):
            time.sleep(0.05)
            return super().log_likelihoods(observations)

    hmm = HMM(np.full(STATES, 1 / STATES), np.eye(STATES) / 2 + 0.5 / STATES, Slow())
    with pytest.raises(KeyboardInterrupt):
        hmm.log_likelihood_many([np.zeros(STEPS)] * 4, workers=2)
    assert hmm.emission.steps < STEPS
