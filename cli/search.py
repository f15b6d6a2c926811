"""`corpus search`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from corpus.api import Corpus
from corpus.cli.options import filter_options, format_option, parse_measures
from corpus.cli.output import print_rows
from corpus.cli.terminal import note
from corpus.score.model import ROLES

if TYPE_CHECKING:
    from corpus.analysis.search.model import Hit
    from corpus.store.filters import SongFilter

_TABLE_COLUMNS = (
    *("hit", "song_id", "artist", "title", "versions", "split"),
    *("match", "semitones", "channel", "role", "chords", "measures"),
)
_COLUMNS = (*_TABLE_COLUMNS, "first_measure", "last_measure", "family_id", "path")
_OPTIONAL = ("semitones", "channel", "role", "chords")
_SPANS_IN_A_TABLE = 3
_FILE_NAME = re.compile(r"[^|]*\.[A-Za-z]+")  # a groove may end in ".x", but has bars


@click.command()
@click.argument("query", required=False)
@click.option("--song", metavar="SONG", help="Take the query from a stored song.")
@click.option("--notes", metavar="TEXT", help="Find a tune in any rhythm, such as 'E4 D4 C4 D4'.")
@click.option(
    "--measures",
    metavar="FIRST-LAST",
    callback=parse_measures,
    help="Only these measures of the song or file, counted from 0.",
)
@click.option("--channel", type=int, metavar="N", help="Only this channel of the song or file.")
@click.option("--role", type=click.Choice(ROLES), help="Only its channels with this role.")
@filter_options
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    metavar="N",
    help="The most songs to list.",
)
@click.option("--all-versions", is_flag=True, help="List each song, and not one for each family.")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="OUT.mid",
    help="Write the measures of a hit to a new MIDI file.",
)
@click.option(
    "--hit",
    type=click.IntRange(min=1),
    metavar="N",
    help="The hit to save, if not the first.",
)
@format_option
@click.pass_obj
def search(
    corpus: Corpus,
    /,
    query: str | None,
    where: SongFilter,
    save: Path | None,
    hit: int | None,
    output_format: str,
    **options: Any,
) -> None:
    """Find chords, a pattern or a passage in any key, or the songs most like a whole piece.

    QUERY is a MIDI file, chords such as 'I V vi IV' or 'C G Am F', 'twelve-bar blues', a pattern's
    id, its text, such as 's_0 t_0.00 n_+1 ts_1.00', or a bass progression, such as '0 7 9 5'.
    Up to 16 measures of a file or song are a passage, and more are a whole piece.
    """
    if hit and not save:
        raise click.ClickException("--hit chooses the hit to save; add --save OUT.mid")
    # Unlike Path.exists, this takes text that is too long to be a name.
    is_text = query and not os.path.lexists(query) and not _FILE_NAME.fullmatch(query)
    options["pattern" if is_text else "midi"] = query
    hits = corpus.search(where=where, **options)
    unused: tuple[str, ...] = ("chords",)
    if hits.song_count is not None:
        from corpus.analysis.names import counted

        families = counted(hits.family_count or 0, "family", "families")
        note(f"Found in {counted(hits.song_count or 0, 'song')} in {families}.")
        empty = (name for name in _OPTIONAL if all(getattr(each, name) is None for each in hits))
        unused = tuple(empty) if output_format == "table" else ()
    elif query and is_text:
        total = corpus.occurrences(query, where, limit=0)
        note(
            f"Found in {total.cell_count:,} cells of {total.song_count:,} songs "
            f"in {total.family_count:,} families."
        )
    all_columns = _TABLE_COLUMNS if output_format == "table" else _COLUMNS
    columns = [name for name in all_columns if name not in unused]
    rows = (_row(number, each, output_format) for number, each in enumerate(hits, 1))
    print_rows(columns, ([row[name] for name in columns] for row in rows), output_format)
    if save:
        hit = hit or 1
        if hit > len(hits):
            raise click.ClickException(f"there is no hit {hit} to save")
        corpus.save_hit(hits[hit - 1], save)
        note(f"Saved hit {hit} as {save}")


def _row(number: int, hit: Hit, output_format: str) -> dict[str, Any]:
    spans = [f"{first}-{last}" if last > first else str(first) for first, last in hit.spans]
    row = hit._asdict()
    if output_format == "table":
        row["title"] = hit.title or Path(hit.path or "").name
        if len(spans) > _SPANS_IN_A_TABLE + 1:
            spans[_SPANS_IN_A_TABLE:] = [f"and {len(spans) - _SPANS_IN_A_TABLE} more"]
    first, last = hit.spans[0]
    places = {"measures": ", ".join(spans), "first_measure": first, "last_measure": last}
    return {"hit": number, **row, **places}
