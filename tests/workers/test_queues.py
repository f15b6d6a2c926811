"""What `corpus queues` and the explorer's page say, with workers and without."""

import gzip
import re
from html import unescape

from corpus.index.runner import outstanding, run_unit
from corpus.ingest.batch import process_batch
from corpus.limits import MAX_FILE_BYTES
from corpus.web.app import open_app
from tests.corpora import run, tune, write_files
from tests.postgres import PASSWORD
from tests.workers.cluster import eventually, succeed


def page_of(app):
    """Its text, with single spaces for all markup."""
    reply = app.test_client().get("/queues")
    assert reply.status_code == 200 and PASSWORD not in reply.text
    return " ".join(unescape(re.sub("<[^>]*>", " ", reply.text)).split())


def test_two_workers_of_which_one_is_lost_and_a_task_that_fails(cluster, folder):
    cluster.trouble.write_text("the <disk> is on fire")
    with open_app(cluster.url, cluster.redis.url) as app:
        with cluster.in_mid_ingest(folder, "--detach") as ingest:
            succeed(ingest)
            eventually(lambda: re.search(r"Tokenizing: 0 of 40 .* tokenize \d 2 ", page_of(app)))
            assert page_of(app).count(" busy ") == 2
            cluster.workers[0].kill()
            cluster.workers[0].wait()
        eventually(lambda: "tokenize 0 0 1" in page_of(app))
        printed = " ".join(succeed(cluster.start("queues"))[0].split())
        for text in (page_of(app), printed):
            assert "Tokenizing: 35 of 40" in text and "finishes this" not in text
            assert re.search(r" lost tokenize, ?index 0", text) and text.count(" idle ") == 1
            assert "a whole worker was lost" in text and "notes.mid" in text
            assert re.search(r"and 4 more (failed )?\S* ?the <disk> is on fire", text)
        cluster.trouble.unlink()
        cluster.corpus.retry()
        assert "No work is waiting" in page_of(app)


def test_every_stage_on_one_machine_has_a_total(corpus, database, tmp_path, monkeypatch):
    def shown():
        stage = corpus.queues().progress
        line = f"{stage.stage}: {stage.done} of {stage.total}"
        assert line in page_of(app) and line in run(database, "queues").stdout
        return line

    files = write_files(tmp_path / "midi", {f"{n}.mid": tune(n * 2_731) for n in range(3)})
    with monkeypatch.context() as patch:  # so that the files are only copied in
        patch.setattr("corpus.ingest.local.pending_batches", lambda *_, **__: [])
        corpus.ingest(files, jobs=1, index=False)
    with open_app(database) as app:
        process_batch(corpus.database, [1], index=True)
        assert shown() == "Tokenizing: 1 of 3"
        process_batch(corpus.database, [2, 3], index=False)
        lines = []
        while work := outstanding(corpus.database):
            lines.append(shown())
            for unit in work[1][:10]:
                run_unit(corpus.database, work[0].name, unit)
        assert {"Indexing songs: 1 of 3", "Comparing songs: 0 of 3"} < set(lines)
        assert "Finding families and splits: 0 of 1" in lines
        assert re.fullmatch(r"Counting reuse: 1\d of 16", lines[-1])
        assert "No work is waiting" in page_of(app)


def test_files_that_could_not_be_read_are_failures(corpus, database, tmp_path):
    files = {"cut.tar.gz": gzip.compress(tune())[:40], "text.mid": b"no music", "huge.mid": b""}
    with (write_files(tmp_path / "midi", files) / "huge.mid").open("r+b") as huge:
        huge.truncate(MAX_FILE_BYTES + 1)
    summary = corpus.ingest([*(tmp_path / "midi").iterdir()], jobs=1)
    expected = {(path, cause) for cause, paths in summary.rejections.items() for path in paths}
    assert len(expected) == 3
    assert {(failure.subject, failure.cause) for failure in corpus.queues().failures} == expected
