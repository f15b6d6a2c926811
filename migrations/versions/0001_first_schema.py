"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Long = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    _create_files()
    _create_songs()
    _create_grid()
    _create_ir()
    _create_work()
    _create_index()
    _create_families()
    _create_reuse()


def _keys(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(n, kind, primary_key=True, autoincrement=False) for n, kind in types.items()]


def _field(shift: int, bits: int) -> str:
    return f"CAST((fields >> {shift}) & {2**bits - 1} AS INTEGER)"


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _create_staging(name: str) -> None:
    op.create_table(
        name,
        sa.Column("id", Long, primary_key=True),
        *_required(sa.SmallInteger, "shard"),
        *_required(sa.LargeBinary, "zstd"),
        sa.Index(f"{name}_by_shard", "shard", "id"),
        sqlite_autoincrement=True,
    )


def _create_files() -> None:
    op.create_table(
        "paths",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(sa.Text, "path", "stamp"),
        *_optional(sa.Integer, "source_id"),
        *_optional(sa.Text, "reason", "artist", "title"),
        sa.Index("paths_by_path", "path", unique=True),
        sa.Index("paths_by_source", "source_id"),
    )
    op.create_table("archives", *_keys(path=sa.Text), *_required(sa.Text, "stamp"))
    op.create_table(
        "sources",
        *_keys(id=sa.Integer),
        *_required(sa.Text, "md5"),
        *_required(sa.Integer, "size"),
        *_required(sa.Text, "status"),
        *_optional(sa.Text, "reason"),
        *_required(sa.Integer, "attempts"),
        sa.Index("sources_by_md5", "md5", unique=True),
        sa.Index("sources_by_status", "status", "id"),
    )
    op.create_table(
        "source_bytes", *_keys(source_id=sa.Integer), *_required(sa.LargeBinary, "zstd")
    )
    op.execute("""
        CREATE VIEW files AS
        SELECT path, md5, coalesce(status, 'rejected') AS status,
            coalesce(sources.reason, paths.reason) AS reason,
            CASE WHEN status IN ('ok', 'repaired') THEN sources.id END AS song_id, artist, title
        FROM paths LEFT JOIN sources ON sources.id = paths.source_id
    """)


def _create_songs() -> None:
    op.create_table(
        "songs",
        *_keys(id=sa.Integer),
        *_required(sa.Text, "md5"),
        *_required(sa.Boolean, "live"),
        *_optional(sa.Text, "path", "artist", "title"),
        *_required(sa.Integer, "measure_count", "channel_count", "cell_count"),
        *_required(sa.Integer, "note_count", "token_count"),
        *_required(sa.Text, "meter"),
        *_required(sa.Integer, "tempo"),
        *_optional(sa.Text, "key"),
        *_required(sa.Double, "grid_fit"),
        *_required(sa.Boolean, "has_drums", "has_bass", "solo_piano", "classical_style"),
        *_required(sa.Double, "barline_shift", "coverage"),
        *_required(sa.Text, "tokenizer_version", "tokenizer_settings"),
        *_optional(sa.Integer, "family_id"),
        *_optional(sa.Text, "split"),
    )
    op.create_table("tokens", *_keys(song_id=sa.Integer), *_required(sa.LargeBinary, "zstd"))
    op.create_table("labels", *_keys(song_id=sa.Integer, label=sa.Text), sqlite_with_rowid=False)
    op.create_table(
        "channels",
        *_keys(song_id=sa.Integer, channel=sa.SmallInteger),
        *_required(sa.Text, "role"),
        *_required(sa.Integer, "track"),
        *_required(sa.SmallInteger, "port", "midi_channel", "program"),
        *_required(sa.Text, "name"),
        *_required(sa.Double, "shift"),
        sqlite_with_rowid=False,
    )


def _create_grid() -> None:
    op.create_table(
        "cells",
        *_keys(song_id=sa.Integer, channel=sa.SmallInteger, measure=sa.SmallInteger),
        *_required(sa.BigInteger, "pattern_id", "bag_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "packed_measures",
        *_keys(song_id=sa.Integer, measure=sa.SmallInteger),
        *_required(sa.Integer, "start_step"),
        *_required(sa.BigInteger, "fields"),
        sqlite_with_rowid=False,
    )
    op.execute(f"""
        CREATE VIEW measures AS
        SELECT song_id, measure, CAST(start_step AS DOUBLE PRECISION) / 24 AS start,
            CAST({_field(23, 15)} AS DOUBLE PRECISION) / 24 AS length,
            CAST({_field(8, 8)} AS TEXT) || '/' || CAST({_field(16, 7)} AS TEXT) AS meter,
            {_field(8, 8)} AS numerator, {_field(16, 7)} AS denominator,
            nullif({_field(0, 8)} - 1, -1) AS bass_pitch
        FROM packed_measures
    """)
    op.create_table(
        "packed_refs",
        *_keys(song_id=sa.Integer, position=sa.Integer),
        *_required(sa.SmallInteger, "measure"),
        *_required(sa.BigInteger, "fields"),
        sqlite_with_rowid=False,
    )
    op.execute(f"""
        CREATE VIEW refs AS
        SELECT song_id, position,
            CASE {_field(0, 3)}
                WHEN 0 THEN 'measure' WHEN 1 THEN 'repeat' WHEN 2 THEN 'double'
                WHEN 3 THEN 'riff' WHEN 4 THEN 'transpose' WHEN 5 THEN 'pattern'
                WHEN 6 THEN 'harmony' END AS kind,
            nullif({_field(3, 9)} - 1, -1) AS channel, nullif({_field(12, 8)} - 1, -1) AS drum,
            measure, nullif({_field(20, 9)} - 1, -1) AS source_channel,
            {_field(45, 14)} AS source_measure, {_field(29, 8)} AS length,
            {_field(37, 8)} - 128 AS semitones
        FROM packed_refs
    """)


def _create_ir() -> None:
    for name in ("packed_patterns", "bags", "packed_rhythms"):
        op.create_table(name, *_keys(id=Long), *_required(sa.Text, "ir"))
    ir = "ir"
    phrases = ("ts_0.50", "ts_0.25", "ts_1.00", "t_0.00", "ts_0.", "n_+", "n_-", "drum_")
    for letter, phrase in zip("ABCDEFGH", phrases, strict=True):
        ir = f"replace({ir}, '{letter}', ' {phrase}')"
    for name in ("patterns", "rhythms"):
        op.execute(f"CREATE VIEW {name} AS SELECT id, ltrim({ir}) AS ir FROM packed_{name}")
    _create_staging("staged_ir")


def _create_work() -> None:
    op.create_table("tokenizer", *_keys(version=sa.Text), *_required(sa.Text, "settings"))
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(sa.Boolean, "wants_index"),
        *_required(sa.Double, "started_at"),
        *_optional(sa.Double, "reading_until"),
    )
    op.create_table(
        "tasks",
        sa.Column("id", Long, primary_key=True),
        *_required(sa.Text, "queue", "stage"),
        *_required(sa.JSON, "unit"),
        *_required(sa.Integer, "size"),
        *_optional(sa.Integer, "last_source_id"),
        *_required(sa.Text, "state"),
        *_required(sa.Integer, "attempts"),
        *_optional(sa.Double, "sent_at", "started_at", "ended_at"),
        *_optional(sa.Text, "worker"),
        *_optional(sa.Integer, "pid"),
        *_optional(sa.Text, "error"),
        *_optional(sa.JSON, "tally"),
        sa.Index("tasks_by_state", "state", "ended_at"),
    )
    op.create_table(
        "workers",
        *_keys(name=sa.Text),
        *_required(sa.JSON, "queues"),
        *_required(sa.Integer, "concurrency"),
        *_required(sa.Double, "alive_until"),
    )


def _create_reuse() -> None:
    reused = sa.text("family_count > 1")
    for name in ("pattern_counts", "bag_counts", "rhythm_counts", "progression_counts"):
        op.create_table(
            name,
            *_keys(id=Long),
            *_required(sa.SmallInteger, "size", "roles"),
            *_required(sa.BigInteger, "cell_count"),
            *_required(sa.Integer, "song_count", "family_count", "first_song_id"),
            *_required(sa.LargeBinary, "postings"),
            sa.Index(f"{name}_by_songs", "song_count", "size"),
            sa.Index(
                f"{name}_by_families", "family_count", sqlite_where=reused, postgresql_where=reused
            ),
        )
    _create_staging("staged_uses")
    op.create_table("reuse_shards", *_keys(shard=sa.Integer), *_required(sa.Integer, "merges"))
    for view, kind, size, where in (
        ("pattern", "pattern", "note_count", ""),
        ("groove", "pattern", "note_count", "WHERE roles = 1"),
        ("bag", "bag", "pitch_count", ""),
        ("rhythm", "rhythm", "onset_count", ""),
        ("progression", "progression", "root_count", ""),
    ):
        ir = f"(SELECT ir FROM {kind}s WHERE {kind}s.id = counts.id)"
        if kind == "progression":
            ir = "'0 ' || (id / 144) || ' ' || (id / 12 % 12) || ' ' || (id % 12)"
        op.execute(f"""
            CREATE VIEW {view}_reuse AS
            SELECT id AS {kind}_id, {ir} AS ir, size AS {size},
                cell_count, song_count, family_count, first_song_id
            FROM {kind}_counts AS counts {where}
        """)


def _create_index() -> None:
    op.create_table(
        "indexed_songs", *_keys(song_id=sa.Integer), *_optional(sa.Integer, "counted_family")
    )
    op.create_table("former_splits", *_keys(song_id=sa.Integer), *_optional(sa.Text, "split"))
    tallies = (f"n{place}" for place in range(227))
    op.create_table("song_tallies", *_keys(song_id=sa.Integer), *_required(sa.Integer, *tallies))


def _create_families() -> None:
    for name in ("contours", "shingles", "links"):
        op.create_table(
            f"song_{name}", *_keys(song_id=sa.Integer), *_required(sa.LargeBinary, name)
        )
    op.create_table("grouping_requests", sa.Column("id", Long, primary_key=True))
    op.create_table("split_shares", *_required(sa.Double, "train", "validation", "test"))
