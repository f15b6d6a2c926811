"""The user's own changes to the splits, which alone can move a song out of train."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, delete, func, select, update

from corpus.index.families import LOCK, read_shares
from corpus.index.runner import ensure_current
from corpus.index.splits import Shares
from corpus.progress import Progress
from corpus.store.bulk import append
from corpus.store.database import Database
from corpus.store.schema import former_splits, listed_splits, official_splits, songs, split_shares
from corpus.store.songs import lock_sources, request_grouping

_live = select(songs.c.id).where(songs.c.live)
CROSSING = (
    select(songs.c.family_id)
    .where(songs.c.live)
    .group_by(songs.c.family_id)
    .having(func.min(songs.c.split) != func.max(songs.c.split))
)


def crossing_families(connection: Connection) -> list[int]:
    """Only official splits can divide a family."""
    return sorted(connection.scalars(CROSSING))


def change_splits(
    database: Database, shares: Shares | None, redraw: bool, jobs: int | None, progress: Progress
) -> Shares:
    """Set the shares that new songs are dealt by. To `redraw` is to treat all songs as new."""
    with changing_splits(database, shares, redraw) as (connection, left_train):
        in_force = read_shares(connection)
    ensure_current(database, jobs, progress)
    if redraw:
        with database.read() as connection:
            progress.say(f"Songs moved out of train: {left_train(connection):,}")
    return in_force


@contextmanager
def changing_splits(
    database: Database, shares: Shares | None, redraw: bool
) -> Iterator[tuple[Connection, Callable[[Connection], int]]]:
    """A transaction with those changes, and a way to count the songs that have left train since."""
    with database.write(LOCK) as connection:
        trained = set(connection.scalars(_live.where(songs.c.split == "train")))
        if shares:
            connection.execute(delete(split_shares))
            append(connection, split_shares, {name: [s] for name, s in shares._asdict().items()})
        if redraw:
            lock_sources(connection, connection.scalars(select(songs.c.id)).all())
            connection.execute(update(songs).values(split=None))
            for table in (former_splits, official_splits, listed_splits):
                connection.execute(delete(table))
            request_grouping(connection)
        held_out = _live.where(songs.c.split != "train")
        yield connection, lambda later: len(trained.intersection(later.scalars(held_out)))
