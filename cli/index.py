"""`corpus index`."""

from collections.abc import Mapping

import click

from corpus.api import Corpus
from corpus.cli.options import detach_option, jobs_option

DETACHED = "The workers have the rest; `corpus queues --watch` follows them."


@click.command()
@jobs_option
@detach_option
@click.pass_obj
def index(corpus: Corpus, jobs: int | None, detach: bool) -> None:
    """Bring reuse counts, statistics, families and splits up to date.

    An ingest does this itself, unless it is given --no-index. Only what has changed is
    worked on, and an interrupted run continues where it stopped.
    """
    tally = corpus.index(jobs=jobs, detach=detach)
    if detach:
        click.echo(DETACHED)
    else:
        print_tally(tally)


def print_tally(tally: Mapping[str, int]) -> None:
    counts = ", ".join(f"{count:,} {what}" for what, count in tally.items())
    click.echo(f"Index: {counts or 'up to date'}")
