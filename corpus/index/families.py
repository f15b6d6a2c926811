"""The stage that turns links and names into `songs.family_id` and `songs.split`."""

import numpy as np
from sqlalchemy import Connection, bindparam, delete, select, update

from corpus.arrays import Ints
from corpus.index.members import Members, read_members, read_names
from corpus.index.splits import UNASSIGNED, Shares, assign_splits, held_splits
from corpus.index.stage import Report, Stage
from corpus.store.bulk import append, chunks, python_rows
from corpus.store.database import Database
from corpus.store.schema import SPLITS, former_splits, grouping_requests, songs, split_shares
from corpus.store.songs import lock_sources, request_grouping

MOVED_TO_TRAIN = "songs moved to train, because they now have a relative in another split"
_LOCK = "grouping"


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
            connection.execute(delete(former_splits))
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
        members = read_members(connection)
        if members is None:
            return {}  # an earlier stage has work again
        moved = _store_groups(connection, members) if members.live_count else 0
        for chunk in chunks(requests):
            connection.execute(delete(grouping_requests).where(grouping_requests.c.id.in_(chunk)))
    return {MOVED_TO_TRAIN: moved}


def _store_groups(connection: Connection, members: Members) -> int:
    """Returns how many songs changed their split."""
    families, groups = _find_groups(connection, members)
    live = slice(members.live_count)
    ids, stored = members.ids[live], members.splits[live]
    held = held_splits(groups, members.splits)[groups[live]]
    splits = assign_splits(groups[live], families, members.lengths, held, read_shares(connection))

    # A family is named for its oldest song, so it keeps its id as it grows.
    oldest = np.full_like(ids, ids.max())
    np.minimum.at(oldest, families, ids)
    family_ids = oldest[families]

    changed = np.flatnonzero((family_ids != members.family_ids) | (splits != members.own_splits))
    changed = changed[np.argsort(ids[changed])]
    for chunk in chunks(changed.tolist()):
        lock_sources(connection, ids[chunk].tolist())
        rows = python_rows([ids[chunk], family_ids[chunk], splits[chunk]])
        values = [{"song": id_, "family_id": f, "split": SPLITS[s]} for id_, f, s in rows]
        connection.execute(update(songs).where(songs.c.id == bindparam("song")), values)
    return int(np.count_nonzero((splits != stored) & (stored != UNASSIGNED)))


def _find_groups(connection: Connection, members: Members) -> tuple[Ints, Ints]:
    """The families of the live songs, which former songs do not sway, and the groups of all."""
    from corpus.index.clusters import Links, find_families
    from corpus.index.groups import find_groups, join_families

    links = Links(*members.pairs()).ranked()
    families = wider = find_families(len(members.ids), links)
    if len(members.ids) > members.live_count:
        are_live = np.maximum(links.firsts, links.seconds) < members.live_count
        families = find_families(members.live_count, Links(*(each[are_live] for each in links)))
        wider = join_families(wider, families)
    return families, find_groups(wider, links, read_names(connection, members), members.splits)


GROUPING = Stage("Finding families and splits", _units, _regroup)
