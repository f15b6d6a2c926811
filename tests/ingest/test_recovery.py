"""However an ingest is disturbed, running it again ends with an undisturbed run's content."""

import os
import resource
import signal
from contextlib import suppress

import pytest
from sqlalchemy import update

from corpus import Corpus, CorpusError, pipeline
from corpus.ingest import batch, pending
from corpus.ingest.batch import process_batch
from corpus.ingest.discover import discover
from corpus.ingest.register import register
from corpus.store import sqlite, staging
from corpus.store.migrate import open_database
from corpus.store.schema import songs, sources
from tests.corpora import content, query, start, tune, wait_until, write_files

SONG_COUNT = 4 * pending.SONGS_PER_BATCH  # so that work is left when the first songs show


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    song = tune(name="#" * 4)
    files = {f"{n:04}.mid": song.replace(b"####", b"%04d" % n) for n in range(SONG_COUNT - 20)}
    return write_files(
        tmp_path_factory.mktemp("midi"), files | {f"z{n}.mid": tune(n) for n in range(20)}
    )


@pytest.fixture(scope="module")
def undisturbed(folder, tmp_path_factory):
    with Corpus(tmp_path_factory.mktemp("undisturbed") / "corpus.db") as corpus:
        assert corpus.ingest(folder, jobs=1, index=False).ok == SONG_COUNT
        return content(corpus)


@pytest.fixture
def few(tmp_path):
    return write_files(tmp_path / "few", {f"{n}.mid": tune(n) for n in range(5)})


def has_songs(database):
    with suppress(CorpusError), Corpus(database) as corpus:
        return corpus.song_ids()


def test_after_ctrl_c(corpus, database, folder, undisturbed):
    with start(database, "ingest", folder, "--no-index", "--jobs", 1) as process:
        wait_until(lambda: has_songs(database))
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate() == ("", "\nInterrupted.\n")
    assert process.returncode == 130
    corpus.ingest(folder, index=False)
    assert content(corpus) == undisturbed


def test_after_kill_9_the_workers_end_too(corpus, database, folder, undisturbed):
    with start(database, "ingest", folder, "--no-index") as process:
        wait_until(lambda: has_songs(database))
        process.kill()
        process.communicate()  # returns once no worker holds the pipes
    assert process.returncode == -signal.SIGKILL
    assert query(corpus, "SELECT max(attempts) FROM sources") == [(0,)]
    corpus.ingest(folder, index=False)
    assert content(corpus) == undisturbed


def test_after_running_out_of_space(tmp_path, folder, undisturbed):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    with start(tmp_path / "corpus.db", "ingest", folder, preexec_fn=limit) as process:
        assert process.communicate()[1].endswith("free some disk space and run the command again\n")
    assert process.returncode == 1
    with Corpus(tmp_path / "corpus.db") as corpus:
        corpus.ingest(folder, index=False)
        assert content(corpus) == undisturbed


@pytest.mark.parametrize("pages", [5, 50, 100])
def test_after_the_database_was_full(tmp_path, folder, undisturbed, monkeypatch, pages):
    pragmas = (*sqlite._PRAGMAS, f"max_page_count = {pages}")
    with Corpus(tmp_path / "corpus.db") as corpus:
        with monkeypatch.context() as patch, pytest.raises(CorpusError, match="is full; free"):
            patch.setattr(sqlite, "_PRAGMAS", pragmas)
            corpus.ingest(folder, index=False)
        corpus.ingest(folder, index=False)
        assert content(corpus) == undisturbed


def test_two_ingests_at_once(corpus, database, folder, undisturbed):
    processes = [start(database, "ingest", folder, "--no-index") for _ in range(2)]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [
        ("", 0)
    ] * 2
    assert content(corpus) == undisturbed


def test_batch_size_and_merge_rounds_change_nothing(corpus, folder, undisturbed, monkeypatch):
    monkeypatch.setattr(pending, "SONGS_PER_BATCH", 41)
    monkeypatch.setattr(staging, "_BYTES_PER_ROUND", 500)
    monkeypatch.setattr(staging, "_ROWS_PER_COMMIT", 1)
    corpus.ingest(sorted(folder.iterdir())[:100], index=False)
    corpus.ingest(folder, jobs=3, index=False)
    assert content(corpus) == undisturbed
    assert query(corpus, "SELECT * FROM staged_ir") == []


def test_after_a_merge_that_failed(corpus, folder, undisturbed, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(CorpusError, match="worker process died"):
        patch.setattr(staging, "delete", lambda _: crash())
        corpus.ingest(folder, index=False)
    assert corpus.ingest(index=False).file_count == 0
    assert content(corpus) == undisturbed


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def hang():
    while True:
        pass


@pytest.mark.parametrize(
    ("misbehave", "reason"),
    [
        (crash, "crashed or hung"),
        (lambda: bytes(2**60), "out of memory"),
        (hang, "crashed or hung"),
        (lambda: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_harmful_file_is_rejected_by_name(corpus, few, monkeypatch, misbehave, reason):
    read, harmful = pipeline.read_midi, tune(2)
    monkeypatch.setattr(
        pipeline, "read_midi", lambda d, **o: misbehave() if d == harmful else read(d, **o)
    )
    monkeypatch.setattr(pipeline, "CPU_SECONDS_PER_STEP", 0.15)
    summary = corpus.ingest(few)
    [(stated, paths)] = summary.rejections.items()
    assert reason in stated
    assert paths == [str(few / "2.mid")]
    assert corpus.song_ids() == [1, 2, 4, 5]


def test_only_a_file_that_was_alone_is_rejected(database, few):
    opened = open_database(database, create=True)
    register(opened, discover([few]))
    for _ in range(2 * pending.MAX_ATTEMPTS):
        assert pending.record_death(opened, [2, 3], "Killed") == [[2], [3]]
    assert pending.pending_batches(opened) == [[1], [2], [3], [4, 5]]
    # Deaths in company say nothing about either file.
    assert pending.record_death(opened, [2], "Killed") == [[2]]
    with pytest.raises(pending.MachineTrouble):
        pending.record_death(opened, [2], "Killed")
    pending.start_trial(opened, 2, pipeline.check_machine)
    assert pending.record_death(opened, [2], "Killed") == []


def test_a_batch_that_is_overtaken_writes_only_the_rest(corpus, database, few, monkeypatch):
    opened = open_database(database, create=True)
    register(opened, discover([few]))
    tables = batch._tables

    def overtake(*arguments):
        monkeypatch.setattr(batch, "_tables", tables)
        process_batch(opened, [2, 3])
        return tables(*arguments)

    monkeypatch.setattr(batch, "_tables", overtake)
    process_batch(opened, [1, 2, 3, 4, 5])
    process_batch(opened, [1, 2, 3, 4, 5])
    corpus.ingest()
    assert corpus.verify() == (5, [])


def test_a_song_that_is_redone_keeps_its_split(corpus, few):
    corpus.ingest(few, index=False)
    with corpus.database.write() as connection:
        connection.execute(update(songs).values(family_id=7, split="test"))
        connection.execute(update(sources).where(sources.c.id == 2).values(status="pending"))
    assert corpus.ingest(index=False).ok == 1
    assert query(corpus, "SELECT DISTINCT live, family_id, split FROM songs") == [(True, 7, "test")]
    assert corpus.verify() == (5, [])


def test_a_removed_song_stays_removed(corpus, few):
    corpus.ingest(few, index=False)
    with corpus.database.write() as connection:
        connection.execute(update(sources).where(sources.c.id == 2).values(status="removed"))
    corpus.ingest(write_files(few, {"copy.mid": tune(1)}), index=False)
    assert corpus.song_ids() == [1, 3, 4, 5]
    assert query(corpus, "SELECT count(*) FROM files WHERE status = 'removed'") == [(2,)]
