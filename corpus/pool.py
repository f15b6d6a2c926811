"""Forked workers. Unlike the standard pools, this one says which task a dead worker held."""

import gc
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NamedTuple, NoReturn, Self

from threadpoolctl import threadpool_limits

from corpus.cores import core_count
from corpus.errors import CorpusError

LIFELINE = "corpus-lifeline"  # the name of a thread that only waits, and so holds no lock
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


class Death(NamedTuple):
    """Stands for the result of a task whose worker died."""

    cause: str

    @classmethod
    def of(cls, exit_code: int) -> Self:
        return cls(str(signal.strsignal(-exit_code)) if exit_code < 0 else f"exit code {exit_code}")


class _Worker(NamedTuple):
    pid: int
    lifeline: Connection


class Pool[Task, Result]:
    """Workers are forked as tasks need them, so the function may be any closure.

    They die with the pool or with this process. An exception in one is raised here.
    No other thread may be running: see `fresh_process`.
    """

    def __init__(self, function: Callable[[Task], Result], jobs: int | None = None) -> None:
        self._function = function
        self.jobs = jobs or core_count()
        self._workers: dict[Connection, _Worker] = {}
        self._tasks: dict[Connection, Task] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers.values():
            _kill(worker)  # all first, as each takes a while to go
        for pipe in list(self._workers):
            self._stop(pipe)

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    @property
    def has_room(self) -> bool:
        return len(self._tasks) < self.jobs

    def submit(self, task: Task) -> None:
        pipe = next((p for p in self._workers if p not in self._tasks), None) or self._fork()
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
        except EOFError, OSError:
            return Death.of(self._stop(pipe))
        if isinstance(result, BaseException):
            raise result
        return result

    def _fork(self) -> Connection:
        """Not through multiprocessing, whose own workers may not have any."""
        (ours, theirs), (watched, held) = Pipe(), Pipe(duplex=False)
        # Ctrl-C reaches the whole process group. The worker keeps it blocked and leaves it to us.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, *_STOP_SIGNALS])
        try:
            if (pid := os.fork()) == 0:
                _serve(self._function, theirs, watched, held)
            self._workers[ours] = _Worker(pid, held)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()
        watched.close()
        return ours

    def _stop(self, pipe: Connection) -> int:
        worker = self._workers.pop(pipe)
        _kill(worker)
        pipe.close()
        worker.lifeline.close()
        try:
            return os.waitstatus_to_exitcode(os.waitpid(worker.pid, 0)[1])
        except ChildProcessError:  # the program that we are part of reaps all children
            return 1


def parallel_map[Task, Result](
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


def survived[Result](result: Result | Death) -> Result:
    if isinstance(result, Death):
        raise CorpusError(
            f"a worker process died ({result.cause}); "
            "run the command again, with more memory or fewer --jobs"
        )
    return result


def die_with(lifeline: Connection) -> None:
    """End this process once the other end is closed, as it is when its holder dies."""

    def watch() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=watch, name=LIFELINE, daemon=True).start()


def with_traceback(error: Exception) -> Exception:
    """For another process, since pickling drops it."""
    error.add_note(f"In a worker:\n{''.join(traceback.format_exception(error))}")
    return error


def _kill(worker: _Worker) -> None:
    with suppress(ProcessLookupError):
        os.kill(worker.pid, signal.SIGKILL)


def _serve(
    function: Callable[[Any], object], pipe: Connection, watched: Connection, held: Connection
) -> NoReturn:
    try:
        gc.freeze()  # a collection would copy every page that is shared with the parent
        for number in _STOP_SIGNALS:
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        threadpool_limits(1)  # or each worker starts a thread for every core, and all spin
        held.close()
        die_with(watched)
        while True:
            outcome = _outcome(function, pipe.recv())
            try:
                pipe.send(outcome)
            except Exception as error:  # it does not pickle
                pipe.send(with_traceback(error))
    finally:
        os._exit(1)  # never into the parent's code


def _outcome(function: Callable[[Any], object], task: object) -> object:
    try:
        return function(task)
    except MemoryError:
        return Death("out of memory")
    except Exception as error:
        return with_traceback(error)
