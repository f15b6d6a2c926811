"""Run commands with kernels that stop at a signed overflow: `python -m tests.overflow PATH...`.

Numba tells LLVM that none happens, so a hash that leans on one changes with the optimizer.
It needs an empty NUMBA_CACHE_DIR, and writes into the current folder.
"""

import sys

from llvmlite import ir


def trap_overflows():
    for name in ("add", "sub", "mul"):
        setattr(ir.IRBuilder, name, _trapping(name))


def _trapping(name):
    unchecked = getattr(ir.IRBuilder, name)

    def operate(builder, left, right, *arguments, **options):
        if "nsw" not in options.get("flags", ()):
            return unchecked(builder, left, right, *arguments, **options)
        result = getattr(builder, f"s{name}_with_overflow")(left, right)
        builder.call(_trap_if(builder.module), [builder.extract_value(result, 1)])
        return builder.extract_value(result, 0)

    return operate


def _trap_if(module):
    """A function of its own, since Numba does not expect arithmetic to branch."""
    if "trap_if" not in module.globals:
        function = ir.Function(module, ir.FunctionType(ir.VoidType(), [ir.IntType(1)]), "trap_if")
        function.linkage = "internal"
        builder = ir.IRBuilder(function.append_basic_block())
        with builder.if_then(function.args[0]):
            procedure = ir.FunctionType(ir.VoidType(), [])
            builder.call(module.declare_intrinsic("llvm.trap", fnty=procedure), [])
        builder.ret_void()
    return module.globals["trap_if"]


def main(paths):
    from corpus.cli.main import main as run
    from corpus.tokenizer import encoder

    encoder.warm_up()  # or another process would compile it, without the traps
    for command in (
        ["ingest", *paths],
        ["verify", "--expression"],
        ["search", "--song", "1"],
        ["export", "--context", "512", "--expression"],
        ["evaluate", paths[0]],
    ):
        assert not run(command, standalone_mode=False)


if __name__ == "__main__":
    trap_overflows()
    main(sys.argv[1:])
