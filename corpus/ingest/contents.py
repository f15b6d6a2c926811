"""Reading what was found: a file, an archive's members or a table's rows."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple

from corpus.errors import RejectedFile
from corpus.ingest.archives import Member, tar_members, zip_members
from corpus.ingest.discover import (
    CLOSED_SUFFIXES,
    KNOWN_SUFFIXES,
    MIDI_SUFFIXES,
    Entry,
    is_wanted,
    stored_path,
    unreadable,
)
from corpus.limits import MAX_FILE_BYTES
from corpus.store.text import storable

TOO_LARGE = f"over the limit of {MAX_FILE_BYTES // 2**20} MiB"
# RuntimeError is zipfile's answer to encryption and to unknown methods of compression.
_READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


class Found(NamedTuple):
    """A file's bytes, or the reason why there are none."""

    path: str
    stamp: str  # empty if it is worth trying again although it has not changed
    data: bytes = b""
    reason: str | None = None
    artist: str | None = None  # as its table says
    title: str | None = None


def read_entry(entry: Entry, on_position: Callable[[int], None]) -> Iterator[Found]:
    """The file, or an archive's MIDI members. A damaged archive ends with a rejection of itself."""
    if entry.data is not None:
        yield _read(entry.path, entry.stamp, entry.size, partial(io.BytesIO, entry.data))
        return
    if entry.problem:
        yield Found(entry.path, "", reason=entry.problem)
        return
    if entry.location.lower().endswith(CLOSED_SUFFIXES) and not entry.is_archive:
        yield Found(entry.path, "", reason="a kind of container that is not read; unpack it")
        return
    try:
        with open(entry.location, "rb") as file:  # noqa: PTH123
            if not entry.is_archive:
                yield _read(entry.path, entry.stamp, entry.size, lambda: file)
                return
            for found in (_read_rows if entry.is_table else _read_members)(entry, file):
                yield found
                on_position(file.tell())
    except RejectedFile as error:
        yield Found(entry.path, "", reason=str(error))
    except _READ_ERRORS as error:
        damaged = entry.is_archive and not getattr(error, "errno", None)
        reason = "damaged or truncated archive" if damaged else unreadable(error)
        yield Found(entry.path, "", reason=reason)


def _read(path: str, stamp: str, size: int, opener: Callable[[], IO[bytes] | None]) -> Found:
    if size > MAX_FILE_BYTES:
        return Found(path, stamp, reason=TOO_LARGE)
    file = opener()
    assert file is not None
    with file:
        return Found(path, stamp, file.read(size))


def _member_path(entry: Entry, name: str) -> str:
    return stored_path(f"{entry.location}!/{name.removeprefix('./')}")


def _read_rows(entry: Entry, file: IO[bytes]) -> Iterator[Found]:
    from corpus.ingest.parquet import table_rows

    for name, data, *names in table_rows(file):
        found = _read(_member_path(entry, name), entry.stamp, len(data), partial(io.BytesIO, data))
        artist, title = (text and storable(text) for text in names)
        yield found._replace(artist=artist, title=title)


def _read_members(entry: Entry, file: IO[bytes]) -> Iterator[Found]:
    for member in (zip_members if entry.is_zip else tar_members)(file):
        if is_wanted(member.name, KNOWN_SUFFIXES):
            yield _read_member(entry, member)


def _read_member(entry: Entry, member: Member) -> Found:
    path = _member_path(entry, member.name)
    if not is_wanted(member.name, MIDI_SUFFIXES):
        return Found(path, entry.stamp, reason="a container inside an archive; unpack it")
    try:
        return _read(path, entry.stamp, member.size, member.open)
    except _READ_ERRORS:
        if not entry.is_zip:
            raise  # no later member of a tar can be reached
        return Found(path, entry.stamp, reason="damaged or encrypted archive member")
