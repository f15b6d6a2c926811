"""Compiled loops: the decorators that declare them, and the parts that they share."""

from corpus.kernel.decorators import allocating, compiling_meanwhile, kernel, lean_kernel, subkernel

__all__ = ["allocating", "compiling_meanwhile", "kernel", "lean_kernel", "subkernel"]
