"""Compiled loops."""

import inspect
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import register_jitable

from corpus.kernel.cache import announce_compiling, cache_folder

_NEWEST_TRIED_NUMBA = (0, 68)
_SETTING_LOCK = threading.Lock()


def _shortcuts() -> Any:
    """None where Numba's internals differ, or may. Stock Numba gives the same results, later."""
    if numba.version_info.short <= _NEWEST_TRIED_NUMBA:
        with suppress(ImportError):
            from corpus.kernel import shortcuts

            if shortcuts.fit():
                return shortcuts
    return None


_SHORTCUTS = _shortcuts()
_SETTINGS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_PART = _SETTINGS | ({"pipeline_class": _SHORTCUTS.PartCompiler} if _SHORTCUTS else {})


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on first use, and keep the machine code on disk."""
    return _compile(function)


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that allocates and returns no array, so it need not count references to any.

    That counting otherwise dominates small functions that take a tuple of arrays.
    """
    return _compile(function, _nrt=False)


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A lean kernel that only other kernels call. It is the quickest kind to compile."""
    return cast(Function, register_jitable(_nrt=False, forceinline=True, **_PART)(function))


def allocating[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel that allocates arrays. It leaves the loops over them to subkernels.

    Joining such parts in one kernel spares a song some hundred calls to NumPy.
    """
    return cast(Function, register_jitable(**_PART)(function))


def _compile[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    dispatcher: Any = numba.njit(nogil=True, **_SETTINGS, **options)(function)
    if folder := cache_folder(Path(inspect.getfile(function)).parent):
        with _caching_in(folder):
            if _SHORTCUTS:
                dispatcher._cache = _SHORTCUTS.QuickCache(function)
            else:
                dispatcher.enable_caching()
    return cast(Function, dispatcher)


@contextmanager
def _caching_in(folder: Path) -> Iterator[None]:
    """Numba takes the folder from a global setting, and other threads may be importing kernels."""
    with _SETTING_LOCK:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            yield
        finally:
            numba.config.CACHE_DIR = users_folder


@contextmanager
def compiling_meanwhile(slow_kernel: Any, warm_up: Callable[[], None]) -> Iterator[None]:
    """If a kernel has no machine code yet, another process runs its `warm_up` beside the block."""
    folder, index = slow_kernel.stats.cache_path, f"*.{slow_kernel.__name__}-*.nbi"
    if slow_kernel.signatures or not folder or any(Path(folder).glob(index)):
        yield
        return
    announce_compiling()
    code = f"import gc, {warm_up.__module__} as m; gc.disable(); m.{warm_up.__name__}()"
    # It only fills the cache. Should it fail, the kernel is compiled here and shows the error.
    with subprocess.Popen([sys.executable, "-P", "-c", code], stderr=subprocess.DEVNULL) as helper:
        try:
            yield
            helper.wait()
        finally:
            helper.kill()
