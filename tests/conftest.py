import os
import signal
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from corpus import Corpus
from tests.postgres import PostgresServer

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the tests already run on every core
# A shell's background jobs ignore Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds the real collections: lakh, chorales, genres, awkward, conformance."""
    folder = os.environ.get("CORPUS_TEST_DATA")
    if not folder:
        pytest.skip("CORPUS_TEST_DATA does not name a folder of real MIDI collections")
    return Path(folder)


@pytest.fixture(autouse=True, scope="session")
def _no_services_of_the_developer():
    for name in ("CORPUS_DB", "CORPUS_BROKER"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def torch():
    if not find_spec("torch"):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("PyTorch is not installed; recipes and fitting need `pip install -e '.[recipes]'`")
    module = import_module("torch")
    module.set_num_threads(1)
    return module


@pytest.fixture(autouse=True, scope="session")
def _workers_forked_from_here():
    """So that they inherit a test's patches, whatever idle threads earlier tests have left."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("corpus.fresh_process._can_fork", lambda: True)
        yield


@pytest.fixture(scope="session")
def postgres():
    server = PostgresServer()
    server.start()
    yield server
    server.remove()


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request, tmp_path_factory):
    """Makes locations of empty databases. A test runs once on each kind."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database
    return lambda: str(tmp_path_factory.mktemp("database") / "corpus.db")


@pytest.fixture
def database(new_database):
    """The location of an empty database, as --db takes it."""
    return new_database()


@pytest.fixture
def corpus(database):
    """A Corpus with nothing ingested yet."""
    with Corpus(database) as opened:
        yield opened


@pytest.fixture(scope="session")
def real_files(real_data):
    """Some forty pop songs, in runs of neighbours, so that several have other versions."""
    files = sorted((real_data / "lakh").rglob("*.mid"))
    return [file for start in range(0, len(files), len(files) // 8) for file in files[start:][:5]]


@pytest.fixture(scope="session")
def indexed(new_database, real_files):
    """A Corpus of `real_files`, which tests only read."""
    with Corpus(new_database()) as opened:
        opened.ingest(real_files)
        yield opened
