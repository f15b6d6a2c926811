"""What the grouping of songs reads: the live songs, and the former ones that have not returned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from corpus.arrays import Ints, Longs
from corpus.index.links import LINK
from corpus.index.splits import TRAIN, UNASSIGNED
from corpus.store.schema import SPLITS, former_splits, paths, song_links, songs, sources

# A song, by its number, with an artist and a title that it has or had.
Named = tuple[int, str | None, str]

_PLACES = {None: UNASSIGNED} | {split: place for place, split in enumerate(SPLITS)}
_live = (
    select(*songs.c["md5", "id", "split"], song_links.c.links)
    .add_columns(*songs.c["measure_count", "family_id"])
    .outerjoin(song_links, song_links.c.song_id == songs.c.id)
    .where(songs.c.live)
)
_former = (
    select(sources.c.md5, *former_splits.c["song_id", "split"], song_links.c.links)
    .join_from(former_splits, sources, sources.c.id == former_splits.c.song_id)
    .outerjoin(song_links, song_links.c.song_id == -former_splits.c.song_id)
)


class Members(NamedTuple):
    """Live songs and then former ones, each in the order of their MD5s. A place is a number."""

    ids: Longs  # negated for former songs
    splits: Longs  # a song that has returned has its former one
    links: Sequence[bytes]
    # Of the live songs alone, as the table `songs` has them.
    lengths: Longs
    family_ids: Longs
    own_splits: Longs

    @property
    def live_count(self) -> int:
        return len(self.lengths)

    def numbers(self, ids: Ints | Longs) -> Ints:
        """Negative for an id that is not among them."""
        reach = max(np.abs(self.ids).max(), np.abs(ids).max(initial=0))
        table = np.full(2 * reach + 1, -1, np.int32)  # negated ids count from its end
        table[self.ids] = np.arange(len(self.ids))
        return table[ids]

    def pairs(self) -> tuple[Ints, Ints, Ints]:
        """The links among them, as two songs' numbers and a strength."""
        stored = np.frombuffer(b"".join(self.links), LINK)
        counts = np.array([*map(len, self.links)]) // LINK.itemsize
        owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        others = self.numbers(stored["song_id"])
        kept = others >= 0
        return owners[kept], others[kept], stored["strength"][kept].astype(np.int32)


def read_members(connection: Connection) -> Members | None:
    """None if one of them has yet to be linked."""
    # Live songs are read first, so that one which leaves meanwhile is in either list.
    live, former = (sorted(map(tuple, connection.execute(query))) for query in (_live, _former))
    own = {id_: _PLACES[split] for _, id_, split, *_ in live}
    splits, links = dict(own), [row[3] for row in live]
    for _, id_, split, blob in former:
        if id_ not in own:
            splits[-id_] = _PLACES[split]
            links.append(blob)
        elif own[id_] == UNASSIGNED or _PLACES[split] == TRAIN:
            splits[id_] = _PLACES[split]
    if None in links:
        return None
    return Members(
        np.array([*splits]),
        np.array([*splits.values()]),
        links,
        np.array([length for *_, length, _ in live]),
        np.array([family or UNASSIGNED for *_, family in live]),
        np.array([*own.values()]),
    )


def read_names(connection: Connection, members: Members) -> list[Named]:
    """Every name counts, when several paths have the same song."""
    of_paths = select(*paths.c["source_id", "artist", "title"]).where(paths.c.title != "")
    rows = connection.execute(of_paths.where(paths.c.source_id.is_not(None))).all()
    last = select(-former_splits.c.song_id, *former_splits.c["artist", "title"])
    rows = [*rows, *connection.execute(last.where(former_splits.c.title != ""))]
    ids = np.array([row[0] for row in rows], np.int64)
    # A removed song still has its paths.
    numbers = np.maximum(members.numbers(ids), members.numbers(-np.abs(ids))).tolist()
    return [
        (n, artist, title) for n, (_, artist, title) in zip(numbers, rows, strict=True) if n >= 0
    ]
