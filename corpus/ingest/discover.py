"""Finding MIDI files in folders and archives, in an order that depends on their names alone."""

import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from corpus.errors import CorpusError
from corpus.ingest.archives import Member, tar_members, zip_members
from corpus.limits import MAX_FILE_BYTES
from corpus.store.database import Location
from corpus.store.text import storable

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
# These may hold songs too, but are not opened. They are reported, so that none is lost unseen.
_CLOSED_SUFFIXES = (
    *(".7z", ".rar", ".lzh", ".lha", ".tzst", ".parquet", ".arrow"),
    *(a + b for a in (*MIDI_SUFFIXES, ".tar") for b in (".gz", ".bz2", ".xz", ".zst", ".lz4")),
)
_KNOWN_SUFFIXES = MIDI_SUFFIXES + ARCHIVE_SUFFIXES + _CLOSED_SUFFIXES
TOO_LARGE = f"over the limit of {MAX_FILE_BYTES // 2**20} MiB"
_MAX_PATH_BYTES = 2_000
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


class Entry(NamedTuple):
    """A file on disk: a MIDI file or an archive."""

    location: str
    size: int
    stamp: str
    problem: str | None = None

    @property
    def path(self) -> str:
        return _stored_path(self.location)

    @property
    def is_archive(self) -> bool:
        return self.location.lower().endswith(ARCHIVE_SUFFIXES)

    @property
    def is_zip(self) -> bool:
        return self.location.lower().endswith(".zip")


class Found(NamedTuple):
    """A file's bytes, or the reason why there are none."""

    path: str
    stamp: str  # empty if it is worth trying again although it has not changed
    data: bytes = b""
    reason: str | None = None


def discover(locations: Iterable[Location]) -> list[Entry]:
    """A file named outright is taken whatever its suffix. Each folder is entered once."""
    entries: dict[str, Entry] = {}
    visited: set[tuple[int, int]] = set()
    for location in locations:
        root = Path(os.path.realpath(location))
        if not os.fspath(location) or not os.path.lexists(root):
            raise CorpusError(f"no such file or folder: {storable(os.fspath(location))}")
        found = _walk(str(root), visited) if root.is_dir() else [_entry(str(root))]
        entries.update((entry.location, entry) for entry in found)
    return list(entries.values())


def _walk(root: str, visited: set[tuple[int, int]]) -> Iterator[Entry]:
    folders = [root]
    while folders:
        folder = folders.pop()
        try:
            status = Path(folder).stat()
            if (status.st_dev, status.st_ino) in visited:
                continue
            visited.add((status.st_dev, status.st_ino))
            children = sorted(os.scandir(folder), key=lambda child: child.name)
        except OSError as error:
            yield Entry(folder, 0, "", _unreadable(error))
            continue
        inner = []
        for child in children:
            if _is_folder(child):
                inner.append(child.path)
            elif _is_wanted(child.name, _KNOWN_SUFFIXES):
                yield _entry(child.path)
        folders += reversed(inner)


def _is_folder(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_dir()
    except OSError:  # a loop of links
        return False


def _is_wanted(path: str, suffixes: tuple[str, ...]) -> bool:
    # macOS leaves a ._ file of attributes beside each real one.
    return path.lower().endswith(suffixes) and not path.rpartition("/")[2].startswith("._")


def _entry(location: str) -> Entry:
    try:
        status = os.stat(location)  # noqa: PTH116 (a Path per file would double the scan's cost)
    except OSError as error:
        return Entry(location, 0, "", _unreadable(error))
    if not stat.S_ISREG(status.st_mode):
        return Entry(location, 0, "", "not a regular file")
    # The change time gives away an edit after which the modification time was put back.
    stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return Entry(location, status.st_size, stamp)


def _unreadable(error: Exception) -> str:
    return f"unreadable: {getattr(error, 'strerror', None) or type(error).__name__}"


def read_entry(entry: Entry, on_position: Callable[[int], None]) -> Iterator[Found]:
    """The file, or an archive's MIDI members. A damaged archive ends with a rejection of itself."""
    if entry.problem:
        yield Found(entry.path, "", reason=entry.problem)
        return
    if entry.location.lower().endswith(_CLOSED_SUFFIXES) and not entry.is_archive:
        yield Found(entry.path, "", reason="a kind of container that is not read; unpack it")
        return
    try:
        with open(entry.location, "rb") as file:  # noqa: PTH123
            if not entry.is_archive:
                yield _read(entry.path, entry.stamp, entry.size, lambda: file)
                return
            for member in (zip_members if entry.is_zip else tar_members)(file):
                if _is_wanted(member.name, _KNOWN_SUFFIXES):
                    yield _read_member(entry, member)
                    on_position(file.tell())
    except _READ_ERRORS as error:
        damaged = entry.is_archive and not getattr(error, "errno", None)
        reason = "damaged or truncated archive" if damaged else _unreadable(error)
        yield Found(entry.path, "", reason=reason)


def _read(path: str, stamp: str, size: int, opener: Callable[[], IO[bytes] | None]) -> Found:
    if size > MAX_FILE_BYTES:
        return Found(path, stamp, reason=TOO_LARGE)
    file = opener()
    assert file is not None
    with file:
        return Found(path, stamp, file.read(size))


def _member_path(entry: Entry, name: str) -> str:
    return _stored_path(f"{entry.location}!/{name.removeprefix('./')}")


def _stored_path(path: str) -> str:
    """PostgreSQL cannot index a very long path, so a checksum stands for its middle."""
    text = storable(path)
    if len(text.encode()) <= _MAX_PATH_BYTES:
        return text
    kept = _MAX_PATH_BYTES // 10
    return f"{text[:kept]}[...{zlib.crc32(text.encode()):08x}...]{text[-kept:]}"


def _read_member(entry: Entry, member: Member) -> Found:
    path = _member_path(entry, member.name)
    if not _is_wanted(member.name, MIDI_SUFFIXES):
        return Found(path, entry.stamp, reason="a container inside an archive; unpack it")
    try:
        return _read(path, entry.stamp, member.size, member.open)
    except _READ_ERRORS:
        if not entry.is_zip:
            raise  # no later member of a tar can be reached
        return Found(path, entry.stamp, reason="damaged or encrypted archive member")
