"""What one cell of a table holds: a number, a date, a name, or nothing."""

import json
import re
import unicodedata

#: How missing text is written.
MISSING = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "?"})
#: How a missing number is written, in lower case. "None" may well be a category, but is no number.
NO_NUMBER = frozenset({"", "none", "<na>", *map(str.lower, MISSING)})
#: Each program spells these its own way.
BOOLEANS = {spell(str(b)): b for b in (False, True) for spell in (str, str.lower, str.upper)}

# Names of columns that tell rows or sequences apart, and measure nothing.
CALENDAR = frozenset({"day", "month", "quarter", "week", "year"})
TIMES = CALENDAR | {"date", "datetime", "t", "time", "timestamp"}
ROW_NUMBERS = frozenset({"", "#", "id", "index", "row", "rownames", "unnamed: 0"})
KEYS = TIMES | ROW_NUMBERS | {"step"}
IDS = r"(?i:(.*[\W_])?id)|.*[a-z](Id|ID)"

_SPACES = " '’\u00a0\u2009\u202f"
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(?:\d*|[1-9]\d{{0,2}}(?:,\d\d(?=,))*"
        rf"([{other}{_SPACES}])\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_TYPOGRAPHIC = str.maketrans("−－．", "--.")
_PLAIN = {
    ".": str.maketrans("", "", "," + _SPACES),
    ",": str.maketrans(",", ".", "." + _SPACES),
}
_DATE = re.compile(
    r"\d{4}[-/]\d\d?(?!\d)|\d{1,4}([-./])\d\d?\1\d\d|\d\d?:\d\d|\d{4}-?[QW]\d"
    r"|(?:\d\d?[- ])?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}\.?[- ]\d",
    re.IGNORECASE,
)


def plain_number(cell: str, mark: str) -> str | None:
    """A number with this decimal mark and any thousands marks, as Python writes it."""
    cell = cell.strip() if cell.isascii() else cell.strip().translate(_TYPOGRAPHIC)
    return cell.translate(_PLAIN[mark]) if _NUMBERS[mark].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Wider than what is read, so that a column of prices is refused instead of passed over."""
    bare = cell.strip().lstrip("-($€£ ").rstrip("-)%$€£ ")
    return bool(plain_number(bare, ".") or plain_number(bare, ",")) or bare.lower() == "inf"


def is_date(cell: str) -> bool:
    return len(cell) <= 40 and bool(_DATE.match(cell.strip()))


def is_absent(cell: str) -> bool:
    return cell.strip().lower() in NO_NUMBER


def folded(name: str) -> str:
    """A column's name without regard to case, Unicode form, or how its words are joined."""
    words = unicodedata.normalize("NFKC", name[:200]).casefold().replace("_", " ").split()
    return " ".join(words)


def as_cell(value: object) -> str:
    """A value of JSON, Arrow or a workbook, as the same table in CSV would hold it."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # Python writes a missing number as NaN.
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e16
    return str(value).removesuffix(".0") if whole else str(value)
