"""Behind a pooler, all clients share the server's sessions."""

import os
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import delete
from sqlalchemy.exc import InternalError

from corpus import Corpus
from corpus.store.migrate import open_database
from corpus.store.schema import songs
from tests.corpora import tune, wait_until, write_files
from tests.postgres import PASSWORD, find_program, free_port

SETTINGS = """
[databases]
* = host=127.0.0.1 port={server} user=corpus password={password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
"""


@pytest.fixture
def pooled(postgres):
    program, port = find_program("pgbouncer", "pgbouncer", ["/usr/sbin"]), free_port()
    url = postgres.new_database().replace(f":{postgres.port}/", f":{port}/")

    def is_up():
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    with tempfile.NamedTemporaryFile() as file:
        settings = Path(file.name)
        settings.write_text(SETTINGS.format(server=postgres.port, password=PASSWORD, port=port))
        settings.chmod(0o644)
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        with subprocess.Popen([program, "-q", settings], user=user) as pooler:
            try:
                wait_until(is_up)
                yield url
            finally:
                pooler.kill()


def test_the_explorers_connections_leave_nothing_in_the_pool(pooled, tmp_path):
    with Corpus(pooled) as corpus:
        corpus.migrate()
        with closing(open_database(pooled, read_only=True)) as explorer:
            for _ in range(10):
                with pytest.raises(InternalError, match="read-only"), explorer.read() as connection:
                    connection.execute(delete(songs))
        with corpus.database.write() as connection:
            for _ in range(10):
                connection.execute(delete(songs))
        assert list(corpus.sql("SELECT name FROM pg_prepared_statements WHERE name != ''")) == []
        assert corpus.ingest(write_files(tmp_path, {"a.mid": tune()})).ok == 1
