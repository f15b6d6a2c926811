"""`corpus index`."""

from collections.abc import Mapping

import click

from corpus.api import Corpus
from corpus.cli.options import jobs_option


@click.command()
@jobs_option
@click.pass_obj
def index(corpus: Corpus, jobs: int | None) -> None:
    """Bring reuse counts, statistics, families and splits up to date.

    An ingest does this itself, unless it is given --no-index. Only what has changed is
    worked on, and an interrupted run continues where it stopped.
    """
    print_tally(corpus.index(jobs=jobs))


def print_tally(tally: Mapping[str, int]) -> None:
    counts = ", ".join(f"{count:,} {what}" for what, count in tally.items())
    click.echo(f"Index: {counts or 'up to date'}")
