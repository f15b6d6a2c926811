"""In a kernel, a computed index never counts from the end. A constant one, like [-1], still does.

Numba otherwise tests every index for its sign, which takes near a tenth of a kernel's time.
With bounds checking on, a negative index raises IndexError.
"""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonRewrites


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignIndexes(FunctionPass):  # type: ignore[misc]
    _name = "corpus_unsigned_indexes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, call in list(state.calltypes.items()):
            is_lookup = isinstance(node, ir.Expr) and node.op == "getitem"
            if (is_lookup or isinstance(node, ir.SetItem)) and isinstance(
                call.args[0], types.Array
            ):
                array, index, *value = call.args
                del state.calltypes[node]  # it refuses to replace an entry
                state.calltypes[node] = call.replace(args=(array, _unsigned(index), *value))
        return True


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple([_unsigned(each) for each in index])
    return types.uintp if isinstance(index, types.Integer) else index


class KernelCompiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_UnsignIndexes, NopythonRewrites)
        pipeline.finalize()
        return [pipeline]
