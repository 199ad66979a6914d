"""How semirings are run. Each built-in one tries its fastest numbers, and then wider ones."""

from probmodels.trellis.arithmetic.base import Arithmetic
from probmodels.trellis.arithmetic.extended import Extended
from probmodels.trellis.arithmetic.logarithms import Logarithms, SplitLogarithms
from probmodels.trellis.arithmetic.rescaled import Rescaled

__all__ = ["Arithmetic", "Extended", "Logarithms", "Rescaled", "SplitLogarithms"]
