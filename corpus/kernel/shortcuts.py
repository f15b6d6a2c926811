"""Work that Numba can skip. These use its internals, and `decorators` can do without them."""

from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys

from corpus.kernel.cache import announce_compiling


def fit() -> bool:
    """Whether Numba has all that is called or replaced here."""
    needed = {
        CompileResultCacheImpl: ["reduce"],
        FunctionCache: ["_impl_class", "load_overload", "_load_overload"],
        Compiler: ["compile_extra"],
        JITCodeLibrary: ["_optimize_final_module", "_finalize_final_module"],
        rtsys: ["initialize"],
    }
    return all(hasattr(owner, name) for owner, names in needed.items() for name in names)


class _LeanEntries(CompileResultCacheImpl):  # type: ignore[misc]
    def reduce(self, result: Any) -> tuple[Any, ...]:
        """Each environment imports its module when loaded, but only its constants are ever read."""
        *rest, environments = super().reduce(result)
        return *rest, tuple(each for each in environments if each.consts)


class QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's own imports its whole compiler first, which takes longer than most commands."""

    _impl_class = _LeanEntries

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        loaded = self._load_overload(sig, target_context)
        if loaded is None:
            announce_compiling()
        return loaded


class PartCompiler(Compiler):  # type: ignore[misc]
    """For a function that only kernels call. Each optimizes and assembles its own copy of it.

    Numba would also do both for the function alone, which doubles the time to compile.
    """

    def compile_extra(self, func: Any) -> Any:
        context = self.state.targetctx
        self.state.flags.no_compile = True
        self.state.library = _LinkedOnly(context.codegen(), func.__qualname__)
        result = super().compile_extra(func)
        handle = object().__sizeof__  # Numba tells functions apart by a built-in, never called here
        context.insert_user_function(handle, result.fndesc, [result.library])
        return result._replace(entry_point=handle)


class _LinkedOnly(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
