"""`corpus ingest`."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import click

from corpus.api import Corpus
from corpus.cli.index import print_tally
from corpus.cli.options import jobs_option
from corpus.cli.terminal import note, printable

if TYPE_CHECKING:
    from corpus.ingest.summary import IngestSummary

_PATHS_NAMED = 3


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@jobs_option
@click.option("--no-index", is_flag=True, help="Leave reuse counts, families and splits for later.")
@click.option(
    "--metadata",
    type=click.Path(),
    metavar="FILE",
    help="Artists and titles: a CSV file, or Lakh's md5_to_paths.json. Also renames stored songs.",
)
@click.pass_obj
def ingest(
    corpus: Corpus, paths: tuple[str, ...], jobs: int | None, no_index: bool, metadata: str | None
) -> None:
    """Add MIDI files, folders, and tar or zip archives.

    Creates or upgrades the database, skips what it already holds, and finishes what an
    interrupted run left. With no PATH it does only that.
    """
    started = time.monotonic()
    summary = corpus.ingest(paths, jobs=jobs, index=not no_index, metadata=metadata)
    print_summary(summary)
    if paths and not summary.file_count:
        note("No MIDI files were found. In folders and archives they must end in .mid or the like.")
    seconds = time.monotonic() - started
    click.echo(printable(f"{corpus.database} holds {summary.song_count:,} songs ({seconds:.1f} s)"))


def print_summary(summary: IngestSummary) -> None:
    names = ("ok", "repaired", "duplicate", "unchanged", "rejected")
    click.echo("Files: " + ", ".join(f"{getattr(summary, name):,} {name}" for name in names))
    for reason, paths in summary.rejections.items():
        click.echo(printable(f"  {len(paths):,} rejected: {reason}"))
        for path in paths[:_PATHS_NAMED]:
            click.echo(printable(f"      {path}"))
        if len(paths) > _PATHS_NAMED:
            click.echo(f"      and {len(paths) - _PATHS_NAMED:,} more, listed in the table `files`")
    if summary.metadata:
        click.echo(f"Metadata entries: {summary.metadata}")
    if summary.index is not None:
        print_tally(summary.index)
