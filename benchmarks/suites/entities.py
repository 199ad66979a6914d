"""The tagger against CRFsuite on WNUT-17's entities. Times include making the features."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pycrfsuite
from seqeval.metrics import f1_score

from benchmarks.harness import Row, public_data, timed
from probmodels import Tagger
from probmodels.files import read_tagged

Features = Callable[[list[str]], object]

_SETTINGS = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}


def run() -> Iterator[Row]:
    train, test = (
        list(read_tagged(public_data() / "wnut" / f"{part}.conll")) for part in ("train", "test")
    )
    sentences = [[word for word, _ in pairs] for pairs in test]
    truth = [[tag for _, tag in pairs] for pairs in test]

    def ready() -> Tagger:
        tagger = Tagger.train(train)
        tagger.tag(["word"])  # Some tables are built for the first word.
        return tagger

    training, tagger = timed(ready)
    ours = tagger.tag_many(sentences)
    span_f1 = tagger.evaluate(test).span_f1
    if span_f1 is None or abs(span_f1 - f1_score(truth, ours)) > 1e-12:
        raise AssertionError(f"our span F1 is {span_f1}, and seqeval's {f1_score(truth, ours)}")

    for form, features in ("dicts", _dicts), ("strings", _strings):
        name, peer = f"CRFsuite, features as {form}", pycrfsuite.Tagger()
        with TemporaryDirectory() as folder:
            path = str(Path(folder, "crf"))
            peer_training, _ = timed(partial(_train_peer, train, features, path), 0.01)
            peer.open(path)
        seconds, theirs = timed(partial(_tag_with_peer, peer.tag, features, sentences), 1.0)
        many, _ = timed(lambda: tagger.tag_many(sentences), 1.0)
        shortfall = 100 * (1 - f1_score(truth, theirs))
        yield Row("100 less span F1, WNUT test", 100 * (1 - span_f1), name, shortfall, 1, unit="%")
        yield Row("Training on WNUT, until ready to tag", training, name, peer_training, 1)
        yield Row(f"`tag_many`, {sum(map(len, sentences)):,} words", many, name, seconds, 10)
    yield Row(
        "`spans`, a sentence", timed(lambda: list(map(tagger.spans, sentences)))[0] / len(test)
    )


def _train_peer(sentences: list[list[tuple[str, str]]], features: Features, path: str) -> None:
    trainer = pycrfsuite.Trainer(params=_SETTINGS, verbose=False)
    for pairs in sentences:
        trainer.append(features([word for word, _ in pairs]), [tag for _, tag in pairs])
    trainer.train(path)


def _tag_with_peer(
    tag: Callable[[object], list[str]], features: Features, sentences: list[list[str]]
) -> list[list[str]]:
    return [tag(features(words)) for words in sentences]


def _dicts(words: list[str]) -> list[dict[str, object]]:
    """As sklearn-crfsuite's users write them."""
    rows = []
    for at, word in enumerate(words):
        row: dict[str, object] = {"bias": 1.0, "end3": word[-3:], "end2": word[-2:]}
        row["digits"] = word.isdigit()
        for side, place in ("<", at - 1), ("=", at), (">", at + 1):
            near = words[place] if 0 <= place < len(words) else ""
            row[side + "word"] = near.lower()
            row[side + "title"], row[side + "upper"] = near.istitle(), near.isupper()
        rows.append(row)
    return rows


def _strings(words: list[str]) -> list[list[str]]:
    """The same, in the form that python-crfsuite takes fastest."""
    forms = [(word.lower(), word.istitle(), word.isupper()) for word in words]
    padded, rows = [("", False, False), *forms, ("", False, False)], []
    for at, word in enumerate(words):
        row = ["bias", f"end3={word[-3:]}", f"end2={word[-2:]}", f"digits={word.isdigit()}"]
        for side, (lower, title, upper) in zip("<=>", padded[at : at + 3], strict=True):
            row += f"{side}word={lower}", f"{side}title={title}", f"{side}upper={upper}"
        rows.append(row)
    return rows
