"""The schema of 0.2.0. Each topic has a function."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _remember_former_songs()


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
