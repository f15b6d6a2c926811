"""MIDI files in a Parquet table, a row each, as data sets on Hugging Face have them."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from corpus.errors import RejectedFile
from corpus.limits import MAX_FILE_BYTES

_ROWS_PER_READ = 8  # each may be as large as a file
_ROWS_TRIED = 1_000
_HEADER_REACH = 256  # bytes, past any wrapper
_BUFFER_BYTES = 2**20
# A page is unpacked whole, however large. MIDI packs some ten times.
_ROOMY_BYTES, _MOST_PACKING = 16 * MAX_FILE_BYTES, 100
_NAME_COLUMNS = ("path", "file_path", "filepath", "file", "file_name", "filename", "md5")
_LONGEST_NAME = 500
_DAMAGED = "damaged or truncated Parquet file"


class Record(NamedTuple):
    name: str  # no two are the same
    data: bytes
    artist: str | None
    title: str | None


def check_table(file: IO[bytes]) -> None:
    """Raises RejectedFile unless it has MIDI files to read."""
    with _opened(file) as table:
        _midi_columns(table)


def table_rows(file: IO[bytes]) -> Iterator[Record]:
    with _opened(file) as table:
        columns, texts = _midi_columns(table), _leaves(table, "STRING")
        naming = {n.rpartition(".")[2].lower(): n for n in reversed(texts)}
        naming = {key: naming[key] for key in (*_NAME_COLUMNS, "artist", "title") if key in naming}
        seen = Counter[int]()
        for record in _records(table, [*columns, *naming.values()]):
            said = {key: _text(record[column]) for key, column in naming.items()}
            for data in (record[column] or b"" for column in columns):
                name = next(filter(None, map(said.get, _NAME_COLUMNS)), None)
                name = name or hashlib.md5(data, usedforsecurity=False).hexdigest()
                yield Record(_distinct(name, seen), data, said.get("artist"), said.get("title"))


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Any]:
    try:
        table = pq.ParquetFile(
            file, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        )
        _require_plausible_sizes(table.metadata, file.seek(0, os.SEEK_END))
        yield table
    except (pa.ArrowException, OSError, ValueError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise RejectedFile(_DAMAGED) from error


def _leaves(table: Any, kind: str) -> list[str]:
    """The columns with one string of bytes a row, also as a struct's field, as in `midi.bytes`."""
    return [
        column.path
        for column in table.schema
        if (column.physical_type, column.logical_type.type) == ("BYTE_ARRAY", kind)
        and not column.max_repetition_level
    ]


def _midi_columns(table: Any) -> list[str]:
    binary, found = _leaves(table, "NONE"), set[str]()
    for record in islice(_records(table, binary), _ROWS_TRIED) if binary else ():
        found.update(name for name in binary if b"MThd" in (record[name] or b"")[:_HEADER_REACH])
        if len(found) == len(binary):
            break
    if not found:
        raise RejectedFile("a Parquet file in which no column holds the bytes of MIDI files")
    return [name for name in binary if name in found]


def _require_plausible_sizes(metadata: Any, file_size: int) -> None:
    """By row group, because pyarrow aborts the process when asked about a damaged column."""
    sizes = [metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups)]
    if max(sizes, default=0) > _ROOMY_BYTES and sum(sizes) > _MOST_PACKING * file_size:
        raise RejectedFile(f"a Parquet file that unpacks to over {_MOST_PACKING} times its size")


def _records(table: Any, columns: list[str]) -> Iterator[dict[str, Any]]:
    count = 0
    for group in range(table.num_row_groups):
        for batch in table.iter_batches(_ROWS_PER_READ, [group], columns, use_threads=False):
            rows = pa.Table.from_batches([batch])
            while any(map(pa.types.is_struct, rows.schema.types)):
                rows = rows.flatten()
            count += len(rows)
            yield from rows.to_pylist()
    if count != table.metadata.num_rows:
        raise RejectedFile(_DAMAGED)


def _text(value: str | None) -> str | None:
    return (value or "").strip()[-_LONGEST_NAME:] or None


def _distinct(name: str, seen: Counter[int]) -> str:
    """A name that comes again is numbered, as a song's versions are."""
    stem, suffix = name, ".mid"
    if (own := PurePosixPath(name).suffix)[1:].isalpha():
        stem, suffix = name.removesuffix(own), own
    first = name = stem + suffix
    while seen[hash(name)]:
        seen[hash(first)] += 1
        name = f"{stem}.{seen[hash(first)]}{suffix}"
    seen[hash(name)] += 1
    return name
