"""Messages and progress bars, on standard error."""

import sys
import time
from typing import TYPE_CHECKING, Self

import click

from corpus.printable import printable
from corpus.progress import Progress

if TYPE_CHECKING:
    import rich.progress

_SECONDS_PER_FRAME = 0.1
_SECONDS_PER_LOG_LINE = 10


def note(message: str) -> None:
    click.echo(printable(message), err=True)


class TerminalProgress(Progress):
    """A bar on a terminal, and otherwise a line now and then. It runs no thread, as jobs fork."""

    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._stage = ""
        self._shown_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def say(self, message: str) -> None:
        self._clear()
        note(message)

    def update(self, stage: str, done: int, total: int) -> None:
        now, is_terminal = time.monotonic(), sys.stderr.isatty()
        if stage != self._stage or done >= total:
            self._clear()
            self._stage, self._shown_at = stage, now
        elif now - self._shown_at > (_SECONDS_PER_FRAME if is_terminal else _SECONDS_PER_LOG_LINE):
            self._shown_at = now
            if is_terminal:
                self._draw(stage, done, total)
            else:
                note(f"{stage}: {done:,} of {total:,}")

    def _draw(self, stage: str, done: int, total: int) -> None:
        if self._bar is None:
            self._bar = _new_bar()
            self._bar.add_task(stage, completed=done, total=total, rate="")
            self._bar.start()
        task = self._bar.tasks[0]
        task.total = total  # set through `update`, a new total would reset the rate
        rate = f"{task.speed:,.0f}/s" if task.speed else ""
        self._bar.update(task.id, completed=done, rate=rate, refresh=True)

    def _clear(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def _new_bar() -> rich.progress.Progress:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        "{task.completed:,}/{task.total:,}",
        "{task.fields[rate]}",
        progress.TimeRemainingColumn(compact=True),
        "left",
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
