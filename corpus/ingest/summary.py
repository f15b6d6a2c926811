"""What an ingest did."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import case, func, select

from corpus.ingest.listing import MatchReport
from corpus.ingest.register import Registered
from corpus.store.bulk import rows_where_in
from corpus.store.database import Database
from corpus.store.schema import OK, PENDING, REJECTED, REPAIRED, paths, songs, sources

_its_paths = select(paths.c.path).where(paths.c.source_id == sources.c.id).order_by(paths.c.id)
SOURCE_NAME = func.coalesce(_its_paths.limit(1).scalar_subquery(), sources.c.md5)


@dataclass(frozen=True)
class IngestSummary:
    """Counts of this run's files, with any that an interrupted run left pending."""

    ok: int
    repaired: int
    duplicate: int
    unchanged: int
    queued: int  # left to the workers by a detached run
    rejections: dict[str, list[str]]  # paths by reason, the commonest first
    song_count: int  # live songs in the whole corpus
    metadata: MatchReport | None
    index: Mapping[str, int] | None = None  # what the index run reports, if there was one
    grids: Mapping[str, int] = field(default_factory=dict)  # this run's songs by `songs.grid`

    @property
    def rejected(self) -> int:
        return sum(map(len, self.rejections.values()))

    @property
    def file_count(self) -> int:
        tokenized = self.ok + self.repaired + self.rejected
        return tokenized + self.duplicate + self.unchanged + self.queued


def summarize(database: Database, registered: Registered, ids: Sequence[int]) -> IngestSummary:
    """`ids` are the sources that this run sent to be tokenized."""
    rejections = defaultdict(list)
    for path, reason in registered.unread:
        rejections[reason].append(path)
    counts = {OK: 0, REPAIRED: 0, PENDING: 0}
    grids: Counter[str] = Counter()
    with database.read() as connection:
        name = case((sources.c.status == REJECTED, SOURCE_NAME))
        query = select(sources.c.status, sources.c.reason, name, songs.c.grid)
        query = query.outerjoin_from(sources, songs, songs.c.id == sources.c.id)
        for status, reason, path, grid in rows_where_in(connection, query, sources.c.id, ids):
            if status == REJECTED:
                rejections[reason].append(path)
            elif status in counts:
                counts[status] += 1
            if status in (OK, REPAIRED):
                grids[grid] += 1
        song_count = connection.scalar(select(func.count()).where(songs.c.live)) or 0
    return IngestSummary(
        ok=counts[OK],
        repaired=counts[REPAIRED],
        duplicate=registered.duplicate,
        unchanged=registered.unchanged,
        queued=counts[PENDING],
        rejections=dict(sorted(rejections.items(), key=lambda item: -len(item[1]))),
        song_count=song_count,
        metadata=registered.metadata,
        grids=dict(grids),
    )
