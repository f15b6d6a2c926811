"""`corpus label`."""

import click

from corpus.api import Corpus


@click.command()
@click.argument("file", type=click.Path())
@click.pass_obj
def label(corpus: Corpus, file: str) -> None:
    """Load song labels from a CSV file with the columns md5 (or path) and label.

    They replace the earlier labels of the songs that it lists. Select by them with a filter
    such as 'label!=classical|jazz'.
    """
    click.echo(f"Label entries: {corpus.label(file)}")
