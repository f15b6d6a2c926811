"""No file is blamed for the machine's trouble, and no stored song is lost to it."""

import os
import resource
import signal

import psutil
import pytest

from corpus import CorpusError, pipeline, pool
from tests.corpora import content, query, start, tune, write_files

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="only Linux limits the address space")


@pytest.fixture
def few(tmp_path):
    return write_files(tmp_path / "few", {f"{n}.mid": tune(n) for n in range(5)})


def starve_workers(patch, ending):
    """Reading one of the files takes more than a worker is allowed."""
    read, large, die_with = pipeline.read_midi, tune(2), pool.die_with

    def limit(lifeline):
        die_with(lifeline)
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**25, -1))

    def read_greedily(data, **options):
        try:
            bytes(2**27 if data == large else 0)
        except MemoryError as error:
            ending(error)
        return read(data, **options)

    patch.setattr(pool, "die_with", limit)
    patch.setattr(pipeline, "read_midi", read_greedily)


def as_it_is(error):
    raise error


def in_disguise(error):
    raise ImportError("failed to map segment from shared object")


def killed(error):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("ending", [as_it_is, in_disguise, killed])
def test_workers_without_memory_reject_and_delete_nothing(corpus, few, monkeypatch, ending):
    corpus.ingest(few)
    before = content(corpus)
    with monkeypatch.context() as patch:
        starve_workers(patch, ending)
        for _ in range(2):
            with pytest.raises(CorpusError, match="too little memory"):
                corpus.retokenize([])
    assert corpus.song_ids() == [1, 2, 3, 4, 5]
    assert corpus.retokenize("all").rejected == 0
    assert content(corpus) == before


def test_a_command_that_cannot_even_load_says_so_in_a_line(tmp_path, few):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (250 * 2**20, -1))

    with start(tmp_path / "corpus.db", "ingest", few, preexec_fn=limit) as process:
        [line] = process.communicate()[1].splitlines()
    assert "too little memory" in line
    assert process.returncode == 1


@pytest.mark.parametrize("ending", [killed, in_disguise])
def test_a_song_whose_redo_fails_is_kept_with_its_split(corpus, few, monkeypatch, ending):
    corpus.ingest(few)
    stored = "SELECT split, zstd FROM songs JOIN tokens ON song_id = id WHERE id = 3"
    before, read, harmful = query(corpus, stored), pipeline.read_midi, tune(2)
    monkeypatch.setattr(
        pipeline, "read_midi", lambda d, **o: ending(d) if d == harmful else read(d, **o)
    )
    assert corpus.retokenize([]).rejected == 1
    assert query(corpus, stored) == before
    assert corpus.song_ids() == [1, 2, 4, 5]
    assert corpus.verify() == (4, [])
