"""A process asks the disk for each kernel that it lacks, whether or not it then compiles it."""

import pytest

from probmodels import warm_up
from probmodels.errors import InputError

WATCHED = """
from probmodels import *
from probmodels.compiled import store
{}
read, wanted = store.read, []
store.read = lambda name: wanted.append(name) or read(name)
{}
print(wanted)
"""
TRAINED = "model = NaiveBayes.train(['fine crew', 'late bag'], ['good', 'bad'])\n"
USUAL_JOBS = """
import numpy as np
from probmodels.hmm import fit_hmm
model.predict_proba(["so late"]), model.predict_one("été")
MixedNaiveBayes.train({"x": [1.5, 2, 4], "y": list("aab")}, "a b b".split()).predict_one([None] * 2)
Tagger.train([[("a", "DET"), ("cat", "NOUN")]]).tag(["a", "dog"])
for steps in np.random.default_rng(1).normal(np.repeat([0, 5], 50)), list("aabab" * 9):
    hmm = fit_hmm([steps], 2).model
    hmm.viterbi(steps), hmm.posteriors(steps), hmm.log_likelihood_many([steps[:30]] * 100)
    hmm.forward(steps), hmm.viterbi(long := list(steps) * 4000), hmm.posteriors(long)
"""


def test_usual_jobs_need_no_kernel_after_warming_up(python, root):
    source = WATCHED.format("warm_up(states=[2])", TRAINED + USUAL_JOBS)
    done = python("-c", source, PYTHONPATH=root)
    assert (done.stdout, done.stderr) == ("[]\n", "")


def test_without_it_they_do(python, root):
    assert "look_up" in python("-c", WATCHED.format("", TRAINED), PYTHONPATH=root).stdout


@pytest.mark.parametrize("call", ["model.predict([{!r}])", "model.predict_one({!r})"])
def test_one_plain_call_readies_a_classifier_for_any_script(python, root, call):
    later = [call.format(text) for text in ["café", "cafe\u0301", "我喜欢", "กินข้าว"] * 2]
    source = WATCHED.format(TRAINED + call.format("hello"), "\n".join(later))
    assert python("-c", source, PYTHONPATH=root).stdout == "[]\n"


def test_a_wrong_number_of_states_is_refused_before_any_work():
    with pytest.raises(InputError, match="states"):
        warm_up(states=[2, 0])
