"""The same HMM questions put to probmodels, hmmlearn and dynamax, each at its best."""

import logging
import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from numpy.typing import NDArray

from benchmarks.harness import Row, compare, timed
from probmodels import HMM, baum_welch
from probmodels.arrays import Floats, normalize
from probmodels.emissions import Categorical, Gaussian

QUESTIONS = ("likelihood", "Viterbi", "posteriors", "Baum-Welch")
SYMBOLS = 20

logging.getLogger("hmmlearn").setLevel(logging.ERROR)


class Problem(NamedTuple):
    hmm: HMM[Any]
    #: (sequences, time), or a list where the lengths differ.
    sequences: NDArray[Any] | list[NDArray[Any]]

    @property
    def iterations(self) -> int:
        """Of Baum-Welch, to time. After one, hmmlearn goes astray on states barely reached."""
        return 3 if self.hmm.transitions.all() else 1


def random_problem(states: int, emission: str, count: int, length: int, band: int = 0) -> Problem:
    """Data drawn from a random model. With a ``band``, a state moves only that far to the right."""
    rng = np.random.default_rng(states)
    start, transitions = rng.dirichlet(np.ones(states)), rng.dirichlet(np.ones(states), states)
    if band:
        moves = np.triu(np.tril(np.ones((states, states)), band), 1) * min(states / length, 0.3)
        start, transitions = np.eye(states)[0], normalize(moves / band + np.eye(states))
    hmm: HMM[Any]
    if emission == "categorical":
        hmm = HMM(start, transitions, Categorical(rng.dirichlet(np.ones(SYMBOLS), states)))
    else:
        spread = rng.uniform(0.5, 2, states)
        hmm = HMM(start, transitions, Gaussian(rng.normal(0, 3, states), spread))
    sequences = [hmm.sample(length, seed=rng).observations for _ in range(count)]
    return Problem(hmm, np.stack(sequences))


def race(work: str, question: str, problem: Problem, floor: float) -> Row:
    """Against the faster of hmmlearn and dynamax."""
    return or_dynamax(against_hmmlearn(work, question, problem, floor), question, problem)


def against_hmmlearn(work: str, question: str, problem: Problem, floor: float) -> Row:
    # Scaling is several times faster than logarithms, and right unless a transition is zero.
    modes = ("scaling",) if problem.hmm.transitions.all() else ("scaling", "log")
    peers = {
        f"hmmlearn {mode}": _hmmlearn(question, problem, mode)
        for mode in (("log",) if question == "Viterbi" else modes)
    }
    row = compare(work, _ours(question, problem), peers, agree=_agree, floor=floor)
    repeats = problem.iterations if question == "Baum-Welch" else 1
    return Row(row.work, row.ours / repeats, row.peer, (row.theirs or 0.0) / repeats, floor)


def or_dynamax(row: Row, question: str, problem: Problem) -> Row:
    """The row with dynamax as its peer, if that is faster and gives our answer."""
    seconds, theirs = timed(_dynamax(question, problem))
    if question == "Baum-Welch":  # Its parameters are constants, so it runs one iteration.
        ours = baum_welch(*problem, max_iterations=1).model.transitions
    else:
        ours = _ours(question, problem)()
    if seconds < (row.theirs or 0.0) and _agree(ours, theirs):
        return Row(row.work, row.ours, "dynamax", seconds, row.floor)
    return row


def _agree(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, Exception):
        return False
    if isinstance(ours, np.ndarray | float):
        mine = np.asarray(ours)
    else:
        mine = np.concatenate([getattr(each, "path", each) for each in ours])
    other = np.asarray(theirs)
    if mine.dtype.kind == "i":  # Paths that tie to within rounding may differ here and there.
        return bool(np.mean(mine == other.ravel()) > 0.99)
    if other.size == 1:
        mine = mine.sum()
    return bool(np.allclose(mine.ravel(), other.ravel(), rtol=1e-9, atol=1e-7))


def _ours(question: str, problem: Problem) -> Callable[[], Any]:
    hmm, sequences = problem
    if question == "Baum-Welch":
        train = partial(
            baum_welch, hmm, sequences, max_iterations=problem.iterations, tolerance=None
        )
        return lambda: train().model.transitions
    if len(sequences) == 1:
        calls: dict[str, Callable[[], Any]] = {
            "likelihood": lambda: hmm.log_likelihood(sequences[0]),
            "Viterbi": lambda: hmm.viterbi(sequences[0]).path,
            "posteriors": lambda: hmm.posteriors(sequences[0]),
        }
        return calls[question]
    many: dict[str, Callable[..., Any]] = {
        "likelihood": hmm.log_likelihood_many,
        "Viterbi": hmm.viterbi_many,
        "posteriors": hmm.posteriors_many,
    }
    return partial(many[question], sequences)


def _hmmlearn(question: str, problem: Problem, mode: str) -> Callable[[], Any]:
    hmm, sequences = problem
    emission, states = hmm.emission, len(hmm.states)
    column, lengths = np.concatenate(list(sequences))[:, np.newaxis], list(map(len, sequences))

    def model() -> Any:
        options = {
            "n_iter": problem.iterations,
            "tol": -np.inf,
            "init_params": "",
            "implementation": mode,
        }
        if isinstance(emission, Gaussian):
            peer = GaussianHMM(states, covars_prior=0, **options)
            peer.means_ = emission.means.reshape(states, 1).copy()
            peer.covars_ = emission.variances.reshape(states, 1).copy()
        else:
            assert isinstance(emission, Categorical)
            peer = CategoricalHMM(states, n_features=SYMBOLS, **options)
            peer.emissionprob_ = emission.probabilities.copy()
        peer.startprob_, peer.transmat_ = hmm.start.copy(), hmm.transitions.copy()
        return peer

    ready = model()
    calls: dict[str, Callable[[], Any]] = {
        "likelihood": lambda: ready.score(column, lengths),
        "Viterbi": lambda: ready.decode(column, lengths)[1],
        "posteriors": lambda: ready.predict_proba(column, lengths),
        "Baum-Welch": lambda: model().fit(column, lengths).transmat_,
    }

    def call() -> Any:
        try:
            with np.errstate(all="ignore"):
                return calls[question]()
        except ValueError as underflow:
            return underflow

    return call


@cache
def _jax() -> tuple[Any, Any]:
    # XLA keeps a pool of threads whatever its flags say, so the process is held to one core.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import inference

    return jax, inference


def _dynamax(question: str, problem: Problem) -> Callable[[], Any]:
    """Jitted with the parameters as constants, vmapped over a batch, and waited for."""
    jax, inference = _jax()
    jnp, (hmm, sequences) = jax.numpy, problem
    emission, chain = hmm.emission, (jnp.asarray(hmm.start), jnp.asarray(hmm.transitions))

    def scores(steps: Any) -> Any:
        if isinstance(emission, Categorical):
            return jnp.asarray(np.log(emission.probabilities.T))[steps]
        assert isinstance(emission, Gaussian)
        gaps, variances = steps[:, None] - emission.means, emission.variances
        return gaps**2 * (-0.5 / variances) - 0.5 * np.log(2 * np.pi * variances)

    def counts(steps: Any) -> Any:
        posterior = inference.hmm_two_filter_smoother(*chain, scores(steps))
        weights = posterior.smoothed_probs
        if isinstance(emission, Categorical):
            emitted = jax.ops.segment_sum(weights, steps, SYMBOLS)
        else:
            emitted = jnp.stack([jnp.ones_like(steps), steps, steps**2]) @ weights
        return posterior.trans_probs, weights[0], emitted

    answers = {
        "likelihood": lambda steps: inference.hmm_filter(*chain, scores(steps)).marginal_loglik,
        "Viterbi": lambda steps: inference.hmm_posterior_mode(*chain, scores(steps)),
        "posteriors": lambda steps: inference.hmm_smoother(*chain, scores(steps)).smoothed_probs,
        "Baum-Welch": counts,
    }

    def whole(batch: Any) -> Any:
        one = answers[question]
        found = one(batch[0]) if len(batch) == 1 else jax.vmap(one)(batch)
        if question != "Baum-Welch":
            return found, ()
        moves, *others = found if len(batch) == 1 else [each.sum(axis=0) for each in found]
        return moves / moves.sum(axis=1, keepdims=True), others

    compiled, data = jax.jit(whole), jnp.asarray(sequences)

    def call() -> Floats:
        answer: Floats = jax.block_until_ready(compiled(data))[0]
        return answer

    return call
