import sqlite3

import numpy as np
import pytest
from sqlalchemy import func, select

from corpus import CorpusError
from corpus.arrays import Strings
from corpus.store.bulk import append
from corpus.store.database import Database
from corpus.store.migrate import open_database
from corpus.store.schema import bags, cells, source_bytes
from tests.postgres import PASSWORD, free_port


@pytest.mark.parametrize("count", [0, 1, 128, 4_300])
def test_integer_arrays_arrive_whole(database, count):
    places = np.arange(count)
    columns = {
        "bag_id": -places,
        "song_id": places + 2**30,
        "channel": places.astype(np.int32) % 256,
        "measure": places,
        "pattern_id": 2**63 - 1 - places,
    }
    with open_database(database, create=True).write() as connection:
        append(connection, cells, columns)
        stored = connection.execute(select(*cells.c[*columns]).order_by(cells.c.song_id)).all()
    assert stored == list(zip(*columns.values(), strict=True))


@pytest.mark.parametrize("table", [bags, source_bytes])
def test_strings_arrive_whole(database, table):
    texts = [f"it's {number}" * (number % 4) for number in range(11_000)]
    data = np.frombuffer("".join(texts).encode(), np.uint8)
    strings = Strings(data, np.cumsum([0, *map(len, texts)]), is_text=table is bags)
    key, value = table.c
    with open_database(database, create=True).write() as connection:
        append(connection, table, {value.name: strings, key.name: np.arange(len(texts))})
        stored = connection.scalars(select(value).order_by(key)).all()
    assert stored == (texts if table is bags else [text.encode() for text in texts])


def test_arrays_that_sqlite_refuses_raise_and_leave_nothing(tmp_path):
    opened = open_database(tmp_path / "corpus.db", create=True)
    distinct = dict.fromkeys(cells.c.keys(), np.arange(100_000))
    repeating = {name: column % 1_000 for name, column in distinct.items()}
    with pytest.raises(sqlite3.IntegrityError, match="UNIQUE"), opened.write() as connection:
        append(connection, cells, repeating)
    with pytest.raises(CorpusError, match="is full; free"), opened.write() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        append(connection, cells, distinct)
    with opened.read() as connection:
        assert connection.scalar(select(func.count()).select_from(cells)) == 0


def test_text_arrives_whole_and_conflicts_are_settled(database):
    texts = ["tab\t", "\\N", "it's\n", "é"]
    with open_database(database, create=True).write() as connection:
        append(connection, bags, {"id": np.arange(2), "ir": texts[:2]}, "DO NOTHING")
        append(connection, bags, {"id": [1, 2, 3], "ir": ["late", *texts[2:]]}, "DO NOTHING")
        assert connection.scalars(select(bags.c.ir).order_by(bags.c.id)).all() == texts


def test_a_failed_transaction_leaves_nothing(database):
    opened = open_database(database, create=True)
    with pytest.raises(KeyboardInterrupt), opened.write() as connection:
        append(connection, bags, {"id": [1], "ir": ["x"]})
        raise KeyboardInterrupt
    with opened.read() as connection:
        assert connection.scalar(select(func.count()).select_from(bags)) == 0


@pytest.mark.parametrize(
    "url",
    [
        "postgres://corpus:{password}@127.0.0.1:{port}/songs",
        "postgresql://corpus@127.0.0.1:{port}/songs?password={password}",
        "postgresql://corpus:%25{password}@127.0.0.1:{port}/songs",
    ],
)
def test_an_unreachable_server_is_one_line_without_the_password(url):
    with pytest.raises(CorpusError, match="server is running") as failure:
        open_database(url.format(password=PASSWORD, port=free_port()))
    assert PASSWORD not in str(failure.value)
    assert "\n" not in str(failure.value)


@pytest.mark.parametrize(
    "url", ["mysql://me:{}@127.0.0.1/x", "postgresql://me:{}", "postgresql://me:a@{}@127.0.0.1/x"]
)
def test_a_bad_url_is_not_repeated(url):
    with pytest.raises(CorpusError, match="cannot read the database URL") as failure:
        Database(url.format(PASSWORD))
    assert PASSWORD not in str(failure.value)


def test_any_file_name_will_do(tmp_path):
    open_database(tmp_path / "100% a?b#.db", create=True).close()
    assert [path.name for path in tmp_path.iterdir()] == ["100% a?b#.db"]
