"""`corpus sql`."""

import sys

import click

from corpus.api import Corpus
from corpus.cli.options import format_option
from corpus.cli.output import print_rows


# A query may open with a -- comment.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query")
@format_option
@click.pass_obj
def sql(corpus: Corpus, query: str, output_format: str) -> None:
    """Run one SQL statement that only reads. With - as QUERY, take it from standard input.

    The main tables are files, songs, channels, measures, cells, patterns, bags, refs and
    pattern_reuse.
    """
    rows = corpus.sql(sys.stdin.read().lstrip("\ufeff") if query == "-" else query)
    print_rows(rows.columns, rows.values, output_format)
