"""The stage that turns links and names into `songs.family_id` and `songs.split`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, select, update

from corpus.arrays import Ints, Longs
from corpus.index.links import LINK
from corpus.index.splits import UNASSIGNED, Shares, assign_splits
from corpus.index.stage import Report, Stage
from corpus.store.bulk import append, chunks, python_rows
from corpus.store.database import Database
from corpus.store.schema import SPLITS, grouping_requests, paths, song_links, songs, split_shares
from corpus.store.songs import lock_sources, request_grouping

if TYPE_CHECKING:
    from corpus.index.clusters import Links
    from corpus.index.groups import Named

MOVED_TO_TRAIN = "songs moved to train, because they now have a relative in another split"
_LOCK = "grouping"


class _Songs(NamedTuple):
    """The live songs in the order of their MD5s. A song's number is its place here."""

    ids: Longs
    lengths: Longs
    family_ids: Longs
    splits: Longs
    links: Sequence[bytes]

    def numbers(self, ids: Ints | Longs) -> Ints:
        """Negative for a song that is not live."""
        table = np.full(max(self.ids.max(), ids.max(initial=0)) + 1, -1, np.int32)
        table[self.ids] = np.arange(len(self.ids))
        return table[ids]


def read_shares(connection: Connection) -> Shares:
    return Shares(*connection.execute(select(split_shares)).first() or ())


def change_splits(database: Database, shares: Shares | None, redraw: bool) -> Shares:
    """Set the shares that new songs are dealt by. To `redraw` is to treat all songs as new."""
    with database.write(_LOCK) as connection:
        if shares:
            connection.execute(delete(split_shares))
            append(connection, split_shares, {name: [s] for name, s in shares._asdict().items()})
        if redraw:
            lock_sources(connection, connection.scalars(select(songs.c.id)).all())
            connection.execute(update(songs).values(split=None))
            request_grouping(connection)
        return read_shares(connection)


def _units(connection: Connection) -> list[int]:
    return list(connection.scalars(select(grouping_requests.c.id).limit(1)))


def _regroup(database: Database, _: int) -> Report:
    with database.write(_LOCK) as connection:
        # Read first, so that a change which the later reads miss leaves its request behind.
        requests = connection.scalars(select(grouping_requests.c.id)).all()
        if not requests:
            return {}
        query = select(*songs.c["md5", "id", "measure_count", "family_id", "split"])
        query = query.add_columns(song_links.c.links).where(songs.c.live)
        rows = connection.execute(query.outerjoin(song_links, song_links.c.song_id == songs.c.id))
        columns = list(zip(*sorted(map(tuple, rows)), strict=True))
        if columns and None in columns[-1]:
            return {}  # an earlier stage has work again
        moved = _store_groups(connection, _as_songs(*columns[1:])) if columns else 0
        for chunk in chunks(requests):
            connection.execute(delete(grouping_requests).where(grouping_requests.c.id.in_(chunk)))
    return {MOVED_TO_TRAIN: moved}


def _as_songs(
    ids: Sequence[int],
    lengths: Sequence[int],
    family_ids: Sequence[int | None],
    splits: Sequence[str | None],
    links: Sequence[bytes],
) -> _Songs:
    return _Songs(
        np.array(ids),
        np.array(lengths),
        np.array([UNASSIGNED if id_ is None else id_ for id_ in family_ids]),
        np.array([SPLITS.index(split) if split else UNASSIGNED for split in splits]),
        links,
    )


def _store_groups(connection: Connection, live: _Songs) -> int:
    """Returns how many songs changed their split."""
    from corpus.index.clusters import find_families
    from corpus.index.groups import find_groups

    links = _ranked_links(live)
    families = find_families(len(live.ids), links)
    groups = find_groups(families, links, _names(connection, live), live.splits)
    splits = assign_splits(groups, families, live.lengths, live.splits, read_shares(connection))

    # A family is named for its oldest song, so it keeps its id as it grows.
    oldest = np.full_like(live.ids, live.ids.max())
    np.minimum.at(oldest, families, live.ids)
    family_ids = oldest[families]

    changed = np.flatnonzero((family_ids != live.family_ids) | (splits != live.splits))
    changed = changed[np.argsort(live.ids[changed])]
    for chunk in chunks(changed.tolist()):
        lock_sources(connection, live.ids[chunk].tolist())
        rows = python_rows([live.ids[chunk], family_ids[chunk], splits[chunk]])
        values = [{"song": id_, "family_id": f, "split": SPLITS[s]} for id_, f, s in rows]
        connection.execute(update(songs).where(songs.c.id == bindparam("song")), values)
    return int(np.count_nonzero((splits != live.splits) & (live.splits != UNASSIGNED)))


def _ranked_links(live: _Songs) -> "Links":
    from corpus.index.clusters import Links

    stored = np.frombuffer(b"".join(live.links), LINK)
    counts = np.array([*map(len, live.links)]) // LINK.itemsize
    owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    others = live.numbers(stored["song_id"])
    kept = others >= 0
    return Links(owners[kept], others[kept], stored["strength"][kept].astype(np.int32)).ranked()


def _names(connection: Connection, live: _Songs) -> list["Named"]:
    """Every name counts, when several paths have the same song."""
    query = select(*paths.c["source_id", "artist", "title"])
    rows = connection.execute(
        query.where(paths.c.source_id.is_not(None), paths.c.title != "")
    ).all()
    numbers = live.numbers(np.array([row[0] for row in rows], np.int64)).tolist()
    return [
        (n, artist, title) for n, (_, artist, title) in zip(numbers, rows, strict=True) if n >= 0
    ]


GROUPING = Stage("Finding families and splits", _units, _regroup)
