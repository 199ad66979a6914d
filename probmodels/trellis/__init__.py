"""The trellis engine: one recurrence, specialised by semiring. It sees only arrays."""

from probmodels.trellis.compiled_semiring import Compiled
from probmodels.trellis.grid import Path, Trellis
from probmodels.trellis.lattice import Lattice
from probmodels.trellis.second_order import SecondOrder, SecondOrderLattice

__all__ = ["Compiled", "Lattice", "Path", "SecondOrder", "SecondOrderLattice", "Trellis"]
