import json
import sqlite3
import tarfile
from contextlib import closing

import pytest
from alembic import command
from sqlalchemy import MetaData

from corpus import Corpus
from corpus.store.database import Database
from corpus.store.migrate import alembic_config
from tests.released.stored import FOLDER


@pytest.fixture(scope="session", params=sorted(FOLDER.glob("*.tar.xz")), ids=lambda p: p.name)
def release(request, tmp_path_factory):
    """The folder that a release's archive is unpacked into."""
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def expected(release):
    return json.loads((release / "expected.json").read_text())


@pytest.fixture
def old_corpus(release, database):
    """A Corpus on the release's database, which is not upgraded yet."""
    is_sqlite = "://" not in database
    with closing(sqlite3.connect(database if is_sqlite else ":memory:")) as dumped:
        dumped.execute("PRAGMA journal_mode = WAL")
        dumped.executescript((release / "corpus.sql").read_text())
        if not is_sqlite:
            _copy_to_postgresql(dumped, Database(database))
    with Corpus(database) as corpus:
        yield corpus


def _copy_to_postgresql(dumped, database):
    dumped.row_factory = sqlite3.Row
    (revision,) = dumped.execute("SELECT * FROM alembic_version").fetchone()
    with closing(database), database.write() as connection:
        command.upgrade(alembic_config(connection), revision)
        found = MetaData()
        found.reflect(connection)
        for name in found.tables.keys() - {"alembic_version"}:
            if rows := [*map(dict, dumped.execute(f"SELECT * FROM {name}"))]:
                connection.execute(found.tables[name].insert(), rows)
        connection.exec_driver_sql("SELECT setval('paths_id_seq', max(id)) FROM paths")
