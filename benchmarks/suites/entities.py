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

# Those of CRFsuite's usual tutorial for entities, as are the features, less its parts of speech.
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
    peer = pycrfsuite.Tagger()
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "crf"))
        peer_training, _ = timed(lambda: _train_peer(train, path), 0.01)
        peer.open(path)
    seconds, theirs = timed(lambda: [peer.tag(_features(words)) for words in sentences], 1.0)
    many, ours = timed(lambda: tagger.tag_many(sentences), 1.0)
    span_f1 = tagger.evaluate(test).span_f1
    if span_f1 is None or abs(span_f1 - f1_score(truth, ours)) > 1e-12:
        raise AssertionError(f"our span F1 is {span_f1}, and seqeval's {f1_score(truth, ours)}")

    shortfalls = 100 * (1 - span_f1), 100 * (1 - f1_score(truth, theirs))
    yield Row("100 less span F1, WNUT test", shortfalls[0], "CRFsuite", shortfalls[1], 1, unit="%")
    yield Row("Training on WNUT, until ready to tag", training, "CRFsuite", peer_training, 1)
    yield Row(f"`tag_many`, {sum(map(len, sentences)):,} words", many, "CRFsuite", seconds, 10)
    for call in tagger.tag, tagger.spans:
        singly = timed(partial(_each, call, sentences), 1.0)[0] / len(test)
        yield Row(f"`{call.__name__}`, a sentence", singly, "CRFsuite", seconds / len(test), 1)


def _each(call: Callable[[list[str]], object], sentences: list[list[str]]) -> list[object]:
    return list(map(call, sentences))


def _train_peer(sentences: list[list[tuple[str, str]]], path: str) -> None:
    trainer = pycrfsuite.Trainer(params=_SETTINGS, verbose=False)
    for pairs in sentences:
        trainer.append(_features([word for word, _ in pairs]), [tag for _, tag in pairs])
    trainer.train(path)


def _features(words: list[str]) -> list[list[str]]:
    forms = [(word.lower(), word.istitle(), word.isupper()) for word in words]
    padded, rows = [("", False, False), *forms, ("", False, False)], []
    for at, word in enumerate(words):
        row = ["bias", f"end3={word[-3:]}", f"end2={word[-2:]}", f"digits={word.isdigit()}"]
        for side, (lower, title, upper) in zip("<=>", padded[at : at + 3], strict=True):
            row += f"{side}word={lower}", f"{side}title={title}", f"{side}upper={upper}"
        rows.append(row)
    return rows
