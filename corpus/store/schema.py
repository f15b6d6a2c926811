"""Tables and views. docs/schema.md describes them, and a test holds the migrations to them."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    case,
    cast,
    event,
    func,
    literal,
    select,
    text,
)
from sqlalchemy.schema import CreateView

from corpus.score.model import DRUMS, STEPS_PER_QUARTER
from corpus.store import forms, tallies
from corpus.store.bitfields import BitFields
from corpus.store.chords import chord_rows
from corpus.store.shorthand import spelt_out
from corpus.tokenizer.model import ABSENT, KINDS

REVISION = "0002"  # the newest migration
SPLITS = ("train", "validation", "test")
PENDING, OK, REPAIRED, REJECTED, REMOVED = "pending", "ok", "repaired", "rejected", "removed"

# SQLite clusters a table on its key only if the type is spelt INTEGER.
Long = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()


def key(name: str, kind: Any = Integer) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _staging(name: str) -> Table:
    return Table(
        name,
        metadata,
        Column("id", Long, primary_key=True),
        required("shard", SmallInteger),
        required("zstd", LargeBinary),
        Index(f"{name}_by_shard", "shard", "id"),
        sqlite_autoincrement=True,  # a slow merge must not mistake a new row for an old one
    )


paths = Table(
    "paths",
    metadata,
    Column("id", Integer, primary_key=True),
    required("path", Text),
    required("stamp", Text),  # size and modification time when it was read
    Column("source_id", Integer),
    Column("reason", Text),  # why there is no source
    Column("artist", Text),
    Column("title", Text),
    # What metadata said, which outlasts a move. The two above are these, or else from the path.
    Column("given_artist", Text),
    Column("given_title", Text),
    Column("previous_source_id", Integer),  # its last content before this one that was not refused
    Index("paths_by_path", "path", unique=True),
    Index("paths_by_source", "source_id"),
)

# Archives that were read to their end.
archives = Table("archives", metadata, key("path", Text), required("stamp", Text))

sources = Table(
    "sources",
    metadata,
    key("id"),
    required("md5", Text),
    required("size", Integer),
    required("status", Text),
    Column("reason", Text),
    required("attempts", Integer),  # processes that died while they held it
    Index("sources_by_md5", "md5", unique=True),
    Index("sources_by_status", "status", "id"),
)

source_bytes = Table("source_bytes", metadata, key("source_id"), required("zstd", LargeBinary))

songs = Table(
    "songs",
    metadata,
    key("id"),  # its source's id
    required("md5", Text),
    required("live", Boolean),
    Column("path", Text),
    Column("artist", Text),
    Column("title", Text),
    required("measure_count", Integer),
    required("channel_count", Integer),
    required("cell_count", Integer),
    required("note_count", Integer),
    required("token_count", Integer),
    required("meter", Text),
    required("tempo", Integer),
    Column("key", Text),
    required("grid_fit", Double),
    required("has_drums", Boolean),
    required("has_bass", Boolean),
    required("solo_piano", Boolean),
    required("classical_style", Boolean),
    required("barline_shift", Double),
    required("coverage", Double),
    required("tokenizer_version", Text),
    required("tokenizer_settings", Text),
    Column("family_id", Integer),
    Column("split", Text),
    Column("merged_share", Double),
    Column("grid", Text, nullable=False, server_default="file"),
)

tokens = Table("tokens", metadata, key("song_id"), required("zstd", LargeBinary))

# The user's own. They outlast a change of tokenizer, which keeps a song's id.
labels = Table("labels", metadata, key("song_id"), key("label", Text), sqlite_with_rowid=False)

channels = Table(
    "channels",
    metadata,
    key("song_id"),
    key("channel", SmallInteger),
    required("role", Text),
    required("track", Integer),
    required("port", SmallInteger),
    required("midi_channel", SmallInteger),
    required("program", SmallInteger),
    required("name", Text),
    required("shift", Double),
    sqlite_with_rowid=False,
)

cells = Table(
    "cells",
    metadata,
    key("song_id"),
    key("channel", SmallInteger),
    key("measure", SmallInteger),
    required("pattern_id", BigInteger),
    required("bag_id", BigInteger),
    sqlite_with_rowid=False,
)

packed_patterns = Table("packed_patterns", metadata, key("id", Long), required("ir", Text))
bags = Table("bags", metadata, key("id", Long), required("ir", Text))
packed_rhythms = Table("packed_rhythms", metadata, key("id", Long), required("ir", Text))

# Entries on their way to the three tables above. Empty between ingests.
staged_ir = _staging("staged_ir")

# The packed tables hold few integers, which are quickest to write. Users read the views.
packed_measures = Table(
    "packed_measures",
    metadata,
    key("song_id"),
    key("measure", SmallInteger),
    required("start_step", Integer),
    required("fields", BigInteger),
    Column("milliseconds", BigInteger),  # unknown in a song of tokenizer version 1
    sqlite_with_rowid=False,
)
MEASURE_FIELDS = BitFields(
    bass_pitch=(8, ABSENT), numerator=(8, 0), denominator=(7, 0), steps=(15, 0)
)

packed_refs = Table(
    "packed_refs",
    metadata,
    key("song_id"),
    key("position"),
    required("measure", SmallInteger),
    required("fields", BigInteger),
    sqlite_with_rowid=False,
)
REF_FIELDS = BitFields(
    kind=(3, 0),
    channel=(9, ABSENT),
    drum=(8, ABSENT),
    source_channel=(9, ABSENT),
    length=(8, 0),
    semitones=(8, -128),
    source_measure=(14, 0),
)
REF_FIELDS.widen(kind=2)

# The songs that the index has taken in.
indexed_songs = Table(
    "indexed_songs",
    metadata,
    key("song_id"),
    Column("counted_family", Integer),  # its family, as the reuse counts know it
)

# The songs that have left a split, as they were when they last did. Only a redraw forgets them.
former_splits = Table(
    "former_splits",
    metadata,
    key("song_id"),
    *(Column(name, Text) for name in ("split", "artist", "title")),
    Column("tokens", LargeBinary),  # in case a later tokenizer cannot read the source
)

# The version of each product's stored rows. See `index.versions`.
index_versions = Table(
    "index_versions", metadata, key("product", Text), required("version", Integer)
)

# The products that indexed songs have yet to get. Empty while the index is current.
index_backlog = Table(
    "index_backlog", metadata, key("song_id"), key("product", Text), sqlite_with_rowid=False
)

song_tallies = Table(
    "song_tallies", metadata, key("song_id"), *(required(name, Integer) for name in tallies.COLUMNS)
)

# The rows under the view `chords`. See `store.chords`.
song_chords = Table(
    "song_chords",
    metadata,
    key("song_id"),
    Column("key", Text),  # the longest, which `songs` is given too
    required("chords", LargeBinary),
    required("starts", LargeBinary),
)

song_forms = Table(
    "song_forms",
    metadata,
    key("song_id"),
    Column("form", Text),
    required("loops", LargeBinary),  # see `index.loops`
    Column("blues", LargeBinary),  # see `store.forms`
    *(required(name, Integer) for name in forms.COLUMNS),
)


def _stretches(name: str, *columns: Column[Any]) -> Table:
    span = key("song_id"), key("measure", SmallInteger), required("length", SmallInteger)
    return Table(name, metadata, *span, *columns, sqlite_with_rowid=False)


keys = _stretches("keys", required("tonic", SmallInteger), required("mode", Text))
sections = _stretches(
    "sections", required("letter", Text), Column("name", Text), required("marked", Boolean)
)


# A query must state this very condition to use the index on `family_count`.
IS_REUSED = text("family_count > 1")


def _only_reused(index: Index) -> Index:
    """`postgresql_where` would have every command on SQLite import that dialect too."""

    @event.listens_for(index, "before_create")
    def restrict(_: Index, connection: Connection, **__: object) -> None:
        index.dialect_options[connection.dialect.name]["where"] = IS_REUSED

    return index


def _counts(name: str) -> Table:
    return Table(
        name,
        metadata,
        key("id", Long),
        required("size", SmallInteger),
        required("roles", SmallInteger),  # a bit for each
        required("cell_count", BigInteger),
        required("song_count", Integer),
        required("family_count", Integer),
        required("first_song_id", Integer),
        required("postings", LargeBinary),  # see `index.postings`
        Index(f"{name}_by_songs", "song_count", "size"),
        _only_reused(Index(f"{name}_by_families", "family_count")),
    )


reuse_counts = tuple(
    _counts(f"{each}_counts") for each in ("pattern", "bag", "rhythm", "progression", "groove")
)

# Postings on their way to the tables above. Empty while the index is current.
staged_uses = _staging("staged_uses")

# How often each shard has been merged, so that of two merges at once only one commits.
reuse_shards = Table("reuse_shards", metadata, key("shard"), required("merges", Integer))


def _song_blobs(name: str) -> Table:
    return Table(f"song_{name}", metadata, key("song_id"), required(name, LargeBinary))


# What families and search know of a song. See `index.lines`, `index.shingles` and `index.links`.
song_contours, song_shingles, song_links = map(_song_blobs, ("contours", "shingles", "links"))

# Has rows while families and splits are out of date.
grouping_requests = Table("grouping_requests", metadata, Column("id", Long, primary_key=True))

# A data set's official splits: its songs, and the MD5s and paths that later files may match.
official_splits = Table("official_splits", metadata, key("song_id"), required("split", Text))
listed_splits = Table("listed_splits", metadata, key("entry", Text), required("split", Text))

# One row, or none for the default shares.
split_shares = Table("split_shares", metadata, *(required(split, Double) for split in SPLITS))

# One row, from the first ingest on: the tokenizer that pending sources are to get.
tokenizer = Table("tokenizer", metadata, key("version", Text), required("settings", Text))

# The next three tables are the truth behind the broker's queues. Times are seconds since 1970 on
# the database's clock. A run is a command whose work the workers have yet to finish.
runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    required("wants_index", Boolean),
    required("started_at", Double),
    Column("reading_until", Double),  # a lease, held while the command is adding files
)

WAITING, RUNNING, DONE, FAILED, SPLIT = "waiting", "running", "done", "failed", "split"
tasks = Table(
    "tasks",
    metadata,
    Column("id", Long, primary_key=True),
    required("queue", Text),
    required("stage", Text),
    required("unit", JSON),
    required("size", Integer),  # its files, or 1 for a unit of the index
    Column("last_source_id", Integer),
    required("state", Text),
    required("attempts", Integer),
    Column("sent_at", Double),
    Column("started_at", Double),
    Column("ended_at", Double),
    Column("worker", Text),
    Column("pid", Integer),
    Column("error", Text),  # of the latest attempt that failed
    Column("tally", JSON),
    Index("tasks_by_state", "state", "ended_at"),
)

workers = Table(
    "workers",
    metadata,
    key("name", Text),
    required("queues", JSON),
    required("concurrency", Integer),
    required("alive_until", Double),
)


def _view(name: str, *columns: Any, source: Any) -> Table:
    return CreateView(select(*columns).select_from(source), name, metadata=metadata).table


def _or_null(fields: dict[str, Any], name: str) -> Any:
    return func.nullif(fields[name], ABSENT, type_=Integer).label(name)


files = _view(
    "files",
    paths.c.path,
    sources.c.md5,
    func.coalesce(sources.c.status, REJECTED).label("status"),
    func.coalesce(sources.c.reason, paths.c.reason).label("reason"),
    case((sources.c.status.in_([OK, REPAIRED]), sources.c.id)).label("song_id"),
    paths.c.artist,
    paths.c.title,
    source=paths.outerjoin(sources, sources.c.id == paths.c.source_id),
)

_measure = MEASURE_FIELDS.unpack(packed_measures.c.fields)
measures = _view(
    "measures",
    *packed_measures.c["song_id", "measure"],
    (cast(packed_measures.c.start_step, Double) / STEPS_PER_QUARTER).label("start"),
    (cast(_measure["steps"], Double) / STEPS_PER_QUARTER).label("length"),
    (cast(_measure["numerator"], Text) + "/" + cast(_measure["denominator"], Text)).label("meter"),
    *(_measure[name].label(name) for name in ("numerator", "denominator")),
    _or_null(_measure, "bass_pitch"),
    (cast(packed_measures.c.milliseconds, Double) / 1000).label("seconds"),
    source=packed_measures,
)

_ref = REF_FIELDS.unpack(packed_refs.c.fields)
refs = _view(
    "refs",
    *packed_refs.c["song_id", "position"],
    case(dict(enumerate(KINDS)), value=_ref["kind"]).label("kind"),
    _or_null(_ref, "channel"),
    _or_null(_ref, "drum"),
    packed_refs.c.measure,
    _or_null(_ref, "source_channel"),
    *(_ref[name].label(name) for name in ("source_measure", "length", "semitones")),
    source=packed_refs,
)

chords = CreateView(chord_rows(song_chords), "chords", metadata=metadata).table

patterns, rhythms = (
    _view(name, table.c.id, spelt_out(table.c.ir).label("ir"), source=table)
    for name, table in (("patterns", packed_patterns), ("rhythms", packed_rhythms))
)


def _reuse(name: str, size: str, counts: Table, texts: Table | None, *where: Any) -> Table:
    """`ir` is a subquery and not a join, so that it is looked up only for the rows shown."""
    if texts is None:
        ir: Any = literal("0")
        for digit in (counts.c.id // 144, counts.c.id // 12 % 12, counts.c.id % 12):
            ir = ir + " " + cast(digit, Text)
    else:
        ir = select(texts.c.ir).where(texts.c.id == counts.c.id).scalar_subquery()
    query = select(
        counts.c.id.label(counts.name.replace("counts", "id")),
        ir.label("ir"),
        counts.c.size.label(size),
        *counts.c["cell_count", "song_count", "family_count", "first_song_id"],
    )
    return CreateView(query.where(*where), name, metadata=metadata).table


pattern_counts, bag_counts, rhythm_counts, progression_counts, groove_counts = reuse_counts
pattern_reuse = _reuse("pattern_reuse", "note_count", pattern_counts, patterns)
groove_reuse = _reuse(
    "groove_reuse", "note_count", pattern_counts, patterns, pattern_counts.c.roles == 1 << DRUMS
)
bag_reuse = _reuse("bag_reuse", "pitch_count", bag_counts, bags)
rhythm_reuse = _reuse("rhythm_reuse", "onset_count", rhythm_counts, rhythms)
progression_reuse = _reuse("progression_reuse", "root_count", progression_counts, None)
