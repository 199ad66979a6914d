import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

from probmodels import HMM, plots
from probmodels.emissions import Categorical, Gaussian, Independent, Poisson, Regression
from probmodels.errors import InputError
from probmodels.transitions import Covariate, Logistic

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CHAIN = [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]]
PARTS = Categorical([[0.9, 0.1], [0.2, 0.8]], "ab"), Gaussian([0, 5], [1, 4]), Poisson([2, 9])
MIXED = HMM(*CHAIN, Independent(PARTS), columns=["kind", "$\\bad{$", "count"])
ROWS = MIXED.sample(300, seed=0).observations


@pytest.fixture
def ax():
    axes = Figure(figsize=(9, 7), layout="constrained").subplots()
    yield axes
    axes.figure.savefig(io.BytesIO(), format="png", dpi=40)


@pytest.mark.parametrize("steps", [1, 5])
def test_the_fan_spans_the_forecasts_quantiles(ax, steps):
    plots.forecast_fan(MIXED, ROWS, steps, ax, column="count")
    forecast, widest = MIXED.forecast(ROWS, steps), ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (widest.min(), widest.max()) == (
        forecast.quantile(0.025)[:, 1].min(),
        forecast.quantile(0.975)[:, 1].max(),
    )
    assert_allclose(ax.lines[1].get_ydata(), forecast.mean[:, 1])
    assert ax.get_ylabel() == "count"


def test_residuals_are_set_against_normal_quantiles(ax):
    plots.residual_check(MIXED, ROWS, ax)
    residuals = MIXED.residuals(ROWS)[:, 0]
    assert_allclose(
        ax.lines[1].get_xydata().T,
        [stats.norm.ppf((np.arange(300) + 0.5) / 300), np.sort(residuals)],
    )
    first = ax.child_axes[0].containers[0][0].get_height()
    assert first == pytest.approx(np.corrcoef(residuals[1:], residuals[:-1])[0, 1], abs=0.01)


@pytest.mark.parametrize(
    ("column", "density"), [(None, stats.norm(5, 2).pdf), ("count", stats.poisson(9).pmf)]
)
def test_each_density_is_weighted_by_its_states_share(ax, column, density):
    places, heights = plots.fitted_densities(MIXED, ROWS, ax, column=column).lines[1].get_xydata().T
    assert_allclose(heights, MIXED.posteriors(ROWS)[:, 1].mean() * density(places), rtol=1e-2)


def test_a_regressions_density_is_averaged_over_its_rows(ax):
    hmm = HMM([1], [[1]], Regression([[0, 0.6]], [0.64], lags=1))
    places, heights = (
        plots.fitted_densities(hmm, hmm.sample(5000, seed=0).observations, ax)
        .lines[0]
        .get_xydata()
        .T
    )
    assert_allclose(heights, stats.norm.pdf(places), atol=0.03)


def test_transitions_follow_one_covariate_with_the_rest_held(ax):
    coefficients = np.zeros((2, 2, 3))
    coefficients[0, 1] = -1, 2, 0.5
    hmm = HMM([1, 0], Logistic(coefficients, ["x", Covariate("day", "ab")]), PARTS[1])
    rows = {"x": [-1.0, 0.0, 3.0], "day": list("abb")}
    places, chances = plots.transition_curves(hmm, rows, ax=ax).lines[0].get_xydata().T
    assert (places[0], places[-1]) == (-1, 3)
    assert_allclose(chances, stats.logistic.cdf(2 * places - 0.5))
    assert_allclose(
        plots.transition_curves(hmm, rows, "day", ax).lines[2].get_ydata(),
        stats.logistic.cdf([-1, -0.5]),
    )


def test_a_series_is_drawn_with_the_names_of_its_numeric_columns(ax):
    panels = plots.decoded_series(MIXED, ROWS, ax).child_axes
    assert [panel.get_ylabel() for panel in panels] == ["$\\bad{$", "count", "posterior"]


def test_a_column_of_symbols_is_refused(ax):
    with pytest.raises(InputError, match="a column of numbers is needed"):
        plots.residual_check(MIXED, ROWS, ax, column="kind")
