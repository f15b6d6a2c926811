"""Kernels compiled with the checks that they normally go without."""

import os
import subprocess
import sys
from pathlib import Path

from examples.compose import write_examples

ROOT = Path(__file__).parents[1]
SQUARE = """
import sys, numba
from tests.overflow import trap_overflows

trap_overflows()
print(numba.njit(lambda number: number * number)(int(sys.argv[1])))
"""
LAST_AND_CHOSEN = """
import sys, numpy as np
from corpus.kernel import lean_kernel

print(lean_kernel(lambda row, place: (row[-1], row[place]))(np.arange(5), int(sys.argv[1])))
"""


def run(folder, *arguments):
    settings = {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(folder), "NUMBA_BOUNDSCHECK": "1"}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | settings, capture_output=True, text=True
    )


def test_the_trap_stops_an_overflow_and_nothing_else(tmp_path):
    assert run(tmp_path, "-c", SQUARE, str(2**31)).stdout == f"{2**62}\n"
    assert run(tmp_path, "-c", SQUARE, str(2**32)).returncode < 0


def test_a_negative_index_counts_from_the_end(tmp_path):
    (tmp_path / "look.py").write_text(LAST_AND_CHOSEN)
    assert run(tmp_path, "look.py", "2").stdout == "(4, 2)\n"
    assert run(tmp_path, "look.py", "-2").stdout == "(4, 3)\n"
    assert "IndexError" in run(tmp_path, "look.py", "5").stderr


def test_no_kernel_overflows_or_indexes_out_of_bounds(tmp_path, request):
    has_data = os.environ.get("CORPUS_TEST_DATA")
    songs = request.getfixturevalue("real_files") if has_data else write_examples(tmp_path / "in")
    commands = run(tmp_path, "-m", "tests.overflow", *songs)
    assert commands.returncode == 0, commands.stderr
    assert " 0 rejected" in commands.stdout

    chosen = "random_walks or random_ids or past_the_limits or leaves_valid"
    fuzzing = run(tmp_path, "-m", "pytest", ROOT / "tests/tokenizer/test_decoder.py", "-k", chosen)
    assert fuzzing.returncode == 0, fuzzing.stdout
