"""Forking on behalf of a program that has threads.

A forked worker inherits the locks that other threads hold, such as SQLite's, and waits for them
forever. So a method that forks is then run in a new Python, which has no other thread.
"""

import io
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, MappingView
from contextlib import suppress
from functools import wraps
from typing import Any, cast

from corpus.errors import CorpusError
from corpus.inputs import midi_bytes
from corpus.progress import Progress

# It finds modules where we do, and takes the module that we have for sqlite3.
_START = """
import importlib, sys
sqlite, channel, lifeline, *sys.path[:] = sys.argv[1:]
sys.modules["sqlite3"] = importlib.import_module(sqlite)
importlib.import_module("corpus.fresh_process").serve(int(channel), int(lifeline))
"""


def forks[Method: Callable[..., Any]](method: Method) -> Method:
    """For each method of `Corpus` that may start workers. Its arguments and result must pickle."""

    @wraps(method)
    def guarded(corpus: Any, *arguments: Any, **options: Any) -> Any:
        if _can_fork():
            return method(corpus, *arguments, **options)
        return _call_elsewhere((guarded, corpus._twin(), arguments, options), corpus.progress)

    return cast(Method, guarded)


def _can_fork() -> bool:
    from corpus.pool import LIFELINE

    return sum(thread.name != LIFELINE for thread in threading.enumerate()) == 1


def _call_elsewhere(call: object, progress: Progress) -> Any:
    import subprocess
    from multiprocessing.connection import Pipe

    from corpus.pool import Death, survived

    request = io.BytesIO()
    _Pickler(request).dump(call)
    (ours, theirs), (watched, held) = Pipe(), Pipe(duplex=False)
    passed = [theirs.fileno(), watched.fileno()]
    sqlite = getattr(sys.modules.get("sqlite3"), "__name__", "sqlite3")
    command = [sys.executable, "-P", "-c", _START, sqlite, *map(str, [*passed, *sys.path])]
    with ours, held:
        with theirs, watched:
            # In a session of its own it hears of Ctrl-C once, from us, and can tidy up.
            child = subprocess.Popen(command, pass_fds=passed, start_new_session=True)
        try:
            ours.send_bytes(request.getvalue())
            while (message := ours.recv())[0] in ("say", "update"):
                getattr(progress, message[0])(*message[1:])
        except EOFError, ConnectionError:
            return survived(Death.of(child.wait()))
        except BaseException:
            child.send_signal(signal.SIGINT)
            raise
        finally:
            ours.close()
            child.wait()
    kind, outcome = message
    if kind == "raise":
        raise outcome
    return outcome


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Paths and songs may come as anything that can be iterated, such as `Path.glob`."""
        if isinstance(value, io.IOBase):  # which can be iterated too, but is one MIDI file
            return bytes, (midi_bytes(value),)
        if isinstance(value, Iterator | MappingView):
            return list, (list(cast(Any, value)),)
        if isinstance(value, os.PathLike):
            return str, (os.fspath(value),)
        return NotImplemented


class _Relay(Progress):
    def __init__(self, send: Callable[[object], None]) -> None:
        self._send = send

    def say(self, message: str) -> None:
        self._send(("say", message))

    def update(self, stage: str, done: int, total: int) -> None:
        self._send(("update", stage, done, total))


def serve(channel: int, lifeline: int) -> None:
    """The new process's whole life."""
    from multiprocessing.connection import Connection

    from corpus.pool import die_with, with_traceback

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    die_with(Connection(lifeline))
    with suppress(KeyboardInterrupt, ConnectionError, EOFError), Connection(channel) as pipe:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            method, corpus, arguments, options = pipe.recv()
            corpus.progress = _Relay(pipe.send)
            with corpus:
                outcome = "return", method(corpus, *arguments, **options)
        except Exception as error:
            outcome = "raise", error if isinstance(error, CorpusError) else with_traceback(error)
        pipe.send(outcome)
