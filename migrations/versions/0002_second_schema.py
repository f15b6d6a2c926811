"""The schema of 0.2.0. Each topic has a function."""

from collections.abc import Iterable
from itertools import product

import sqlalchemy as sa
from alembic import op

from corpus.ingest.names import name_from_path

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _remember_former_songs()
    _read_archives_again()
    _version_the_index()
    _name_the_tallies()
    _tell_given_names()
    _count_merged_notes()
    _add_harmony()
    _add_view_of_chords()
    _add_forms()
    _keep_official_splits()
    _name_the_grids()
    _count_grooves()


def _remember_former_songs() -> None:
    """Removed songs have their row, and those whose file was edited get one."""
    for name, kind in (("artist", sa.Text), ("title", sa.Text), ("tokens", sa.LargeBinary)):
        op.add_column("former_splits", sa.Column(name, kind))
    op.execute("DELETE FROM former_splits WHERE split IS NULL")
    op.execute("""
        INSERT INTO former_splits (song_id, split, artist, title, tokens)
        SELECT id, split, artist, title, zstd FROM songs LEFT JOIN tokens ON song_id = id
        WHERE NOT live AND split IS NOT NULL AND id NOT IN (SELECT song_id FROM former_splits)
    """)


def _keep_official_splits() -> None:
    for name, key, kind in (("official", "song_id", sa.Integer), ("listed", "entry", sa.Text)):
        op.create_table(
            f"{name}_splits",
            sa.Column(key, kind, primary_key=True, autoincrement=False),
            sa.Column("split", sa.Text, nullable=False),
        )


def _version_the_index() -> None:
    """What is stored is version 1 of each product, so none is made again for this."""
    versions = op.create_table(
        "index_versions",
        sa.Column("product", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
    )
    names = ("reuse", "tallies", "contours", "shingles", "links", "families")
    op.bulk_insert(versions, [{"product": name, "version": 1} for name in names])
    op.create_table(
        "index_backlog",
        sa.Column("song_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("product", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )


def _name_the_tallies() -> None:
    roles = ("drums", "bass", "chords", "melody", "ornament")
    kinds = ("measure", "repeat", "double", "riff", "transpose", "pattern", "harmony")
    spans = (
        *("1", "2", "3", "4", "5_to_7", "8", "9_to_15", "16", "17_to_31", "32"),
        *("33_to_63", "64_or_more"),
    )
    moves = [f"down_{-n}" if n < 0 else f"up_{n}" for n in range(-13, 14)]
    tallies: dict[str, list[tuple[str, ...]]] = {
        "cells": [(*kinds, "any", "all", "diagonal", "partial"), roles],
        "distances": [spans],
        "lengths": [spans],
        "doubled_octaves": [roles, ("down_1", "up_0", "up_1", "up_2", "up_3")],
        "doubled_roles": [roles, roles],
        "intervals": [tuple(moves)],
        "covered": [(*kinds, "any"), roles],
        "references": [kinds],
        "reference_distances": [spans],
        "reference_lengths": [spans],
    }
    names = ("_".join(parts) for name, axes in tallies.items() for parts in product([name], *axes))
    for place, name in enumerate(names):
        op.execute(f"ALTER TABLE song_tallies RENAME COLUMN n{place} TO {name}")


def _read_archives_again() -> None:
    """Some that count as read to their end were damaged, or had others inside."""
    op.execute("DELETE FROM archives")


def _tell_given_names() -> None:
    """A name that its path does not give came from metadata. Folders ending in "!" gave none."""
    for name in ("given_artist", "given_title"):
        op.add_column("paths", sa.Column(name, sa.Text))
    op.add_column("paths", sa.Column("previous_source_id", sa.Integer))
    connection, changes = op.get_bind(), []
    for id_, path, *stored in connection.execute(
        sa.text("SELECT id, path, artist, title FROM paths")
    ):
        derived = name_from_path(path)
        given = [None if old == new else old for old, new in zip(stored, derived, strict=True)]
        artist = stored[0] or derived.artist
        if any(given) or artist != stored[0]:
            changes.append({"id": id_, "artist": artist, "a": given[0], "t": given[1]})
    if changes:
        values = "artist = :artist, given_artist = :a, given_title = :t"
        connection.execute(sa.text(f"UPDATE paths SET {values} WHERE id = :id"), changes)
        op.execute("""
            UPDATE songs SET artist = (SELECT artist FROM paths WHERE paths.path = songs.path)
            WHERE artist IS NULL
        """)


def _add_harmony() -> None:
    """The next index run fills these."""
    op.create_table(
        "song_chords",
        sa.Column("song_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("key", sa.Text),
        sa.Column("chords", sa.LargeBinary, nullable=False),
        sa.Column("starts", sa.LargeBinary, nullable=False),
    )
    tables = {
        "keys": {"tonic": sa.SmallInteger, "mode": sa.Text},
        "sections": {"letter": sa.Text, "name": sa.Text, "marked": sa.Boolean},
    }
    for table, columns in tables.items():
        op.create_table(
            table,
            sa.Column("song_id", sa.Integer, primary_key=True, autoincrement=False),
            sa.Column("measure", sa.SmallInteger, primary_key=True, autoincrement=False),
            sa.Column("length", sa.SmallInteger, nullable=False),
            *(sa.Column(name, kind, nullable=name == "name") for name, kind in columns.items()),
            sqlite_with_rowid=False,
        )


def _add_forms() -> None:
    names = ("intro", "verse", "pre_chorus", "chorus", "bridge", "solo", "interlude", "outro")
    lengths = ("under_half", "half", "half_to_1", "1", "1_to_2", "2", "over_2")
    counts = (
        *product([*names, "unnamed"], ["count", "returns", "measures", "cells", "repeats"]),
        *product(["chords"], lengths, ["on_barline", "in_measure"]),
    )
    op.create_table(
        "song_forms",
        sa.Column("song_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("form", sa.Text),
        sa.Column("loops", sa.LargeBinary, nullable=False),
        sa.Column("blues", sa.LargeBinary),
        *(sa.Column("_".join(parts), sa.Integer, nullable=False) for parts in counts),
    )


def _add_view_of_chords() -> None:
    count = "length(chords) / 4 - 1"
    zeros = f"replace(hex(zeroblob({count})), '00', ',0')"
    spelling, places = {
        "sqlite": (
            "coalesce(unicode(substr({}, 4 * place.key + {} + 1, 1)), 0)",
            f"json_each('[' || substr({zeros}, 2) || ']') place",
        ),
        "postgresql": (
            "get_byte({}, 4 * place.key + {})",
            f"generate_series(0, {count}) place (key)",
        ),
    }[op.get_bind().dialect.name]
    root, quality, bass, key = (spelling.format("chords", field) for field in range(4))
    start, stop = (
        " + ".join(f"{spelling.format('starts', first + n)} * {128**n}" for n in range(4))
        for first in (0, 4)
    )

    def choice(value: str, results: Iterable[str]) -> str:
        return f"CASE {value} {' '.join(f'WHEN {n} THEN {r}' for n, r in enumerate(results))} END"

    degrees = ("I", "bII", "II", "bIII", "III", "IV", "#IV", "V", "bVI", "VI", "bVII", "VII")
    names = ("maj", "min", "7", "maj7", "min7", "sus2", "sus4", "dim", "dim7", "hdim7", "aug")
    suffixes = ("", "", "7", "maj7", "7", "sus2", "sus4", "o", "o7", "7b5", "+")
    numerals = (
        choice(
            f"({root} + 24 - {key}) % 12",
            (f"'{d.lower() if 'min' in name or 'dim' in name else d}{suffix}'" for d in degrees),
        )
        for name, suffix in zip(names, suffixes, strict=True)
    )
    op.execute(f"""
        CREATE VIEW chords AS
        SELECT song_id, CAST({start} AS DOUBLE PRECISION) / 24 AS start,
            CAST({stop} - ({start}) AS DOUBLE PRECISION) / 24 AS length, {root} AS root,
            {choice(quality, (f"'{name}'" for name in names))} AS quality, {bass} AS bass,
            {choice(quality, numerals)} AS numeral
        FROM song_chords, {places}
        WHERE {quality} != 11
    """)


def _count_merged_notes() -> None:
    """Unknown until a song is tokenized again."""
    op.add_column("songs", sa.Column("merged_share", sa.Double))


def _name_the_grids() -> None:
    """The seconds of a stored song stay unknown until it is tokenized again."""
    op.add_column("songs", sa.Column("grid", sa.Text, nullable=False, server_default="file"))
    op.execute("UPDATE songs SET grid = 'mended' WHERE barline_shift <> 0")
    op.add_column("packed_measures", sa.Column("milliseconds", sa.BigInteger))
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    if is_sqlite:  # PostgreSQL would refuse, if a user's view reads it
        op.execute("DROP VIEW measures")
    bass, numerator, denominator, steps = (
        f"CAST((fields >> {shift}) & {2**bits - 1} AS INTEGER)"
        for shift, bits in ((0, 8), (8, 8), (16, 7), (23, 15))
    )
    op.execute(f"""
        CREATE {"" if is_sqlite else "OR REPLACE"} VIEW measures AS
        SELECT song_id, measure, CAST(start_step AS DOUBLE PRECISION) / 24 AS start,
            CAST({steps} AS DOUBLE PRECISION) / 24 AS length,
            CAST({numerator} AS TEXT) || '/' || CAST({denominator} AS TEXT) AS meter,
            {numerator} AS numerator, {denominator} AS denominator,
            nullif({bass} - 1, -1) AS bass_pitch,
            CAST(milliseconds AS DOUBLE PRECISION) / 1000 AS seconds
        FROM packed_measures
    """)


def _count_grooves() -> None:
    """The next index run fills this."""
    reused = sa.text("family_count > 1")
    columns = {
        **dict.fromkeys(("size", "roles"), sa.SmallInteger),
        "cell_count": sa.BigInteger,
        **dict.fromkeys(("song_count", "family_count", "first_song_id"), sa.Integer),
        "postings": sa.LargeBinary,
    }
    long = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "groove_counts",
        sa.Column("id", long, primary_key=True, autoincrement=False),
        *(sa.Column(name, kind, nullable=False) for name, kind in columns.items()),
        sa.Index("groove_counts_by_songs", "song_count", "size"),
        sa.Index(
            "groove_counts_by_families",
            "family_count",
            sqlite_where=reused,
            postgresql_where=reused,
        ),
    )
