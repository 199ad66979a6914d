"""How states produce observations."""

from probmodels.emissions.categorical import Categorical
from probmodels.emissions.gaussian import Gaussian

__all__ = ["Categorical", "Gaussian"]
