"""Each step's share among the states, given only the steps up to it: forward, with no backward."""

import numpy as np

from probmodels.arrays import Floats, require_memory
from probmodels.trellis.forward import SUM_PRODUCT
from probmodels.trellis.graph import flat_weights
from probmodels.trellis.marginals import fill_shares
from probmodels.trellis.spans import Batch, sweeps
from probmodels.trellis.viterbi import require_possible


def filtered(batch: Batch) -> Floats:
    """(time, states), for a grid. The batch loses its end weights."""
    shape = batch.bounds.item(-1), batch.structure.states
    require_memory(8 * shape[0] * shape[1], "The table of filtered probabilities")
    table, batch.end = np.empty(shape), flat_weights(shape[1])
    for piece in batch.pieces(SUM_PRODUCT):
        for first, forward in sweeps(batch, piece, SUM_PRODUCT, table=True):
            require_possible(batch, piece, forward.totals)
            rows = table[first : first + len(forward.graph.rows)]
            fill_shares(forward, rows.reshape(-1), looks_ahead=False)
    return table
