"""The container of a model file: a NumPy archive of plain arrays, with a JSON header."""

import json
import math
import os
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import require_memory
from probmodels.errors import FileFormatError, InputTypeError, LimitError
from probmodels.files.source import shown

Array: TypeAlias = NDArray[np.generic]

MAX_HEADER_BYTES = 32 << 20
MAX_ARRAYS = 10_000

_HEADER = "header.json"
_MAX_EMPTY_AXES = 10_000_000
_DTYPE = re.compile(r"\|[biu]1|<[iuf][248]|<U[1-9]\d{0,6}")
# NumPy's own reader evaluates this dictionary, and allocates whatever size it declares.
_NPY_START = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '([^']{1,12})', 'fortran_order': False, "
    rb"'shape': \(((?:\d{1,18},? ?){0,32})\), \} *\n",
    re.DOTALL,
)
# What zipfile raises for a damaged archive. OSError comes from seeking to a false offset.
_ZIP_ERRORS = (zipfile.BadZipFile, EOFError, OSError, OverflowError, RuntimeError, ValueError)


def packed(array: Array) -> tuple[Array, str]:
    """An array as it is stored, and the type to restore. Whole counts take 1 to 4 bytes each."""
    array = array.astype(array.dtype.newbyteorder("<"), order="C", copy=False)
    if not _DTYPE.fullmatch(array.dtype.str):
        raise InputTypeError(f"an array of {array.dtype} cannot be saved")
    if array.dtype.str in ("<f8", "<i8") and array.size:
        numbers: NDArray[np.float64] = array.view(array.dtype.str)
        if numbers.min() >= 0 and (peak := numbers.max()) < 2**32:
            narrow = numbers.astype(np.min_scalar_type(int(peak)).newbyteorder("<"))
            if np.array_equal(narrow, numbers) and not np.signbit(numbers).any():
                return narrow, array.dtype.str
    return array, array.dtype.str


def write_archive(file: IO[bytes], header: object, arrays: Mapping[str, Array]) -> None:
    """The same header and arrays always give the same bytes."""
    text = json.dumps(header, allow_nan=False).encode()
    _check_limits(len(text), len(arrays))
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


class Archive:
    """An open archive. It is not compressed, so it can declare no more than the file holds."""

    def __init__(self, file: IO[bytes]) -> None:
        size = file.seek(0, os.SEEK_END)
        with _damage_reported():
            self._zip = zipfile.ZipFile(file)
        members = self._zip.infolist()
        self._unread = {member.filename: member for member in members}
        if _HEADER not in self._unread:
            raise FileFormatError(f"it is an archive with no {_HEADER}, so not a model file")
        _check_limits(self._unread[_HEADER].file_size, len(members) - 1)
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise FileFormatError("it is damaged or repacked: a model file is not compressed")
        declared = sum(max(member.file_size, member.compress_size) for member in members)
        if declared > size:
            raise LimitError(f"it declares {declared:,} bytes, but holds only {size:,}")
        require_memory(declared, "reading it")

    def header(self) -> object:
        text = self._take(_HEADER)
        try:
            return json.loads(text.decode())
        except RecursionError:
            raise LimitError("its header is nested too deeply") from None
        except ValueError as error:
            raise FileFormatError(f"its header is not JSON: {error}") from None

    def array(self, name: str, dtype: str) -> Array:
        """A fresh array of the type that ``packed`` gave."""
        data = self._take(f"{name}.npy")
        start = _NPY_START.match(data, 0, 1024)
        stored = start[1].decode("latin-1") if start else ""
        widened = stored in ("|u1", "<u2", "<u4") and dtype in ("<f8", "<i8")
        if not (start and _DTYPE.fullmatch(stored) and (widened or stored == dtype)):
            raise FileFormatError(f"{shown(name)} is not a plain array of type {shown(dtype)}")
        shape = tuple(map(int, start[2].replace(b",", b" ").split()))
        count, payload = math.prod(shape), memoryview(data)[start.end() :]
        if count * np.dtype(stored).itemsize != len(payload):
            raise FileFormatError(f"the size of {shown(name)} does not fit its shape {shape}")
        if count == 0 and math.prod(filter(None, shape)) > _MAX_EMPTY_AXES:
            raise LimitError(f"{shown(name)} is empty, yet declares the shape {shape}")
        if stored == "|b1" or "U" in stored:  # Types for which some bit patterns are not values.
            unit, greatest = ("|u1", 1) if stored == "|b1" else ("<u4", 0x10FFFF)
            if np.frombuffer(payload, unit).max(initial=0) > greatest:
                raise FileFormatError(f"{shown(name)} holds values that its type does not have")
        require_memory(count * np.dtype(dtype).itemsize, f"the array {shown(name)}")
        return np.frombuffer(payload, stored).reshape(shape).astype(dtype.lstrip("<"))

    def _take(self, name: str) -> bytes:
        # Each only once, or a short header could ask for one large array a million times.
        if (member := self._unread.pop(name, None)) is None:
            raise FileFormatError(f"it is damaged: {shown(name)} is missing or used twice")
        with _damage_reported():
            return self._zip.read(member)


def _check_limits(header_bytes: int, arrays: int) -> None:
    if header_bytes > MAX_HEADER_BYTES:
        raise LimitError(f"a model file's header may take at most {MAX_HEADER_BYTES >> 20} MiB")
    if arrays > MAX_ARRAYS:
        raise LimitError(f"a model file may hold at most {MAX_ARRAYS:,} arrays")


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except _ZIP_ERRORS as error:
        raise FileFormatError(f"it is damaged or cut short ({str(error)[:100]})") from None
