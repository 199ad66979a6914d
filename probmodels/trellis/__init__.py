"""The trellis engine: one recurrence, specialised by semiring. It sees only arrays."""

from probmodels.trellis.arithmetic.compiled import Compiled
from probmodels.trellis.lattice import Lattice
from probmodels.trellis.second_order import SecondOrder, SecondOrderLattice
from probmodels.trellis.trellis import Path, Trellis

__all__ = ["Compiled", "Lattice", "Path", "SecondOrder", "SecondOrderLattice", "Trellis"]
