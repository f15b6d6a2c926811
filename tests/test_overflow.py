import os
import subprocess
import sys
from pathlib import Path

SQUARE = """
import sys, numba
from tests.overflow import trap_overflows

trap_overflows()
print(numba.njit(lambda number: number * number)(int(sys.argv[1])))
"""


def run(folder, *arguments):
    places = {"PYTHONPATH": str(Path(__file__).parents[1]), "NUMBA_CACHE_DIR": str(folder)}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | places, capture_output=True, text=True
    )


def test_the_trap_stops_an_overflow_and_nothing_else(tmp_path):
    assert run(tmp_path, "-c", SQUARE, str(2**31)).stdout == f"{2**62}\n"
    assert run(tmp_path, "-c", SQUARE, str(2**32)).returncode < 0


def test_no_kernel_overflows_a_signed_number(tmp_path, real_files):
    result = run(tmp_path, "-m", "tests.overflow", *real_files)
    assert result.returncode == 0, result.stderr
    assert "crashed" not in result.stdout
