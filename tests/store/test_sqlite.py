"""The one file stays sound and whole, wherever it lies and whoever else has it open."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest

from corpus import Corpus, CorpusError
from corpus.store import sqlite
from corpus.store.bulk import append
from corpus.store.migrate import open_database
from corpus.store.schema import source_bytes
from tests.corpora import COMMAND, run, tune, write_files
from tests.postgres import find_program


@pytest.fixture(scope="module")
def ingested(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("midi"), {f"{n}.mid": tune(n) for n in range(3)})
    with Corpus(folder / "corpus.db") as corpus:
        corpus.ingest(folder)
    return folder / "corpus.db"


@pytest.fixture
def file(ingested, tmp_path):
    (tmp_path / "a folder").mkdir()
    return Path(shutil.copy(ingested, tmp_path / "a folder"))


@pytest.fixture
def on_nfs(file, tmp_path, monkeypatch):
    if not psutil.LINUX:
        pytest.skip("only Linux reads its mounts from a file")
    place = str(file.parent).replace(" ", r"\040")
    mounts = f"/dev/sda / ext4 rw 0 0\nserver:/home {place} nfs4 rw 0 0\n"
    write_files(tmp_path, {"proc/self/mounts": mounts.encode(), "proc/filesystems": b""})
    monkeypatch.setattr(psutil, "PROCFS_PATH", str(tmp_path / "proc"))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def songs_in_a_copy(file):
    with Corpus(shutil.copy(file, file.parents[1] / "copy.db")) as corpus:
        return corpus.song_ids()


@contextmanager
def serving(command, stop=signal.SIGINT):
    with subprocess.Popen([*command, "serve", "--port=0"], stderr=subprocess.PIPE) as server:
        try:
            found = (re.search(rb"http://\S+", line) for line in server.stderr)
            yield next(filter(None, found))[0].decode()
        finally:
            server.send_signal(stop)


def test_the_log_stays_small_and_nobody_can_write_while_it_is_moved(tmp_path, monkeypatch):
    connect, rivals = sqlite3.connect, []

    def try_to_write(statement):
        if re.search(r"\bwal_checkpoint", statement):
            with closing(connect(tmp_path / "corpus.db", timeout=0)) as rival:
                try:
                    rival.execute("BEGIN IMMEDIATE")
                    rivals.append("could write")
                except sqlite3.OperationalError as error:
                    rivals.append(str(error))

    def connect_and_watch(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(try_to_write)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_and_watch)
    monkeypatch.setattr(sqlite, "_LOG_BYTES", 2**20)
    with closing(open_database(tmp_path / "corpus.db", create=True)) as opened:
        for number in range(20):
            with opened.write() as connection:
                assert connection.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar() == 0
                row = {"source_id": [number], "zstd": [os.urandom(2**19)]}
                append(connection, source_bytes, row)
        assert Path(f"{opened}-wal").stat().st_size < 2**21
    assert set(rivals) == {"database is locked"}


def test_the_file_is_whole_after_the_explorer_is_stopped(file):
    explorer = serving([*COMMAND, "--db", file], signal.SIGTERM)
    with explorer, closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM songs").fetchall()  # which keeps the removal in the log
        assert run(file, "remove", 2).exit_code == 0
    assert names(file.parent) == ["corpus.db"]
    assert songs_in_a_copy(file) == [1, 3]


def test_the_file_is_whole_though_another_program_has_it_open(file):
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as browser:
        browser.execute("SELECT * FROM songs").fetchall()
        assert run(file, "remove", 2).exit_code == 0
    assert songs_in_a_copy(file) == [1, 3]


@pytest.mark.parametrize("locked", ["folder", "file"])
def test_a_read_only_corpus_is_read_and_left_as_it_is(file, tmp_path, locked):
    command = [*COMMAND, "--db", file]
    if os.geteuid() == 0:  # who could otherwise write anywhere
        setpriv = find_program("setpriv", "util-linux")
        command = [setpriv, "--bounding-set=-dac_override", "--inh-caps=-dac_override", *command]
    (file if locked == "file" else file.parent).chmod(0o555)

    def attempt(*words):
        return subprocess.run([*command, *words], capture_output=True, text=True)

    exported = attempt("export", "--out", tmp_path / "out")
    assert exported.returncode == 0, exported.stderr
    if locked == "folder":
        assert re.fullmatch(
            "Error: cannot write .* is read-only; .*\n", attempt("remove", "2").stderr
        )
        with serving(command) as address, urlopen(f"{address}songs") as page:
            assert b"2.mid" in page.read()
    assert names(file.parent) == ["corpus.db"]


@pytest.mark.usefixtures("on_nfs")
def test_on_a_network_it_is_read_but_not_written(file):
    with Corpus(file) as corpus:
        assert corpus.song_ids() == [1, 2, 3]
        assert names(file.parent) == ["corpus.db"]
        with pytest.raises(CorpusError, match=r"network file system \(nfs4\).*local disk"):
            corpus.remove(2)
    with pytest.raises(CorpusError, match="network file system"):
        Corpus(file.with_name("new.db")).migrate()
    assert names(file.parent) == ["corpus.db"]


@pytest.mark.usefixtures("on_nfs")
def test_what_is_read_without_locks_is_refused_if_another_machine_writes(file):
    with Corpus(file) as corpus:
        with (
            pytest.raises(CorpusError, match="changed while it was read"),
            corpus.database.read(),
            closing(sqlite3.connect(file, isolation_level=None)) as other,
        ):
            other.execute("UPDATE songs SET live = 0 WHERE id = 1")
            with pytest.raises(CorpusError, match="it is in use"):
                corpus.song_ids()
        assert corpus.song_ids() == [2, 3]


def test_an_old_sqlite_is_refused_before_anything_is_done(file, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    before = file.read_bytes()
    assert "needs 3.35 or later" in run(file, "remove", 2).stderr
    assert file.read_bytes() == before
