"""`corpus queues`."""

import json
import sys
import time
from dataclasses import asdict, astuple, fields
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from corpus.api import Corpus
from corpus.cli.options import format_option
from corpus.cli.output import print_rows
from corpus.cli.terminal import note
from corpus.errors import CorpusError

if TYPE_CHECKING:
    from corpus.workers.status import QueueStatus

_WATCH_SECONDS = 2


@click.command()
@click.option("--watch", is_flag=True, help="Repeat every two seconds, until Ctrl-C.")
@format_option
@click.pass_obj
def queues(corpus: Corpus, watch: bool, output_format: str) -> None:
    """Show progress and recent failures, and with a broker the queues and the workers.

    It exits with 1 if the broker or the database is down, so it serves as a health check.
    As JSON it prints one object with everything, and as CSV the queues alone.
    """
    status = corpus.queues()
    if status.broker is None:
        note("No broker is set. To see queues and workers, set CORPUS_BROKER to its URL.")
    _print(status, output_format, watch)
    if status.broker_error and not watch:
        raise CorpusError(status.broker_error)
    while watch:
        time.sleep(_WATCH_SECONDS)
        try:
            _print(corpus.queues(), output_format, watch)
        except CorpusError as error:
            note(str(error))


def _print(status: QueueStatus, output_format: str, watch: bool) -> None:
    if output_format == "json":
        click.echo(json.dumps(asdict(status)))
    elif output_format == "csv":
        _print_table("queue", status.queues, "csv")
    elif watch or not status.broker_error:
        if watch and sys.stdout.isatty():
            click.clear()
        click.echo(_headline(status))
        tables = {"queue": status.queues, "worker": status.workers} if status.broker else {}
        for title, records in {**tables, "failure": status.failures}.items():
            click.echo()
            _print_table(title, records, "table")
    if watch and status.broker_error:
        note(status.broker_error)


def _headline(status: QueueStatus) -> str:
    if (stage := status.progress) is None:
        return "No work is waiting."
    done = f"{stage.stage}: {stage.done:,} of {stage.total:,}"
    if not status.is_queued:
        return f"{done}\nIf no command is running, `corpus ingest` finishes this."
    if stage.seconds_left is None:
        return done
    return f"{done}, about {timedelta(seconds=round(stage.seconds_left))} left"


def _print_table(title: str, records: Any, output_format: str) -> None:
    if not records:
        click.echo(f"No {title}s.")
        return
    columns = [title, *(field.name for field in fields(records[0])[1:])]
    rows = ([_cell(value) for value in astuple(record)] for record in records)
    print_rows(columns, rows, output_format)


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return ",".join(value)
    return round(value, 1) if isinstance(value, float) else value
