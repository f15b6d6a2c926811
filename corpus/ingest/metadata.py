"""Artists and titles from a CSV file or from Lakh's md5_to_paths.json."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import bindparam, select, update

from corpus.errors import CorpusError
from corpus.ingest.names import MD5, Name, name_from_path
from corpus.store.database import Database, Location
from corpus.store.schema import paths, sources
from corpus.store.songs import refresh_songs
from corpus.store.text import storable

Metadata = dict[str, Name]  # by MD5, or by the end of a path

_HEADINGS = {
    "md5": ("md5", "md5sum", "md5hash", "hash", "checksum"),
    "path": ("path", "filepath", "file", "filename", "midifilename"),
    "artist": ("artist", "artistname", "performer", "composer"),
    "title": ("title", "songtitle", "song", "songname"),
}
_ROWS_ABOVE_HEADER = 50


class MetadataReport(NamedTuple):
    """Counts of entries. An ambiguous one is a path that fits several different files."""

    matched: int
    unmatched: int
    ambiguous: int


def read_metadata(file: Location) -> Metadata:
    from ftfy import guess_bytes

    try:
        text = unicodedata.normalize("NFC", guess_bytes(Path(file).read_bytes())[0])
        text = text.replace("\ufeff", "")
        return _from_json(text) if text.lstrip().startswith("{") else _from_csv(text)
    except OSError as error:
        raise CorpusError(f"cannot read {file}: {error.strerror}") from error
    except (ValueError, csv.Error, RecursionError) as error:
        raise CorpusError(f"cannot read {file}: {error}") from error


def _from_json(text: str) -> Metadata:
    metadata = {}
    for md5, listed in json.loads(text).items():
        found = [listed] if isinstance(listed, str) else listed
        if not isinstance(found, list) or not all(isinstance(path, str) for path in found):
            raise ValueError(f"'{md5}' should have a list of paths, as in md5_to_paths.json")
        names = Counter(name_from_path(storable(path).replace("\\", "/")) for path in found)
        if names:
            metadata[_key(md5)] = max(names, key=lambda name: (all(name), names[name]))
    return metadata


def _from_csv(text: str) -> Metadata:
    metadata: Metadata = {}
    for line, row in _records(text):
        key = _key(row.get("md5") or row.get("path") or "")
        name = Name(row.get("artist") or None, row.get("title") or None)
        if key and any(name) and metadata.setdefault(key, name) != name:
            raise ValueError(f"line {line} gives '{key}' a second name; keep one of the rows")
    return metadata


def _records(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and values. The delimiter is the one that yields a header."""
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        if header := next(filter(_places, islice(rows, _ROWS_ABOVE_HEADER)), None):
            break
    else:
        raise ValueError("it needs a header with a column md5 or path, and one artist or title")
    places = _places(header)
    for row in filter(header.__ne__, rows):
        if any(cell.strip() for cell in row[len(header) :]):
            remedy = f"put quotes around any that holds {delimiter!r}"
            raise ValueError(f"line {rows.line_num} has more values than the header; {remedy}")
        cells = dict(enumerate(row))
        record = {name: cells.get(place, "") for name, place in places.items()}
        # A quote left open swallows the rows below it.
        if any(
            "\n" in value and delimiter in value.partition("\n")[2] for value in record.values()
        ):
            raise ValueError(f"line {rows.line_num}: a quote above it is not closed")
        yield rows.line_num, {name: storable(" ".join(v.split())) for name, v in record.items()}


def _places(header: list[str]) -> dict[str, int]:
    """Where our columns are. Empty if this row is not the header."""
    headings = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    places = {
        name: headings.index(spelling)
        for name, spellings in _HEADINGS.items()
        for spelling in reversed(spellings)
        if spelling in headings
    }
    return places if places.keys() & {"md5", "path"} and places.keys() & Name._fields else {}


def _key(text: str) -> str:
    if MD5.fullmatch(text.lower()):
        return text.lower()
    path = unicodedata.normalize("NFC", " ".join(text.split())).replace("\\", "/")
    path = path.replace("!/", "/").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return re.sub(r"^(\.{0,2}/)+", "", path)


def apply_metadata(database: Database, metadata: Metadata) -> MetadataReport:
    """Rename the files that it knows, and their songs. A name that it leaves blank stays."""
    query = select(*paths.c["id", "path", "source_id", "artist", "title"], sources.c.md5).join(
        sources, sources.c.id == paths.c.source_id
    )
    with database.write(lock="register") as connection:
        matches = defaultdict(list)
        stored = connection.execute(query.order_by(paths.c.id)).all()
        for row in stored:
            if key := next((k for k in _keys(row.md5, row.path) if k in metadata), None):
                matches[key].append(row)
        clear = {key: rows for key, rows in matches.items() if len({r.md5 for r in rows}) == 1}
        changes, renamed = [], set()
        by_content = {rows[0].md5: metadata[key] for key, rows in clear.items()}
        by_path = {row.id: metadata[key] for key, rows in clear.items() for row in rows}
        for row in (row for row in stored if row.md5 in by_content):
            given = by_path.get(row.id, by_content[row.md5])  # an unlisted copy follows
            name = Name(given.artist or row.artist, given.title or row.title)
            if name != (row.artist, row.title):
                changes.append({"path_id": row.id, **name._asdict()})
                renamed.add(row.source_id)
        if changes:
            connection.execute(update(paths).where(paths.c.id == bindparam("path_id")), changes)
            refresh_songs(connection, sorted(renamed))
    return MetadataReport(len(clear), len(metadata) - len(matches), len(matches) - len(clear))


def _keys(md5: str, path: str) -> Iterator[str]:
    """All that a file may be listed under, the most telling first."""
    yield md5
    parts = _key(path).split("/")
    yield from ("/".join(parts[start:]) for start in range(len(parts)))
