"""`corpus export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from corpus.api import Corpus
from corpus.cli.options import expression_option, filter_options, jobs_option
from corpus.printable import printable

if TYPE_CHECKING:
    from corpus.export.manifest import Split


# A kind's settings are options whose default is None, so that another kind can refuse them.
@click.command()
@click.option(
    "--out",
    "-o",
    type=click.Path(path_type=Path),
    default="export",
    show_default=True,
    metavar="DIR",
    help="The folder to create or add to.",
)
@click.option(
    "--as", "kind", default="tokens", show_default=True, metavar="KIND", help="What a row holds."
)
@filter_options
@click.option("--one-per-family", is_flag=True, help="Keep only the best version of each song.")
@click.option(
    "--context",
    type=int,
    metavar="N",
    help="Cut songs into windows of at most N ids that each decode alone.  [default: whole songs]",
)
@click.option(
    "--overlap",
    type=int,
    metavar="MEASURES",
    help="Begin a window with this many measures of the one before, but at most half of them.",
)
@click.option(
    "--bpe", type=int, metavar="SIZE", help="Fit merges on train, for a vocabulary of SIZE ids."
)
@click.option(
    "--tokenizer",
    type=click.Path(),
    metavar="FOLDER",
    help="Keep the ids and merges of this earlier export, to fine-tune its model.",
)
@click.option(
    "--controls",
    metavar="NAMES",
    help="Put words before each row that describe it: any of "
    "label,key,density,section,chords,user.",
)
@click.option(
    "--references",
    metavar="KINDS",
    help="Kinds of reference to use: all, none, or a list such as repeat,riff.  [default: all]",
)
@expression_option
@click.option(
    "--task",
    metavar="TASK",
    help="Rows of a given part and its answer: accompany, or infill for missing measures.",
)
@click.option(
    "--given",
    metavar="ROLES",
    help="For accompany: the roles that are given, as in drums,bass.  [default: melody]",
)
@click.option(
    "--steps-per-quarter", type=int, metavar="N", help="For voices: the time grid.  [default: 4]"
)
@click.option("--role", metavar="ROLE", help="For pianoroll: the channel.  [default: melody]")
@click.option(
    "--seconds", type=float, metavar="S", help="For features: a window's length.  [default: 10]"
)
@click.option(
    "--label-folders",
    metavar="NAMES",
    help="For features: the folders that are labels, as in jazz,pop.  [default: a file's own]",
)
@click.option(
    "--label-file", type=click.Path(), metavar="FILE", help="For features: a CSV file of labels."
)
@click.option(
    "--container",
    "--format",
    type=click.Choice(["parquet", "jsonl", "flat"]),
    help="Parquet shards, JSON Lines, or one array of ids to memory-map.  [default: parquet]",
)
@click.option("--seed", type=int, metavar="N", help="Seeds the shuffle.  [default: 0]")
@jobs_option
@click.pass_obj
def export(corpus: Corpus, /, **options: Any) -> None:
    """Write a training set: one split, or without --split all that have songs.

    Exporting another split into the same folder, with the same options, adds to it.
    """
    folder, manifest, written, unchanged = corpus.export(**options)
    for name, split in manifest.splits.items():
        if name in written or name in unchanged:
            state = "" if name in written else " (already there)"
            click.echo(printable(f"{folder / name}: {_counts(split)}{state}"))
            for reason, count in split.skipped.items():
                click.echo(printable(f"  {count:,} skipped: {reason}"))


def _counts(split: Split) -> str:
    return ", ".join(
        f"{count:,} {name.replace('_', ' ').removesuffix('s' if count == 1 else '')}"
        for name, count in split.counts.items()
        if count
    )
