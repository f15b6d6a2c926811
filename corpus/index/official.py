"""A data set's official splits. Its songs keep them, and their relatives follow.

`listed_splits` has the entries that later files may match, and `official_splits` the songs.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, exists, select

from corpus.arrays import Bools, Ints, Longs
from corpus.index.members import Members
from corpus.index.splits import TRAIN, UNASSIGNED
from corpus.store.bulk import Columns, append, chunks
from corpus.store.file_keys import keys_of_file, keys_of_folders
from corpus.store.schema import SPLITS, listed_splits, official_splits, paths, sources

_NONE = len(SPLITS)  # after every split


def matches(files: Sequence[Any], entries: Collection[str]) -> Iterator[tuple[Any, str, bool]]:
    """Each listed file, its entry, and whether that is its own and not a folder's."""
    of_folders: dict[str, str | None] = {}
    for file in files:
        folder = file.path.rpartition("/")[0]
        if folder not in of_folders:
            of_folders[folder] = next((k for k in keys_of_folders(file.path) if k in entries), None)
        own = [key for key in keys_of_file(file.md5, file.path) if key in entries]
        if entry := next(iter(own), of_folders[folder]):
            yield file, entry, bool(own)


def pin(connection: Connection, splits: Mapping[int, str], spent: Sequence[str]) -> None:
    """An entry that has found its file is spent, so that a namesake does not take it later."""
    columns: Columns = {"song_id": [*splits], "split": [*splits.values()]}
    append(connection, official_splits, columns, "(song_id) DO UPDATE SET split = excluded.split")
    for chunk in chunks(spent):
        connection.execute(delete(listed_splits).where(listed_splits.c.entry.in_(chunk)))


def read_official(connection: Connection, members: Members) -> Longs:
    """Each member's official split, or UNASSIGNED. Listed files that have come get theirs."""
    official: dict[int, str] = dict(connection.execute(select(official_splits)).all())
    entries: dict[str, str] = dict(connection.execute(select(listed_splits)).all())
    if official or entries:
        trained = set(np.abs(members.ids[members.splits == TRAIN]).tolist())
        official |= _pin_newcomers(connection, official, entries, trained)
    places = {None: UNASSIGNED} | {split: place for place, split in enumerate(SPLITS)}
    return np.array([places[official.get(abs(id_))] for id_ in members.ids.tolist()])


def _pin_newcomers(
    connection: Connection,
    official: Mapping[int, str],
    entries: Mapping[str, str],
    trained: Collection[int],
) -> dict[int, str]:
    """An edited file keeps its official split. No song leaves train here."""
    query = select(*paths.c["path", "source_id", "previous_source_id"], sources.c.md5)
    query = query.join(sources, sources.c.id == paths.c.source_id)
    unpinned = ~exists().where(official_splits.c.song_id == sources.c.id)
    files = connection.execute(query.where(unpinned)).all()
    claims, spent = defaultdict(set), []
    for file in files:
        if file.previous_source_id in official:
            claims[file.source_id].add(official[file.previous_source_id])
    for file, entry, is_own in matches(files, entries) if entries else ():
        claims[file.source_id].add(entries[entry])
        spent += [entry] * is_own
    splits = {id_: min(each, key=SPLITS.index) for id_, each in sorted(claims.items())}
    splits = {id_: s for id_, s in splits.items() if id_ not in trained or s == SPLITS[TRAIN]}
    pin(connection, splits, spent)
    return splits


def follow_official(official: Longs, is_trained: Bools, families: Ints, groups: Ints) -> Longs:
    """The split of each song whose group has an official one, and otherwise UNASSIGNED.

    A song that is not listed takes the first split that its family has, or else its group. If it
    is in train it stays, and its family's other unlisted songs join it there.
    """
    listed = np.where(official == UNASSIGNED, _NONE, official)

    def first(clusters: Ints, splits: Longs) -> Longs:
        firsts = np.full(len(clusters), _NONE)
        np.minimum.at(firsts, clusters, splits)
        return firsts[clusters]

    held = np.where(is_trained & (official == UNASSIGNED), TRAIN, listed)
    followed = np.where(first(families, listed) < _NONE, first(families, held), first(groups, held))
    followed[first(groups, listed) == _NONE] = UNASSIGNED
    return np.where(official == UNASSIGNED, followed, official)
