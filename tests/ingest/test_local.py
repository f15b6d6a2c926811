"""How an ingest on one machine shares out its work, and what it leaves on disk."""

from itertools import pairwise

import pytest

from corpus import Corpus
from corpus.ingest.discover import discover
from corpus.ingest.local import tokenize_pending
from corpus.ingest.register import register
from corpus.progress import Progress
from tests.corpora import tune, write_files


class Counts(Progress):
    def __init__(self):
        self.done = [0]

    def update(self, stage, done, total):
        self.done.append(done)


@pytest.mark.parametrize(("jobs", "sizes"), [(1, [150]), (2, [32, 33, 35, 50])])
def test_the_last_batch_is_shared_out(tmp_path, jobs, sizes):
    folder = write_files(tmp_path / "midi", {f"{n}.mid": tune(name=str(n)) for n in range(150)})
    counts = Counts()
    with Corpus(tmp_path / "corpus.db") as corpus:
        corpus.migrate()
        register(corpus.database, discover([folder]))
        tokenize_pending(corpus.database, jobs, counts)
        assert corpus.song_ids() == list(range(1, 151))
    assert sorted(after - before for before, after in pairwise(counts.done)) == sizes


@pytest.mark.parametrize("index", [False, True])
def test_the_database_is_one_file_afterwards(tmp_path, index):
    folder = write_files(tmp_path / "midi", {"song.mid": tune()})
    with Corpus(tmp_path / "corpus.db") as corpus:
        corpus.ingest(folder, index=index)
    assert [file.name for file in tmp_path.glob("corpus.db*")] == ["corpus.db"]
