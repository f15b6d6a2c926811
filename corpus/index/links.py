"""The stage that links new songs to those they resemble. Each pair is stored with one of its songs.

A link depends on its two songs alone, so other songs never make it out of date.
"""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, exists, select, union_all

from corpus.index.stage import Stage
from corpus.index.versions import has_backlog, hold_versions
from corpus.store.blobs import read_blobs
from corpus.store.bulk import append, chunks
from corpus.store.database import Database
from corpus.store.schema import indexed_songs, song_links, song_shingles
from corpus.store.songs import lock_sources, request_grouping

LINK = np.dtype([("song_id", "<i4"), ("strength", "<u2")])
FULL_STRENGTH = 2**16 - 1  # a similarity of 1
_LEAST_SIMILARITY = 0.01  # weaker links are mostly chance, and grow with the square of the corpus
_SONGS_PER_UNIT = 12_288  # whose postings take about 200 MB

# The same songs as in `song_shingles`, whose wide rows are slow to go through.
# Former songs have negative ids there.
_former = select(song_shingles.c.song_id).where(song_shingles.c.song_id < 0)
_song_id = union_all(_former, select(indexed_songs.c.song_id)).subquery().c.song_id
_held = select(_song_id).order_by(_song_id)
_is_linked = exists().where(song_links.c.song_id == _song_id)


def _units(connection: Connection) -> list[tuple[int, int]]:
    unlinked = connection.scalars(_held.where(~_is_linked)).all()
    # The last units have the most songs to meet, so they go first.
    return [(ids[0], ids[-1]) for ids in chunks(unlinked, _SONGS_PER_UNIT)][::-1]


def _link(database: Database, unit: tuple[int, int]) -> None:
    """Link the new songs in a range of ids to those that are linked already or have lower ids."""
    unlinked = _held.where(_song_id.between(*unit), ~_is_linked)
    with database.write("links") as connection:
        if not hold_versions(connection) or has_backlog(connection):
            return  # an earlier stage has work again
        new = connection.scalars(unlinked).all()
        others = connection.scalars(_held.where(_is_linked | (_song_id <= unit[1]))).all()
    blobs = _find_links(database, new, others)
    if not blobs:
        return
    with database.write("links") as connection:
        lock_sources(connection, new)
        hold_versions(connection)
        # A song that came meanwhile with a lower id counts on us, so the unit must be run again.
        if set(connection.scalars(_held.where(_song_id <= unit[1]))) <= set(others):
            ids = [id_ for id_ in connection.scalars(unlinked) if id_ in blobs]
            append(connection, song_links, {"song_id": ids, "links": [blobs[id_] for id_ in ids]})
            request_grouping(connection)


def _find_links(database: Database, new: Sequence[int], others: Sequence[int]) -> dict[int, bytes]:
    from corpus.index.similarity import Postings, ShingleSets

    batch = next(read_blobs(database, song_shingles, new, len(new) + 1), None)
    if not batch:
        return {}
    new_ids = np.array(list(batch))
    postings = Postings(ShingleSets.from_blobs([batch.pop(id_) for id_ in new_ids.tolist()]))
    owners, links = [np.empty(0, np.int32)], [np.empty(0, LINK)]
    for batch in read_blobs(database, song_shingles, others):
        ids, probes = np.array(list(batch)), ShingleSets.from_blobs(batch.values())
        first_owners = np.searchsorted(new_ids, ids, "right") * np.isin(ids, new_ids)
        matches = postings.match(probes, _LEAST_SIMILARITY, first_owners)
        found = np.empty(len(matches.owners), LINK)
        found["song_id"] = ids[matches.probes]
        found["strength"] = np.minimum(matches.similarities, 1) * FULL_STRENGTH
        owners.append(matches.owners)
        links.append(found)
    owner = np.concatenate(owners)
    ends = np.cumsum(np.bincount(owner, minlength=len(new_ids)))
    parts = np.split(np.concatenate(links)[np.argsort(owner, kind="stable")], ends[:-1])
    return {id_: part.tobytes() for id_, part in zip(new_ids.tolist(), parts, strict=True)}


def _warm_up() -> None:
    from corpus.index.contours import best_points
    from corpus.index.similarity import Postings, ShingleSets

    best_points([bytes(1)], [np.zeros(1, np.uint8)])  # so that the first search compiles nothing
    sets = ShingleSets.from_blobs([bytes(4)])
    Postings(sets).match(sets, _LEAST_SIMILARITY, np.zeros(1, np.int64))


LINKING = Stage("Comparing songs", _units, _link, _warm_up)
