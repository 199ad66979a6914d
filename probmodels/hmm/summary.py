"""A fitted model as statisticians report it: estimates, their uncertainty, and measures of fit."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import NormalDist

import attrs
import numpy as np

from probmodels import parts
from probmodels.arrays import Floats
from probmodels.checks import as_number, require_kind
from probmodels.display import Cell, Figure, html_table, text_table
from probmodels.errors import InputError, LimitError
from probmodels.hmm.chain import ROLES, Chain
from probmodels.hmm.expectation_maximization import log_likelihood
from probmodels.hmm.model import HMM, Model, Obs
from probmodels.hmm.occupancy import Occupancy
from probmodels.hmm.results import State
from probmodels.hmm.sequences import Sequences, Steps
from probmodels.hmm.states import Known
from probmodels.hmm.uncertainty import BOUNDARY, Estimate, estimates

_MOST_PARAMETERS = 500


@attrs.frozen(repr=False)
class Summary:
    log_likelihood: float
    #: How many numbers were estimated, and from how many steps.
    free_parameters: int
    steps: int
    #: By a name such as "mean[0]" or "transition[0, 1]", on the natural scale.
    parameters: Mapping[str, Estimate]
    #: The probability with which an interval holds the true value.
    level: float
    #: Each state's expected share of the steps.
    shares: Mapping[Hashable, float]
    notes: tuple[str, ...]

    @property
    def aic(self) -> float:
        return 2 * self.free_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return bic(self.log_likelihood, self.free_parameters, self.steps)

    def __repr__(self) -> str:
        tables = (text_table(header, rows) for _, header, rows in self._tables())
        return "\n\n".join([self._caption(), *tables, *self.notes])

    def _repr_html_(self) -> str:
        notes = [html_table("Notes", (), [(note,) for note in self.notes])] if self.notes else []
        return "".join([*(html_table(*table) for table in self._tables()), *notes])

    def _caption(self) -> str:
        return (
            f"log-likelihood {self.log_likelihood:,.4f}, AIC {self.aic:,.2f}, BIC {self.bic:,.2f}: "
            f"{self.free_parameters:,} parameters, {self.steps:,} steps"
        )

    def _tables(self) -> list[tuple[str, Sequence[str], list[Sequence[Cell]]]]:
        tails = (f"{50 + sign * 50 * self.level:g}%" for sign in (-1, 1))
        header = "parameter", "estimate", "std. error", *tails, ""
        rows: list[Sequence[Cell]] = [(name, *_shown(e)) for name, e in self.parameters.items()]
        shares: list[Sequence[Cell]] = [(str(state), share) for state, share in self.shares.items()]
        return [(self._caption(), header, rows), ("States", ("state", "share of steps"), shares)]


def summarize(
    hmm: Model[Obs, State],
    sequences: Iterable[Steps[Obs]],
    *,
    known: Iterable[Known[State] | None] | None = None,
    level: float = 0.95,
) -> Summary:
    """The summary of a model that has been fitted to these sequences, with these states ``known``.

    Standard errors come from the observed information. That takes about p² passes over the data for
    p parameters, of which there may be 500.
    """
    require_kind(hmm, HMM, "an HMM")
    if not 0 < as_number(level, "level") < 1:
        raise InputError(f"level must lie between 0 and 1, not {level}")
    chain, vector = hmm._chain, hmm.to_vector()
    if len(vector) > _MOST_PARAMETERS:
        raise LimitError(
            f"this model has {len(vector):,} parameters, and a summary takes at most 500"
        )
    joined = Sequences.to_train(sequences, hmm.states, known, chain.columns.wanted)
    divided = chain.columns.divided(joined)
    rows, names = chain.prepared(divided), list(map(str, hmm.states))
    occupancy, peak = Occupancy.of(chain, rows), log_likelihood(chain, rows)

    def natural(vector: Floats) -> Floats:
        return np.fromiter(named_parameters(chain.from_vector(vector), names).values(), np.float64)

    with np.errstate(all="ignore"):
        found = estimates(
            lambda vector: log_likelihood(chain.from_vector(vector), rows),
            natural,
            vector,
            NormalDist().inv_cdf(0.5 + level / 2),
        )
    pairs = zip(named_parameters(chain, names).items(), found, strict=True)
    parameters = {
        name: Estimate(value, None, None, None, BOUNDARY) if estimate is None else estimate
        for (name, value), estimate in pairs
        if estimate is not None or name.startswith(("start[", "transition["))
    }
    fractions = (occupancy.steps / rows.bounds[-1]).tolist()
    shares: dict[Hashable, float] = dict(zip(hmm.states, fractions, strict=True))
    size, steps = len(vector), steps_observed(chain, divided)
    return Summary(peak, size, steps, parameters, level, shares, occupancy.notes(divided, names))


def bic(log_likelihood: float, parameters: int, steps: int) -> float:
    return parameters * math.log(max(steps, 1)) - 2 * log_likelihood


def steps_observed(chain: Chain, sequences: Sequences) -> int:
    """All the steps, but for those that only give later ones their lags."""
    return int(np.maximum(np.diff(sequences.bounds) - chain.columns.lags, 0).sum())


def named_parameters(chain: Chain, states: Sequence[str]) -> dict[str, float]:
    found: dict[str, float] = {}
    columns = list(map(str, chain.columns.observed))
    for role, part in list(zip(ROLES, chain.parts, strict=True))[chain.stationary :]:
        own = parts.estimates(part, states, columns)
        found |= {f"{role}: " * (name in found) + name: value for name, value in own.items()}
    return found


def _shown(estimate: Estimate) -> list[Cell]:
    """To the third digit of the standard error, and no further."""
    value, error, low, high, note = estimate
    if error is None or low is None or high is None:
        return [Figure(f"{round(value, 4):.3g}"), "", "", "", note]
    decimals = max(2 - math.floor(math.log10(error)), 0)
    form = f".{decimals}f" if decimals <= 8 else ".4g"
    return [*(Figure(format(number, form)) for number in (value, error, low, high)), note]
