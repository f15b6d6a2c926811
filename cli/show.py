"""`corpus show`."""

import re
import shutil
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corpus.api import Corpus
from corpus.cli.lead_sheet import lead_sheet_lines
from corpus.cli.options import format_option, parse_measures
from corpus.cli.output import print_rows
from corpus.printable import printable

if TYPE_CHECKING:
    from corpus.analysis.grid import Grid
    from corpus.analysis.layout import GridCell

_COLOURS = {
    "measure": "blue",
    "repeat": "green",
    "double": "magenta",
    "riff": "cyan",
    "transpose": "red",
    "pattern": "yellow",
    "harmony": "yellow",
}
_LEGEND = "+N: N words of new material, which --words spells out.  |: a reference goes on."


@click.command()
@click.argument("song")
@click.option(
    "--measures",
    metavar="FIRST-LAST",
    callback=parse_measures,
    help="Only these measures, counted from 0.",
)
@click.option("--numerals", is_flag=True, help="Write the lead sheet's chords as numerals.")
@click.option("--words", is_flag=True, help="List every word of every cell.")
@click.option(
    "--svg",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Save a picture of the song, and print nothing.",
)
@format_option
@click.pass_obj
def show(
    corpus: Corpus,
    song: str,
    measures: tuple[int, int] | None,
    numerals: bool,
    words: bool,
    svg: Path | None,
    output_format: str,
) -> None:
    """Show a song's lead sheet, and its tokens by measure and channel.

    SONG is an id, an MD5 prefix or part of a path.
    """
    grid = corpus.grid(song)
    first, last = measures or (0, grid.score.measure_count)
    shown = range(grid.score.measure_count)[first : last + 1]
    if not shown:
        raise click.ClickException(f"the song has measures 0 to {grid.score.measure_count - 1}")
    if svg:
        svg.write_text(grid.svg(shown), encoding="utf-8")
        return
    if output_format != "table":
        columns = ("measure", "channel", "role", "note_count", "covered_by", "tokens")
        print_rows(columns, _rows(grid, shown), output_format)
        return
    width = shutil.get_terminal_size(fallback=(160, 24)).columns
    sheet = lead_sheet_lines(corpus.analysis(grid.song_id), shown, width, numerals)
    tokens = (_listing if words else _panels)(grid, shown, width)
    click.echo("\n".join([*_heading(grid), *sheet, "", *_channels(grid), *tokens]))


def _heading(grid: Grid) -> Iterator[str]:
    from corpus.analysis.names import counted

    score = grid.score
    yield click.style(printable(f"{grid.song_id}: {grid.title}"), bold=True)
    yield (
        f"{counted(score.measure_count, 'measure')} at tempo {score.tempo}; "
        f"{counted(len(score.steps), 'onset')} in {grid.token_count:,} ids"
    )


def _channels(grid: Grid) -> Iterator[str]:
    for number, (role, program, _) in enumerate(grid.channels):
        name = grid.channel_names[number]
        yield printable(f"  ch_{number:<3} {role:<9} program {program:<4} {name}")


def _rows(grid: Grid, shown: range) -> Iterator[tuple[object, ...]]:
    for measure in shown:
        if grid.measure_words[measure]:
            yield measure, None, None, None, None, " ".join(grid.measure_words[measure])
        for channel, (role, _, _) in enumerate(grid.channels):
            if cell := grid.cells.get((measure, channel)):
                kinds = " ".join(dict.fromkeys(reference.kind for reference in cell.references))
                yield measure, channel, role, cell.note_count, kinds, " ".join(cell.words)


def _listing(grid: Grid, shown: range, width: int) -> Iterator[str]:
    for measure, channel, role, _, kinds, words in _rows(grid, shown):
        if channel is None:
            yield f"\n{measure:>4}  {_coloured(str(words))}"
        elif words or kinds != "measure":
            label = f"      ch_{channel:<3} {role:<9}"
            lines = textwrap.wrap(str(words or f"({kinds})"), max(20, width - len(label)))
            yield label + f"\n{' ' * len(label)}".join(map(_coloured, lines))


def _panels(grid: Grid, shown: range, width: int) -> Iterator[str]:
    """As many channels side by side as fit, and the rest below."""
    labels = [
        " ".join(grid.measure_words[measure]).removeprefix("bar").strip() for measure in shown
    ]
    margin = _padded(["", *(f"{m:>4} {label}" for m, label in zip(shown, labels, strict=True))])
    panels = [[margin]]
    for channel, (role, _, _) in enumerate(grid.channels):
        cells = [_summary(grid.cells.get((measure, channel))) for measure in shown]
        column = _padded([f"{channel} {role}", *cells])
        if len(panels[-1]) > 1 and sum(len(each[0]) for each in [*panels[-1], column]) > width:
            panels.append([margin])
        panels[-1].append(column)
    for panel in panels:
        heading, *lines = ("".join(cells).rstrip() for cells in zip(*panel, strict=True))
        yield "\n" + click.style(heading, bold=True)
        yield from map(_coloured, lines)
    yield "\n" + _LEGEND


def _padded(texts: list[str]) -> list[str]:
    width = max(map(len, texts)) + 2
    return [text.ljust(width) for text in texts]


def _summary(cell: GridCell | None) -> str:
    if cell is None:
        return ""
    references = [word for word in cell.words if word.partition("_")[0] in _COLOURS]
    is_kit = any(word.startswith("drum_") for word in cell.words)
    new_count = len(cell.words) - len(references) * (2 if is_kit else 1)
    if is_kit and len(references) > 1:
        references = [f"{references[0]} ..."]
    parts = references or ["|"] * bool(cell.references)
    return " ".join(parts + [f"+{new_count}"] * bool(new_count))


def _coloured(line: str) -> str:
    pattern = rf"\b({'|'.join(_COLOURS)})_\S+"
    return re.sub(pattern, lambda match: click.style(match[0], fg=_COLOURS[match[1]]), line)
