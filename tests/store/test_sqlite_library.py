import subprocess
import sys
from importlib.util import find_spec

import pytest

# SQLite counts its memory under a mutex, so a count of 0 shows that the settings took hold.
RUN = """
import ctypes, sys
from corpus.cli.main import main

main(sys.argv[1:], standalone_mode=False)
import _sqlite3

connection = _sqlite3.connect(":memory:")
print(ctypes.CDLL(_sqlite3.__file__).sqlite3_memory_used() > 0)
"""


@pytest.mark.skipif(not find_spec("_sqlite3").has_location, reason="SQLite is built into Python")
@pytest.mark.parametrize(("command", "kept"), [("ingest", "False"), ("migrate", "True")])
def test_only_bulk_writers_drop_the_mutexes(tmp_path, command, kept):
    arguments = [sys.executable, "-c", RUN, "--db", tmp_path / "corpus.db", command]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert result.stdout.splitlines()[-1] == kept
