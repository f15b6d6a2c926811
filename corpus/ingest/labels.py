"""Users' labels for songs, such as a classifier's predictions."""

from sqlalchemy import Connection, delete

from corpus.errors import CorpusError
from corpus.ingest.listing import (
    Headings,
    MatchReport,
    match_files,
    read_listing,
    records,
    row_key,
    stored_files,
)
from corpus.store.bulk import append, as_columns, chunks
from corpus.store.database import Database, Location
from corpus.store.schema import labels

Labels = dict[str, set[str]]  # by MD5, or by the end of a path

_HEADINGS: Headings = {"label": ("label", "prediction", "genre", "class", "tag")}
_MAX_CHARACTERS = 200


def read_labels(file: Location) -> Labels:
    return read_listing(file, _from_csv)


def _from_csv(text: str) -> Labels:
    listed: Labels = {}
    for line, row in records(text, _HEADINGS):
        if len(row["label"]) > _MAX_CHARACTERS:
            raise ValueError(f"line {line} has a label of over {_MAX_CHARACTERS} characters")
        if key := row_key(row):
            listed.setdefault(key, set()).update({row["label"]} - {""})
    return listed


def labels_by_song(
    connection: Connection, listed: Labels
) -> tuple[dict[int, set[str]], MatchReport]:
    clear, report = match_files(stored_files(connection), listed)
    if not clear:
        raise CorpusError(
            f"no label is for a file of this corpus ({report}); give MD5s, or the ends of paths"
        )
    by_song: dict[int, set[str]] = {}
    for key, files in clear.items():
        by_song.setdefault(files[0].source_id, set()).update(listed[key])
    return by_song, report


def store_labels(database: Database, listed: Labels) -> MatchReport:
    with database.write(lock="labels") as connection:
        by_song, report = labels_by_song(connection, listed)
        for chunk in chunks(list(by_song)):
            connection.execute(delete(labels).where(labels.c.song_id.in_(chunk)))
        rows = [{"song_id": song, "label": name} for song in by_song for name in by_song[song]]
        append(connection, labels, as_columns(rows))
    return report
