"""Readers for the files that people bring, and the model file."""

from probmodels.files.atomic import write_atomically
from probmodels.files.choose import (
    read_column,
    read_corpus,
    read_fasttext,
    read_json_lines,
    read_parallel,
    read_table,
)
from probmodels.files.conllu import read_conllu
from probmodels.files.corpus import Corpus
from probmodels.files.fasta import FastaRecord, read_fasta
from probmodels.files.folders import read_folder
from probmodels.files.frame import read_frame
from probmodels.files.model_file import load, save
from probmodels.files.numeric import read_numbers, stream_numbers
from probmodels.files.registry import load_entry_points, register
from probmodels.files.source import Source, read_line_batches, read_lines
from probmodels.files.symbols import read_symbols
from probmodels.files.tagged import read_tagged
from probmodels.files.values import MissingPluginError

__all__ = [
    "Corpus",
    "FastaRecord",
    "MissingPluginError",
    "Source",
    "load",
    "load_entry_points",
    "read_column",
    "read_conllu",
    "read_corpus",
    "read_fasta",
    "read_fasttext",
    "read_folder",
    "read_frame",
    "read_json_lines",
    "read_line_batches",
    "read_lines",
    "read_numbers",
    "read_parallel",
    "read_symbols",
    "read_table",
    "read_tagged",
    "register",
    "save",
    "stream_numbers",
    "write_atomically",
]
