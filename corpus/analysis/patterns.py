"""The most reused patterns, grooves, bags, rhythms, bass progressions and chord loops."""

from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, func, select

from corpus.analysis.examples import describe, texts_of
from corpus.analysis.loops import commonest_loops
from corpus.arrays import Longs
from corpus.errors import CorpusError, choice
from corpus.index import postings as p
from corpus.index.grooves import FEWEST_PLAYS
from corpus.index.reuse import FAMILY
from corpus.index.runner import read_current
from corpus.index.songs import warm_up
from corpus.score.model import ROLES
from corpus.store import schema
from corpus.store.bulk import chunks
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.query import Rows


class Reusable(NamedTuple):
    number: int  # its place in `schema.reuse_counts`
    columns: tuple[str, str]  # the names of its id and its size
    roles: tuple[str, ...]
    min_size: int  # below which everything is common, and nothing is interesting


REUSABLES = {
    "patterns": Reusable(p.PATTERNS, ("pattern_id", "note_count"), ROLES, 4),
    "grooves": Reusable(p.GROOVES, ("pattern_id", "note_count"), ("drums",), 4),
    "bags": Reusable(p.BAGS, ("bag_id", "pitch_count"), ROLES, 3),
    "rhythms": Reusable(p.RHYTHMS, ("rhythm_id", "onset_count"), ROLES[1:], 4),
    "progressions": Reusable(p.PROGRESSIONS, ("progression_id", "root_count"), ("bass",), 3),
}
# Each kind's `min_size`. Chords belong to no channel, and are not counted by postings.
KINDS = {name: kind.min_size for name, kind in REUSABLES.items()} | {"chords": 3}
_LEFT_OUT = {
    "patterns": "single chords, lone drums such as count-ins, patterns of under {} notes, "
    "and what occurs only once. The notes are those of the first song",
    "grooves": f"count-ins and fills that a song plays under {FEWEST_PLAYS} times, and measures of "
    "one piece or under {} hits. Crashes and hand percussion are ignored",
    "bags": "bags of under {} pitches, and what occurs only once. "
    "The notes are those of the first song",
    "rhythms": "drums, rhythms of under {} onsets, and what occurs only once",
    "progressions": "those with under {} roots or a measure without bass, and what occurs only "
    "once. Each is shown from C",
    "chords": "loops of under {} chords, and those that never go round twice in a row. "
    "Sevenths and inversions are ignored",
}
_COUNTS = ("family_count", "song_count", "cell_count", "first_song_id")
_RANKINGS = {
    "families": ("family_count", "song_count", "cell_count"),
    "songs": ("song_count", "family_count", "cell_count"),
}
_ENTRY = np.dtype([(name, np.int64) for name in ("id", *_COUNTS, "size")])
Entries = np.ndarray
# Entries, each time with a song count that no later one exceeds.
Candidates = Generator[tuple[Entries, int]]
# A few songs among many are quicker to decode than to find in the postings.
_FEW_SONGS, _MANY_SONGS = 500, 10_000


def most_reused(
    database: Database,
    song_filter: SongFilter,
    *,
    kind: str = "patterns",
    role: str | None = None,
    min_size: int | None = None,
    by: str = "families",
    limit: int = 20,
) -> Rows:
    """See `left_out`. The counts cover the filter's songs and the role alone."""
    usual_size, ranking = (
        KINDS[choice("kind", kind, KINDS)],
        _RANKINGS[choice("order", by, _RANKINGS)],
    )
    min_size = min(usual_size if min_size is None else min_size, p.LARGEST_SIZE)
    if kind == "chords":
        if role:
            raise CorpusError("chords come from all channels together, so leave out the role")
        with read_current(database) as connection:
            chosen_songs = chosen_families(connection, song_filter)
            return commonest_loops(connection, chosen_songs, min_size, by == "songs", limit)
    chosen = REUSABLES[kind]
    roles = (choice(f"role for {kind}", role, chosen.roles),) if role else chosen.roles
    mask = sum(1 << ROLES.index(name) for name in roles)
    best = np.empty(0, _ENTRY)
    with read_current(database) as connection:
        families = chosen_families(connection, song_filter) if song_filter or role else None
        if families is not None and _are_few(connection, families):
            warm_up()
            candidates = _from_songs(connection, chosen.number, mask, families)
        else:
            candidates = _from_counts(connection, chosen.number, mask, min_size, families)
        for entries, ceiling in candidates if limit > 0 else ():
            entries = entries[(entries["size"] >= min_size) & (entries["cell_count"] > 1)]
            best = np.concatenate([best, entries])
            best = best[np.lexsort([best["id"], *(-best[name] for name in ranking[::-1])])]
            best = _first_moving(connection, best, limit) if kind == "patterns" else best[:limit]
            if len(best) == limit and best[list(ranking[:2])][-1].item() > (ceiling, ceiling):
                break
        candidates.close()
        return _rows(connection, kind, roles, best)


def left_out(kind: str, min_size: int | None = None) -> str:
    """What to say under a list."""
    return f"Left out: {_LEFT_OUT[kind].format(KINDS[kind] if min_size is None else min_size)}."


def chosen_families(connection: Connection, song_filter: SongFilter) -> Longs:
    return p.family_table(connection, schema.songs.c.id, FAMILY, song_filter.condition())


def _are_few(connection: Connection, families: Longs) -> bool:
    total = connection.scalar(select(func.count()).select_from(schema.indexed_songs)) or 0
    return total > _MANY_SONGS and int(np.count_nonzero(families >= 0)) <= _FEW_SONGS


def _from_counts(
    connection: Connection, number: int, mask: int, min_size: int, families: Longs | None
) -> Candidates:
    """Go down the corpus's song counts, which no count under a filter or by family can exceed."""
    table = schema.reuse_counts[number]
    columns = _ENTRY.names if families is None else ("id", "size", "song_count", "postings")
    query = select(*(table.c[name] for name in columns or ())).order_by(table.c.song_count.desc())
    query = query.where(table.c.size >= min_size, table.c.roles.bitwise_and(mask) != 0)
    with connection.execute(query.execution_options(stream_results=True)) as result:
        count = 32
        while rows := result.fetchmany(count):
            if families is None:
                entries = np.array([tuple(row) for row in rows], _ENTRY)
            else:
                ids, sizes, _, blobs = zip(*rows, strict=True)
                ranked = p.unpack(blobs, np.arange(len(rows)))
                entries = _entries(np.array(ids), np.array(sizes), ranked, mask, families)
            yield entries, rows[-1].song_count
            count = min(2 * count, p.KEYS_AT_ONCE)


def _from_songs(connection: Connection, number: int, mask: int, families: Longs) -> Candidates:
    from corpus.index.song_data import stored_uses

    song_ids = np.flatnonzero(families >= 0).tolist()
    uses = stored_uses(connection, song_ids)
    for keys, sizes, ranked in p.ranked_slices(uses.compress(uses["kind"] == number)):
        yield _entries(keys, sizes, np.sort(ranked), mask, families), len(song_ids)


def _entries(ids: Longs, sizes: Longs, ranked: Longs, mask: int, families: Longs) -> Entries:
    ranked = p.of_known_songs(ranked, families)
    counts = p.count(ranked[mask >> p.roles_of(ranked) & 1 == 1], families)
    entries = np.empty(len(counts.ranks), _ENTRY)
    entries["id"], entries["size"] = ids[counts.ranks], sizes[counts.ranks]
    for name in _COUNTS:
        entries[name] = getattr(counts, name)
    return entries


def _first_moving(connection: Connection, entries: Entries, limit: int) -> Entries:
    """The first patterns that are neither a held chord nor a lone drum, as a count-in is."""
    places: list[int] = []
    for chunk in chunks(range(len(entries)), 2 * limit):
        texts = texts_of(connection, schema.patterns, entries["id"][chunk].tolist())
        places += (
            place
            for place, ir in zip(chunk, texts, strict=True)
            if "ts_" in ir and ir.count("drum_") != 1
        )
        if len(places) >= limit:
            break
    return entries[places[:limit]]


def _rows(connection: Connection, kind: str, roles: Sequence[str], entries: Entries) -> Rows:
    key, size = REUSABLES[kind].columns
    ids, song_ids = entries["id"].tolist(), entries["first_song_id"].tolist()
    shown = describe(connection, kind, ids, song_ids, roles)
    rows = zip(entries.tolist(), *shown.values(), strict=True)
    return Rows((key, *_COUNTS, size, *shown), [(*entry, *texts) for entry, *texts in rows])
