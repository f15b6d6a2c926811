import sys
from importlib import import_module

import pytest

from corpus import Corpus
from tests.export.exports import assign_splits


@pytest.fixture(autouse=True)
def _needs_torch(torch):
    pass


@pytest.fixture(scope="session")
def songs(torch, real_data, tmp_path_factory):
    files = sorted((real_data / "chorales").glob("03*.mid"))[:30]
    files += sorted((real_data / "lakh").rglob("*.mid"))[::300]
    with Corpus(tmp_path_factory.mktemp("songs") / "corpus.db") as corpus:
        corpus.ingest(files, jobs=1)
        assign_splits(corpus)
        yield corpus


@pytest.fixture
def cook(monkeypatch, capsys, tmp_path):
    """Run a recipe on the export in tmp_path, and give the rows of its table by name."""

    def cook(name, *arguments):
        words = [name, tmp_path / "export", "--out", tmp_path, *arguments]
        monkeypatch.setattr(sys, "argv", list(map(str, words)))
        import_module(f"recipes.{name}").main()
        lines = capsys.readouterr().out.splitlines()
        header, *rows = (line.strip("|").split("|") for line in lines if line.startswith("| "))
        header = [cell.strip() for cell in header[1:]]
        cells = {row[0].strip(): [float(cell.split()[0]) for cell in row[1:]] for row in rows}
        return {name: dict(zip(header, row, strict=True)) for name, row in cells.items()}

    return cook
