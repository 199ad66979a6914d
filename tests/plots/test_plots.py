import inspect
import io
import subprocess
import sys
from pathlib import Path

import attrs
import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from probmodels import HMM, NaiveBayes, baum_welch, load, plots
from probmodels.emissions import Categorical, Gaussian
from probmodels.errors import InputError, InputTypeError
from probmodels.plots.lettering import lettered
from probmodels.smoothers import MaximumLikelihood
from probmodels.tokenizers import Whitespace

# A missing glyph or a collapsed layout is only a warning to matplotlib.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

STICKY = [0.5, 0.5], [[0.99, 0.01], [0.01, 0.99]]
LEVELS = HMM(*STICKY, Gaussian([100, 110], [1, 1]))
ODD = ["$x$", "$\\bad{$", "_hidden", "<b>", "\x1b[31m", "สวัสดี", "中文" * 40]


@pytest.fixture
def ax():
    return Figure(figsize=(9, 7), layout="constrained").subplots()


def drawn(ax):
    """Every piece of text in the rendered figure."""
    ax.figure.savefig(io.BytesIO(), format="png", dpi=40)
    return [text.get_text() for text in ax.figure.findobj(Text)]


def names(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_the_confusion_matrix_has_true_labels_as_rows(ax):
    model = NaiveBayes.train(["x", "y"], ["a", "b"])
    assert plots.confusion_matrix(model.evaluate(list("xxxyy"), list("aaaab")), ax) is ax
    assert ax.images[0].get_array().tolist() == [[0.75, 0.25], [0, 1]]
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells == {(0, 0): "3", (1, 0): "1", (1, 1): "1"}
    assert (ax.get_ylabel(), names(ax.yaxis)) == ("true", ["a", "b"])


def test_of_many_labels_the_commonest_are_kept(ax):
    labels = [*range(200), 7, 150]
    texts = list(map(str, labels))
    plots.confusion_matrix(NaiveBayes.train(texts, labels).evaluate(texts, labels), ax, limit=2)
    assert names(ax.xaxis) == ["7", "150"]
    assert "2 commonest of 200" in ax.get_title()


def test_contributions_add_up_to_the_margin(ax):
    model = NaiveBayes.train(["a b c c", "a", "d e"], ["p", "p", "q"])
    explanation = model.explain("a b c c d")
    plots.contributions(explanation, ax, limit=2)
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(explanation.margin)
    assert names(ax.yaxis) == ["c ×2", "d", "(2 more)", "(baseline)"]


def test_contributions_are_the_log_odds_of_the_probabilities_in_the_title(ax):
    model = attrs.evolve(NaiveBayes.train(["a", "b"], ["p", "q"]), temperature=0.5)
    plots.contributions(model.explain("a"), ax)
    assert "probability 0.80 against 0.20" in ax.get_title()
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(np.log(0.8 / 0.2))


def test_an_infinite_contribution_is_the_longest_bar(ax):
    model = NaiveBayes.train(["x x y", "y z"], ["A", "B"], smoother=MaximumLikelihood())
    assert "+∞" in drawn(plots.contributions(model.explain("x y"), ax))
    assert np.argmax([abs(bar.get_width()) for bar in ax.patches]) == 0


def test_reliability_sets_accuracy_against_confidence(ax):
    model = NaiveBayes.train(["x", "y"], ["a", "b"])
    plots.reliability(model.evaluate(list("xxxx"), list("abbb")), ax)
    np.testing.assert_allclose(ax.lines[-1].get_xydata(), [[2 / 3, 0.25]])


def test_a_series_is_shaded_by_state_and_scaled_to_its_data(ax):
    series = [100, 101, None, 100, 110, 109]
    top, bottom = plots.decoded_series(LEVELS, series, ax).child_axes
    assert {"state 0", "state 1"} <= set(drawn(ax))
    np.testing.assert_array_equal(top.lines[0].get_ydata(), np.array(series, float))
    shades = top.collections[0].get_array().reshape(6, 3)
    assert (shades == shades[0]).all(axis=1).tolist() == [True] * 4 + [False] * 2
    assert 99 < top.get_ylim()[0] < 100
    first_state = bottom.collections[0].get_paths()[0]
    assert [first_state.contains_point((step, 0.5)) for step in (0, 5)] == [True, False]


def test_a_long_series_is_thinned_without_losing_a_spike(ax):
    series = LEVELS.sample(300_000, seed=0).observations
    series[123_457], series[:5000] = 130, np.nan
    top, _ = plots.decoded_series(LEVELS, series, ax).child_axes
    drawn(ax)
    assert len(top.lines[0].get_xdata()) <= 2000
    assert top.get_ylim()[1] > 130


def test_many_symbols_become_shares_of_those_present(ax):
    hmm = HMM(*STICKY, Categorical([[0.9, 0.1], [0.1, 0.9]], "AG", missing="N"))
    top, _ = plots.decoded_series(hmm, "AN" * 1000 + "N" * 1000 + "G" * 2000, ax).child_axes
    assert top.lines[0].get_ydata()[[0, -1]].tolist() == [1, 0]


def test_each_feature_has_a_panel(ax):
    hmm = HMM(*STICKY, Gaussian([[0, 0], [1, 5]], np.ones((2, 2))))
    plots.decoded_series(hmm, [[0, 0], [1, 5]], ax, features=["$rain$"])
    assert [panel.get_ylabel() for panel in ax.child_axes] == ["$rain$", "feature 2", "posterior"]


def test_the_trellis_follows_the_best_path_of_the_whole_sequence(ax):
    hmm = load(Path(__file__).parents[2] / "data/weather.json")
    days = ["walk", "walk", None, "read", "read", "shop"]
    plots.trellis(hmm, days, ax, start=1, limit=3)
    assert ax.lines[0].get_ydata().tolist() == hmm.viterbi(days).path[1:4].tolist()
    assert (names(ax.xaxis), names(ax.yaxis)) == (["walk", "?", "read"], list(hmm.states))


def test_a_large_trellis_keeps_the_states_on_the_path(ax):
    hmm = HMM(np.full(50, 0.02), np.full((50, 50), 0.02), Gaussian(np.arange(50), np.ones(50)))
    plots.trellis(hmm, [3.0, 47.0], ax)
    rows = names(ax.yaxis)
    assert [rows[row] for row in ax.lines[0].get_ydata()] == ["state 3", "state 47"]
    assert len(rows) == 12


def test_the_training_curve_says_how_training_ended(ax):
    fit = baum_welch(LEVELS, [[95.0, 97.0, 118.0, 115.0, 96.0]], max_iterations=1)
    plots.training_curve(fit, ax)
    assert tuple(ax.lines[0].get_ydata()) == fit.log_likelihoods
    assert ax.get_title().startswith("Not converged after 1 iteration,")


@pytest.mark.parametrize("plot", ["confusion_matrix", "contributions", "decoded_series", "trellis"])
def test_users_text_is_not_mathematics(ax, plot):
    model = NaiveBayes.train(ODD, ODD, tokenizer=Whitespace())
    rows = np.full((len(ODD), len(ODD)), 1 / len(ODD))
    arguments = {
        "confusion_matrix": [model.evaluate(ODD, ODD)],
        "contributions": [model.explain(" ".join(ODD))],
    }.get(plot, [HMM(rows[0], rows, Categorical(rows, ODD), states=ODD), ODD])
    texts = drawn(getattr(plots, plot)(*arguments, ax))
    assert {"$x$", "$\\bad{$", "_hidden", "<b>", "\\x1b[31m"} <= set(texts)


def test_long_labels_keep_both_ends():
    (one, other), _ = lettered(f"start {'and on ' * 500}{end}" for end in "12")
    assert one != other
    assert one.startswith("start and")
    assert len(one) <= 26


def test_a_character_is_drawn_from_any_font_or_else_escaped(monkeypatch):
    # Both come with matplotlib, and only the second has mathematical Fraktur.
    fonts = font_manager.fontManager.ttflist
    fonts = [font for font in fonts if font.name in ("DejaVu Sans", "STIXGeneral")]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", fonts)
    labels, style = lettered(["é𝔄", "中"])
    assert labels == ["é𝔄", "\\u4e2d"]
    assert style["fontfamily"][-1] == "STIXGeneral"


def test_nothing_to_draw(ax):
    for plot in plots.decoded_series, plots.trellis:
        with pytest.raises(InputError, match="to draw"):
            plot(LEVELS, [], ax)
    with pytest.raises(InputError, match="limit"):
        plots.trellis(LEVELS, [1.0], ax, limit=0)


def test_settings_are_left_alone(ax):
    before = dict(dict.items(matplotlib.rcParams))
    plots.decoded_series(LEVELS, [100.0], ax, title="สวัสดี")
    assert dict(dict.items(matplotlib.rcParams)) == before


def test_without_matplotlib_the_error_gives_the_install_line():
    script = "import sys; sys.modules['matplotlib'] = None; import probmodels.plots"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[plot]"' in done.stderr


def test_curves_enclose_the_areas_in_their_legends(ax):
    rng = np.random.default_rng(0)
    truth = rng.choice(len(ODD), 400)
    texts = [" ".join(map(str, rng.poisson(label + 1, 3))) for label in truth]
    labels = [ODD[label] for label in truth]
    result = NaiveBayes.train(texts, labels).evaluate(texts, labels)
    for plot, areas in (
        (plots.roc, result.roc_auc),
        (plots.precision_recall, result.average_precision),
    ):
        ax.clear()
        assert plot(result, ax) is ax
        for line, area in zip(ax.lines, areas.values(), strict=False):
            x, y = line.get_data()
            assert np.diff(x) @ (y[1:] + y[:-1]) / 2 == pytest.approx(area)
        assert f"$x$ ({areas['$x$']:.3f})" in drawn(ax)
    ax.clear()
    assert "2 commonest of 7" in plots.roc(result, ax, limit=2).get_title()
    ax.clear()
    plots.accuracy_by_coverage(result, ax)
    assert ax.lines[0].get_xydata()[-1].tolist() == [1, result.accuracy]
    assert f"{result.threshold(coverage=0.5):.3g}" in drawn(ax)


@pytest.mark.parametrize("name", plots.__all__)
def test_the_wrong_kind_of_argument_is_named(name):
    draw, fit = getattr(plots, name), baum_welch(LEVELS, [[100.0, 110.0]], max_iterations=1)
    if "hmm" in inspect.signature(draw).parameters:
        with pytest.raises(InputTypeError, match=r"Pass its \.model"):
            draw(fit, [100.0])
    else:
        with pytest.raises(InputTypeError, match="not this HMM"):
            draw(LEVELS)
