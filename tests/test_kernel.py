import os
import subprocess
import sys

SLOW = """
import numpy as np
from corpus.kernel import kernel

@kernel
def slow(number):
    return number + len(np.empty(1))

def warm_up():
    slow(0)
"""

USE = """
import sys
from corpus.kernel import compiling_meanwhile
from slow import slow, warm_up

with compiling_meanwhile(slow, warm_up):
    pass
print(slow(1), len(slow.stats.cache_hits), "numba.np.arrayobj" in sys.modules)
"""


def test_a_first_run_compiles_elsewhere_and_says_so_and_loading_needs_no_compiler(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    places = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", USE], env=os.environ | places, capture_output=True, text=True
        )
        for _ in range(2)
    )
    assert first.stdout == second.stdout == "2 1 False\n"
    assert (first.stderr.count("Compiling"), second.stderr) == (1, "")
