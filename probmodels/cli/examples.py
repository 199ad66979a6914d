"""What the classifiers' commands read: labelled texts, or the rows of a table."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, NamedTuple, cast

from probmodels.cli import options, progress
from probmodels.cli.failures import UsageError, refuse_options
from probmodels.cli.output import Report
from probmodels.cli.spelling import respelt, with_numbers
from probmodels.emissions import Categorical
from probmodels.errors import FileFormatError
from probmodels.files import Corpus, Source
from probmodels.files.choose import any_corpus, text_batches, text_places
from probmodels.files.columns import TEXT_NAMES, features, is_free_text, label_place, named_like
from probmodels.files.corpus import Columns
from probmodels.files.frame import Frame, data_columns
from probmodels.files.labels import Labels, Target
from probmodels.files.numeric import is_identifier
from probmodels.files.table import OpenTable
from probmodels.tables import Run, Table

if TYPE_CHECKING:
    from probmodels.naive_bayes import MixedNaiveBayes


def report_of(columns: Columns | None) -> Report:
    if columns is None:
        return Report.of({})
    return Report.of(
        {"text": columns.text, "label": [columns.label] * bool(columns.label)}, columns.left
    )


class Rows(NamedTuple):
    table: Table
    labels: list[Hashable]
    report: Report
    #: The table's name for each column that an option named.
    titles: dict[str, str]


class Unlabelled(NamedTuple):
    """Batches of items to classify, each with the items' names and the columns that are kept."""

    batches: Iterable[tuple[Run, Run, Sequence[Run]]]
    report: Report
    #: What the names are, and the titles of those columns.
    kind: str = "text"
    kept: Sequence[str] = ()


@contextmanager
def texts_in(
    path: str, where: options.Labelled, file: options.File, title: str
) -> Iterator[Corpus[Target]]:
    with progress.reading(path, title) as source:
        yield any_corpus(
            source,
            where.multilabel,
            labels=where.labels,
            text_column=where.text_columns,
            label_column=where.label_column,
            separator=file.separator,
            header=file.header,
            sheet=file.sheet,
            encoding=file.encoding,
        )


def new_rows(
    path: str,
    where: options.Labelled,
    file: options.File,
    columns: Sequence[str],
    families: Mapping[str, object],
) -> Rows:
    """For a new model: the ``columns`` given, or all but ids, dates and text that is not named."""
    with _opened(path, where, file, [*columns, *families]) as table:
        label = label_place(table, where.label_column)
        named = {column: table.position(column) for column in families}
        usual = [place for place in features(table) if not is_free_text(table.sample[place])]
        wanted = {*(map(table.position, columns) if columns else usual), *named.values()}
        wanted -= {label, *(named[column] for column in families if families[column] is None)}
        if not (places := sorted(wanted)):
            raise FileFormatError(f"{table.name} has nothing to learn from. Name a --column")
        # A tokenizer, or a family of symbols, takes whatever the cells hold.
        texts = [named[column] for column, family in families.items() if _takes_text(family)]
        frame = Frame(table, [*places, label], file.decimal, texts=[*texts, label])
        *values, cells = frame.whole().columns
        for column, family in families.items():
            if family is Categorical and named[column] in places:
                at = places.index(named[column])
                values[at] = with_numbers(values[at])
        names = tuple(map(table.title, places))
        return Rows(
            Table(tuple(values), names),
            list(_labels(cells, frame, where)),
            Report.of({"": names, "label": [table.title(label)]}, table.others([*places, label])),
            {column: table.title(place) for column, place in named.items()},
        )


def rows_for(
    model: "MixedNaiveBayes[Hashable]", path: str, where: options.Labelled, file: options.File
) -> Rows:
    """Labelled rows, with the columns that the model knows."""
    refuse_options(
        "with a model of a table, which knows its columns", text_column=where.text_columns
    )
    with _opened(path, where, file, _names(model)) as table:
        known = _Known(model, table, file, label := label_place(table, where.label_column))
        *values, cells = known.frame.whole().columns
        labels = list(respelt(_labels(cells, known.frame, where), model.labels))
        roles = {"": list(map(table.title, known.places)), "label": [table.title(label)]}
        return Rows(known.table(values), labels, Report.of(roles, known.left), {})


def unlabelled_texts(
    table: OpenTable, columns: Sequence[str], file: options.File, keep: bool
) -> Unlabelled:
    """The texts in ``columns``, or else in the one that is named as texts are."""
    if columns:
        places = text_places(table, columns, file.header)
    elif len(places := named_like(table.names, TEXT_NAMES)) != 1:
        raise UsageError(
            f"{table.name}: cannot tell which column holds the text. Give --text-column or, to "
            "label the file's lines as they stand, send it to standard input"
        )
    kept = [place for place in table.filled() if keep and place not in places]
    return Unlabelled(
        ((texts, texts, cells) for texts, cells in text_batches(table, places, kept)),
        Report.of({"text": list(map(table.title, places))}, table.others(places)),
        kept=list(map(table.title, kept)),
    )


def unlabelled_rows(
    model: "MixedNaiveBayes[Hashable]", table: OpenTable, file: options.File, keep: bool
) -> Unlabelled:
    """Rows, each named by its id or number."""
    ids = [place for place in table.filled() if is_identifier(table, place)][:1]
    read = _Known(model, table, file, labelled=False).places
    kept = [place for place in table.filled() if keep and place not in read + ids]
    known = _Known(model, table, file, *kept, *ids, labelled=False)

    def batches() -> Iterator[tuple[Table, Run, Sequence[Run]]]:
        done = 0
        for piece in known.frame.pieces():
            numbers = range(done + 1, (done := done + len(piece[0])) + 1)
            rows, others = known.table(piece[: len(read)]), piece[len(read) :]
            yield rows, others[-1] if ids else numbers, others[: len(kept)]

    report = Report.of({"": list(map(table.title, read))}, table.others(read))
    kind = table.title(ids[0]) if ids else "row"
    return Unlabelled(batches(), report, kind, list(map(table.title, kept)))


def open_rows(
    model: "MixedNaiveBayes[Hashable]", source: Source, file: options.File
) -> AbstractContextManager[OpenTable]:
    return file.layout().open(source, _names(model))


class _Known:
    """Reads a model's columns as it read them in training, and then any ``extra`` ones as text."""

    def __init__(
        self,
        model: "MixedNaiveBayes[Hashable]",
        table: OpenTable,
        file: options.File,
        *extra: int,
        labelled: bool = True,
    ) -> None:
        pairs = zip(model.names, model.columns, strict=True)
        self._columns = {name: column for name, column in pairs if column is not None}
        names = list(model.names)
        free = [place for place in data_columns(table) if not (labelled and place in extra)]
        numbered = all(isinstance(name, str) and name.isdecimal() for name in names)
        if len(_names(model)) == len(self._columns) and (numbered or any(table.names)):
            self.places = [table.position(str(name)) for name in self._columns]
        elif len(free) == len(names):
            self.places = [free[names.index(name)] for name in self._columns]
        else:
            raise FileFormatError(
                f"{table.name} has {len(free):,} columns to go by position, and the model takes "
                f"{len(names):,}: {names!r:.200}"
            )
        by_place = dict(zip(self.places, self._columns.values(), strict=True))
        texts = [place for place, column in by_place.items() if _reads_text(column)]
        texts += [place for place in extra if place not in by_place]
        wanted = [*self.places, *extra]
        self.frame = Frame(table, wanted, file.decimal, texts=texts, numbers=self.places)
        self.left, self._all = table.others(wanted), model.names

    def table(self, values: Sequence[Run]) -> Table:
        columns = dict.fromkeys(self._all, cast(Run, [None] * len(values[0])))
        for (name, column), cells in zip(self._columns.items(), values, strict=True):
            if (symbols := getattr(column, "symbols", ())) and _reads_text(column):
                cells = list(respelt(cast(list[str], cells), symbols, "category"))
            columns[name] = cells
        return Table(tuple(columns.values()), self._all)


@contextmanager
def _opened(
    path: str, where: options.Labelled, file: options.File, columns: Iterable[str]
) -> Iterator[OpenTable]:
    refuse_options("with a table's rows", labels=where.labels, multilabel=where.multilabel or None)
    with (
        progress.reading(path, "Reading") as source,
        file.layout().open(source, [*columns, where.label_column]) as table,
    ):
        yield table


def _names(model: "MixedNaiveBayes[Hashable]") -> list[str]:
    return [name for name in model.families if isinstance(name, str)]


def _labels(cells: Run, frame: Frame, where: options.Labelled) -> list[Target]:
    labels = Labels(where.multilabel)
    spellings = [cell or "" for cell in cast(list[str | None], cells)]
    found = labels.of_cells(spellings, frame.place)
    labels.refuse_lists()
    return found


def _takes_text(family: object) -> bool:
    emits = hasattr(family, "log_likelihoods") or hasattr(family, "reads_missing")
    return family is Categorical or (callable(family) and not emits)


def _reads_text(column: object) -> bool:
    symbols = getattr(column, "symbols", ())
    return hasattr(column, "tokenizer") or any(isinstance(s, str | bool) for s in symbols)
