"""`corpus ingest`, and the two commands that ingest stored files again."""

import time
from typing import TYPE_CHECKING

import click

from corpus.api import Corpus
from corpus.cli.index import DETACHED, print_tally
from corpus.cli.options import detach_option, jobs_option
from corpus.cli.terminal import note
from corpus.printable import printable

if TYPE_CHECKING:
    from corpus.ingest.summary import IngestSummary

_PATHS_NAMED = 3

_no_index_option = click.option(
    "--no-index", is_flag=True, help="Leave reuse counts, families and splits for later."
)


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@jobs_option
@_no_index_option
@detach_option
@click.option(
    "--metadata",
    type=click.Path(),
    metavar="FILE",
    help="Artists and titles: a CSV file, or Lakh's md5_to_paths.json. Also renames stored songs.",
)
@click.pass_obj
def ingest(
    corpus: Corpus,
    paths: tuple[str, ...],
    jobs: int | None,
    no_index: bool,
    detach: bool,
    metadata: str | None,
) -> None:
    """Add MIDI files, folders, tar or zip archives, and Parquet tables.

    Creates or upgrades the database, skips what it already holds, and finishes what an
    interrupted run left. With no PATH it does only that.
    """
    started = time.monotonic()
    summary = corpus.ingest(paths, jobs=jobs, index=not no_index, metadata=metadata, detach=detach)
    if paths and not summary.file_count:
        note("No MIDI files were found. In folders and archives they must end in .mid or the like.")
    _report(corpus, summary, started, detach)


@click.command()
@click.option(
    "--references",
    metavar="KINDS",
    help="The kinds of reference that this corpus uses from now on: all, none, or some of "
    "measure,repeat,double,riff,transpose,pattern,harmony.  [default: those it has]",
)
@click.option(
    "--keep-grid/--find-grid",
    default=None,
    help="Whether this corpus keeps the files' own beats and barlines from now on, even where they "
    "are wrong.  [default: as it does; a new corpus finds them]",
)
@jobs_option
@_no_index_option
@detach_option
@click.pass_obj
def retokenize(
    corpus: Corpus,
    references: str | None,
    keep_grid: bool | None,
    jobs: int | None,
    no_index: bool,
    detach: bool,
) -> None:
    """Redo stored songs from their sources, after a change of settings or tokenizer version.

    Songs keep their ids and splits. An interrupted run continues where it stopped.
    """
    started = time.monotonic()
    summary = corpus.retokenize(
        references, keep_grid=keep_grid, jobs=jobs, index=not no_index, detach=detach
    )
    _report(corpus, summary, started, detach)


@click.command()
@jobs_option
@detach_option
@click.pass_obj
def retry(corpus: Corpus, jobs: int | None, detach: bool) -> None:
    """Try again the tasks that failed, and the files rejected for crashing a process."""
    started = time.monotonic()
    _report(corpus, corpus.retry(jobs=jobs, detach=detach), started, detach)


def _report(corpus: Corpus, summary: IngestSummary, started: float, detached: bool) -> None:
    print_summary(summary)
    seconds = time.monotonic() - started
    noun = "song" if summary.song_count == 1 else "songs"
    held = f"{corpus.database} holds {summary.song_count:,} {noun} ({seconds:.1f} s)"
    click.echo(DETACHED if detached else printable(held))


def print_summary(summary: IngestSummary) -> None:
    names = (
        "ok",
        "repaired",
        "duplicate",
        "unchanged",
        "rejected",
        *["queued"] * bool(summary.queued),
    )
    click.echo("Files: " + ", ".join(f"{getattr(summary, name):,} {name}" for name in names))
    for reason, paths in summary.rejections.items():
        click.echo(printable(f"  {len(paths):,} rejected: {reason}"))
        for path in paths[:_PATHS_NAMED]:
            click.echo(printable(f"      {path}"))
        if len(paths) > _PATHS_NAMED:
            click.echo(f"      and {len(paths) - _PATHS_NAMED:,} more, listed in the table `files`")
    if summary.grids:
        own, mended, tracked = (
            summary.grids.get(name, 0) for name in ("file", "mended", "tracked")
        )
        click.echo(f"Grids: {own:,} the file's own, {mended:,} mended, {tracked:,} tracked")
    if summary.metadata:
        click.echo(f"Metadata entries: {summary.metadata}")
    if summary.index is not None:
        print_tally(summary.index)
