"""The list of packages is kept by hand, so a built wheel is held against the source."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from examples.compose import write_examples

ROOT = Path(__file__).parents[1]
INSTALLED_AS = {"corpus": "corpus"} | {n: f"corpus/{n}" for n in ("cli", "migrations", "workers")}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the wheel unpacked, as an installer would leave it."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name in INSTALLED_AS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        wheel.extractall(site)
    return site


def files_in(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in paths if path.is_file()}


def test_it_holds_every_source_file_under_one_package(site):
    expected = {
        Path(to, file) for name, to in INSTALLED_AS.items() for file in files_in(ROOT / name)
    }
    assert {file for file in files_in(site) if ".dist-info" not in file.parts[0]} == expected


def test_it_works_outside_the_checkout(site, tmp_path):
    write_examples(tmp_path / "songs")
    program = f"""if True:
        import corpus, corpus.cli.main
        assert corpus.cli.main.__file__.startswith({str(site)!r})
        with corpus.Corpus() as songs:
            songs.ingest("songs")
            songs.export(split="train")
            print(*next(iter(songs.sql("SELECT count(*) FROM songs").values)))"""
    environment = os.environ | {"PYTHONPATH": str(site)}
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment)
    assert output == b"7\n"
    assert any((tmp_path / "export" / "train").glob("*.parquet"))
