"""The hidden Markov model, and the questions that it answers."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Generic, TypeAlias, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import TypeVar

from probmodels.arrays import Floats, Ints, Seed, Value, require_memory, same_array
from probmodels.checks import generator, require_whole
from probmodels.errors import PluginError, plugin_name
from probmodels.hmm import markov, smoothing
from probmodels.hmm.batch import Batch
from probmodels.hmm.chain import Chain
from probmodels.hmm.decoding import decode, score_path
from probmodels.hmm.likelihood import log_likelihoods, log_table
from probmodels.hmm.parameters import checked_parameters
from probmodels.hmm.results import Backward, Decoding, Forward, Results, Sample, State
from probmodels.hmm.states import Forbidden, Known, StateIndex, as_names
from probmodels.hmm.streaming import Filter
from probmodels.protocols import Emission, Observations, Sampleable
from probmodels.trellis import Trellis
from probmodels.trellis.forward import log_backward, log_forward
from probmodels.trellis.viterbi import log_delta

Obs = TypeVar("Obs")

#: One sequence. None, NaN and masked entries are missing observations.
Steps: TypeAlias = Observations[Obs | None]


@attrs.frozen(init=False)
class HMM(Value, Generic[Obs, State]):
    """``transitions[i, j]`` is P(next state j | state i). ``end`` weighs the last state.

    Results are exact at any length. A call on one sequence may be told states that are ``known``
    or ``forbidden`` at given positions; its probabilities are then joint with those facts. The
    ``_many`` calls take sequences of any lengths, and an entry of each for every sequence.
    """

    start: Floats = attrs.field(eq=same_array)
    transitions: Floats = attrs.field(eq=same_array)
    emission: Emission[Obs]
    states: tuple[State, ...] = ()
    end: Floats | None = attrs.field(default=None, eq=same_array)

    def __init__(
        self,
        start: ArrayLike,
        transitions: ArrayLike,
        emission: Emission[Obs],
        states: Iterable[State] | None = None,
        end: ArrayLike | None = None,
    ) -> None:
        first, moves, last = checked_parameters(start, transitions, end, emission)
        names = cast(tuple[State, ...], as_names(states, len(first)))
        self.__attrs_init__(first, moves, emission, names, last)

    @cached_property
    def _chain(self) -> Chain:
        return Chain(self.start, self.transitions, self.end, self.emission)

    def log_likelihood(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> float:
        """log P(observations), or -inf if they are impossible. Keeps no table."""
        batch = Batch.single(observations, self.states, known, forbidden)
        return float(log_likelihoods(self._chain, batch)[0])

    def log_likelihood_many(
        self,
        sequences: Iterable[Steps[Obs]],
        *,
        known: Iterable[Known[State] | None] | None = None,
        forbidden: Iterable[Forbidden[State] | None] | None = None,
        workers: int = 1,
    ) -> Floats:
        batch = Batch.of(sequences, self.states, known, forbidden)
        return log_likelihoods(self._chain, batch, workers)

    def forward(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Forward:
        """The forward algorithm, with its table."""
        batch = Batch.single(observations, self.states, known, forbidden)
        table, totals = log_table(log_forward, self._chain, batch)
        return Forward(totals.item(), table)

    def forward_many(
        self,
        sequences: Iterable[Steps[Obs]],
        *,
        known: Iterable[Known[State] | None] | None = None,
        forbidden: Iterable[Forbidden[State] | None] | None = None,
        workers: int = 1,
    ) -> Sequence[Forward]:
        batch = Batch.of(sequences, self.states, known, forbidden)
        table, totals = log_table(log_forward, self._chain, batch, workers)
        return Results(batch.bounds, lambda at, steps: Forward(totals.item(at), table[steps]))

    def backward(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Backward:
        """The backward algorithm, with its table."""
        batch = Batch.single(observations, self.states, known, forbidden)
        table, totals = log_table(log_backward, self._chain, batch)
        return Backward(totals.item(), table)

    def viterbi(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
        table: bool = False,
    ) -> Decoding[State]:
        """The most probable path; ties go to the lowest state. ``table`` keeps ``log_delta``."""
        batch, delta = Batch.single(observations, self.states, known, forbidden), None
        if table:
            require_memory(25 * len(batch.observations) * len(self.states), "The Viterbi table")
            delta = log_delta(self._chain.graph(batch, batch.whole)).reshape(-1, len(self.states))
        path, totals = decode(self._chain, batch)
        return Decoding(path, self.states, totals.item(), delta)

    def viterbi_many(
        self,
        sequences: Iterable[Steps[Obs]],
        *,
        known: Iterable[Known[State] | None] | None = None,
        forbidden: Iterable[Forbidden[State] | None] | None = None,
        workers: int = 1,
    ) -> Sequence[Decoding[State]]:
        batch, names = Batch.of(sequences, self.states, known, forbidden), self.states
        path, totals = decode(self._chain, batch, workers)
        return Results(
            batch.bounds, lambda at, steps: Decoding(path[steps], names, totals.item(at))
        )

    def posteriors(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Floats:
        """P(state at t | observations), as (time, states)."""
        batch = Batch.single(observations, self.states, known, forbidden)
        return smoothing.posteriors(self._chain, batch)

    def posteriors_many(
        self,
        sequences: Iterable[Steps[Obs]],
        *,
        known: Iterable[Known[State] | None] | None = None,
        forbidden: Iterable[Forbidden[State] | None] | None = None,
        workers: int = 1,
    ) -> Sequence[Floats]:
        batch = Batch.of(sequences, self.states, known, forbidden)
        table = smoothing.posteriors(self._chain, batch, workers)
        return Results(batch.bounds, lambda _, steps: table[steps])

    def pair_posteriors(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Floats:
        """P(state i at t, state j at t + 1 | observations), as (time - 1, i, j)."""
        return self.trellis(observations, known=known, forbidden=forbidden).pair_posteriors()

    def posterior_decode(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Decoding[State]:
        """The likeliest state at each step, which as a whole may be an impossible path."""
        batch = Batch.single(observations, self.states, known, forbidden)
        path = smoothing.posteriors(self._chain, batch).argmax(axis=1)
        return Decoding(path, self.states, score_path(self._chain, batch, path))

    def path_log_probability(self, observations: Steps[Obs], path: Sequence[State] | Ints) -> float:
        """log P(path, observations)."""
        batch = Batch.single(observations, self.states)
        indices = StateIndex(self.states).path(path, len(batch.observations))
        return score_path(self._chain, batch, indices)

    def best_paths(
        self,
        observations: Steps[Obs],
        k: int,
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> list[Decoding[State]]:
        """The ``k`` most probable paths, best first; fewer if fewer are possible."""
        found = self.trellis(observations, known=known, forbidden=forbidden).best_paths(k)
        return [Decoding(path, self.states, log_weight) for path, log_weight in found]

    def path_entropy(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> float:
        """The entropy of P(path | observations), in nats."""
        return self.trellis(observations, known=known, forbidden=forbidden).entropy()

    def sample_paths(
        self,
        observations: Steps[Obs],
        count: int,
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
        seed: Seed = None,
    ) -> Ints:
        """Paths drawn from P(path | observations), as (count, time)."""
        trellis = self.trellis(observations, known=known, forbidden=forbidden)
        return trellis.sample_paths(count, seed=generator(seed))

    def trellis(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Trellis:
        """The observations' trellis, on which to run any semiring."""
        batch = Batch.single(observations, self.states, known, forbidden)
        require_memory(8 * len(batch.observations) * (len(self.states) + 1), "The trellis")
        return Trellis._over(self._chain.graph(batch, batch.whole))

    def sample(self, length: int, *, seed: Seed = None) -> Sample[State]:
        """A random path of ``length`` steps, and observations drawn along it."""
        require_whole(length, "length", least=0)
        if not isinstance(self.emission, Sampleable):
            raise PluginError(f"{plugin_name(self.emission)} has no sample method")
        require_memory(24 * int(length), "The sample")
        rng = generator(seed)
        if self.end is None:
            path = markov.walk(self.start, self.transitions, length, rng)
        else:
            (path,) = self.sample_paths([None] * length, 1, seed=rng)
        observations = np.asarray(self.emission.sample(path, rng))
        if observations.shape[:1] != path.shape:
            raise PluginError(
                f"{plugin_name(self.emission)}.sample returned shape {observations.shape} "
                f"for {length} steps"
            )
        return Sample(path, self.states, observations)

    def stationary_distribution(self) -> Floats:
        """The long-run share of each state. Of several, the one that ``start`` leads to."""
        return markov.long_run_distribution(self.start, self.transitions)

    def filter(self) -> Filter[Obs]:
        """A new filter, for one stream."""
        return Filter(self._chain, self.transitions)
