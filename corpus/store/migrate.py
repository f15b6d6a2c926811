"""Opening a database: create it, upgrade it, or say why it cannot be used."""

from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from corpus.errors import CorpusError
from corpus.store import schema
from corpus.store.database import Database, Location, driver
from corpus.store.sqlite import execute_when_unlocked

if TYPE_CHECKING:
    from alembic.config import Config

_PAGE_BYTES = 16_384
_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def open_database(
    location: Location, create: bool = False, upgrade: bool = False, read_only: bool = False
) -> Database:
    """A database at the newest revision. It is made or upgraded only if that is asked for."""
    database = Database(location, read_only)
    missing = CorpusError(f"no corpus at {database}; run `corpus ingest PATH`, or check --db")
    if database.is_sqlite:
        file = Path(str(database))
        if not create and not file.exists():
            raise missing
        if not file.exists():
            database.require_writable()
        if file.is_file() and file.stat().st_size == 1:  # SQLite would take it for empty
            raise CorpusError(f"{database} is not a database; check --db or CORPUS_DB")
    with database.read() as connection:
        revision = _revision(database, connection)
    if revision == schema.REVISION:
        return database
    if not create and revision is None:
        raise missing
    if not upgrade and revision is not None:
        raise CorpusError(f"{database} has an older schema; run `corpus migrate` to upgrade it")
    _create_or_upgrade(database)
    return database


def alembic_config(connection: Connection | None = None) -> Config:
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("corpus.migrations")).replace("%", "%%"))
    return config


def _revision(database: Database, connection: Connection) -> str | None:
    """None for an empty database. Refuses one that is not ours, or is newer than we are."""
    tables = set(inspect(connection).get_table_names())
    if not tables:
        return None
    if not {_version.name, schema.source_bytes.name} <= tables:
        raise CorpusError(f"{database} holds another program's tables; choose another --db")
    revision = str(connection.scalar(select(_version.c.version_num)))
    if revision > schema.REVISION:
        raise CorpusError(f"{database} was written by a newer version of corpus; upgrade corpus")
    return revision


def _create_or_upgrade(database: Database) -> None:
    database.require_writable()
    if database.is_sqlite:
        with database.explaining_errors(), database.engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA page_size = {_PAGE_BYTES}")
            execute_when_unlocked(driver(connection), "PRAGMA journal_mode = WAL")
    with database.write(lock="migrate") as connection:
        revision = _revision(database, connection)
        if revision is None:
            # Importing Alembic takes as long as ingesting a thousand songs.
            schema.metadata.create_all(connection, checkfirst=False)
            _version.create(connection)
            connection.execute(_version.insert().values(version_num=schema.REVISION))
        elif revision != schema.REVISION:
            from alembic import command

            command.upgrade(alembic_config(connection), "head")
