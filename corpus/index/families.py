"""The stage that turns links and names into `songs.family_id` and `songs.split`."""

from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import Connection, bindparam, delete, select, update

from corpus.arrays import Ints, Longs
from corpus.index.members import Members, read_members, read_names
from corpus.index.official import follow_official, read_official
from corpus.index.splits import TRAIN, UNASSIGNED, Shares, assign_splits, held_splits
from corpus.index.stage import Report, Stage
from corpus.store.bulk import chunks, python_rows
from corpus.store.database import Database
from corpus.store.schema import SPLITS, former_splits, grouping_requests, songs, split_shares
from corpus.store.songs import lock_sources

if TYPE_CHECKING:
    from corpus.index.clusters import Links

MOVED_TO_TRAIN = "songs moved to train, because they now have a relative in another split"
MOVED_TO_OFFICIAL = "songs moved between validation and test, to follow the official splits"
LOCK = "grouping"


def read_shares(connection: Connection) -> Shares:
    return Shares(*connection.execute(select(split_shares)).first() or ())


def _units(connection: Connection) -> list[int]:
    return list(connection.scalars(select(grouping_requests.c.id).limit(1)))


def _run(database: Database, _: int) -> Report:
    with database.write(LOCK) as connection:
        # Read first, so that a change which the later reads miss leaves its request behind.
        requests = connection.scalars(select(grouping_requests.c.id)).all()
        if not requests or (moved := regroup(connection)) is None:
            return {}
        for chunk in chunks(requests):
            connection.execute(delete(grouping_requests).where(grouping_requests.c.id.in_(chunk)))
    return moved


def regroup(connection: Connection, may_leave_train: bool = False) -> Report | None:
    """Counts the songs that changed their split. None if an earlier stage has work again."""
    from corpus.index.groups import find_groups, join_by_name

    members = read_members(connection)
    if members is None:
        return None
    if not members.live_count:
        return {}
    official, names = read_official(connection, members), read_names(connection, members)
    stored = np.where(official == UNASSIGNED, members.splits, official)
    families, wider, links = _find_families(members)
    if may_leave_train:  # but not for a doubt, which would draw whole chains of songs along
        nobody = np.zeros(len(stored), np.bool_)
        followed = follow_official(official, nobody, wider, join_by_name(wider, names))
        _move_former_songs(connection, members, followed)
        stored = np.where(followed == UNASSIGNED, stored, followed)
    groups = find_groups(wider, links, names, stored)
    followed = follow_official(official, stored == TRAIN, wider, groups)
    is_settled, live = followed != UNASSIGNED, slice(members.live_count)
    # Official splits may divide a group, so there each song stands alone.
    groups = np.where(is_settled, np.arange(len(groups), dtype=np.int32), groups)
    held = held_splits(groups, np.where(is_settled, followed, stored))[groups[live]]
    splits = assign_splits(groups[live], families, members.lengths, held, read_shares(connection))
    _store_groups(connection, members, families, splits)
    moved = splits[(splits != members.splits[live]) & (members.splits[live] != UNASSIGNED)]
    return {MOVED_TO_TRAIN: int(sum(moved == TRAIN)), MOVED_TO_OFFICIAL: int(sum(moved != TRAIN))}


def _move_former_songs(connection: Connection, members: Members, followed: Longs) -> None:
    """Or they would draw their relatives back into train."""
    for place, split in enumerate(SPLITS):
        for ids in chunks(np.abs(members.ids[followed == place]).tolist()):
            chosen = update(former_splits).where(former_splits.c.song_id.in_(ids))
            connection.execute(chosen.values(split=split))


def _store_groups(connection: Connection, members: Members, families: Ints, splits: Longs) -> None:
    ids = members.ids[: members.live_count]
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


def _find_families(members: Members) -> tuple[Ints, Ints, Links]:
    """Those of the live songs, which former songs do not sway; those of all; and their links."""
    from corpus.index.clusters import Links, find_families
    from corpus.index.groups import join_families

    links = Links(*members.pairs()).ranked()
    families = wider = find_families(len(members.ids), links)
    if len(members.ids) > members.live_count:
        are_live = np.maximum(links.firsts, links.seconds) < members.live_count
        families = find_families(members.live_count, Links(*(each[are_live] for each in links)))
        wider = join_families(wider, families)
    return families, wider, links


GROUPING = Stage("Finding families and splits", _units, _run)
