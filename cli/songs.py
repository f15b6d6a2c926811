"""`corpus songs`."""

from typing import TYPE_CHECKING

import click

from corpus.api import Corpus
from corpus.cli.options import filter_options, format_option
from corpus.cli.output import print_rows

if TYPE_CHECKING:
    from corpus.store.filters import SongFilter

_TABLE_COLUMNS = ("id", "artist", "title", "key", "meter", "tempo", "measure_count", "split")


@click.command()
@filter_options
@click.option(
    "--sort",
    default="id",
    show_default=True,
    metavar="FIELD",
    help="The field to order by. With a minus sign, as in -tempo, the largest come first.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help="The most songs to list.  [default: all]",
)
@format_option
@click.pass_obj
def songs(
    corpus: Corpus, where: SongFilter, sort: str, limit: int | None, output_format: str
) -> None:
    """List songs. A table shows the main columns; JSON and CSV give all."""
    columns = (*_TABLE_COLUMNS, sort.removeprefix("-")) if output_format == "table" else ()
    rows = corpus.songs(where, sort=sort, limit=limit, columns=columns)
    print_rows(rows.columns, rows.values, output_format)
