"""Whatever fails in mid-ingest, the workers end with a local run's content, with no operator."""

import os
import signal

import pytest

from corpus.workers.broker import TOKENIZE, Broker
from tests.corpora import wait_until
from tests.workers.cluster import eventually, indexed_content, succeed, wait_to_hear

SUMMARY = "Files: 39 ok, 0 repaired, 0 duplicate, 0 unchanged, 1 rejected"


def causes(cluster):
    return {f.cause for f in cluster.corpus.queues().failures if f.outcome == "retried"}


def test_kill_9_of_a_workers_child(cluster, folder, local):
    with cluster.in_mid_ingest(folder) as ingest:
        os.kill(cluster.running()[0], signal.SIGKILL)
    assert SUMMARY in succeed(ingest)[0]
    assert "a worker's process died" in causes(cluster)
    assert indexed_content(cluster.corpus) == local


def test_kill_9_of_a_whole_worker_after_a_detached_ingest(cluster, folder, local):
    with cluster.in_mid_ingest(folder, "--detach") as ingest:
        assert "0 rejected, 40 queued" in succeed(ingest)[0]
        cluster.workers[0].kill()
        cluster.workers[0].wait()  # its child must die with it, but is told only once it has gone
    cluster.wait_until_idle()
    assert "a whole worker was lost" in causes(cluster)
    assert "lost" in [worker.state for worker in cluster.corpus.queues().workers]
    assert indexed_content(cluster.corpus) == local


def test_a_worker_that_freezes_with_its_locks_and_comes_back(cluster, folder, local):
    frozen = cluster.workers[0].pid
    try:
        with cluster.in_mid_ingest(folder) as ingest:
            os.killpg(frozen, signal.SIGSTOP)
        assert SUMMARY in succeed(ingest)[0]
    finally:
        os.killpg(frozen, signal.SIGCONT)
    eventually(lambda: [w.state for w in cluster.corpus.queues().workers].count("idle") == 2)
    assert indexed_content(cluster.corpus) == local


def test_kill_9_of_an_ingest_that_is_reading_and_a_rerun(cluster, folder, local):
    with cluster.in_mid_reading(*sorted(folder.glob("*/*"))[:20]) as ingest:
        ingest.kill()
    cluster.wait_until_idle()
    # The workers finish what was read, but deal no splits to half a collection.
    assert cluster.query("SELECT DISTINCT split FROM songs") == [(None,)]
    succeed(cluster.start("ingest", folder))
    assert indexed_content(cluster.corpus) == local


def test_kill_9_of_an_ingest_that_is_waiting_and_a_rerun(cluster, folder, local):
    with cluster.in_mid_ingest(folder) as ingest:
        ingest.kill()
    succeed(cluster.start("ingest", folder))
    assert indexed_content(cluster.corpus) == local


def test_redis_flushed(cluster, folder, local):
    with cluster.in_mid_ingest(folder) as ingest:
        wait_until(lambda: cluster.redis.client.llen(TOKENIZE) >= 4)
        cluster.redis.client.flushall()
    assert SUMMARY in succeed(ingest)[0]
    assert indexed_content(cluster.corpus) == local


def test_redis_restarted(cluster, folder, local):
    with cluster.in_mid_ingest(folder) as ingest:
        cluster.redis.stop()
    try:
        wait_to_hear(ingest, "check CORPUS_BROKER")
    finally:
        cluster.redis.start()
    assert SUMMARY in succeed(ingest)[0]
    assert indexed_content(cluster.corpus) == local


def test_postgresql_restarted_while_the_ingest_waits(cluster, folder, local):
    with cluster.in_mid_ingest(folder) as ingest:
        cluster.postgres.stop()
    try:
        wait_to_hear(ingest, "Trying again: database")
    finally:
        cluster.postgres.start()
    assert SUMMARY in succeed(ingest)[0]
    assert indexed_content(cluster.corpus) == local


def test_postgresql_restarted_while_the_ingest_reads(cluster, folder, local):
    with cluster.in_mid_reading(folder) as ingest:
        cluster.postgres.stop()
    cluster.postgres.start()
    assert SUMMARY in succeed(ingest)[0]
    assert indexed_content(cluster.corpus) == local


def test_tasks_delivered_twice_and_run_twice(cluster, folder, local):
    broker = Broker(cluster.redis.url)
    with cluster.in_mid_ingest(folder) as ingest:
        # As if their workers had wrongly been given up for lost.
        cluster.execute("UPDATE tasks SET state = 'waiting' WHERE state = 'running'")
        broker.send(2 * cluster.query("SELECT id, queue FROM tasks"))
    assert SUMMARY in succeed(ingest)[0]
    assert indexed_content(cluster.corpus) == local


def test_two_overlapping_ingests(cluster, folder, local):
    with cluster.locked("paths"):
        ingests = [cluster.start("ingest", folder) for _ in range(2)]
        eventually(lambda: len(cluster.query("SELECT id FROM runs")) == 2)
    for ingest in ingests:
        assert "holds 39 songs" in succeed(ingest)[0]
    assert indexed_content(cluster.corpus) == local


def test_a_file_that_kills_workers_is_rejected_alone_and_can_be_retried(cluster, folder):
    cluster.trouble.write_text("crash")
    output, _ = succeed(cluster.start("ingest", folder, "--no-index"))
    assert "38 ok, 0 repaired, 0 duplicate, 0 unchanged, 2 rejected" in output
    report, _ = succeed(cluster.start("queues"))
    assert any("marked.mid" in x and "crashed or hung" in x for x in report.splitlines())
    assert cluster.query("SELECT count(*) FROM tasks WHERE state = 'split'") == [(3,)]
    cluster.trouble.unlink()
    assert (
        "Files: 1 ok, 0 repaired, 0 duplicate, 0 unchanged, 0 r"
        in succeed(cluster.start("retry"))[0]
    )
    assert cluster.corpus.verify(jobs=1) == (39, [])


@pytest.mark.parametrize(
    ("trouble", "cause"), [("the disk is on fire", "on fire"), ("no memory", "too little memory")]
)
def test_a_task_that_keeps_failing_ends_the_wait_and_can_be_retried(
    cluster, folder, local, trouble, cause
):
    cluster.trouble.write_text(trouble)
    ingest = cluster.start("ingest", folder)
    message = ingest.communicate(timeout=120)[1].splitlines()[-1]
    assert ingest.returncode == 1
    assert cause in message
    assert "corpus retry" in message
    assert [queue.failed for queue in cluster.corpus.queues().queues] == [1, 0]
    cluster.trouble.unlink()
    succeed(cluster.start("retry"))
    assert indexed_content(cluster.corpus) == local
