"""Forward and Viterbi on (N, T) tables of plain probabilities."""

import math
import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, exp
from probmodels.emissions import Categorical
from probmodels.errors import UnderflowError
from probmodels.hmm import HMM

# Below this a float starts to lose digits, on its way to a false 0.
_LOG_SMALLEST = math.log(sys.float_info.min)


def forward(
    A: ArrayLike,
    B: ArrayLike,
    pi: ArrayLike,
    O: Sequence[int] | Ints,  # noqa: E741
) -> tuple[float, Floats]:
    """P(O) and alpha, given transitions ``A``, emissions ``B`` and start probabilities ``pi``."""
    result = HMM(pi, A, Categorical(B)).forward(O)
    alpha = _plain(result.log_alpha, "alpha", "forward(O)")
    return math.exp(result.log_likelihood), alpha


def viterbi(
    A: ArrayLike,
    B: ArrayLike,
    pi: ArrayLike,
    O: Sequence[int] | Ints,  # noqa: E741
) -> tuple[Ints, Floats]:
    """The most probable path and delta, given what ``forward`` takes."""
    result = HMM(pi, A, Categorical(B)).viterbi(O, table=True)
    return result.path, _plain(result.log_delta, "delta", "viterbi(O, table=True)")


def _plain(log_table: Floats, name: str, call: str) -> Floats:
    lost = (log_table < _LOG_SMALLEST) & (log_table > -np.inf)
    if lost.any():
        step, state = np.argwhere(lost)[0]
        raise UnderflowError(
            f"{name}[{state}, {step}] is e**{log_table[step, state]:.1f}, too small for a plain "
            f"probability. HMM(pi, A, Categorical(B)).{call} gives logarithms, exact at any length"
        )
    return exp(log_table.T)
