"""`corpus verify`."""

from typing import TYPE_CHECKING

import click

from corpus.api import Corpus
from corpus.cli.options import filter_options, format_option, jobs_option
from corpus.cli.output import print_rows

if TYPE_CHECKING:
    from corpus.store.filters import SongFilter


@click.command()
@filter_options
@click.option(
    "--expression", is_flag=True, help="Also check the tokens with expression that an export makes."
)
@jobs_option
@format_option
@click.pass_obj
def verify(
    corpus: Corpus, where: SongFilter, expression: bool, jobs: int | None, output_format: str
) -> None:
    """Check that each song's tokens decode to its source's onsets, and that its rows agree.

    Lists what differs, and then exits with 1.
    """
    checked, faults = corpus.verify(where, jobs=jobs, expression=expression)
    if faults or output_format != "table":
        print_rows(("song_id", "path", "problem"), faults, output_format)
    if faults:
        count = len({fault.song_id for fault in faults})
        raise click.ClickException(f"{count:,} of {checked:,} songs do not match their sources")
    click.echo(f"All {checked:,} songs match their sources.", err=output_format != "table")
