"""How states produce observations."""

from probmodels.emissions.categorical import Categorical
from probmodels.emissions.counts import Multinomial, Poisson
from probmodels.emissions.family import Family
from probmodels.emissions.full_gaussian import FullGaussian
from probmodels.emissions.gaussian import Gaussian
from probmodels.emissions.independent import Independent
from probmodels.emissions.mixture import Mixture

__all__ = [
    "Categorical",
    "Family",
    "FullGaussian",
    "Gaussian",
    "Independent",
    "Mixture",
    "Multinomial",
    "Poisson",
]
