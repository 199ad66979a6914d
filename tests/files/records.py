"""Writes the record of the present format: a model file of each kind, and what they say.

Run ``python tests/files/records.py`` only when the format is meant to change. Users' files are
like these, so a change that makes the tests on them fail needs a new format version.
"""

import inspect
import json
import math
from pathlib import Path

from probmodels import HMM, NaiveBayes, Tagger, load, save
from probmodels.emissions import Categorical, Gamma, Poisson, Regression, VonMises
from probmodels.files import registry
from probmodels.files.model_file import VERSION
from probmodels.hmm import fit_hmm
from probmodels.naive_bayes import Bins, Complement, MixedNaiveBayes, tune
from probmodels.smoothers import AddLambda
from probmodels.tokenizers import StopWords, WordNgrams, Words
from probmodels.transitions import Logistic

FOLDER = Path(__file__).parent / f"format_{VERSION}"
PEOPLE = {
    "height": [1.6, 1.7, 1.9, 1.75],
    "age": [20, 31, 45, 52],
    "visits": [0, 2, 5, 3],
    "town": ["Ur", "Ur", None, "Kish"],
    "note": ["new here", "new job", "old hand", "old job"],
}
SERIES = {
    "gap": [math.sin(t) for t in range(60)],
    "rate": [t // 15 % 2 * 4 + math.sin(t * t) for t in range(60)],
    "step": [1.5 + t // 15 % 2 + math.cos(3 * t) for t in range(60)],
    "turn": [2 * math.sin(7 * t) for t in range(60)],
}


def models():
    tagged = ["the/D dog/N runs/V", "a/D cat/N sleeps/V", "dogs/N run/V", "the/D run/N ends/V"]
    return {
        "classifier": NaiveBayes.train(
            ["the flight was late", "lovely crew", "late and rude", "a lovely café"],
            ["bad", 7, "bad", 7],
            tokenizer=WordNgrams(1, 2, StopWords(["the", "a"])),
            smoother=AddLambda(0.5),
            variant=Complement("log", idf=True),
            prior={"bad": 0.75, 7: 0.25},
        ),
        "hmm": HMM(
            [0.6, 0.4],
            [[0.3, 0.7], [0.8, 0.2]],
            Categorical([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]], symbols="abc"),
            states=("low", "high"),
        ),
        "tagger": Tagger.train([[tuple(w.split("/")) for w in line.split()] for line in tagged]),
    }


def fitted_models():
    """Those that a search makes. Their files must keep their answers; the search may change."""
    texts = ["late and rude", "lovely crew", "late bag", "lovely café", "rude crew", "a bag"] * 3
    labels = ["bad", "good", "bad", "good", "bad", "good"] * 3
    families = {"visits": Poisson, "age": Bins(2), "note": Words()}
    emissions = {"rate": Regression.on("gap", lags=1), "step": Gamma, "turn": VonMises}
    return {
        "tuned": tune(texts, labels, costs={("good", "bad"): 3}).model,
        "multilabel": tune(texts, [set(text.split()) for text in texts], multilabel=True).model,
        "table": MixedNaiveBayes.train(PEOPLE, ["a", "a", "b", "b"], columns=families),
        "covariates": fit_hmm([SERIES], 2, emissions, transitions=Logistic.on("gap")).model,
    }


def answers(kind, model):
    if kind in ("tuned", "multilabel", "table"):
        given = PEOPLE if kind == "table" else ["late crew", "lovely café"]
        names = [sorted(each) if kind == "multilabel" else each for each in model.predict(given)]
        return {"names": names, "numbers": model.predict_proba(given).ravel().tolist()}
    if kind == "covariates":
        return {"names": list(model.columns), "numbers": [model.log_likelihood(SERIES)]}
    if kind == "classifier":
        scores = model.log_scores(["late crew", "lovely café"])
        return {"names": list(model.labels), "numbers": scores.ravel().tolist()}
    if kind == "hmm":
        return {
            "names": list(model.viterbi("bcba").states),
            "numbers": [model.log_likelihood("bcba")],
        }
    words = ["the", "cats", "run"]
    return {
        "names": list(model.tag(words)),
        "numbers": model.posteriors(words).max(axis=1).tolist(),
    }


def stored_fields():
    """The fields of each class that a file can name."""
    classes = {name: registry.find(name) for name in sorted(registry.BUILT_IN)}
    return {
        name: list(inspect.signature(getattr(kind, "from_arrays", kind)).parameters)
        for name, kind in classes.items()
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    recorded = {}
    for kind, model in (models() | fitted_models()).items():
        save(model, FOLDER / f"{kind}.model")
        recorded[kind] = answers(kind, load(FOLDER / f"{kind}.model"))
    for name, content in ("answers", recorded), ("fields", stored_fields()):
        lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
        (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
