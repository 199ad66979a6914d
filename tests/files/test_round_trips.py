import copy
import pickle
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_st

from probmodels import HMM, NaiveBayes, emissions, load, save, smoothers, tokenizers
from probmodels.errors import FileFormatError, InputTypeError
from probmodels.files import register
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial
from tests.files import records

TEXTS = ["late again, so late", "lovely crew 😀", "the café was cold", "late but lovely"]
TOKENIZERS = [
    tokenizers.Words(),
    tokenizers.Whitespace(fold=True),
    tokenizers.Regex(r"\w+"),
    tokenizers.Tweets(),
    tokenizers.Union((tokenizers.WordNgrams(1, 3), tokenizers.CharacterNgrams(2, 3))),
    tokenizers.Mapped(str.upper, tokenizers.StopWords(["the", "so"])),
    str.split,
]
SMOOTHERS = [
    smoothers.AddLambda(0.1),
    smoothers.MaximumLikelihood(),
    smoothers.WittenBell(),
    smoothers.AbsoluteDiscounting(0.5),
    smoothers.Dirichlet(3),
    smoothers.JelinekMercer(0.2),
]
ROWS = [[1 / 3, 2 / 3], [0.9, 0.1]]
EMISSIONS = [
    emissions.Categorical(ROWS),
    emissions.Categorical(ROWS, symbols="AC", missing="N"),
    emissions.Categorical(ROWS, symbols=(7, "é")),
    emissions.Gaussian([0, 1e9], [0.1, 2]),
    emissions.FullGaussian(ROWS, [np.eye(2), [[2, 0.3], [0.3, 1]]]),
    emissions.Poisson([1.5, 20]),
    emissions.Multinomial(ROWS, trials=5),
    emissions.Mixture(ROWS, emissions.Poisson([1, 2, 3, 4])),
    emissions.Independent((emissions.Poisson([1, 2]), emissions.Gaussian([0, 1], [1, 1]))),
]


@pytest.fixture(scope="module")
def reloaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")

    def reloaded(model, name="model"):
        save(model, folder / name)
        return load(folder / name, type(model))

    return reloaded


@given(
    st.sampled_from(TOKENIZERS),
    st.sampled_from(SMOOTHERS),
    st.sampled_from([Multinomial(), Multinomial("log", idf=True, normalize=True), Bernoulli()]),
    st.text(),
    st.sampled_from([None, [0.1, 2, 300, 70_000, 1e10]]),
)
def test_a_classifier_scores_the_same_to_the_bit(
    reloaded, tokenizer, smoother, variant, text, weights
):
    texts = [*TEXTS, text]
    model = NaiveBayes.train(
        texts,
        ["a", "b", "a", "c", "b"],
        tokenizer=tokenizer,
        smoother=smoother,
        variant=variant,
        weights=weights,
    )
    loaded = reloaded(model)
    assert loaded == model
    assert loaded.log_scores(texts).tobytes() == model.log_scores(texts).tobytes()


@pytest.mark.parametrize("labels", [["7", 7, True, "True"], [1.5, b"x", ("a", 1), 2**70]])
def test_labels_keep_their_types(reloaded, labels):
    model = NaiveBayes.train(TEXTS, labels, prior=dict.fromkeys(labels, 0.25))
    assert repr(reloaded(model).labels) == repr(model.labels)
    assert repr(reloaded(model).predict(TEXTS)) == repr(model.predict(TEXTS))


def test_a_loaded_classifier_keeps_its_settings_and_can_be_updated(reloaded):
    model = NaiveBayes.train(TEXTS, [1, 2, 1, 2], variant=Complement(), min_count=2)
    model = attrs.evolve(model, temperature=2.5)
    assert reloaded(model).updated(["new cold"], [3]) == model.updated(["new cold"], [3])


@pytest.mark.parametrize("name", ["model", "model.json"])
@pytest.mark.parametrize("emission", EMISSIONS, ids=lambda emission: type(emission).__name__)
def test_an_hmm_scores_the_same_to_the_bit(reloaded, emission, name):
    model = HMM([0.2, 0.8], ROWS, emission, states=("calm", 2), end=[1, 0.3])
    observations = emission.sample(np.array([0, 1, 1, 0]), np.random.default_rng(0))
    loaded = reloaded(model, name)
    assert loaded == model
    assert loaded.log_likelihood(observations) == model.log_likelihood(observations)


@pytest.mark.parametrize("kind", ["classifier", "hmm", "tagger"])
def test_each_kind_survives_the_file_pickle_and_deepcopy(reloaded, kind):
    model = records.models()[kind]
    answers = records.answers(kind, model)  # Also fills the model's caches.
    for twin in reloaded(model), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert twin == model
        assert records.answers(kind, twin) == answers


@attrs.frozen(eq=False)
class Holder:
    held: object

    def __call__(self, text):
        return text.split()


register("tests.Holder", Holder)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()


def through_a_plugin(reloaded, value):
    return reloaded(NaiveBayes.train(["a"], ["b"], tokenizer=Holder(value))).tokenizer.held


@given(
    st.recursive(
        SCALARS | st.frozensets(st.integers(0, 7)),
        lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(SCALARS, inner),
        max_leaves=8,
    )
)
def test_any_field_comes_back_with_its_types(reloaded, value):
    assert repr(through_a_plugin(reloaded, value)) == repr(value)


@given(
    numpy_st.arrays(
        st.sampled_from(["?", "u1", "i4", "i8", "u8", "f4", "f8", "U3"]),
        numpy_st.array_shapes(min_dims=0, min_side=0, max_side=3),
    )
    | st.sampled_from([[0.0, -0.0], [255.0], [256.0], [2.0**32 - 1], [2.0**32]]).map(np.array)
)
def test_any_array_comes_back_to_the_bit(reloaded, array):
    loaded = through_a_plugin(reloaded, array.T)
    assert (loaded.dtype, loaded.shape) == (array.dtype, array.T.shape)
    assert loaded.tobytes() == array.T.tobytes()


def test_numpy_opens_the_file_and_saving_is_repeatable(tmp_path):
    model = records.models()["hmm"]
    for name in "ab":
        save(model, tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    with np.load(tmp_path / "a", allow_pickle=False) as archive:
        assert archive["transitions"].tolist() == model.transitions.tolist()


def test_wrong_arguments_are_named(tmp_path):
    with pytest.raises(InputTypeError, match="and then the path"):
        save(tmp_path / "a", records.models()["hmm"])
    with pytest.raises(InputTypeError, match="kind must be"):
        load(tmp_path / "a", dict)


WEATHER = (Path(__file__).parents[2] / "data/weather.json").read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_sample_hmm_is_read_from_json(write, encoding):
    model = load(write(WEATHER.replace("\n", "\r\n").encode(encoding)), HMM)
    assert model.states == ("sunny", "cloudy", "rainy")
    assert np.exp(model.log_likelihood(["walk"])) == pytest.approx(
        0.5 * 0.7 + 0.3 * 0.3 + 0.2 * 0.1
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"start"', '"strat"', "unknown key 'strat'. Its keys are 'start'"),
        ('"start": [0.5, 0.3, 0.2],', "", "lacks 'start'"),
        ('"states"', '"start"', "'start' is given twice"),
        ("[0.5, 0.3, 0.2]", "[0.5, 0.3, 0.1]", "start sums to 0.9"),
        ("[0.5, 0.3, 0.2]", "[0.5, null, 0.2]", r"start\[1\]"),
        ("[0.5, 0.3, 0.2]", '{"sunny": 1}', "takes a list"),
        ("0.2],", "0.2,],", "valid JSON.*line 3"),
        ('"probabilities"', '"chances"', 'needs a "type"'),
    ],
)
def test_slips_in_a_hand_written_hmm_are_named(write, old, new, message):
    with pytest.raises(FileFormatError, match=message):
        load(write(WEATHER.replace(old, new, 1)))
