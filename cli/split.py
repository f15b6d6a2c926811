"""`corpus split`."""

import click

from corpus.api import Corpus
from corpus.cli.bars import print_figures
from corpus.cli.options import format_option, jobs_option
from corpus.cli.terminal import note


@click.command()
@click.argument("shares", required=False)
@click.option(
    "--redraw",
    is_flag=True,
    help="Deal all songs anew. Songs that a model was trained on may then be in test.",
)
@jobs_option
@format_option
@click.pass_obj
def split(
    corpus: Corpus, shares: str | None, redraw: bool, jobs: int | None, output_format: str
) -> None:
    """Set the shares of train, validation and test, as in 80/10/10, and show the splits.

    The default is 90/5/5. Songs keep the split that they have, unless you give --redraw.
    """
    in_force = corpus.split(shares, redraw=redraw, jobs=jobs)
    print_figures(corpus.stats("splits"), "share", output_format)
    hint = "" if redraw else " `corpus split --redraw` deals the stored songs anew."
    note(f"New songs are dealt to reach {in_force}.{hint}")
