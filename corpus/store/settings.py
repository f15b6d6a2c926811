"""Which tokenizer a corpus uses. Every ingest and worker reads it from the database."""

from sqlalchemy import Connection, select

from corpus.errors import CorpusError
from corpus.store.database import Database
from corpus.store.schema import tokenizer
from corpus.store.song_rows import DEFAULT_SETTINGS, Settings
from corpus.tokenizer import VERSION


class VersionError(CorpusError):
    """The corpus uses another version of the tokenizer than this program has."""


def tokenizer_settings(connection: Connection, lock: bool = False) -> Settings:
    """With `lock`, they cannot change until this transaction ends. Refuses another version."""
    query = select(tokenizer)
    row = connection.execute(query.with_for_update(read=True) if lock else query).first()
    if row and row.version != VERSION:
        raise VersionError(
            f"the corpus uses tokenizer version {row.version}, and this program has {VERSION}; "
            "install the release that matches, or redo the songs with `corpus retokenize`"
        )
    return Settings.parse(row.settings) if row else DEFAULT_SETTINGS


def adopt_tokenizer(database: Database) -> None:
    """Bind a new corpus to this program's tokenizer, and refuse one that is bound to another."""
    with database.write(lock="tokenizer") as connection:
        bind_if_new(connection)
        tokenizer_settings(connection)


def bind_if_new(connection: Connection) -> None:
    if not connection.execute(select(tokenizer)).first():
        values = {"version": VERSION, "settings": str(DEFAULT_SETTINGS)}
        connection.execute(tokenizer.insert().values(values))
