"""The schema of 0.2.0. Each topic has a function."""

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
