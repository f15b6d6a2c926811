"""`corpus evaluate`."""

import click

from corpus.api import Corpus
from corpus.cli.options import format_option, jobs_option
from corpus.cli.output import print_rows
from corpus.evaluation.model import Comparison, EvaluatedFile


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option("--summary", is_flag=True, help="Print the summary alone, in any format.")
@jobs_option
@format_option
@click.pass_obj
def evaluate(
    corpus: Corpus, paths: tuple[str, ...], summary: bool, jobs: int | None, output_format: str
) -> None:
    """Judge generated MIDI files, in folders or archives, without ingesting them.

    A row for each file says how much of it is found in train, in any key. Below a table, a
    summary sets the files' repetition, density and register beside the test split's.
    """
    evaluation = corpus.evaluate(paths, jobs=jobs)
    if not summary:
        print_rows(EvaluatedFile._fields, evaluation.files, output_format)
        if output_format != "table":
            return
        click.echo()
    print_rows(Comparison._fields, evaluation.summary, output_format)
