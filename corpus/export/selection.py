"""Which songs an export takes, and in what order."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, select

from corpus.analysis.tokens import require_our_version
from corpus.errors import CorpusError
from corpus.store.filters import SongFilter
from corpus.store.schema import SPLITS, songs

_ABOUT_SPLIT = re.compile(r"(not\s+)?split\b")


class Song(NamedTuple):
    id: int
    md5: str
    family_id: int
    note_count: int  # in the source file
    measure_count: int
    channel_count: int
    tokenizer_settings: str


class Selection(NamedTuple):
    filters: list[str]  # leaving aside those that only choose splits
    splits: dict[str, list[Song]]  # of every split, wanted or not, by id
    wanted: list[str]  # none of them is empty

    def crossing_families(self) -> list[int]:
        """Those with songs in several splits, as official splits may have."""
        families = ({song.family_id for song in chosen} for chosen in self.splits.values())
        counts = Counter(family for each in families for family in each)
        return sorted(family for family, count in counts.items() if count > 1)


def select_songs(connection: Connection, where: SongFilter, one_per_family: bool) -> Selection:
    require_our_version(connection, songs.c.live)
    filters = SongFilter(tuple(text for text in where.conditions if not _ABOUT_SPLIT.match(text)))
    present = set(connection.scalars(select(songs.c.split).where(where.condition()).distinct()))
    wanted = [split for split in SPLITS if split in present]
    if not wanted:
        raise CorpusError(f"nothing to export: {why_empty(connection, where)}")
    best_first = (songs.c.grid_fit.desc(), songs.c.note_count.desc(), songs.c.md5)
    query = select(*songs.c[Song._fields]).where(filters.condition()).order_by(*best_first)
    splits = {}
    for split in SPLITS:
        found = list(map(Song._make, connection.execute(query.filter_by(split=split))))
        splits[split] = sorted(_best_versions(found) if one_per_family else found)
    return Selection(sorted(filters.conditions), splits, wanted)


def _best_versions(best_first: list[Song]) -> Iterable[Song]:
    """Each family's first song that is no fragment: it has half the notes of the fullest."""
    fullest = {
        song.family_id: song.note_count for song in sorted(best_first, key=attrgetter("note_count"))
    }
    whole = [song for song in best_first if 2 * song.note_count >= fullest[song.family_id]]
    return {song.family_id: song for song in reversed(whole)}.values()


def why_empty(connection: Connection, where: SongFilter) -> str:
    report = where.report(connection)
    if not report.total:
        return "the corpus has no songs; add some with `corpus ingest PATH`"
    return f"{report}; choose another split or filter, or ingest more songs"


def shuffled(chosen: Iterable[Song], seed: int) -> list[Song]:
    """In an order that depends on the seed and the songs' content alone."""
    return sorted(chosen, key=lambda song: hashlib.sha256(f"{seed} {song.md5}".encode()).digest())


def fingerprint(chosen: Sequence[Song]) -> str:
    lines = (f"{s.id} {s.md5} {s.family_id} {s.tokenizer_settings}\n" for s in chosen)
    return hashlib.sha256("".join(lines).encode()).hexdigest()
