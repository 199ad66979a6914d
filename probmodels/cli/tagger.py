"""``tagger train``, ``tagger tag`` and ``tagger evaluate``."""

from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from probmodels.cli import options, progress
from probmodels.cli.failures import UsageError, refuse_options
from probmodels.cli.output import (
    Report,
    as_json,
    check_files,
    counted,
    csv_cell,
    lines_to,
    require_file,
    require_one_format,
    say,
)
from probmodels.cli.plugins import chosen, load_model, plugin
from probmodels.display import printable

if TYPE_CHECKING:
    from probmodels.tagging import Tagger


class Tags(StrEnum):
    UPOS = "upos"
    XPOS = "xpos"


Treebanks = Annotated[
    list[str], Argument(metavar="FILE", help="CoNLL-U, or a word and its tag on each line.")
]
TagSet = Annotated[
    Tags, Option("--tags", help="In CoNLL-U: universal tags, or the treebank's own.")
]
WordColumn = Annotated[
    int | None, Option("--word-column", metavar="N", min=1, help="From 1. By default the first.")
]
TagColumn = Annotated[
    int | None, Option("--tag-column", metavar="N", min=1, help="From 1. By default the last.")
]


def train(
    files: Treebanks,
    output: options.NewModel,
    tags: TagSet = Tags.UPOS,
    word_column: WordColumn = None,
    tag_column: TagColumn = None,
    encoding: options.Encoding = "utf-8",
    smoother: options.Smoother = None,
    update: options.Update = None,
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Train a tagger.

    \b
    Examples:
      probmodels tagger train train.conllu.gz -o english.tagger
      probmodels tagger train entities.conll -o entities.tagger
      probmodels tagger train more.conllu --update english.tagger -o english.tagger
    """
    from probmodels import Tagger, save

    require_file(output)
    check_files(files, [output])
    tagger: Tagger[Hashable]
    with _sentences(files, tags, word_column, tag_column, encoding) as (tagged, reports):
        if update is None:
            refuse_options("without --update", plugin=plugins)
            tagger = Tagger.train(tagged, **chosen(smoother=smoother))
        else:
            refuse_options("with --update, which keeps the settings", smoother=smoother)
            tagger = _tagger(update, plugins).updated(tagged)
    save(tagger, output)
    sentences, words = round(tagger.counts.sentences), round(tagger.counts.words)
    if json:
        say(
            as_json(
                {"sentences": sentences, "words": words, "tags": tagger.tags} | reports[0].facts
            )
        )
    else:
        sizes = counted(sentences, "sentence"), counted(words, "word")
        say(reports[0].line)
        say(f"Saved {printable(output)}: {', '.join(sizes)}, {counted(len(tagger.tags), 'tag')}")


def tag(
    model: options.Model,
    file: options.Lines = "-",
    output: options.Output = None,
    tokenizer: Annotated[
        str | None,
        Option("--tokenizer", metavar="PLUGIN", help="What splits a line, such as whitespace."),
    ] = None,
    encoding: options.Encoding = "utf-8",
    plugins: options.Plugins = None,
    csv: Annotated[
        bool, Option("--csv", help="Write a row for each word, with its tag's confidence.")
    ] = False,
    json: Annotated[
        bool,
        Option("--json", help="Write words, tags, confidences and any spans, an object a line."),
    ] = False,
) -> None:
    """Tag each line as word/TAG word/TAG.

    A line is a sentence. It is split into words as the training data was.

    \b
    Examples:
      echo "The flight left." | probmodels tagger tag english.tagger
      probmodels tagger tag english.tagger split.txt --tokenizer whitespace --json
    """
    from probmodels.files import read_line_batches
    from probmodels.tokenizers import tokenize

    require_one_format(csv=csv, json=json)
    check_files([model, file], [output])
    if file.lower().removesuffix(".gz").endswith(".conllu"):
        raise UsageError("tagger tag reads a sentence a line. For CoNLL-U, see tagger evaluate")
    tagger = _tagger(model, plugins)
    split: Callable[[str], list[str]] = tagger.split
    if tokenizer is not None:
        split = partial(tokenize, plugin("tokenizer", tokenizer))
    with (
        progress.reading(file, "Tagging", printing=output in (None, "-")) as source,
        lines_to(output) as write,
    ):
        write(["line,word,tag,confidence"] if csv else [])
        done = 0
        for lines in read_line_batches(source, encoding=encoding):
            sentences = list(map(split, lines))
            if csv:
                write(_rows(tagger, sentences, done + 1))
            else:
                write((_objects if json else _slashed)(tagger, sentences))
            done += len(lines)


def evaluate(
    model: options.Model,
    files: Treebanks,
    tags: TagSet = Tags.UPOS,
    word_column: WordColumn = None,
    tag_column: TagColumn = None,
    encoding: options.Encoding = "utf-8",
    plugins: options.Plugins = None,
    json: options.Json = False,
) -> None:
    """Measure a tagger: on spans, if its tags mark any, and on known and unknown words.

    \b
    Examples:
      probmodels tagger evaluate english.tagger test.conllu
      probmodels tagger evaluate penn.tagger test.conllu --tags xpos --json
    """
    check_files([model, *files])
    with _sentences(files, tags, word_column, tag_column, encoding) as (tagged, reports):
        evaluation = _tagger(model, plugins).evaluate(tagged)
    names = (
        *("accuracy", "words", "known_accuracy", "known_words", "unknown_accuracy"),
        *("unknown_words", "sentence_accuracy", "sentences", "confusions"),
    )
    facts = {name: getattr(evaluation, name) for name in names}
    if evaluation.span_scores is not None:
        measures = "precision", "recall", "f1"
        totals = {f"span_{name}": getattr(evaluation, f"span_{name}") for name in measures}
        by_type = {
            kind: {name: getattr(score, name) for name in (*measures, "support")}
            for kind, score in evaluation.span_scores.items()
        }
        facts = {**totals, "span_scores": by_type, **facts}
    say(as_json(facts | reports[0].facts) if json else evaluation)


def _tagger(path: str, plugins: list[str] | None) -> "Tagger[Hashable]":
    from probmodels import Tagger

    return load_model(path, Tagger, plugins)


@contextmanager
def _sentences(
    paths: list[str], tags: Tags, word_column: int | None, tag_column: int | None, encoding: str
) -> Iterator[tuple[Iterator[list[tuple[str, str]]], list[Report]]]:
    """The files' sentences; and, as each file is read, a report of its columns."""
    from probmodels.files import read_tagged

    reports: list[Report] = []

    def report(word: str, tag: str, left: list[str]) -> None:
        reports.append(Report.of({"text": [word], "tag": [tag]}, left))

    read = partial(
        read_tagged,
        word_column=word_column,
        tag_column=tag_column,
        tags="xpos" if tags is Tags.XPOS else "upos",
        encoding=encoding,
        on_columns=report,
    )

    def each_file() -> Generator[list[tuple[str, str]], None, None]:
        for path in paths:
            with progress.reading(path, "Reading") as source:
                yield from read(source)

    with closing(each_file()) as sentences:  # On an error too, the bar goes at once.
        yield sentences, reports


def _slashed(tagger: "Tagger[Hashable]", sentences: list[list[str]]) -> Iterator[str]:
    for words, tags in zip(sentences, tagger.tag_many(sentences), strict=True):
        yield printable(" ".join(map("{}/{}".format, words, tags)))


def _objects(tagger: "Tagger[Hashable]", sentences: list[list[str]]) -> Iterator[str]:
    from probmodels.tagging.entities import marks_spans

    has_spans = marks_spans(tagger.tags)
    for words, pairs in zip(sentences, tagger.tag_with_confidence_many(sentences), strict=True):
        tags, confidences = [tag for tag, _ in pairs], [confidence for _, confidence in pairs]
        spans = {"spans": tagger.spans_of(tags)} if has_spans else {}
        yield as_json({"words": words, "tags": tags, "confidences": confidences, **spans})


def _rows(tagger: "Tagger[Hashable]", sentences: list[list[str]], first: int) -> Iterator[str]:
    tagged = zip(sentences, tagger.tag_with_confidence_many(sentences), strict=True)
    for line, (words, pairs) in enumerate(tagged, first):
        for word, (tag, confidence) in zip(words, pairs, strict=True):
            yield f"{line},{csv_cell(word)},{csv_cell(tag)},{confidence:.6g}"
