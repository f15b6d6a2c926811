"""Telling the user why the first run is slow."""

from contextlib import AbstractContextManager

from numba.core import event

from corpus.progress import SILENT, Progress


def compile_notice(progress: Progress) -> AbstractContextManager[object]:
    """Says so, once, if a kernel has to be compiled within it."""
    notice: AbstractContextManager[object]
    notice = event.install_listener("numba:compile", _CompileNotice(progress))
    return notice


class _CompileNotice(event.Listener):  # type: ignore[misc]
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def on_start(self, _: object) -> None:
        self._progress.say("Compiling the tokenizer for this machine. This happens only once.")
        self._progress = SILENT

    def on_end(self, _: object) -> None:
        pass
