"""`corpus remove`."""

from typing import TYPE_CHECKING

import click

from corpus.api import Corpus
from corpus.cli.options import filter_options, jobs_option

if TYPE_CHECKING:
    from corpus.store.filters import SongFilter


@click.command()
@click.argument("songs", metavar="[SONG]...", nargs=-1)
@filter_options
@click.option("--undo", is_flag=True, help="Bring back the named removed songs, or else all.")
@jobs_option
@click.pass_obj
def remove(
    corpus: Corpus, songs: tuple[str, ...], where: SongFilter, undo: bool, jobs: int | None
) -> None:
    """Take songs out of the corpus and its counts, by name or by filter.

    SONG is an id, an MD5 prefix or part of a path. No file is deleted, and later ingests leave
    a removed song out, whatever its path.
    """
    if undo and where:
        raise click.UsageError("--undo takes songs, but no filter")
    count = corpus.restore(songs, jobs=jobs) if undo else corpus.remove(songs, where, jobs=jobs)
    click.echo(f"{'Restored' if undo else 'Removed'} {count:,} song{'' if count == 1 else 's'}.")
