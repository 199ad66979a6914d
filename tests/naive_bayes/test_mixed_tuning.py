import numpy as np
import pandas as pd
import pytest

from probmodels import MixedNaiveBayes, load, save
from probmodels.emissions import Gaussian
from probmodels.errors import InputError
from probmodels.naive_bayes import tune_table


def awkward(rows, seed):
    """Three copies of one normal column, one with two humps, one of text, noise and an id."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.3).astype(int)
    normal = rng.normal(truth)
    table = {
        **{f"copy {i}": normal for i in range(3)},
        "humps": np.where(truth, rng.normal(rng.choice([-1, 1], rows), 0.3), rng.normal(size=rows)),
        "notes": [" ".join(f"w{w}" for w in rng.binomial(60, 0.5 + t / 50, 6)) for t in truth],
        "noise": rng.choice([*"abcdefgh"], rows),
        "id": [f"{seed}-{row}" for row in range(rows)],
    }
    return table, truth


@pytest.fixture(scope="module")
def tuning():
    return tune_table(*awkward(4000, 0))


def test_it_finds_the_families_and_shares_a_vote_among_copies(tuning):
    families, weights = tuning.model.families, dict(tuning.model.column_weights)
    assert families["copy 0"] == "Gaussian"
    assert families["humps"].startswith("Bins")
    assert "Word" in families["notes"]
    assert "id" not in families
    assert sum(weights[f"copy {i}"] for i in range(3)) == pytest.approx(1, abs=0.15)


def test_it_is_better_and_calibrated_on_new_rows(tuning):
    new = awkward(8000, 1)
    tuned, plain = (
        tuning.model.evaluate(*new),
        MixedNaiveBayes.train(*awkward(4000, 0)).evaluate(*new),
    )
    assert tuned.accuracy > plain.accuracy + 0.05
    assert tuned.calibration_error < 0.02 < plain.calibration_error
    assert tuning.evaluation.accuracy == pytest.approx(tuned.accuracy, abs=0.02)
    assert tuning.untuned.accuracy == pytest.approx(plain.accuracy, abs=0.02)


def test_the_model_is_saved_and_updated_with_its_weights(tuning, tmp_path):
    save(tuning.model, tmp_path / "model")
    assert load(tmp_path / "model") == tuning.model
    updated = tuning.model.updated(*awkward(100, 2))
    assert (updated.column_weights, updated.rows.sum()) == (tuning.model.column_weights, 4100)
    assert all(name in repr(tuning) for name in tuning.model.names)


def test_given_families_and_costs_are_kept():
    table, truth = awkward(500, 0)
    columns = {"humps": Gaussian, "notes": None}
    plain = tune_table(table, truth, columns=columns).model
    costly = tune_table(table, truth, columns=columns, costs={(1, 0): 10}).model
    assert (plain.families.get("humps", "Gaussian"), "notes" in plain.families) == (
        "Gaussian",
        False,
    )
    assert np.array_equal(costly.predict_proba(table), plain.predict_proba(table))
    assert costly.predict(table) == (plain.predict_proba(table)[:, 1] > 1 / 11).tolist()


def test_lone_labels_wild_values_and_gaps_give_finite_probabilities():
    table, truth = awkward(200, 0)
    table["humps"][:3], truth[5] = (1e12, np.nan, -999), 7
    table["empty"] = [None] * 200
    assert np.isfinite(tune_table(table, truth).model.predict_proba(table)).all()
    assert tune_table([[1.0], [2.0], [3.0]], ["a", "a", "a"]).model.predict([[5.0]]) == ["a"]


def test_errors_name_the_row_of_the_table_and_not_of_a_fold():
    table, truth = awkward(200, 0)
    table["humps"][150] = np.inf
    for columns in None, {"humps": Gaussian}:
        with pytest.raises(InputError, match="column 'humps', row 150"):
            tune_table(table, truth, columns=columns)
    with pytest.raises(InputError, match="nothing to tune on"):
        tune_table([[1.0], [2.0]], ["a", "b"])


def test_adult(public_data):
    train, test = (
        pd.read_csv(public_data / f"tables/adult-{part}.csv.gz", header=None, comment="|")
        for part in ("train", "test")
    )
    labels, new_labels = train.pop(14), test.pop(14).str.rstrip(".")
    result = tune_table(train, labels).model.evaluate(test, new_labels)
    assert result.accuracy >= 0.86
    assert result.calibration_error < 0.02


def test_macro_f1_moves_the_decision_towards_a_rare_label():
    rng = np.random.default_rng(0)
    truth = (rng.random(12_000) < 0.03).astype(int)
    table = rng.normal(truth[:, None] * [1.0, 0.7])
    plain, moved = (
        tune_table(table[:6000], truth[:6000], metric=metric).model.evaluate(
            table[6000:], truth[6000:]
        )
        for metric in ("log_loss", "macro_f1")
    )
    assert moved.f1[1] > plain.f1[1] + 0.1
    assert moved.log_loss == plain.log_loss
    for options in {"metric": "f1"}, {"metric": "macro_f1", "costs": {(0, 1): 2}}:
        with pytest.raises(InputError, match="macro_f1"):
            tune_table(table, truth, **options)


def test_more_columns_than_rows_stay_calibrated():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=2100)
    table = rng.normal(rng.normal(0, 0.17, (3, 200))[truth])
    model = tune_table(table[:100], truth[:100], folds=5).model
    assert model.evaluate(table[100:], truth[100:]).calibration_error < 0.08
