import sqlite3
from contextlib import closing

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text

from corpus import Corpus, CorpusError
from corpus.store import schema
from corpus.store.database import Database
from corpus.store.migrate import alembic_config, open_database
from tests.corpora import content, query, tune, write_files


def condition(index):
    return {name: str(value) for name, value in index.get("dialect_options", {}).items()}


def layout(database):
    with database.read() as connection:
        found = inspect(connection)
        return {
            name: (
                [(c["name"], str(c["type"]), c["nullable"]) for c in found.get_columns(name)],
                found.get_pk_constraint(name)["constrained_columns"],
                sorted(
                    (i["name"], i["column_names"], i["unique"], condition(i))
                    for i in found.get_indexes(name)
                ),
                found.get_table_options(name),
            )
            for name in found.get_table_names()
        } | {name: [c["name"] for c in found.get_columns(name)] for name in found.get_view_names()}


def test_the_schema_names_the_newest_migration():
    assert ScriptDirectory.from_config(alembic_config()).get_current_head() == schema.REVISION


def test_the_migrations_build_the_schema(new_database, tmp_path):
    write_files(tmp_path, {"a.mid": tune(27), "b.mid": tune(5, meter=(3, 4)), "c.mid": b"?"})
    location = new_database()
    with Database(location).write() as connection:
        command.upgrade(alembic_config(connection), "head")
    with Corpus(location) as migrated, Corpus(new_database()) as created:
        migrated.ingest(tmp_path)
        created.ingest(tmp_path)
        assert layout(migrated.database) == layout(created.database)
        assert content(migrated) == content(created)
        chords = [sorted(query(c, "SELECT * FROM chords")) for c in (migrated, created)]
        assert chords[0] == chords[1] != []
        for view in ("pattern", "groove", "bag", "rhythm", "progression"):
            rows = [sorted(query(c, f"SELECT * FROM {view}_reuse")) for c in (migrated, created)]
            assert rows[0] == rows[1] != []


def test_opening_creates_no_database(tmp_path):
    with pytest.raises(CorpusError, match=r"no corpus at .*corpus ingest"):
        open_database(tmp_path / "corpus.db")
    assert not list(tmp_path.iterdir())


def test_an_empty_database_is_no_corpus(database):
    with pytest.raises(CorpusError, match="no corpus at"):
        open_database(database)


def test_a_newer_database_is_refused(database):
    with open_database(database, create=True).write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CorpusError, match="newer version"):
        open_database(database, create=True)


def test_another_programs_database_is_left_as_it_is(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE songs (name)")
    before = (tmp_path / "other.db").read_bytes()
    with pytest.raises(CorpusError, match="another program"):
        open_database(tmp_path / "other.db", create=True)
    assert (tmp_path / "other.db").read_bytes() == before


@pytest.mark.parametrize("data", [tune(), b"x"], ids=["song", "one byte"])
def test_a_file_that_is_no_database_is_left_as_it_is(tmp_path, data):
    (tmp_path / "song.mid").write_bytes(data)
    with pytest.raises(CorpusError, match=r"not a database.*--db"):
        open_database(tmp_path / "song.mid", create=True)
    assert (tmp_path / "song.mid").read_bytes() == data
