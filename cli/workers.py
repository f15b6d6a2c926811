"""`corpus worker` and `corpus migrate`."""

import click

from corpus.api import Corpus
from corpus.printable import printable


@click.command()
@click.option(
    "--concurrency",
    "-c",
    type=click.IntRange(min=1),
    metavar="N",
    help="Processes.  [default: one per core]",
)
@click.option(
    "--queue",
    "queues",
    multiple=True,
    type=click.Choice(["tokenize", "index"]),
    help="Serve only this queue.  [default: both]",
)
@click.pass_obj
def worker(corpus: Corpus, concurrency: int | None, queues: tuple[str, ...]) -> None:
    """Tokenize and index for the PostgreSQL database, taking work from $CORPUS_BROKER.

    Ctrl-C or SIGTERM stops it once its running tasks have ended.
    """
    corpus.work(concurrency=concurrency, queues=queues)


@click.command()
@click.pass_obj
def migrate(corpus: Corpus) -> None:
    """Create the database's tables, or upgrade them to this version of corpus."""
    corpus.migrate()
    click.echo(printable(f"{corpus.database} has the newest schema"))
