"""Arguments and options that several commands share."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option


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
Separator = Annotated[
    str | None, Option("--separator", metavar="CHAR", help="A table's separator: , or ; or tab.")
]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether a table's first row names columns.")
]

Corpus = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="Labelled texts: CSV, TSV, JSON Lines, fastText, or a folder with a file or folder "
        "for each label.",
    ),
]
Labels = Annotated[
    str | None,
    Option("--labels", metavar="FILE", help="A label for each line of DATA, which is plain text."),
]
_WHICH_COLUMN = "Its name, its number from 1, or its key in JSON Lines."
TextColumn = Annotated[str | None, Option("--text-column", metavar="COLUMN", help=_WHICH_COLUMN)]
LabelColumn = Annotated[str | None, Option("--label-column", metavar="COLUMN", help=_WHICH_COLUMN)]

Sequences = Annotated[
    list[str] | None,
    Argument(metavar="FILE", help="FASTA, symbols or numbers. By default, standard input."),
]
SequenceFormat = Annotated[
    Format | None, Option("--format", help="What the files hold, where that is not obvious.")
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="COLUMN", help="Read this column of a table. May be repeated."),
]
DecimalMark = Annotated[Decimal | None, Option("--decimal", help="The decimal mark of numbers.")]
Missing = Annotated[
    list[str] | None,
    Option("--missing", metavar="SYMBOL", help="A symbol for a missing step. May be repeated."),
]
