"""The Viterbi algorithm: the recurrence under max-product, and a walk back along its pointers."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from probmodels.arrays import Floats, Ints, require_memory
from probmodels.compiled import kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import Cells, load, store
from probmodels.errors import ImpossibleSequenceError
from probmodels.semirings import Tropical
from probmodels.trellis.arithmetic import Arithmetic, Logarithms, SplitLogarithms
from probmodels.trellis.spans import Batch, Piece, last_sweep, piecewise, sweeps
from probmodels.trellis.structure import Layers, Structure
from probmodels.trellis.sweep import pointer_table

#: On logarithms, where it is (max, +). A huge score needs the split form.
MAX_PRODUCT = Logarithms(Tropical(), fallback=SplitLogarithms(Tropical()))

_Backtrace: TypeAlias = Callable[[bool, bool, int, Ints, Cells, Ints, Ints, Ints], None]


def viterbi(
    batch: Batch, workers: int = 1, arithmetic: Arithmetic = MAX_PRODUCT
) -> tuple[Ints, Cells]:
    """The best paths, end to end, and their weights. Ties go to the lowest state.

    Beyond the paths, it holds one backpointer for each state and step of the longest sequence.
    """
    steps, pieces = batch.bounds.item(-1), batch.pieces(arithmetic)
    require_memory(8 * steps, "Decoding")
    path = np.empty(steps, np.int64)
    return path, piecewise(partial(_decode, batch, arithmetic, path), pieces, workers)


def _decode(batch: Batch, arithmetic: Arithmetic, path: Ints, piece: Piece) -> Cells:
    pointers = pointer_table(batch.structure, piece.stop - piece.first)
    swept = last_sweep(batch, piece, arithmetic, pointers)
    totals = swept.totals
    if arithmetic.is_built_in:
        require_possible(batch, piece, totals)
    follow(
        batch.structure, pointers, piece.bounds, swept.out.finals, path[piece.first : piece.stop]
    )
    return totals


def backtrace(
    is_lattice: bool,
    is_banded: bool,
    states: int,
    layers: Ints,
    pointers: Cells,
    bounds: Ints,
    finals: Ints,
    path: Ints,
) -> None:
    """For kernels: fill ``path`` backward from each sequence's final state."""
    for sequence in range(len(bounds) - 1):
        first, step = load(bounds, sequence), load(bounds, sequence + 1) - 1
        state = load(finals, sequence)
        while step >= first:
            store(path, step, state)
            cell = load(layers, step) if is_lattice else step * states
            state = int(load(pointers, cell + state)) + (state if is_banded else 0)
            step -= 1


def follow(structure: Structure, pointers: Cells, bounds: Ints, finals: Ints, path: Ints) -> None:
    """``backtrace``, compiled."""
    shape = isinstance(structure, Layers), structure.is_banded, structure.states, structure.layers
    _compiled_backtrace(pointers.dtype)(*shape, pointers, bounds, finals, path)


@cache
def _compiled_backtrace(pointer_type: np.dtype[np.integer]) -> _Backtrace:
    return one_signature(kernel(backtrace))


def require_possible(batch: Batch, piece: Piece, log_totals: Floats) -> None:
    """Raise if one of a piece's sequences has no path, naming the step where the last one dies."""
    if not len(log_totals) or log_totals.item(sequence := log_totals.argmin()) > -math.inf:
        return
    low, high = (piece.first + piece.bounds[sequence : sequence + 2]).tolist()
    for first, swept in sweeps(batch, piece, MAX_PRODUCT, table=True):
        graph, steps = swept.graph, np.arange(len(swept.graph.rows))
        logs = swept.arithmetic.logs(swept.out.arrivals), graph.by_cell(graph.scores.logs.ravel())
        best = np.maximum.reduceat(np.minimum(*logs), batch.structure.first_cells(steps))
        steps += first
        if len(dead := steps[(best == -math.inf) & (steps >= low) & (steps < high)]):
            problem = "the sequence is impossible: every path has probability zero from here on"
            raise batch.placed(ImpossibleSequenceError(problem, int(dead[0])))
    problem = "the sequence is impossible: no state that it can reach here may end it"
    raise batch.placed(ImpossibleSequenceError(problem, high - 1))
