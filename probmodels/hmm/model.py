"""The hidden Markov model, and the questions that it answers."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Generic, Never, Protocol, Self, TypeAlias, cast

import attrs
from numpy.typing import ArrayLike
from typing_extensions import TypeVar

from probmodels.arrays import Floats, Ints, Seed, Value, as_floats, require_memory, same_array
from probmodels.checks import generator, require_whole
from probmodels.hmm import forecasting
from probmodels.hmm.chain import ROLES, Chain
from probmodels.hmm.evaluation import StateEvaluation, evaluated
from probmodels.hmm.forecasting import Forecast
from probmodels.hmm.parameters import checked_chain, is_stationary, unwrapped, with_options
from probmodels.hmm.results import Backward, Decoding, Forward, Results, Sample, State
from probmodels.hmm.sequences import Frame, Sequences, Steps
from probmodels.hmm.simulation import covariate_table, sampled, unobserved
from probmodels.hmm.states import Forbidden, Known, StateIndex, as_names
from probmodels.hmm.stationary import long_run_distribution
from probmodels.hmm.streaming import Filter
from probmodels.protocols import Emission, Obs_contra, Observations, Start, Transitions
from probmodels.trellis import Trellis, marginals
from probmodels.trellis.filtering import filtered
from probmodels.trellis.forward import forward, log_table
from probmodels.trellis.sampling import sample_paths
from probmodels.trellis.spans import Batch
from probmodels.trellis.viterbi import MAX_PRODUCT, viterbi

Obs = TypeVar("Obs")
#: The types of the parts, which a type checker infers from the arguments.
Emits = TypeVar("Emits", covariant=True, default=Emission[Obs])
Moves = TypeVar("Moves", bound=Floats | Transitions, covariant=True, default=Floats)
Begins = TypeVar("Begins", bound=Floats | Start, covariant=True, default=Floats)
Own = TypeVar("Own", covariant=True)


class EmissionOfType(Emission[Obs_contra], Protocol[Obs_contra, Own]):
    """Any emission. Matching it tells a type checker both its class and what it observes."""

    @property  # type: ignore[misc]
    def __class__(self) -> type[Own]: ...  # type: ignore[override]


@attrs.frozen(init=False)
class HMM(Value, Generic[Obs, State, Emits, Moves, Begins]):
    """``transitions[i, j]`` is P(next state j | state i). ``end`` weighs the last state.

    ``start`` may be "stationary". ``columns`` names what the emission observes: tables are then
    matched by name, and rows without names hold those columns and then any covariates.

    A ``Start`` or ``Transitions`` part may stand in place of either array. Results are exact at any
    length. A call on one sequence may be told states that are ``known`` or ``forbidden`` at given
    positions; its probabilities are then joint with those facts. The ``_many`` calls take sequences
    of any lengths, and an entry of each for every sequence.
    """

    # "| Never" adds nothing, but without it mypy refuses a covariant field.
    start: Begins | Never = attrs.field(eq=same_array)  # noqa: RUF020
    transitions: Moves | Never = attrs.field(eq=same_array)  # noqa: RUF020
    emission: Emits | Never = attrs.field(eq=same_array)  # noqa: RUF020
    states: tuple[State, ...] = ()
    end: Floats | None = attrs.field(default=None, eq=same_array)
    columns: tuple[Hashable, ...] | None = None
    stationary: bool = attrs.field(default=False, repr=False)
    _chain: Chain = attrs.field(init=False, eq=False, repr=False)

    def __init__(
        self,
        start: ArrayLike | Begins,
        transitions: ArrayLike | Moves,
        emission: EmissionOfType[Obs, Emits],
        states: Iterable[State] | None = None,
        end: ArrayLike | None = None,
        *,
        columns: Iterable[Hashable] | None = None,
        stationary: bool = False,
    ) -> None:
        given = tuple(states) if isinstance(states, Iterator) else states
        chain = checked_chain(start, transitions, emission, end, given)
        chain = with_options(chain, columns, bool(stationary) or is_stationary(start))
        self.__attrs_init__(
            cast(Begins, unwrapped(chain.start)),
            cast(Moves, unwrapped(chain.transitions)),
            cast(Emits, emission),
            cast(tuple[State, ...], as_names(given, chain.states)),
            *(chain.end, chain.names or None, chain.stationary),
        )
        object.__setattr__(self, "_chain", chain)

    def _with(self, chain: Chain) -> Self:
        """The model with these parts."""
        return cast(Self, model_of(chain, self.states))

    def _single(
        self,
        steps: object,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Sequences:
        return Sequences.single(steps, self.states, known, forbidden, self._chain.columns.wanted)

    def _one(
        self, steps: object, known: Known[State] | None, forbidden: Forbidden[State] | None
    ) -> Batch:
        return self._chain.batch(self._single(steps, known, forbidden))

    def _many(
        self,
        sequences: object,
        known: Iterable[Known[State] | None] | None,
        forbidden: Iterable[Forbidden[State] | None] | None,
    ) -> Batch:
        wanted = self._chain.columns.wanted
        return self._chain.batch(Sequences.of(sequences, self.states, known, forbidden, wanted))

    def log_likelihood(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> float:
        """log P(observations), or -inf if they are impossible. Keeps no table."""
        return float(forward(self._one(observations, known, forbidden))[0])

    def log_likelihood_many(
        self,
        sequences: Iterable[Steps[Obs]],
        *,
        known: Iterable[Known[State] | None] | None = None,
        forbidden: Iterable[Forbidden[State] | None] | None = None,
        workers: int = 1,
    ) -> Floats:
        return forward(self._many(sequences, known, forbidden), workers)

    def forward(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Forward:
        """The forward algorithm, with its table."""
        table, totals = log_table(self._one(observations, known, forbidden))
        return Forward(totals.item(), table)

    def forward_many(
        self,
        sequences: Iterable[Steps[Obs]],
        *,
        known: Iterable[Known[State] | None] | None = None,
        forbidden: Iterable[Forbidden[State] | None] | None = None,
        workers: int = 1,
    ) -> Sequence[Forward]:
        batch = self._many(sequences, known, forbidden)
        table, totals = log_table(batch, workers=workers)
        return Results(batch.bounds, lambda at, steps: Forward(totals.item(at), table[steps]))

    def backward(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Backward:
        """The backward algorithm, with its table."""
        table, totals = log_table(self._one(observations, known, forbidden), backward=True)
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
        batch = self._one(observations, known, forbidden)
        delta = log_table(batch, MAX_PRODUCT)[0] if table else None
        path, totals = viterbi(batch)
        return Decoding(path, self.states, totals.item(), delta)

    def viterbi_many(
        self,
        sequences: Iterable[Steps[Obs]],
        *,
        known: Iterable[Known[State] | None] | None = None,
        forbidden: Iterable[Forbidden[State] | None] | None = None,
        workers: int = 1,
    ) -> Sequence[Decoding[State]]:
        batch, names = self._many(sequences, known, forbidden), self.states
        path, totals = viterbi(batch, workers)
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
        batch = self._one(observations, known, forbidden)
        return marginals.posteriors(batch).reshape(-1, len(self.states))

    def posteriors_many(
        self,
        sequences: Iterable[Steps[Obs]],
        *,
        known: Iterable[Known[State] | None] | None = None,
        forbidden: Iterable[Forbidden[State] | None] | None = None,
        workers: int = 1,
    ) -> Sequence[Floats]:
        batch = self._many(sequences, known, forbidden)
        table = marginals.posteriors(batch, workers).reshape(-1, len(self.states))
        return Results(batch.bounds, lambda _, steps: table[steps])

    def filtered(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Floats:
        """P(state at t | observations up to t), as (time, states). End weights play no part."""
        return filtered(self._one(observations, known, forbidden))

    def forecast(
        self,
        observations: Steps[Obs],
        steps: int = 1,
        *,
        future: Steps[object] | None = None,
        seed: Seed = 0,
    ) -> Forecast:
        """The next ``steps`` states and observations. ``future`` has their covariates, if any.

        ``seed`` matters only where they are simulated: after lags that are themselves forecasts.
        """
        require_whole(steps, "steps")
        return Forecast.of(self._chain, self._single(observations), steps, future, generator(seed))

    def residuals(self, observations: Steps[Obs]) -> Floats:
        """Normal pseudo-residuals of the forecasts one step ahead. A missing step's is NaN."""
        return forecasting.residuals(self._chain, self._single(observations))

    def evaluate(
        self,
        sequences: Iterable[Steps[Obs]],
        labels: Iterable[Observations[State | None] | Frame],
        *,
        workers: int = 1,
    ) -> StateEvaluation[Hashable]:
        """The Viterbi paths against known states. Steps without a label are left out."""
        batch = self._many(sequences, None, None)
        return evaluated(viterbi(batch, workers)[0], batch.bounds, labels, self.states)

    def pair_posteriors(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Floats:
        """P(state i at t, state j at t + 1 | observations), as (time - 1, i, j)."""
        return marginals.pair_posteriors(self._one(observations, known, forbidden))

    def posterior_decode(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Decoding[State]:
        """The likeliest state at each step, which as a whole may be an impossible path."""
        sequence = self._single(observations, known, forbidden)
        table = marginals.posteriors(self._chain.batch(sequence))
        path = table.reshape(-1, len(self.states)).argmax(axis=1)
        return Decoding(path, self.states, self._chain.path_log_probability(sequence, path))

    def path_log_probability(self, observations: Steps[Obs], path: Sequence[State] | Ints) -> float:
        """log P(path, observations)."""
        sequence = self._single(observations)
        indices = StateIndex(self.states).path(path, len(sequence.observations))
        return self._chain.path_log_probability(sequence, indices)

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
        return marginals.entropy(self._one(observations, known, forbidden))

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
        return sample_paths(self._one(observations, known, forbidden), count, seed)

    def trellis(
        self,
        observations: Steps[Obs],
        *,
        known: Known[State] | None = None,
        forbidden: Forbidden[State] | None = None,
    ) -> Trellis:
        """The observations' trellis, on which to run any semiring."""
        batch = self._one(observations, known, forbidden)
        row = len(self.states) ** (1 + batch.arcs_vary)
        require_memory(8 * batch.bounds.item(1) * (row + 1), "The trellis")
        return Trellis._over(batch.whole())

    def sample(
        self, length: int, *, seed: Seed = None, covariates: Steps[object] | None = None
    ) -> Sample[State]:
        """A random path of ``length`` steps, and observations drawn along it.

        ``covariates`` has a row for each step, if the model reads any.
        """
        require_whole(length, "length", least=0)
        require_memory(24 * int(length), "The sample")
        path, observations = sampled(self._chain, length, covariates, generator(seed))
        return Sample(path, self.states, observations)

    def transitions_at(self, rows: Steps[object]) -> Floats:
        """The matrix of the move into each row, as (time, source, target)."""
        table = covariate_table(self._chain.columns, rows, self._chain.columns.of_transitions)
        return self._chain.matrices(unobserved(self._chain.columns, table, len(table), opens=False))

    def stationary_distribution(self) -> Floats:
        """The long-run share of each state. Of several, the one that ``start`` leads to."""
        return long_run_distribution(*map(self._chain.probabilities, ROLES[:2]))

    def filter(self) -> Filter[Obs]:
        """A new filter, for one stream."""
        return Filter(self._chain)

    def to_vector(self) -> Floats:
        """The start's, the transitions' and the emission's parameters, as unconstrained numbers."""
        return self._chain.to_vector()

    def from_vector(self, vector: ArrayLike) -> Self:
        """The model of this form, and with these zeros, whose ``to_vector`` is ``vector``."""
        return self._with(self._chain.from_vector(as_floats(vector, "vector", 1)))


#: An HMM, whatever its parts.
Model: TypeAlias = HMM[Obs, State, object, Floats | Transitions, Floats | Start]


def model_of(chain: Chain, states: Iterable[object] | None = None) -> HMM[object, Hashable]:
    build: Callable[..., HMM[object, Hashable]] = HMM
    three = map(unwrapped, chain.parts)
    return build(*three, states, chain.end, columns=chain.names, stationary=chain.stationary)
