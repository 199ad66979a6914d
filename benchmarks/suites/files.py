"""Each reader, and saving and loading, at a usual size and at ten times it."""

import csv
import gzip
import io
import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.corpora import tweets
from benchmarks.harness import Row, compare, timed
from probmodels import HMM, NaiveBayes, Tagger, files
from probmodels.emissions import Categorical
from probmodels.tokenizers import Whitespace

Texts = list[str]

# The imports are not timed, but starting Numba is: the first load pays for it.
_FIRST_LOAD = """
import sys, time
from probmodels import NaiveBayes, load
start = time.perf_counter()
load(sys.argv[1], NaiveBayes)
print(time.perf_counter() - start)
"""


def run() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        for scale in 1, 10:
            folder = Path(name, str(scale))
            folder.mkdir()
            texts, labels = tweets(20_000 * scale)
            texts, names = [" ".join(text.split()) for text in texts], list(map(str, labels))
            yield from _tables(folder, texts, names)
            yield from _other_corpora(folder, texts, names)
            yield from _sequences(folder, scale)
            yield from _models(folder, scale)


def _tables(folder: Path, texts: Texts, labels: Texts) -> Iterator[Row]:
    import pandas

    out = io.StringIO()
    rows = zip(range(len(texts)), labels, texts, strict=True)
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows([("id", "label", "text"), *rows])
    path = _written(folder / "tweets.csv", out.getvalue().splitlines())

    def with_csv() -> tuple[Texts, Texts]:
        read: tuple[Texts, Texts] = [], []
        with path.open(encoding="utf-8", newline="") as file:
            for _, label, text in csv.reader(file):
                read[0].append(text)
                read[1].append(label)
        return read[0][1:], read[1][1:]

    def with_pandas() -> tuple[Texts, Texts]:
        frame = pandas.read_csv(path, usecols=["text", "label"], dtype=str, na_filter=False)
        return frame["text"].tolist(), frame["label"].tolist()

    yield compare(
        f"CSV into lists, {len(texts):,} quoted tweets ({_megabytes(path)})",
        files.read_corpus(path).lists,
        {"csv": with_csv, "pandas": with_pandas},
        agree=lambda ours, theirs: ours == theirs == (texts, labels),
        floor=1,
    )
    frame = pandas.DataFrame({"text": texts, "label": labels})
    frame.to_parquet(folder / "parquet")
    frame.to_feather(folder / "feather")
    frame.to_json(folder / "json", orient="records")
    for form, name in ("Parquet", "parquet"), ("Feather", "feather"), ("a JSON array", "json"):
        yield _corpus_row(form, files.read_corpus(folder / name), len(texts))
    few = frame[: len(frame) // 10].replace(r"^=", "", regex=True)
    few.to_excel(folder / "tweets.xlsx", index=False)
    yield _corpus_row("a workbook", files.read_corpus(folder / "tweets.xlsx"), len(few))
    zipped = folder / "tweets.csv.gz"
    zipped.write_bytes(gzip.compress(path.read_bytes(), compresslevel=1))
    yield _corpus_row("gzipped CSV", files.read_corpus(zipped), len(texts))


def _other_corpora(folder: Path, texts: Texts, labels: Texts) -> Iterator[Row]:
    pairs = list(zip(texts, labels, strict=True))
    forms = {
        "TSV": (f"{label}\t{text}" for text, label in pairs),
        "JSON Lines": (json.dumps({"text": text, "label": label}) for text, label in pairs),
        "fastText lines": (f"__label__{label} {text}" for text, label in pairs),
    }
    for form, lines in forms.items():
        yield _corpus_row(form, files.read_corpus(_written(folder / form, lines)), len(texts))
    plain = _written(folder / "texts", texts)
    parallel = files.read_corpus(plain, labels=_written(folder / "labels", labels))
    yield _corpus_row("parallel files", parallel, len(texts))
    for label in set(labels):
        _written(folder / "files" / label, (text for text, its in pairs if its == label))
    yield _corpus_row("a file for each label", files.read_corpus(folder / "files"), len(texts))
    few = pairs[: len(pairs) // 20]
    for number, (text, label) in enumerate(few):
        _written(folder / "folders" / label / str(number), [text])
    yield _corpus_row("a folder for each label", files.read_corpus(folder / "folders"), len(few))
    yield _row("plain lines", lambda: sum(1 for _ in files.read_lines(plain)), len(texts), "lines")


def _sequences(folder: Path, scale: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    sentence = "".join(f"{n}\tword{n}\tword\tNOUN\tNN\t_\t0\troot\t_\t_\n" for n in range(1, 21))
    treebank = _written(folder / "treebank", [sentence] * 2_500 * scale)
    yield _row(
        "CoNLL-U", lambda: sum(map(len, files.read_conllu(treebank))), 50_000 * scale, "words"
    )
    bases = rng.choice(np.frombuffer(b"ACGTacgt", np.uint8), (50_000 * scale, 61))
    bases[:, -1] = ord("\n")
    genome = _written(folder / "genome", [">one", bases.tobytes().decode()])
    yield _row(
        "FASTA", lambda: len(next(files.read_fasta(genome)).sequence), 3_000_000 * scale, "bases"
    )
    steps = rng.normal(size=(50_000 * scale, 3)).round(6).tolist()
    series = _written(folder / "series", ["a,b,c", *(f"{a},{b},{c}" for a, b, c in steps)])
    rows = (f"s{n % 100},{n},{step[0]}" for n, step in enumerate(steps))
    long = _written(folder / "long", ["subject,time,level", *rows])
    yield _row("ids, times and numbers", lambda: len(files.read_frame(long)), len(steps), "rows")
    yield _row("3 numeric columns", lambda: len(files.read_numbers(series)), len(steps), "rows")


def _models(folder: Path, scale: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    words = [f"word{number:x}" for number in range(100_000 * scale)]
    texts = [" ".join(words[start : start + 20]) for start in range(0, len(words), 20)]
    classifier = NaiveBayes.train(texts, [n % 3 for n in range(len(texts))], tokenizer=Whitespace())
    rows = rng.dirichlet(np.ones(50), 51), rng.dirichlet(np.ones(1_000 * scale), 50)
    hmm = HMM(rows[0][0], rows[0][1:], Categorical(rows[1]))
    drawn = (rng.zipf(1.2, (2_000 * scale, 20)) % len(words)).tolist()
    tagger = Tagger.train([[(words[n], f"T{n % 17}") for n in sentence] for sentence in drawn])
    models: dict[str, object] = {
        f"a classifier of {len(words):,} words": classifier,
        f"an HMM of 50 states and {1_000 * scale:,} symbols": hmm,
        f"a tagger trained on {40_000 * scale:,} words": tagger,
    }
    path = folder / "model"
    for what, model in models.items():
        seconds, _ = timed(partial(files.save, model, path))
        yield Row(f"Save {what} ({_megabytes(path)})", seconds)
        seconds, loaded = timed(partial(files.load, path))
        assert loaded == model
        yield Row(f"Load {what}, warm", seconds, ceiling=0.3 if model is classifier else None)
    files.save(classifier, path)
    seconds, _ = timed(lambda: files.load(path, NaiveBayes).predict_one(texts[0]))
    yield Row(f"Load a classifier of {len(words):,} words and predict once", seconds)
    command = [sys.executable, "-c", _FIRST_LOAD, str(path)]
    seconds = min(float(subprocess.check_output(command)) for _ in range(3))
    yield Row(f"Load a classifier of {len(words):,} words, in a new process", seconds, ceiling=0.3)


def _corpus_row(form: str, corpus: files.Corpus, count: int) -> Row:
    return _row(form, lambda: sum(len(texts) for texts, _ in corpus.batches()), count, "tweets")


def _row(form: str, read: Callable[[], int], count: int, unit: str) -> Row:
    seconds, found = timed(read)
    assert found == count, f"{form}: read {found} {unit} of {count}"
    return Row(f"Read {form}, {count:,} {unit}", seconds)


def _written(path: Path, lines: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="")
    return path


def _megabytes(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.3g} MB"
