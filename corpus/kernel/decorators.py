"""Compiled loops."""

import hashlib
import inspect
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from corpus.kernel.shortcuts import PartCompiler, QuickCache

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[1]
# The only modules whose constants and subkernels a kernel may use from outside its own package.
_SHARED = (*sorted(_ROOT.glob("kernel/*.py")), _ROOT / "limits.py", _ROOT / "score/model.py")
_SETTINGS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_PART = _SETTINGS | {"pipeline_class": PartCompiler}


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Tells the user why a first run is slow. Unless logging is set up, it goes to stderr."""

    has_told = False

    def on_start(self, start: Any) -> None:
        is_ours = start.data["dispatcher"].py_func.__module__.startswith("corpus.")
        if is_ours:
            self.tell()

    def tell(self) -> None:
        if not self.has_told:
            self.has_told = True
            logging.getLogger("corpus").warning("Compiling on first use. Later runs skip this.")

    def on_end(self, _: object) -> None:
        pass


_NOTICE = _CompileNotice()
event.register("numba:compile", _NOTICE)


def kernel(function: Function) -> Function:
    """Compile a function on first use, and keep the machine code on disk."""
    return _compile(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates and returns no array, so it need not count references to any.

    That counting otherwise dominates small functions that take a tuple of arrays.
    """
    return _compile(function, _nrt=False)


def subkernel(function: Function) -> Function:
    """A lean kernel that only other kernels call. It is the quickest kind to compile."""
    return cast(Function, register_jitable(_nrt=False, forceinline=True, **_PART)(function))


def allocating(function: Function) -> Function:
    """A part of a kernel that allocates arrays. It leaves the loops over them to subkernels.

    Joining such parts in one kernel spares a song some hundred calls to NumPy.
    """
    return cast(Function, register_jitable(**_PART)(function))


def _compile(function: Function, **options: bool) -> Function:
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder(Path(inspect.getfile(function)).parent))
    try:
        jit = numba.njit(nogil=True, **_SETTINGS, **options)
        dispatcher: Any = jit(function)
        dispatcher._cache = QuickCache(function)
        return cast(Function, dispatcher)
    finally:
        numba.config.CACHE_DIR = users_folder


@contextmanager
def compiling_meanwhile(slow_kernel: Any, warm_up: Callable[[], None]) -> Iterator[None]:
    """If a kernel has no machine code yet, another process runs its `warm_up` beside the block."""
    if slow_kernel.signatures or any(
        Path(slow_kernel.stats.cache_path).glob(f"*.{slow_kernel.__name__}-*.nbi")
    ):
        yield
        return
    _NOTICE.tell()
    code = f"import gc, {warm_up.__module__} as m; gc.disable(); m.{warm_up.__name__}()"
    # It only fills the cache. Should it fail, the kernel is compiled here and shows the error.
    with subprocess.Popen([sys.executable, "-P", "-c", code], stderr=subprocess.DEVNULL) as helper:
        try:
            yield
            helper.wait()
        finally:
            helper.kill()


@cache
def cache_folder(package: Path) -> Path:
    """Where a package's machine code is kept.

    Numba notices a change to a kernel's own file only, so the name covers all that it can call.
    """
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for source in [*_SHARED, *sorted(package.glob("*.py"))]:
        digest.update(source.read_bytes())
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache / "corpus")
    return root / f"{package.name}-{digest.hexdigest()[:16]}"
