"""`corpus serve`."""

import click

from corpus.api import Corpus


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. There is no login: whoever reaches it can read the corpus.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="N",
    help="0 takes any free port.",
)
@click.pass_obj
def serve(corpus: Corpus, host: str, port: int) -> None:
    """Open a read-only web explorer on the corpus, until Ctrl-C."""
    corpus.serve(host, port)
