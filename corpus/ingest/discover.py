"""Finding MIDI files in folders and archives, in an order that depends on their names alone."""

import hashlib
import os
import stat
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from corpus.errors import CorpusError, RejectedFile
from corpus.inputs import Midi, is_in_memory, midi_bytes
from corpus.store.database import Location
from corpus.store.text import storable

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
ARCHIVE_SUFFIXES = (
    *(".zip", ".parquet"),
    *(".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz"),
)
IN_MEMORY = "bytes://"  # begins the path of a file that was given as bytes
# These may hold songs too, but are not opened. They are reported, so that none is lost unseen.
CLOSED_SUFFIXES = (
    *(".7z", ".rar", ".lzh", ".lha", ".tzst", ".arrow"),
    *(a + b for a in (*MIDI_SUFFIXES, ".tar") for b in (".gz", ".bz2", ".xz", ".zst", ".lz4")),
)
KNOWN_SUFFIXES = MIDI_SUFFIXES + ARCHIVE_SUFFIXES + CLOSED_SUFFIXES
_MAX_PATH_BYTES = 2_000

Files = Midi | Iterable[Midi] | Mapping[str, Midi]


class Entry(NamedTuple):
    """A MIDI file or an archive. A Parquet table counts as an archive."""

    location: str
    size: int
    stamp: str
    problem: str | None = None
    data: bytes | None = None  # if it is not on disk

    @property
    def path(self) -> str:
        return stored_path(self.location)

    @property
    def is_archive(self) -> bool:
        return self.data is None and self.location.lower().endswith(ARCHIVE_SUFFIXES)

    @property
    def is_zip(self) -> bool:
        return self.location.lower().endswith(".zip")

    @property
    def is_table(self) -> bool:
        return self.is_archive and self.location.lower().endswith(".parquet")


def discover(files: Files) -> list[Entry]:
    """A file named outright is taken whatever its suffix. Each folder is entered once."""
    if isinstance(files, Mapping):
        return [_in_memory(midi, name) for name, midi in files.items()]
    entries: dict[str, Entry] = {}
    visited: set[tuple[int, int]] = set()
    for file in [files] if isinstance(files, str | os.PathLike) or is_in_memory(files) else files:
        found = _at(file, visited) if isinstance(file, str | os.PathLike) else [_in_memory(file)]
        entries.update((entry.location, entry) for entry in found)
    return list(entries.values())


def _in_memory(midi: Midi, name: str = "") -> Entry:
    if isinstance(midi, str | os.PathLike):
        raise CorpusError(f"'{name}' must name the contents of a MIDI file, not text or a path")
    data = midi_bytes(midi)
    md5 = hashlib.md5(data, usedforsecurity=False).hexdigest()
    return Entry(f"{IN_MEMORY}{name or md5 + '.mid'}", len(data), md5, data=data)


def _at(location: Location, visited: set[tuple[int, int]]) -> Iterable[Entry]:
    root = Path(os.path.realpath(location))
    if not os.fspath(location) or not os.path.lexists(root):
        raise CorpusError(f"no such file or folder: {storable(os.fspath(location))}")
    if root.is_dir():
        return _walk(str(root), visited)
    named = Path(location)
    if is_wanted(named.name, KNOWN_SUFFIXES) and not is_wanted(root.name, KNOWN_SUFFIXES):
        # A link to a blob, as in Hugging Face's cache. Only its own name says what it is.
        root = named.parent.resolve() / named.name
    entry = _entry(str(root))
    if entry.is_table and not entry.problem:
        from corpus.ingest.parquet import check_table

        try:
            with root.open("rb") as file:
                check_table(file)
        except (RejectedFile, OSError) as error:
            raise CorpusError(f"cannot read {storable(os.fspath(location))}: {error}") from error
    return [entry]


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
            yield Entry(folder, 0, "", unreadable(error))
            continue
        inner = []
        for child in children:
            if _is_folder(child):
                inner.append(child.path)
            elif is_wanted(child.name, KNOWN_SUFFIXES):
                yield _entry(child.path)
        folders += reversed(inner)


def _is_folder(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_dir()
    except OSError:  # a loop of links
        return False


def is_wanted(path: str, suffixes: tuple[str, ...]) -> bool:
    # macOS leaves a ._ file of attributes beside each real one.
    return path.lower().endswith(suffixes) and not path.rpartition("/")[2].startswith("._")


def _entry(location: str) -> Entry:
    try:
        status = os.stat(location)  # noqa: PTH116 (a Path per file would double the scan's cost)
    except OSError as error:
        return Entry(location, 0, "", unreadable(error))
    if not stat.S_ISREG(status.st_mode):
        return Entry(location, 0, "", "not a regular file")
    # The change time gives away an edit after which the modification time was put back.
    stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return Entry(location, status.st_size, stamp)


def unreadable(error: Exception) -> str:
    return f"unreadable: {getattr(error, 'strerror', None) or type(error).__name__}"


def stored_path(path: str) -> str:
    """PostgreSQL cannot index a very long path, so a checksum stands for its middle."""
    text = storable(path)
    if len(text.encode()) <= _MAX_PATH_BYTES:
        return text
    kept = _MAX_PATH_BYTES // 10
    return f"{text[:kept]}[...{zlib.crc32(text.encode()):08x}...]{text[-kept:]}"
