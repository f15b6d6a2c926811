import json
import signal
import socket
import subprocess

import pytest

from corpus import Corpus
from tests.corpora import query, run
from tests.postgres import PASSWORD, free_port
from tests.workers.cluster import eventually, indexed_content, succeed, wait_to_hear


def test_two_workers_store_what_a_local_run_does(cluster, real_data, tmp_path):
    artists = [real_data / "lakh" / name for name in ("10cc", "4 Non Blondes", "Ace of Base")]
    with Corpus(tmp_path / "corpus.db") as local:
        expected = local.ingest(artists, jobs=1)
        assert cluster.corpus.ingest(artists) == expected
        assert indexed_content(cluster.corpus) == indexed_content(local)
        [(songs, families, splits)] = query(
            local, "SELECT count(*), count(DISTINCT family_id), count(DISTINCT split) FROM songs"
        )
    assert songs > families > splits == 3


def test_both_stages_spread_over_the_workers(cluster, folder, local):
    with cluster.in_mid_ingest(folder, "--no-index") as ingest:
        eventually(lambda: cluster.corpus.queues().queues[0].waiting == 6)
        status = json.loads(succeed(cluster.start("queues", "--format", "json"))[0])
    assert status["queues"][0] == {"name": "tokenize", "waiting": 6, "running": 2, "failed": 0}
    assert status["progress"] == {
        "stage": "Tokenizing",
        "done": 0,
        "total": 40,
        "seconds_left": None,
    }
    assert [worker["state"] for worker in status["workers"]].count("busy") == 2
    succeed(ingest)
    assert sum(w.files_per_second > 0 for w in cluster.corpus.queues().workers) == 2
    assert cluster.query("SELECT * FROM indexed_songs") == []
    assert "39 songs indexed" in succeed(cluster.start("index"))[0]
    spread = "SELECT queue, count(DISTINCT worker) FROM tasks GROUP BY queue ORDER BY queue"
    assert cluster.query(spread) == [("index", 2), ("tokenize", 2)]
    assert indexed_content(cluster.corpus) == local


def test_workers_rebuild_the_products_of_an_older_release(cluster, folder, local):
    cluster.corpus.ingest(folder)
    cluster.execute("UPDATE song_tallies SET cells_repeat_bass = 999")
    cluster.execute("UPDATE pattern_counts SET cell_count = 999")
    cluster.execute("UPDATE index_versions SET version = 0")
    assert cluster.corpus.index()["songs given new tallies"] == 39
    assert cluster.query("SELECT DISTINCT queue FROM tasks WHERE stage = 'Rebuilding'") == [
        ("index",)
    ]
    assert indexed_content(cluster.corpus) == local


def test_workers_retokenize_as_a_local_run_does(cluster, folder, tmp_path):
    with Corpus(tmp_path / "corpus.db") as local:
        for corpus in (local, cluster.corpus):
            corpus.ingest(folder, jobs=1)
            assert corpus.retokenize(["repeat"], jobs=1).ok == 39
        assert indexed_content(cluster.corpus) == indexed_content(local)


def test_workers_refuse_another_tokenizer_version_and_the_work_waits(cluster, folder, local):
    cluster.execute("INSERT INTO tokenizer VALUES ('0', '')")
    assert [worker.wait(60) for worker in cluster.workers] == [1, 1]
    refused = cluster.start("worker")
    assert "uses tokenizer version 0" in refused.communicate()[1]
    cluster.execute("DELETE FROM tokenizer")

    ingest = cluster.start("ingest", folder)
    wait_to_hear(ingest, "No worker is alive")
    eventually(lambda: cluster.query("SELECT 1 FROM runs WHERE reading_until IS NULL"))
    ingest.send_signal(signal.SIGINT)
    assert ingest.wait(60) == 130

    tokenizer = cluster.start("worker", "-c1", "--queue", "tokenize", stderr=subprocess.DEVNULL)
    eventually(lambda: cluster.corpus.queues().queues[1].waiting)
    assert cluster.query("SELECT DISTINCT queue FROM tasks WHERE state = 'done'") == [("tokenize",)]
    tokenizer.send_signal(signal.SIGINT)
    assert tokenizer.wait(60) == 0
    assert {worker.state for worker in cluster.corpus.queues().workers} <= {"lost"}
    cluster.have_workers(2)
    cluster.wait_until_idle()
    assert indexed_content(cluster.corpus) == local


def refusal(location, broker, *arguments):
    result = run(location, *arguments, env={"CORPUS_BROKER": broker})
    assert result.exit_code == 1
    [line] = result.output.splitlines()
    assert "secret" not in line
    assert PASSWORD not in line
    return line


def test_a_worker_that_spawns_its_processes_as_on_macos(services, folder, local, monkeypatch):
    services.have_workers(0)
    monkeypatch.setenv("START_METHOD", "spawn")
    worker = services.start("worker", "--concurrency", 1)
    succeed(services.start("ingest", folder))
    assert indexed_content(services.corpus) == local
    assert services.query("SELECT count(DISTINCT worker) FROM tasks") == [(1,)]
    worker.terminate()
    assert "Traceback" not in succeed(worker)[1]


@pytest.mark.parametrize("command", ["ingest", "index", "worker", "queues", "retry", "retokenize"])
def test_a_server_that_is_down_gives_one_line(services, command):
    address = f"secret@127.0.0.1:{free_port()}"
    assert "check CORPUS_BROKER" in refusal(services.url, f"redis://:{address}/0", command)
    line = refusal(f"postgresql://corpus:{address}/corpus", services.redis.url, command)
    assert "the server is running" in line


def test_a_broker_that_never_answers_gives_one_line(services):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"redis://:secret@127.0.0.1:{silent.getsockname()[1]}"
        assert "Timeout" in refusal(services.url, url, "queues")


@pytest.mark.parametrize(
    ("url", "remedy"),
    [
        ("redis://:secret@127.0.0.1:{}/0", "invalid username-password"),
        ("redis://:secret/secret@127.0.0.1:{}/0", "cannot read"),
        ("redis://secret#secret@127.0.0.1:{}/0", "cannot read"),
        ("amqp://corpus:secret@127.0.0.1:{}", "cannot read"),
        ("secret", "cannot read"),
    ],
)
def test_a_wrong_broker_url_gives_one_line(services, url, remedy):
    assert remedy in refusal(services.url, url.format(services.redis.port), "ingest")


@pytest.mark.parametrize("command", ["ingest", "worker"])
def test_sqlite_with_a_broker_is_refused_untouched(services, tmp_path, command):
    assert "cannot share the SQLite file" in refusal(tmp_path / "c.db", services.redis.url, command)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["ingest --detach", "index --detach", "worker"])
def test_without_a_broker(tmp_path, command):
    assert run(tmp_path / "c.db", "migrate").exit_code == 0
    assert "set CORPUS_BROKER" in refusal(tmp_path / "c.db", None, *command.split())
