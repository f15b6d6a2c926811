import pytest

from corpus import Corpus
from tests.corpora import tune, write_files
from tests.workers.cluster import Cluster, indexed_content


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Forty files: songs in two versions, one marked for `launch.py`, and one that is not MIDI."""
    files = {
        f"Band {n}/Song {n}.{version}.mid": tune(
            n * 7_919, meter=(3 + n % 3, 4), tempo=90 + version
        )
        for n in range(19)
        for version in (1, 2)
    }
    files |= {"Band 1/marked.mid": tune(5, name="Marked"), "Band 2/notes.mid": b"no music"}
    return write_files(tmp_path_factory.mktemp("midi"), files)


@pytest.fixture(scope="session")
def local(folder, tmp_path_factory):
    """What an undisturbed ingest into SQLite stores."""
    with Corpus(tmp_path_factory.mktemp("local") / "corpus.db") as corpus:
        assert corpus.ingest(folder, jobs=1).song_count == 39
        return indexed_content(corpus)


@pytest.fixture(scope="session")
def _shared_cluster(postgres, tmp_path_factory, local):
    cluster = Cluster(postgres, tmp_path_factory.mktemp("cluster"))
    cluster.redis.start()
    yield cluster
    cluster.close()
    cluster.redis.stop()


@pytest.fixture
def services(_shared_cluster):
    """An empty corpus and a broker, with any number of workers."""
    _shared_cluster.empty()
    return _shared_cluster


@pytest.fixture
def cluster(services):
    """The same with two workers, of one process each."""
    services.have_workers(2)
    return services
