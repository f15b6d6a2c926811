"""Artists and titles from a CSV file or from Lakh's md5_to_paths.json."""

import json

from sqlalchemy import bindparam, update

from corpus.ingest.lakh_names import names_from_listing
from corpus.ingest.listing import (
    Headings,
    MatchReport,
    match_files,
    read_listing,
    records,
    row_key,
    stored_files,
)
from corpus.ingest.names import Name
from corpus.store.database import Database, Location
from corpus.store.file_keys import file_key
from corpus.store.schema import paths
from corpus.store.songs import refresh_songs
from corpus.store.text import storable

Metadata = dict[str, Name]  # by MD5, or by the end of a path

_HEADINGS: Headings = {
    "artist": ("artist", "artistname", "performer", "composer"),
    "title": ("title", "songtitle", "song", "songname"),
}


def read_metadata(file: Location) -> Metadata:
    return read_listing(
        file, lambda text: _from_json(text) if text.lstrip().startswith("{") else _from_csv(text)
    )


def _from_json(text: str) -> Metadata:
    listing = {}
    for md5, listed in json.loads(text).items():
        found = [listed] if isinstance(listed, str) else listed
        if not isinstance(found, list) or not all(isinstance(path, str) for path in found):
            raise ValueError(f"'{md5}' should have a list of paths, as in md5_to_paths.json")
        if found:
            listing[file_key(md5)] = [*map(storable, found)]
    return names_from_listing(listing)


def _from_csv(text: str) -> Metadata:
    metadata: Metadata = {}
    for line, row in records(text, _HEADINGS):
        key = row_key(row)
        name = Name(row.get("artist") or None, row.get("title") or None)
        if key and any(name) and metadata.setdefault(key, name) != name:
            raise ValueError(f"line {line} gives '{key}' a second name; keep one of the rows")
    return metadata


def apply_metadata(database: Database, metadata: Metadata) -> MatchReport:
    """Rename the files that it knows, and their songs. A name that it leaves blank stays."""
    with database.write(lock="register") as connection:
        stored = stored_files(connection)
        clear, report = match_files(stored, metadata)
        changes, renamed = [], set()
        by_content = {rows[0].md5: metadata[key] for key, rows in clear.items()}
        by_path = {row.id: metadata[key] for key, rows in clear.items() for row in rows}
        for row in (row for row in stored if row.md5 in by_content):
            listed = by_path.get(row.id, by_content[row.md5])  # an unlisted copy follows
            values = {
                "artist": listed.artist or row.artist,
                "title": listed.title or row.title,
                "given_artist": listed.artist or row.given_artist,
                "given_title": listed.title or row.given_title,
            }
            if any(value != getattr(row, name) for name, value in values.items()):
                changes.append({"path_id": row.id, **values})
                renamed.add(row.source_id)
        if changes:
            connection.execute(update(paths).where(paths.c.id == bindparam("path_id")), changes)
            refresh_songs(connection, sorted(renamed))
    return report
