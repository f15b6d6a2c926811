import os
import subprocess
import sys

import pytest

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


PARTS = """
import numpy as np
from corpus.kernel import kernel
from corpus.kernel.arrays import stable_order

@kernel
def first(keys):
    return stable_order(keys)[0]

print(first(np.array([3, 1, 2])), type(first._cache).__name__)
"""

JITCLASS = """
import numba
from slow import slow

slow(0)

@numba.experimental.jitclass
class Own:
    number: int

    def __init__(self):
        self.number = 7

print(Own().number, repr(numba.config.CACHE_DIR))
"""


def run(folder, code, **settings):
    (folder / "slow.py").write_text(SLOW)
    (folder / "script.py").write_text(code)
    usual = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    settings = usual | {"XDG_CACHE_HOME": str(folder / "cache")} | settings
    done = subprocess.run(
        [sys.executable, folder / "script.py"], env=settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_numba_with_other_internals_is_used_as_it_comes(tmp_path):
    change = "import numba.core.caching\ndel numba.core.caching.CompileResultCacheImpl\n"
    assert run(tmp_path, change + PARTS) == "1 FunctionCache\n"
    assert list((tmp_path / "cache/corpus").rglob("*.nbi"))


def test_the_users_own_numba_code_is_left_alone(tmp_path):
    assert run(tmp_path, JITCLASS) == "7 ''\n"


@pytest.mark.parametrize(("mode", "is_used"), [(0o700, True), (0o777, False)])
def test_without_a_home_only_a_private_temporary_folder_is_used(tmp_path, mode, is_used):
    temporary = tmp_path / f"corpus-{os.getuid()}"
    temporary.mkdir()
    temporary.chmod(mode)
    (tmp_path / "cache").write_text("no folder can be made here")
    assert run(tmp_path, USE, TMPDIR=str(tmp_path)).startswith("2 ")
    assert any(tmp_path.rglob("*.nbi")) == any(temporary.rglob("*.nbi")) == is_used
