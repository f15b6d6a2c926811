"""The picture of a song's cells, in lines that break at its sections, under its chords."""

from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from corpus.analysis.form import chords_in, holding, lines, measures_of
from corpus.analysis.layout import NEW, Layout, Place, Reference, notes_by_kind
from corpus.analysis.names import chord_name, key_name, section_name, span_name
from corpus.analysis.palette import STYLES, section_colour
from corpus.analysis.svg import (
    FAINT,
    INK,
    RULE,
    add,
    fitting,
    roll_paths,
    shorten,
    text_width,
    write,
)
from corpus.score.model import Score

_ROW_HEIGHT, _ROLL_HEIGHT, _TEXT_HEIGHT, _GAP = 34, 17, 15, 14
_NARROWEST_CELL, _ROLL_WIDTH = 36, 80  # rolls are drawn at this width, and then stretched
_FEWEST_PER_LINE, _USUAL_PER_LINE, _MOST_PER_LINE = 4, 8, 16
_INDENT = 8  # for the stripe of a section's colour


class _Line(NamedTuple):
    measures: range
    left: int
    cell_width: int

    def x(self, measure: float) -> int:
        return round(self.left + (measure - self.measures.start) * self.cell_width)


def draw_lines(parent: Element, grid: Layout, measures: range, width: int) -> int:
    """Returns their height."""
    left = 108 if width > 480 else 82
    span, sections, top = width - left - 2, grid.analysis.sections, 0
    longest = min(max(span // _NARROWEST_CELL, _FEWEST_PER_LINE), _MOST_PER_LINE)
    usual = _USUAL_PER_LINE if longest >= _USUAL_PER_LINE else _FEWEST_PER_LINE
    rolls = roll_paths(grid.score, measures, _ROLL_WIDTH, _ROLL_HEIGHT)
    for own in lines(sections, measures, longest):
        line = _Line(own, left, span // max(len(own), usual))
        top = _draw_line(add(parent, "g", class_="line"), grid, line, top + _GAP, rolls)
    return top + 2


def _draw_line(
    parent: Element, grid: Layout, line: _Line, top: int, rolls: dict[Place, str]
) -> int:
    start, section = top, holding(grid.analysis.sections, line.measures[0])
    if section and section.measure == line.measures[0]:
        name, colour = section_name(section), section_colour(section)
        box = {"x": 0, "y": top, "width": round(text_width(name, 14) + 22), "height": 22}
        add(parent, "rect", **box, rx=3, fill=colour)
        write(parent, _INDENT, top + 16, name, fill="#fff", font_size=14, font_weight="bold")
        write(parent, box["width"] + 8, top + 15, span_name(measures_of(section)), fill=FAINT)
        top += 24
    top = _draw_brackets(parent, grid, line, _draw_keys(parent, grid, line, top))
    columns, head = add(parent, "g", fill="none"), top
    top = _draw_numbers(parent, grid.score, line, top)
    top = _draw_chords(parent, grid, line, top) + 4
    for channel in range(grid.score.channel_count):
        if any((measure, channel) in grid.cells for measure in line.measures):
            _draw_row(add(parent, "g", data_channel=channel), grid, line, channel, top, rolls)
            top += _ROW_HEIGHT
    for measure in line.measures:
        box = {"x": line.x(measure), "y": head, "width": line.cell_width, "height": top - head}
        add(columns, "rect", **box, data_column=measure)
    if section:
        add(parent, "rect", y=start, width=3, height=top - start - 2, fill=section_colour(section))
    return top


def _draw_keys(parent: Element, grid: Layout, line: _Line, top: int) -> int:
    for key in grid.analysis.keys[1:]:
        if key.measure in line.measures:
            top, name = top + _TEXT_HEIGHT, f"→ {key_name(key)}"
            x = min(line.x(key.measure), line.x(line.measures.stop) - text_width(name, 13))
            write(parent, round(x), top - 3, name, font_size=13, font_weight="bold")
    return top


def _draw_brackets(parent: Element, grid: Layout, line: _Line, top: int) -> int:
    """For the `measure` references."""

    def covering(measure: int) -> Reference | None:
        cells = (grid.cells.get((measure, channel)) for channel in range(grid.score.channel_count))
        references = (each for cell in cells if cell for each in cell.references)
        return next((each for each in references if each.kind == "measure"), None)

    runs = [(each, list(run)) for each, run in groupby(line.measures, covering) if each]
    for reference, run in runs:
        first = reference.source_of(run[0], 0)[0]
        source = span_name(range(first, first + len(run))) + _interval(reference)
        _draw_label(parent, line, run, top + 11, (f"same as {source}", f"M {source}"), "measure")
    return top + _TEXT_HEIGHT * bool(runs)


def _draw_numbers(parent: Element, score: Score, line: _Line, top: int) -> int:
    def meter(measure: int) -> str:
        return f"{score.numerators[measure]}/{score.denominators[measure]}" if measure >= 0 else ""

    numbers = add(parent, "g", font_size=10, fill=FAINT)
    for measure in line.measures:
        x = line.x(measure) + 2
        write(numbers, x, top + 11, measure)
        if meter(measure) != meter(measure - 1):
            x += round(text_width(f"{measure} ", 9))
            write(numbers, x, top + 11, meter(measure), fill=INK, font_weight="bold")
    return top + 12


def _draw_chords(parent: Element, grid: Layout, line: _Line, top: int) -> int:
    """A name that would run into the one before goes on a row below."""
    size = 13 if line.cell_width > 56 else 11
    names = add(parent, "g", font_size=size, font_weight="bold", class_="chords")
    ends: list[float] = []
    for place, chord in chords_in(grid.analysis, line.measures):
        name = chord_name(chord, grid.analysis.keys, place)
        width = text_width(name.replace("m", "nn"), size + 1)
        x = min(line.x(place) + 2, round(line.x(line.measures.stop) - width))
        row = next((row for row, end in enumerate(ends) if end <= x), len(ends))
        ends[row : row + 1] = [x + width + 3]
        write(names, x, top + (row + 1) * (size + 1), name)
    return top + len(ends) * (size + 1)


def _draw_row(
    row: Element, grid: Layout, line: _Line, channel: int, top: int, rolls: dict[Place, str]
) -> None:
    name = shorten(grid.channel_names[channel], int((line.left - _INDENT) / text_width("n", 10)))
    role = f"{channel} {grid.channels[channel].role}"
    write(row, _INDENT, top + 14, role, font_weight="bold", font_size=12 if line.left > 90 else 10)
    write(row, _INDENT, top + 27, name, fill=FAINT, font_size=10)
    kinds = {
        measure: notes_by_kind(grid, (measure, channel)).most_common(1)[0][0]
        for measure in line.measures
        if (measure, channel) in grid.cells
    }
    notes: dict[str, str] = {}
    for measure, kind in kinds.items():
        box = {"x": line.x(measure), "y": top, "width": line.cell_width, "height": _ROW_HEIGHT - 2}
        add(row, "rect", **box, fill=STYLES[kind].tint, stroke=RULE, data_measure=measure)
        x = (measure - line.measures.start) * _ROLL_WIDTH
        notes[kind] = f"{notes.get(kind, '')}M{x} {top + 3}{rolls[measure, channel]}"
    stretch = f"matrix({line.cell_width / _ROLL_WIDTH:g} 0 0 1 {line.left} 0)"
    for kind, path in notes.items():
        add(row, "path", d=path, stroke=STYLES[kind].ink, stroke_width=1.8, transform=stretch)
    for labels, group in groupby(line.measures, lambda measure: _labels(grid, (measure, channel))):
        if labels:
            run = list(group)
            _draw_label(row, line, run, top + _ROW_HEIGHT - 4, labels, kinds[run[0]])


def _labels(grid: Layout, place: Place) -> tuple[str, ...]:
    """Ways to name a cell's references, from long to short. Those of `measure` have a bracket."""
    cell = grid.cells.get(place)
    if not cell or not cell.references or cell.references[0].kind == "measure":
        return ()
    first, *others = cell.references
    kinds = sorted({each.kind for each in cell.references}, key=list(STYLES).index)
    names, signs = " + ".join(kinds), "+".join(STYLES[kind].sign for kind in kinds)
    if first.drum is not None:
        if new := notes_by_kind(grid, place)[NEW]:
            return f"{new} of {cell.note_count} new", f"{new} new", "new"
        return f"{names}, by drum", f"{signs} drums", signs
    if others or first.kind == "riff":
        return names, signs
    distance = first.measure - first.source_measure
    source = (f"←{distance}" if distance else f"ch {first.source_channel}") + _interval(first)
    return f"{names} {source}", f"{signs} {source}", signs


def _interval(reference: Reference) -> str:
    return f" {reference.semitones:+}" * bool(reference.semitones)


def _draw_label(
    parent: Element, line: _Line, run: list[int], y: int, labels: tuple[str, ...], kind: str
) -> None:
    """The longest text that fits, and a rule from it to the end of a run of cells."""
    x, end, ink = line.x(run[0]) + 3, line.x(run[-1] + 1) - 4, STYLES[kind].ink
    label = fitting(labels, end - x + 3, 10) or labels[-1]
    write(parent, x, y, label, fill=ink, font_size=10)
    start = x + 4 + text_width(label, 10)
    if len(run) > 1 and start < end:
        add(parent, "path", d=f"M{start:.0f} {y - 3}H{end}m0 -3v6", stroke=ink, opacity=0.45)
