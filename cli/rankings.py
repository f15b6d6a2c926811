"""Lists of what is reused, in a terminal."""

from collections.abc import Iterator
from typing import Any

import click

from corpus.analysis.patterns import left_out
from corpus.cli.bars import print_figures
from corpus.index.grooves import groove_rows
from corpus.store.query import Rows


def print_ranking(
    rows: Rows, kind: str, min_size: int | None, bar_column: str | None, output_format: str
) -> None:
    """A table draws what JSON and CSV also spell out in `ir`, and says what it leaves out."""
    if output_format != "table":
        print_figures(rows, None, output_format)
        return
    columns = [name for name in rows.columns if name != "ir"]
    if kind == "grooves":
        rows = Rows([*columns, "piece", "steps"], _groove_lines(rows))
    elif kind == "patterns":
        rows = Rows(columns, ([row[name] for name in columns] for row in rows))
    print_figures(rows, bar_column, output_format)
    click.echo(f"\n{left_out(kind, min_size)}")


def _groove_lines(rows: Rows) -> Iterator[list[Any]]:
    for place, (*figures, text) in enumerate(rows.values):
        blank = [None] * len(figures)
        if place:
            yield [*blank, None, None]
        for line, row in enumerate(groove_rows(text)):
            yield [*(blank if line else figures), *row]
