"""How states produce observations."""

from probmodels.emissions.binomial import Binomial
from probmodels.emissions.bounded import Beta, VonMises
from probmodels.emissions.categorical import Categorical
from probmodels.emissions.counts import Multinomial, Poisson
from probmodels.emissions.family import Family
from probmodels.emissions.full_gaussian import FullGaussian
from probmodels.emissions.gaussian import Gaussian
from probmodels.emissions.heavy_tailed import NegativeBinomial, StudentT
from probmodels.emissions.independent import Independent
from probmodels.emissions.linear import Covariate
from probmodels.emissions.mixture import Mixture
from probmodels.emissions.positive import Gamma, LogNormal
from probmodels.emissions.regression import Regression
from probmodels.emissions.univariate import Univariate

__all__ = [
    "Beta",
    "Binomial",
    "Categorical",
    "Covariate",
    "Family",
    "FullGaussian",
    "Gamma",
    "Gaussian",
    "Independent",
    "LogNormal",
    "Mixture",
    "Multinomial",
    "NegativeBinomial",
    "Poisson",
    "Regression",
    "StudentT",
    "Univariate",
    "VonMises",
]
