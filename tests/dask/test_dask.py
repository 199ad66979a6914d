import os
import signal
from collections import namedtuple

import dask
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import probmodels
from probmodels import HMM, NaiveBayes
from probmodels.dask import baum_welch, predict, predict_proba, train
from probmodels.emissions import Categorical, Gaussian, Independent, Mixture, Poisson
from probmodels.errors import ImpossibleError, InputError, InputTypeError
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial
from probmodels.smoothers import AddLambda, WittenBell

CHAIN = [0.6, 0.4], [[0.8, 0.2], [0.3, 0.7]]
GAUSSIAN = Gaussian([0, 2], [1, 2])
EMISSIONS = [
    Categorical([[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]], symbols="abc"),
    GAUSSIAN,
    Mixture([[0.5, 0.5], [0.2, 0.8]], Gaussian([0, 1, 3, 5], [1, 1, 1, 1])),
    Independent((GAUSSIAN, Poisson([1, 4]))),
]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two worker processes. Every port is on loopback, and is chosen by the system."""
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("workers")),
        ) as workers,
        Client(workers) as client,
    ):
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(2, timeout=120)  # One that an earlier test killed is being replaced.
    return cluster


@pytest.fixture
def local():
    with dask.config.set(scheduler="threads"):
        yield


def frame_of(tweets):
    return pd.DataFrame({"tweet": tweets[0], "mood": tweets[1], "votes": np.arange(600) % 4})


def sampled(hmm):
    return [hmm.sample(length, seed=length).observations for length in range(0, 60, 2)]


def assert_same_fit(found, expected, sequences):
    assert found.stopped_by == expected.stopped_by
    assert_allclose(found.log_likelihoods, expected.log_likelihoods, rtol=1e-11)
    assert_allclose(found.model.transitions, expected.model.transitions, rtol=1e-9)
    scores = [fit.model.log_likelihood_many(sequences) for fit in (found, expected)]
    assert_allclose(*scores, rtol=1e-9)


def fatal_tick(note, calls):
    """A function whose ``calls``-th call in any worker kills that worker, once in all."""
    test_process = os.getpid()

    def tick():
        if os.getpid() != test_process:
            with note.with_suffix(".calls").open("ab") as file:
                file.write(b".")
                file.flush()
                due = file.tell() == calls
            if due:
                note.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)

    return tick


def assert_a_worker_died(client, before, note):
    assert int(note.read_text()) in before
    assert int(note.read_text()) not in client.run(os.getpid).values()


@pytest.mark.parametrize(
    "options",
    [{}, {"variant": Bernoulli(), "max_words": 300}, {"smoother": WittenBell(), "min_count": 2}],
)
def test_a_bag_trains_the_single_process_model(client, tweets, options):
    found = train(db.from_sequence(zip(*tweets, strict=True), npartitions=9), **options)
    expected = NaiveBayes.train(*tweets, **options)
    assert found == expected
    assert list(found.vocabulary) == list(expected.vocabulary)
    texts = db.from_sequence(tweets[0], npartitions=4)
    assert predict(found, texts).compute() == expected.predict(tweets[0])
    assert_array_equal(predict_proba(found, texts).compute(), expected.predict_proba(tweets[0]))


def test_a_data_frame_trains_and_keeps_its_index(client, tweets):
    table = frame_of(tweets).set_axis(range(1000, 1600))
    frame, variant = dd.from_pandas(table, npartitions=5), Complement(idf=True)
    model = train(frame, text="tweet", label="mood", weight="votes", variant=variant)
    assert model == NaiveBayes.train(*tweets, weights=table["votes"], variant=variant)
    found = frame.assign(guess=predict(model, frame["tweet"])).compute()
    assert found["guess"].to_dict() == dict(enumerate(model.predict(tweets[0]), 1000))
    probabilities = predict_proba(model, frame["tweet"]).compute()
    assert tuple(probabilities.columns) == model.labels
    assert_array_equal(probabilities.loc[table.index], model.predict_proba(tweets[0]))


@pytest.mark.parametrize("emission", EMISSIONS, ids=lambda each: type(each).__name__)
def test_baum_welch_gives_the_single_process_fit(client, emission):
    hmm = HMM(*CHAIN, emission)
    sequences = sampled(hmm)
    bag = db.from_sequence(sequences, npartitions=6).repartition(npartitions=5)
    expected = probmodels.baum_welch(hmm, sequences, max_iterations=3)
    assert_same_fit(baum_welch(hmm, bag, max_iterations=3), expected, sequences)


def test_training_survives_a_killed_worker(client, tweets, tmp_path):
    before, tick = client.run(os.getpid).values(), fatal_tick(tmp_path / "killed", 400)

    def tokenizer(text):
        tick()
        return text.split()

    model = train(db.from_sequence(zip(*tweets, strict=True), npartitions=12), tokenizer=tokenizer)
    assert_a_worker_died(client, before, tmp_path / "killed")
    assert model == NaiveBayes.train(*tweets, tokenizer=tokenizer)


def test_baum_welch_survives_a_killed_worker_and_its_share_of_the_data(client, tmp_path):
    # Six partitions, so the fifteenth call is in the middle of the third iteration.
    before, tick = client.run(os.getpid).values(), fatal_tick(tmp_path / "killed", 15)

    class Mortal:
        def __init__(self, inner):
            self.inner = inner

        def log_likelihoods(self, values):
            return self.inner.log_likelihoods(values)

        def statistics(self, values, weights):
            tick()
            return self.inner.statistics(values, weights)

        def reestimated(self, statistics):
            return type(self)(self.inner.reestimated(statistics))

    sequences, hmm = sampled(HMM(*CHAIN, GAUSSIAN)), HMM(*CHAIN, Mortal(GAUSSIAN))
    found = baum_welch(hmm, db.from_sequence(sequences, npartitions=6), max_iterations=5)
    assert_a_worker_died(client, before, tmp_path / "killed")
    assert_same_fit(found, probmodels.baum_welch(hmm, sequences, max_iterations=5), sequences)


def test_a_workers_error_keeps_its_class_and_names_the_partition(client):
    hmm = HMM([1, 0], np.eye(2), Categorical(np.eye(2)))
    bag = db.from_sequence([[0], [0], [0], [0, 0, 1]], npartitions=2)
    with pytest.raises(ImpossibleError, match="position 2 of sequence 1") as caught:
        baum_welch(hmm, bag)
    assert "in partition 1" in caught.value.__notes__[0]


def test_bags_in_a_plain_script_run_on_threads(python, tmp_path):
    source = """
import os
import dask, dask.bag as db
from probmodels import HMM
from probmodels.dask import baum_welch, predict, predict_proba, train
from probmodels.emissions import Gaussian

def here(value):
    processes.add(os.getpid())
    return value

def bag(*values):
    return db.from_sequence(values, npartitions=2).map(here)

processes = set()
model = train(bag(("good", "a"), ("late", "b")))
labels = predict(model, bag("late", "good", "late"))
assert labels.compute() == list(labels) == labels.persist().compute() == ["b", "a", "b"]
assert labels.take(1) == ("b",) and labels.count().compute() == 3
assert dict(labels.map(str.upper).frequencies()) == {"A": 1, "B": 2}
assert sorted(labels.distinct()) == ["a", "b"]
assert predict_proba(model, bag("late")).map(sum).mean().compute() > 0.999
baum_welch(HMM([1], [[1]], Gaussian([0], [1])), bag([1.0, 2.0], [3.0]), max_iterations=1)
assert processes == {os.getpid()}
with dask.config.set(scheduler=lambda graph, keys, **_: [["chosen"]]):
    print(labels.compute())
"""
    (tmp_path / "script.py").write_text(source)
    assert python(tmp_path / "script.py").stdout == "['chosen']\n"


@pytest.mark.usefixtures("local")
class TestWithoutACluster:
    def test_records_may_be_mappings_or_rows(self, tweets):
        table, variant = frame_of(tweets), Multinomial("presence")
        expected = NaiveBayes.train(*tweets, weights=table["votes"], variant=variant)
        mappings = db.from_sequence(table.to_dict("records"), npartitions=3)
        assert (
            train(mappings, text="tweet", label="mood", weight="votes", variant=variant) == expected
        )
        rows = mappings.map(lambda row: tuple(row.values()))
        assert train(rows, weight=2, variant=variant) == expected
        turned = rows.map(lambda row: row[::-1])
        assert train(turned, text=2, label=1, weight=0, variant=variant) == expected

    def test_named_tuples_are_read_by_name(self):
        record = namedtuple("Record", ["label", "text"])
        bag = db.from_sequence([record("x", "a b"), record("y", "c")])
        assert train(bag) == NaiveBayes.train(["a b", "c"], ["x", "y"])

    def test_partitions_may_be_empty_or_lack_labels(self):
        frame = dd.from_pandas(pd.DataFrame({"text": [*"abcd"], "label": [8, 0, 3, 3]}), 4)
        frame, expected = frame[frame["label"] > 0], NaiveBayes.train([*"acd"], [8, 3, 3])
        assert train(frame) == train(frame.to_bag()) == expected
        labels = predict(expected, frame["text"])
        assert labels.dtype == labels.compute().dtype == np.int64
        assert labels.compute().to_dict() == dict(
            zip([0, 2, 3], expected.predict([*"acd"]), strict=True)
        )
        with pytest.raises(InputError, match="no training documents"):
            train(frame[frame["label"] > 8])

    @pytest.mark.parametrize("emission", EMISSIONS, ids=lambda each: type(each).__name__)
    def test_partitions_may_hold_no_sequence(self, emission):
        hmm = HMM(*CHAIN, emission)
        sequences = sampled(hmm)
        bag = db.from_sequence(sequences, npartitions=6).filter(lambda each: len(each) > 30)
        expected = probmodels.baum_welch(hmm, sequences[16:], max_iterations=2)
        assert_same_fit(baum_welch(hmm, bag, max_iterations=2), expected, sequences)
        with pytest.raises(InputError, match="no observations"):
            baum_welch(hmm, bag.filter(lambda each: False))

    def test_baum_welch_takes_every_option_and_reads_the_data_once(self):
        hmm, read, seen = HMM(*CHAIN, GAUSSIAN, states=("calm", "wild")), [], []
        sequences = sampled(hmm)[1:]
        known = [{0: "wild"} if len(each) % 4 else None for each in sequences]
        options = {"smoother": AddLambda(0.5), "frozen": "means", "tolerance": 0.1}
        found = baum_welch(
            hmm,
            db.from_sequence(sequences, npartitions=3).map(lambda each: read.append(1) or each),
            known=db.from_sequence(known, npartitions=3),
            callback=lambda progress: seen.append(progress.log_likelihood),
            **options,
        )
        expected = probmodels.baum_welch(hmm, sequences, known=known, **options)
        assert_same_fit(found, expected, sequences)
        assert found.converged
        assert (len(read), tuple(seen)) == (len(sequences), found.log_likelihoods[1:])

    @pytest.mark.parametrize("form", [list, tuple, set, np.array, dict.fromkeys])
    def test_a_column_of_token_lists_gives_the_local_model_or_names_the_setting(self, form):
        documents = [form(text.split()) for text in ("good crew", "don't", "", "late late bag")]
        table = pd.DataFrame({"text": documents, "label": [*"abab"]})
        expected = NaiveBayes.train(documents, table["label"], tokenizer=sorted)
        converted = dd.from_pandas(table, 2)
        for call in [
            lambda: train(converted, tokenizer=sorted),
            lambda: train(converted, text="label", label="text"),
            predict(expected, converted["text"]).compute,
            predict_proba(expected, converted["text"]).compute,
        ]:
            with pytest.raises(InputError, match=r"column 'text'.*dataframe\.convert-string"):
                call()
        with dask.config.set({"dataframe.convert-string": False}):
            frame = dd.from_pandas(table, 2)
        assert train(frame, tokenizer=sorted) == expected
        assert predict(expected, frame["text"]).compute().tolist() == expected.predict(documents)

    @pytest.mark.parametrize(
        ("texts", "dtype"),
        [
            (['["a", "b"]', '{"c": 1}'], "string"),
            (["(1)", "('tis so, 'tis)"], "string"),
            (["['a', 'b']", "['c']"], object),
        ],
    )
    def test_texts_may_look_like_collections(self, texts, dtype):
        frame = dd.from_pandas(pd.DataFrame({"text": texts, "label": [0, 1]}), 2)
        assert train(frame.astype({"text": dtype})) == NaiveBayes.train(texts, [0, 1])

    def test_bad_input_is_refused(self, tweets):
        frame, hmm = dd.from_pandas(frame_of(tweets), 2), HMM(*CHAIN, GAUSSIAN)
        two = db.from_sequence([[1.0], [2.0]], npartitions=2)
        model = NaiveBayes.train(*tweets)
        for call, message in [
            (lambda: train(frame), "no column 'text'"),
            (lambda: train(frame_of(tweets)), "must be a Dask bag or data frame.*needs no Dask"),
            (lambda: train(db.from_sequence(["a text"])), r"record 0 is 'a text'.*pair"),
            (lambda: train(db.from_sequence([{"text": "a"}])), r"fields \('text', 'label'\)"),
            (lambda: train(db.from_sequence([("a", 1), ("b", None)], 1)), "in partition 1"),
            (lambda: train(db.from_sequence([("id", "a text", "label")])), "must be a .* pair"),
            (lambda: predict(model, frame), "one column of a data frame"),
            (lambda: predict(hmm, two), "must be a NaiveBayes"),
            (lambda: baum_welch(hmm, [[1.0]]), "sequences must be a Dask bag"),
            (lambda: baum_welch(hmm, two.flatten()), "a list of sequences is needed"),
            (lambda: baum_welch(hmm, two, known=two.repartition(1)), "known has 1 partitions"),
        ]:
            with pytest.raises((InputError, InputTypeError), match=message):
                call()


def test_costs_and_sets_of_labels():
    texts, labels = ["a b", "b c", "c d"], ["x", "y", "y"]
    frame = dd.from_pandas(pd.DataFrame({"text": texts, "label": labels}), npartitions=2)
    costs = {("x", "y"): 9}
    assert train(frame, costs=costs) == NaiveBayes.train(texts, labels, costs=costs)
    tagger = probmodels.MultiLabelNaiveBayes.train(texts, [["x"], ["x", "y"], []])
    assert predict(tagger, frame["text"]).compute().tolist() == tagger.predict(texts)
    assert_allclose(predict_proba(tagger, frame["text"]).compute(), tagger.predict_proba(texts))
