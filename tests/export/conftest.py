import shutil

import pytest

from corpus import Corpus
from tests.corpora import tune, write_files
from tests.export.exports import assign_splits


@pytest.fixture(autouse=True)
def _offline_datasets(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path_factory.getbasetemp() / "huggingface"))


@pytest.fixture(scope="session")
def tunes(tmp_path_factory):
    files = {f"{n}.mid": tune(n * 2_731, tempo=80 + n, drums=n % 3) for n in range(20)}
    return write_files(tmp_path_factory.mktemp("tunes"), files)


@pytest.fixture(scope="session")
def _ingested(tunes, tmp_path_factory):
    location = tmp_path_factory.mktemp("ingested") / "corpus.db"
    with Corpus(location) as corpus:
        corpus.ingest(tunes, jobs=1)
        assign_splits(corpus)
    return location


@pytest.fixture
def small(_ingested, tmp_path):
    """Twenty tunes in ten families: twelve in train, and four in each other split."""
    with Corpus(shutil.copy(_ingested, tmp_path)) as corpus:
        yield corpus


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def lakh(real_data, tmp_path_factory):
    with Corpus(tmp_path_factory.mktemp("lakh") / "corpus.db") as corpus:
        corpus.ingest(sorted((real_data / "lakh").rglob("*.mid"))[::40], jobs=1)
        assign_splits(corpus)
        yield corpus
