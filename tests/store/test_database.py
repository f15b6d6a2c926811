import os
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import func, select

from corpus import CorpusError
from corpus.store import database as database_module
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


def test_the_write_ahead_log_stays_small(tmp_path, monkeypatch):
    monkeypatch.setattr(database_module, "_LOG_BYTES", 2**20)
    opened = open_database(tmp_path / "corpus.db", create=True)
    for number in range(20):
        with opened.write() as connection:
            append(connection, source_bytes, {"source_id": [number], "zstd": [os.urandom(2**19)]})
    assert Path(f"{opened}-wal").stat().st_size < 2**21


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
