"""Forked workers. Unlike the standard pools, this one says which task a dead worker held."""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from corpus.errors import CorpusError

Task = TypeVar("Task")
Result = TypeVar("Result")

_LARGEST_HEAP_BLOCK = 31 * 2**20
_HEAP_BLOCKS = 6


class Death(NamedTuple):
    """Stands for the result of a task whose worker died."""

    cause: str


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool(Generic[Task, Result]):
    """Workers are forked as tasks need them, so the function may be any closure.

    They die with the pool or with this process. An exception in one is raised here.
    """

    def __init__(self, function: Callable[[Task], Result], jobs: int | None = None) -> None:
        self._function = function
        self.jobs = jobs or core_count()
        self._processes: dict[Connection, BaseProcess] = {}
        self._tasks: dict[Connection, Task] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes.values():
            process.kill()  # all first, as each takes a while to go
        for pipe in list(self._processes):
            self._stop(pipe)

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    @property
    def has_room(self) -> bool:
        return len(self._tasks) < self.jobs

    def submit(self, task: Task) -> None:
        pipe = next((p for p in self._processes if p not in self._tasks), None) or self._fork()
        self._tasks[pipe] = task
        with suppress(ConnectionError):  # `collect` reports the death
            pipe.send(task)

    def collect(self, timeout: float | None = None) -> list[tuple[Task, Result | Death]]:
        """Wait for a task to end, and return all that have."""
        ready: list[Any] = wait(list(self._tasks), timeout)
        return [(self._tasks.pop(pipe), self._receive(pipe)) for pipe in ready]

    def _receive(self, pipe: Connection) -> Result | Death:
        try:
            result: Result = pipe.recv()
        except (EOFError, OSError):
            code = self._stop(pipe)
            return Death(str(signal.strsignal(-code)) if code < 0 else f"exit code {code}")
        if isinstance(result, BaseException):
            raise result
        return result

    def _fork(self) -> Connection:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._function, theirs), daemon=True)
        # Ctrl-C reaches the whole process group. The worker keeps it blocked and leaves it to us.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            process.start()
            self._processes[ours] = process
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()
        return ours

    def _stop(self, pipe: Connection) -> int:
        process = self._processes.pop(pipe)
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode or 0


def parallel_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    jobs: int | None = None,
    in_order: bool = True,
) -> Iterator[Result]:
    """The results, in the tasks' order or as they come. Warm any kernels first, for the workers."""
    jobs = jobs or core_count()
    waiting = enumerate(tasks)
    done: dict[int, Result] = {}
    turn = 0
    with Pool[tuple[int, Task], Result](lambda pair: function(pair[1]), jobs) as pool:
        while True:
            while pool.has_room and len(done) < 2 * jobs and (pair := next(waiting, None)):
                pool.submit(pair)
            if turn in done:
                yield done.pop(turn)
                turn += 1
            elif pool.busy:
                for (place, _), result in pool.collect():
                    done[place if in_order else turn + len(done)] = survived(result)
            else:
                return


def survived(result: Result | Death) -> Result:
    if isinstance(result, Death):
        raise CorpusError(f"a worker process died ({result.cause}); run the command again")
    return result


def _serve(function: Callable[[Any], object], pipe: Connection) -> None:
    gc.freeze()  # a collection would copy every page that is shared with the parent
    _top_of_heap = _roomy_heap()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    while True:
        task = pipe.recv()
        try:
            result = function(task)
        except MemoryError:
            result = Death("out of memory")
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            result = error
        pipe.send(result)


def _roomy_heap() -> object:
    """Give tasks a heap of huge pages, which lasts as long as the result is held.

    Once glibc has freed a block this large, it takes such blocks from the heap, and NumPy asks
    for huge pages under them. Untouched, they cost no memory.
    """
    bytes(_LARGEST_HEAP_BLOCK)
    blocks = [np.empty(_LARGEST_HEAP_BLOCK - 2**20, np.uint8) for _ in range(_HEAP_BLOCKS)]
    return blocks[-1]


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
