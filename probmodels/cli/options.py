"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

if TYPE_CHECKING:
    from probmodels.files.formats import Layout


class Format(StrEnum):
    FASTA = "fasta"
    NUMBERS = "numbers"
    SYMBOLS = "symbols"
    LETTERS = "letters"


class Decimal(StrEnum):
    POINT = "."
    COMMA = ","


Model = Annotated[str, Argument(metavar="MODEL", help="A model file.")]
NewModel = Annotated[str, Option("--output", "-o", metavar="MODEL", help="Save the model here.")]
Output = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")
]
Update = Annotated[
    str | None,
    Option("--update", metavar="MODEL", help="Add to this model, keeping its settings."),
]
Json = Annotated[bool, Option("--json", help="Write JSON.")]
Plugins = Annotated[
    list[str] | None,
    Option(
        "--plugin",
        metavar="[PLACE=]MODULE:OBJECT",
        help="Supply a plugin that the model uses. May be repeated.",
    ),
]
Smoother = Annotated[
    str | None,
    Option(
        "--smoother",
        metavar="PLUGIN",
        help="Such as WittenBell, 'AddLambda(0.1)' or module:object.",
    ),
]

Lines = Annotated[
    str,
    Argument(metavar="FILE", help="Plain text. By default, standard input.", show_default=False),
]
Encoding = Annotated[
    str, Option("--encoding", metavar="NAME", help="The text's encoding, such as latin-1.")
]

Corpus = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="Labelled data: a table (CSV, TSV, JSON, Parquet, Feather or a workbook), fastText's "
        "lines, or a folder with a file or folder for each label.",
    ),
]
TextColumns = Annotated[
    list[str] | None,
    Option("--text-column", metavar="COLUMN", help="A name, or a number from 1. May be repeated."),
]


class File(NamedTuple):
    """How a table is laid out, where that is not obvious."""

    separator: Annotated[
        str | None,
        Option("--separator", metavar="CHAR", help="A table's separator: , or ; or tab."),
    ] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether its first row names columns.")
    ] = None
    decimal: Annotated[Decimal | None, Option("--decimal", help="Its decimal mark.")] = None
    sheet: Annotated[str | None, Option("--sheet", metavar="NAME", help="A workbook's sheet.")] = (
        None
    )
    encoding: Encoding = "utf-8"

    def for_tables(self) -> dict[str, object]:
        return {name: value for name, value in self._asdict().items() if name != "encoding"}

    def layout(self) -> "Layout":
        from probmodels.files.formats import Layout

        return Layout(**self._asdict())


class Labelled(NamedTuple):
    """Where the texts and the labels are."""

    labels: Annotated[
        str | None,
        Option("--labels", metavar="FILE", help="A label for each line of DATA, of plain text."),
    ] = None
    text_columns: TextColumns = None
    label_column: Annotated[
        str | None, Option("--label-column", metavar="COLUMN", help="A name, or a number from 1.")
    ] = None
    multilabel: Annotated[
        bool | None,
        Option("--multilabel/--no-multilabel", help="Whether a text may have several labels."),
    ] = None


Sequences = Annotated[
    list[str] | None,
    Argument(
        metavar="FILE", help="FASTA, symbols, numbers or a table. By default, standard input."
    ),
]
StateColumn = Annotated[
    str | None,
    Option("--state-column", metavar="COLUMN", help="Known states, for all rows or only some."),
]


def _repeated(flag: str, metavar: str, help: str) -> Any:
    return Option(flag, metavar=metavar, help=f"{help} May be repeated.")


class Series(NamedTuple):
    """What files of sequences hold, where that is not obvious."""

    format: Annotated[Format | None, Option("--format", help="What the files hold.")] = None
    columns: Annotated[list[str] | None, _repeated("--column", "COLUMN", "Observe this one.")] = (
        None
    )
    sequence_columns: Annotated[
        list[str] | None, _repeated("--sequence-column", "COLUMN", "The id of each row's sequence.")
    ] = None
    time_columns: Annotated[
        list[str] | None, _repeated("--time-column", "COLUMN", "Put rows in the order of this.")
    ] = None
    as_is: Annotated[
        bool, Option("--as-is", help="Heed no column of ids or dates that is not named.")
    ] = False
    missing: Annotated[
        list[str] | None, _repeated("--missing", "VALUE", "This stands for a missing step.")
    ] = None


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it: each group of options, a named tuple, as its fields."""
    declared = inspect.signature(command).parameters.values()
    groups = {
        each.name: each.annotation for each in declared if hasattr(each.annotation, "_fields")
    }
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for each in declared
        for parameter in (
            inspect.signature(each.annotation).parameters.values()
            if each.name in groups
            else [each]
        )
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(*map(given.pop, group._fields))
        command(**given)

    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run
