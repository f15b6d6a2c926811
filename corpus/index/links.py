"""The stage that links new songs to those they resemble. Each pair is stored with one of its songs.

A link depends on its two songs alone, so other songs never make it out of date.
"""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, exists, select, union_all

from corpus.index.stage import Stage
from corpus.index.versions import has_backlog, hold_versions
from corpus.store.blobs import read_blobs
from corpus.store.bulk import append, chunks, python_rows
from corpus.store.database import Database
from corpus.store.schema import indexed_songs, song_links, song_shingles
from corpus.store.songs import lock_sources, request_grouping

LINK = np.dtype([("song_id", "<i4"), ("strength", "<u2")])
FULL_STRENGTH = 2**16 - 1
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
    from corpus.index.shingles import stored_sketch
    from corpus.index.similarity import Postings, ShingleSets
    from corpus.index.verdicts import LEAST_SIMILARITY, LEAST_STRENGTH, strength

    own = next(read_blobs(database, song_shingles, new, len(new) + 1), None)
    if not own:
        return {}
    new_ids, own_blobs = np.array(list(own)), list(own.values())
    postings = Postings(ShingleSets.from_blobs(own_blobs))
    links: list[list[tuple[int, int]]] = [[] for _ in own]
    for batch in read_blobs(database, song_shingles, others):
        ids, blobs = np.array(list(batch)), list(batch.values())
        first_owners = np.searchsorted(new_ids, ids, "right") * np.isin(ids, new_ids)
        matches = postings.match(ShingleSets.from_blobs(blobs), LEAST_SIMILARITY, first_owners)
        for probe, owner, semitones, similarity in python_rows(matches):
            sketches = stored_sketch(own_blobs[owner]), stored_sketch(blobs[probe])
            if (found := strength(similarity, semitones, *sketches)) >= LEAST_STRENGTH:
                links[owner].append((ids[probe], int(found * FULL_STRENGTH)))
    return {id_: np.array(each, LINK).tobytes() for id_, each in zip(own, links, strict=True)}


def _warm_up() -> None:
    from corpus.index.alignment import PACE, coverage
    from corpus.index.contours import Window, points_by_place
    from corpus.index.similarity import Postings, ShingleSets
    from corpus.index.tracing import Line, trace

    sets, beats = ShingleSets.from_blobs([np.ones(2, "<u4").tobytes()]), np.zeros(1, np.int32)
    Postings(sets).match(sets, 1.0, np.zeros(1, np.int64))
    coverage(beats, beats, 0, PACE)
    # So that the first search compiles nothing.
    points_by_place(np.zeros(1, np.uint8), Window(np.zeros(1, np.uint8), True))
    trace(Line(beats, beats, beats), Line(beats, beats, beats), 1.0)


LINKING = Stage("Comparing songs", _units, _link, _warm_up)
