import datetime
import pickle

import attrs
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.preprocessing import OrdinalEncoder

from probmodels import HMM, MixedNaiveBayes, NaiveBayes, emissions, load, save, tune
from probmodels.emissions import Categorical, Gaussian, Independent, Mixture, Poisson
from probmodels.errors import ImpossibleError, InputError, ProbModelsError
from probmodels.naive_bayes import Bernoulli, Bins, Candidate, Multinomial
from probmodels.smoothers import AddLambda, MaximumLikelihood
from probmodels.tables import Table
from probmodels.tokenizers import Words

train = MixedNaiveBayes.train
EVERY_KIND = {"size": Bins(edges=[-1, 0, 1, 2]), "visits": Poisson, "notes": Words(), "id": None}


def generated(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    table = {
        "height": rng.normal(170 + 4 * truth, 3 + truth).tolist(),
        "size": rng.normal(truth).tolist(),
        "visits": rng.poisson(1 + truth).tolist(),
        "town": [f"town {t}" for t in rng.binomial(4, 0.3 + 0.2 * truth)],
        "member": (rng.random(rows) < 0.2 + 0.3 * truth).tolist(),
        "notes": [" ".join(f"w{w}" for w in rng.binomial(9, 0.4 + 0.1 * t, 3)) for t in truth],
        "id": [f"r{row}" for row in range(rows)],
    }
    return table, ["abc"[t] for t in truth]


TABLE, LABELS = generated()


def only(*names):
    return {name: TABLE[name] for name in names}


def rows_of(table, rows):
    return {name: [values[row] for row in rows] for name, values in table.items()}


@pytest.fixture(scope="module")
def model():
    return train(TABLE, LABELS, columns=EVERY_KIND)


@pytest.mark.parametrize("weighted", [False, True])
def test_scores_are_those_of_gaussian_plus_categorical_naive_bayes(weighted):
    frame = pd.DataFrame(only("height", "visits", "town", "member"))
    weights = np.random.default_rng(1).uniform(0, 3, len(frame)) if weighted else None
    numbers, codes = frame.iloc[:, :2], OrdinalEncoder().fit_transform(frame.iloc[:, 2:])
    normal = GaussianNB(var_smoothing=0).fit(numbers, LABELS, weights)
    counted = CategoricalNB(alpha=0.5).fit(codes, LABELS, weights)
    expected = normal.predict_joint_log_proba(numbers) + counted.predict_joint_log_proba(codes)
    ours = train(frame, LABELS, smoother=AddLambda(0.5), weights=weights).log_scores(frame)
    np.testing.assert_allclose(ours, expected - counted.class_log_prior_, rtol=1e-11)


def test_it_is_an_hmm_of_one_step():
    table = only("height", "town")
    model = train(table, LABELS)
    hmm = HMM(list(model.priors.values()), np.eye(3), Independent(model.emissions.values()))
    expected = [hmm.posteriors([row])[0] for row in zip(*table.values(), strict=True)]
    np.testing.assert_allclose(model.predict_proba(table), expected, atol=1e-12)


def test_any_emission_is_fitted_by_maximum_likelihood():
    visits, labels = np.array(TABLE["visits"]), np.array(LABELS)
    model = train(only("visits"), labels, columns={"visits": Poisson}, prior="uniform")
    rates = [visits[labels == label].mean() for label in "abc"]
    expected = stats.poisson.logpmf(visits[:, None], rates) - np.log(3)
    np.testing.assert_allclose(model.log_scores(only("visits")), expected)


def test_an_emission_that_iterates_takes_a_new_label():
    rng = np.random.default_rng(0)
    x = {"x": rng.normal(np.tile([-4, 4], 300) + np.repeat([0, 2, 20], 200), 0.3)}
    labels, columns = np.repeat([*"abc"], 200), {"x": Mixture.of(Gaussian, 2)}
    first = train({"x": x["x"][:400]}, labels[:400], columns=columns)
    assert first.evaluate({"x": x["x"][:400]}, labels[:400]).accuracy > 0.99
    assert first.updated({"x": x["x"][400:]}, labels[400:]).evaluate(x, labels).accuracy > 0.99


@pytest.mark.parametrize("family", [Words(), str.split, Candidate(variant=Bernoulli())])
def test_a_text_column_is_the_text_classifier(family):
    settings = {"variant": Bernoulli()} if isinstance(family, Candidate) else {}
    expected = NaiveBayes.train(TABLE["notes"], LABELS, **settings).log_scores(TABLE["notes"])
    model = train(only("notes"), LABELS, columns={"notes": family})
    np.testing.assert_allclose(model.log_scores(TABLE), expected)


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_tables_go_by_name_with_their_nulls(form):
    table = {name: [None, *values[1:]] for name, values in TABLE.items()}
    expected = train(table, LABELS, columns=EVERY_KIND)
    model = train(form(table), pd.Series(LABELS), columns=EVERY_KIND)
    assert model == expected
    shuffled = {"extra": LABELS, **dict(reversed(table.items()))}
    del shuffled["id"]
    assert np.array_equal(model.log_scores(form(shuffled)), expected.log_scores(table))
    assert model.predict_proba(form(table))[0] == pytest.approx(list(model.priors.values()))
    del shuffled["town"]
    with pytest.raises(ProbModelsError, match="no column 'town'"):
        model.predict(form(shuffled))


def test_rows_without_names_go_by_position(model):
    rows, expected = list(zip(*TABLE.values(), strict=True)), model.predict(TABLE)
    records = pd.DataFrame(TABLE).to_dict("records")
    for form in rows, iter(rows), np.array(rows, object), Table(tuple(TABLE.values())), records:
        assert model.predict(form) == expected
    for row in rows[5], records[5], pd.DataFrame(TABLE).iloc[5], pl.DataFrame(TABLE)[5]:
        assert model.predict_one(row) == expected[5]
    places = {list(TABLE).index(name): family for name, family in EVERY_KIND.items()}
    assert train(rows, LABELS, columns=places).predict(pd.DataFrame(TABLE)) == expected
    assert model.predict([]) == model.predict(pd.DataFrame(TABLE)[:0]) == []
    with pytest.raises(ProbModelsError, match="have 6 columns, and the model takes 7"):
        model.predict([row[1:] for row in rows])


@pytest.mark.parametrize(
    "column",
    [
        lambda values: pd.Series(values, dtype=object),
        lambda values: pd.Series(values, dtype="string"),
        lambda values: pd.Series(pd.Categorical(values, ["unused", *{*values} - {None}])),
        lambda values: pl.Series(values, dtype=pl.Categorical),
        lambda values: pl.Series(values, dtype=pl.Enum(sorted({*values} - {None}))),
        lambda values: pa.chunked_array([values[:9], values[9:]]).dictionary_encode(),
        lambda values: pa.chunked_array([values[:9], values[9:]]),
        pa.array,
        np.array,
    ],
)
def test_every_kind_of_column_of_strings_is_as_a_list(column):
    table = {"town": [None, *TABLE["town"][1:]], "id": TABLE["id"], "notes": TABLE["notes"]}
    given = {name: column(values) for name, values in table.items()}
    model = train(given, column(LABELS), columns={"notes": Words()})
    assert model == train(table, LABELS, columns={"notes": Words()})
    assert np.array_equal(model.log_scores(given), model.log_scores(table))
    with pytest.raises(ProbModelsError, match=r"labels\[7\] is missing"):
        train(given, column([*LABELS[:7], None, *LABELS[8:]]))


def test_dtypes_choose_the_families():
    frame = pd.DataFrame(only("height", "visits", "town", "member"))
    frame["code"] = frame["visits"].astype("category")
    assert list(train(frame, LABELS).families.values()) == ["Gaussian"] * 2 + ["Categorical"] * 3


@pytest.mark.parametrize("name", ["height", "size", "visits", "town", "notes"])
@pytest.mark.parametrize("gap", [None, float("nan"), pd.NA])
def test_a_missing_value_is_no_evidence(model, name, gap):
    without = train(TABLE, LABELS, columns=EVERY_KIND | {name: None}).log_scores(TABLE)
    np.testing.assert_allclose(model.log_scores(TABLE | {name: [gap] * 300}), without)


def test_an_unseen_category_is_no_evidence():
    model = train(only("town", "visits"), LABELS, columns={"visits": Categorical})
    new = {"town": ["elsewhere", np.nan, None], "visits": np.array([99, -1, 4095])}
    np.testing.assert_allclose(model.predict_proba(new), [list(model.priors.values())] * 3)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("known", "given"), [(["True", "False"], True), (["02134", "10001"], 2134), ([1, 2], "1")]
)
def test_categories_of_another_type_are_refused(table, known, given):
    model = train({"x": known}, ["a", "b"], columns={"x": Categorical})
    with pytest.raises(InputError, match=f"column 'x', row 1: {given!r} is of type"):
        model.predict(table({"x": [None, given]}))
    with pytest.raises(InputError, match=f"column 'x': {given!r} is of type"):
        model.updated(table({"x": [given]}), ["a"])


def test_categories_may_be_of_several_types_or_of_equal_ones():
    model = train({"x": [0, 1]}, ["a", "b"], columns={"x": Categorical})
    assert model.predict({"x": [1.0, False, np.int8(1)]}) == ["b", "a", "b"]
    tuned = tune({"x": [1, 2] * 20 + ["other"]}, ["a", "b"] * 20 + ["a"]).model
    assert tuned.predict({"x": [2, "other"]}) == ["b", "a"]


@pytest.mark.parametrize("fit", [train, lambda *given, **options: tune(*given, **options).model])
def test_the_labels_own_column_is_refused_unless_it_is_named(fit):
    frame = pd.DataFrame(only("height") | {"kind": LABELS})
    with pytest.raises(InputError, match="'kind' holds the labels"):
        fit(frame, frame.kind)
    with pytest.raises(InputError, match="column 0 holds the labels"):
        fit(array := np.column_stack([np.arange(300) % 2, TABLE["size"]]), array[:, 0])
    assert list(fit(frame, LABELS, columns={"kind": None}).families) == ["height"]
    assert "kind" in fit(frame, LABELS, columns={"kind": Categorical}).families
    assert "kind" in fit(frame, [*LABELS[:-1], "ab"[LABELS[-1] == "a"]]).families


def test_a_value_that_no_label_can_give_is_named():
    with pytest.raises(ImpossibleError, match=r"row 1 .* column 'size' holds 1e\+200"):
        train(only("height", "size"), LABELS).predict({"height": [170, 170], "size": [0, 1e200]})


def test_an_evaluation_speaks_of_rows():
    assert "on 300 rows" in str(train(only("height"), LABELS).evaluate(TABLE, LABELS))


def test_a_column_without_spread_or_values_decides_nothing_alone():
    table = {"x": [0.0, 1.0, 0.5, 10.0], "same": [3] * 4, "gaps": [1.0, 2.0, 4.0, None]}
    model = train(table | {"empty": [None] * 4}, [*"aaab"])
    assert model.predict_one({"x": 10.2, "same": 1e9, "gaps": 2.0, "empty": "x"}) == "b"


@pytest.mark.parametrize("seed", range(4))
def test_bins_are_even_and_a_common_value_has_its_own(seed):
    rng = np.random.default_rng(seed)
    values = np.append(np.zeros(5000), rng.exponential(size=900))
    sizes = np.bincount(Bins(10).edges_for(values).searchsorted(values, side="right"))
    assert sizes.tolist() == [5000] + [100] * 9
    assert Bins(10).edges_for([3, 1, None, 2, 1]).tolist() == [1.5, 2.5]


def test_updating_and_merging_equal_training_on_everything(model):
    order = np.argsort(LABELS, kind="stable")[::-1]  # So the second part brings a first label.
    first, second = (
        (rows_of(TABLE, rows), [LABELS[row] for row in rows]) for rows in np.split(order, [100])
    )
    start = train(*first, columns=EVERY_KIND)
    assert start.labels == ("b", "c")
    for whole in start.updated(*second), start.merged(train(*second, columns=EVERY_KIND)):
        np.testing.assert_allclose(whole.log_scores(TABLE), model.log_scores(TABLE))
    assert model.updated([], []) == model


@pytest.mark.parametrize(
    "change", [{"size": Bins(3)}, {"size": Gaussian}, {"notes": str.split}, {"town": None}]
)
def test_models_of_different_columns_do_not_merge(model, change):
    with pytest.raises(ProbModelsError, match=f"column {next(iter(change))!r}"):
        model.merged(train(TABLE, LABELS, columns=EVERY_KIND | change))


def test_it_is_saved_whole(model, tmp_path):
    settings = {"column_weights": {"town": 0.5}, "offsets": [1, 0, 2], "costs": {("a", "b"): 3}}
    model = attrs.evolve(model, **settings)
    save(model, tmp_path / "model")
    for copy in load(tmp_path / "model", MixedNaiveBayes), pickle.loads(pickle.dumps(model)):
        assert copy == model
        assert np.array_equal(copy.log_scores(TABLE), model.log_scores(TABLE))


@pytest.mark.parametrize("against", [None, "a", "c"])
def test_an_explanation_adds_up_to_the_log_odds(model, against):
    model = attrs.evolve(model, column_weights={"height": 0.3, "notes": 2}, temperature=1.5)
    for row in pd.DataFrame(TABLE | {"town": ["new"] * 300})[:20].to_dict("records"):
        why, chances = model.explain(row, against=against), dict(model.top([row])[0])
        assert why.margin == pytest.approx(np.log(chances[why.label] / chances[why.rival]))
        assert why.baseline == pytest.approx(
            np.log(model.priors[why.label] / model.priors[why.rival]) / 1.5
        )
        assert why.baseline + sum(c.share for c in why.contributions) == pytest.approx(why.margin)
        assert why.skipped == ("town",)
        shown = {f"visits = {row['visits']}", f"notes: {row['notes'].split()[0]}"}
        assert shown <= {c.token for c in why.contributions}


def test_it_decides_like_the_text_model_on_many_rows(model):
    table, labels = generated(25_000, seed=1)
    costly, probabilities = attrs.evolve(model, costs={("c", "a"): 9}), model.predict_proba(table)
    cheapest = (probabilities @ [[0, 1, 1], [1, 0, 1], [9, 1, 0]]).argmin(axis=1)
    assert costly.predict(table, workers=2) == (expected := ["abc"[i] for i in cheapest])
    assert costly.evaluate(table, labels).accuracy == np.mean(np.equal(expected, labels))
    unsure = [label is None for label in model.predict(table, min_probability=0.8)]
    assert unsure == (probabilities.max(axis=1) < 0.8).tolist()
    table["height"][24_000] = "tall"
    with pytest.raises(ProbModelsError, match="column 'height', row 24000: 'tall' is not a number"):
        model.predict(table)


def test_a_row_that_no_label_allows_is_named():
    model = train([("p", "x"), ("q", "y")], ["a", "b"], smoother=MaximumLikelihood())
    with pytest.raises(ImpossibleError, match="row 1 "):
        model.predict([("p", "x"), ("p", "y")])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"x": [1.0, np.inf]}, {}, "column 'x', row 1: inf"),
        ({"x": [1.0, np.inf]}, {"columns": {"x": Bins()}}, "column 'x', row 1: inf"),
        ({"x": [1, -2]}, {"columns": {"x": Poisson}}, "column 'x', row 1: -2"),
        ({"x": ["a", 2]}, {"columns": {"x": Words()}}, "column 'x', row 1: 2 is not text"),
        ({"x": ["a", []]}, {"columns": {"x": Categorical}}, "row 1: .. is not one value"),
        ({"x": [1.5, "?"]}, {}, "column 'x': it holds both real numbers and '.'"),
        ({"x": [datetime.date(2020, 1, 1)] * 2}, {}, "column 'x': it holds date"),
        ({"x": [1, 2]}, {"columns": {"y": Gaussian}}, "no column 'y'"),
        ({"x": [1, 2]}, {"columns": {"x": "gaussian"}}, "a family is"),
        ({"x": [1, 2]}, {"columns": {"x": Words}}, "tokenizer"),
        ({"x": [1, 2]}, {"columns": {"x": None}}, "nothing to learn from"),
        ({"x": [1, 2]}, {"weights": [1, -1]}, r"weights\[1\]"),
        ({"x": [1, 2]}, {"weights": [0, 0]}, "no training rows"),
        ({"x": [1, 2, 3]}, {}, "3 rows but 2 labels"),
        ({"x": 1}, {}, "a value for each row"),
        ([(1, 2), (3,)], {}, "row 1"),
        ([], {}, "no training rows"),
        ({"x": [1, 2], "y": [1]}, {}, "differ in length"),
        (pd.DataFrame([[1, 2]] * 2, columns=["x", "x"]), {}, "two columns"),
        (pl.LazyFrame({"x": [1, 2]}), {}, "collected"),
        ("table.csv", {}, "a table is"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(ProbModelsError, match=message):
        train(table, ["a", "b"], **options)


def test_a_label_for_every_row_needs_no_table_of_rows_by_labels():
    values = np.arange(100_000.0)
    assert len(train({"x": values}, values.astype(int)).labels) == 100_000


def test_a_spread_far_from_zero_keeps_its_digits():
    values = 1e12 + np.random.default_rng(0).normal(size=5000)
    [variance] = train(values, ["a"] * 5000).emissions[0].variances
    assert variance == pytest.approx((values - 1e12).var(), rel=1e-9)


@pytest.mark.parametrize(
    ("family", "law"),
    [
        (emissions.Gamma, lambda k: stats.gamma(2 + k, scale=3)),
        (emissions.LogNormal, lambda k: stats.lognorm(0.5, scale=1 + k)),
        (emissions.StudentT, lambda k: stats.t(4, loc=k)),
        (emissions.Beta, lambda k: stats.beta(2 + k, 3)),
        (emissions.VonMises, lambda k: stats.vonmises(2, loc=k - 1)),
        (emissions.NegativeBinomial, lambda k: stats.nbinom(3, 0.5 - 0.1 * k)),
        (Gaussian.tied(), lambda k: stats.norm(k)),
    ],
)
def test_each_family_recovers_the_true_posteriors_after_a_new_label(family, law, tmp_path):
    truth = np.repeat([2, 1, 0], 3000)
    x = law(truth).rvs(random_state=0)
    first = train(x[:6000], truth[:6000], columns={0: family})
    save(first, tmp_path / "model")
    model = load(tmp_path / "model").updated(x[6000:], truth[6000:])
    laws = law(np.arange(3))
    densities = (laws.pdf if hasattr(laws.dist, "pdf") else laws.pmf)(x[:, None])
    expected = densities / densities.sum(axis=1, keepdims=True)
    assert np.abs(model.predict_proba(x) - expected).mean() < 0.01


@pytest.mark.parametrize("variant", [Bernoulli(), Multinomial("log", idf=True, normalize=True)])
def test_a_frames_recurring_texts_count_as_they_would_one_by_one(variant):
    rng = np.random.default_rng(0)
    notes = rng.choice(np.array(["far too late", "late late", "on time", "", None]), 200).tolist()
    labels, weights = rng.integers(3, size=200), rng.integers(3, size=200) / 2
    options = {"columns": {"notes": Candidate(Words(), variant, AddLambda(1))}, "weights": weights}
    coded, listed = (
        train(form({"notes": notes}), labels, **options).log_scores({"notes": notes})
        for form in (pl.DataFrame, dict)
    )
    np.testing.assert_allclose(coded, listed)
