"""What a file of sequences holds, where neither the options nor the model say."""

import re
from collections.abc import Collection, Iterable
from itertools import islice

from probmodels.errors import FileFormatError, LimitError

#: In DNA, these stand for several bases or for none, so they are missing steps.
AMBIGUITY_CODES = "NRYKMSWBDHVX-"
BASES = "ACGTU"

# A long run of digits is a sequence of symbols, such as rolls of a die.
_NUMBER = re.compile(
    r'(?<![^\s,;|"])[-+−]?(?:\d{1,15}\.?|\d*\.\d+|nan?)(?:e[-+]?\d+)?(?![^\s,;|"])', re.IGNORECASE
)
_LINES_SAMPLED = 200
_LONGEST_WORD = 20


def sample_of(lines: Iterable[str]) -> list[str]:
    """The starts of the first lines that hold anything."""
    filled = filter(None, (line[:1000].strip(",; \t") for line in lines if line[:1] != ";"))
    try:
        return list(islice(filled, _LINES_SAMPLED))
    except LimitError:  # Only FASTA may have such a line: a whole chromosome.
        return [">"]


def is_fasta(sample: list[str]) -> bool:
    return any(line.startswith(">") for line in sample[:1])


def is_numeric(sample: list[str]) -> bool:
    return 2 * sum(bool(_NUMBER.search(line)) for line in sample) >= len(sample)


def is_dna(letters: str) -> bool:
    """Most amino acids' letters are also ambiguity codes, but those are rare in DNA."""
    start = letters[:100_000]
    return sum(map(start.count, BASES + "N-")) >= 0.9 * len(start)


def spells_letters(sample: list[str], name: str, known: Collection[str]) -> bool:
    """Whether lines such as HTTH spell sequences, or are each one symbol, as "rain" is."""
    if any(re.search(r"[\s,]", line) for line in sample):
        return False
    if 2 * sum(len(word) == 1 or word in known for word in sample) >= len(sample):
        return False
    if known:
        return all(len(symbol) == 1 for symbol in known)
    if len(sample) == 1 or sum(map(len, sample)) > _LONGEST_WORD * len(sample):
        return True
    if 2 * len(set(sample)) <= len(sample):
        return False
    raise FileFormatError(
        f"{name}: cannot tell whether {sample[0][:40]!r} is one symbol or a symbol a letter. "
        "Give --format symbols or --format letters"
    )
