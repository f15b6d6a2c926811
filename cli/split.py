"""`corpus split`."""

from typing import TYPE_CHECKING

import click

from corpus.api import Corpus
from corpus.cli.bars import print_figures
from corpus.cli.options import format_option, jobs_option
from corpus.cli.terminal import note

if TYPE_CHECKING:
    from corpus.ingest.splits_file import OfficialSplits


@click.command()
@click.argument("shares", required=False)
@click.option(
    "--from",
    "file",
    type=click.Path(),
    metavar="FILE",
    help="Keep a data set's official splits: a CSV file with the columns md5 (or path) and split.",
)
@click.option(
    "--redraw",
    is_flag=True,
    help="Deal all songs anew. Songs that a model was trained on may then be in test.",
)
@jobs_option
@format_option
@click.pass_obj
def split(
    corpus: Corpus,
    shares: str | None,
    file: str | None,
    redraw: bool,
    jobs: int | None,
    output_format: str,
) -> None:
    """Set the shares of train, validation and test, as in 80/10/10, and show the splits.

    The default is 90/5/5. Songs keep the split that they have, unless you give --from or --redraw.
    """
    if file is not None:
        report = _report(corpus.split_from(file, shares, redraw=redraw, jobs=jobs))
    else:
        hint = "" if redraw else " `corpus split --redraw` deals the stored songs anew."
        report = (
            f"New songs are dealt to reach {corpus.split(shares, redraw=redraw, jobs=jobs)}.{hint}"
        )
    print_figures(corpus.stats("splits"), "share", output_format)
    for line in report.splitlines():
        note(line)


def _report(done: OfficialSplits) -> str:
    lines = {
        "Files with an official split": done.listed,
        "Of those, listed in several splits and put in the first": done.conflicting or None,
        "Entries that match no file yet": done.unmatched,
        "Songs moved out of train": done.moved_out_of_train,
        "Families that cross the splits": len(done.crossing_families),
    }
    text = "\n".join(f"{what}: {count:,}" for what, count in lines.items() if count is not None)
    return text + "; `corpus stats crossings` lists them" * bool(done.crossing_families)
