"""A song as one SVG picture: its form, then its cells in systems, as in a score.

It uses no stylesheet and brings its own background, so it looks alike in a file, page or notebook.
"""

from collections import Counter
from itertools import groupby
from xml.etree.ElementTree import Element, tostring

from corpus.analysis.layout import GridCell, Layout, Reference
from corpus.analysis.svg import FAINT, INK, RULE, add, canvas, roll_strokes, shorten, write
from corpus.score.model import Score

NEW = "new"
# A sign, a tint and an ink for each kind. The sign stands in where the name does not fit.
STYLES = {
    NEW: ("", "#ffffff", INK),
    "measure": ("M", "#d5e4f7", "#1d4f91"),
    "repeat": ("R", "#d2edd9", "#17633a"),
    "riff": ("%", "#c8eef0", "#09626b"),
    "double": ("D", "#e8dbf6", "#643399"),
    "transpose": ("T", "#fad5d3", "#a02522"),
    "pattern": ("P", "#fbefb9", "#6e5600"),
    "harmony": ("H", "#fddcbc", "#8c4200"),
}
_INSTRUMENTS = (  # the General MIDI families, of eight programs each
    *("piano", "mallets", "organ", "guitar", "bass", "strings", "ensemble", "brass"),
    *("reed", "pipe", "synth lead", "synth pad", "synth effects", "folk", "percussive", "effects"),
)

_PER_SYSTEM = 16
_PAD, _LEFT, _CELL_WIDTH = 16, 112, 56
_SPAN = _PER_SYSTEM * _CELL_WIDTH
_WIDTH = _LEFT + _SPAN + _PAD
_ROW_HEIGHT, _ROLL_HEIGHT, _HEAD_HEIGHT = 36, 19, 34
_ARC_HEIGHT, _STRIP_HEIGHT = 64, 16
_LETTER_WIDTH = 5.8  # of a label, at most


def draw_song(grid: Layout, measures: range) -> str:
    svg, score = canvas(_WIDTH, f"{grid.title}, by measure and channel"), grid.score
    paper = add(svg, "rect", width=_WIDTH, rx=8, fill="#faf8f3", stroke=RULE)
    write(svg, _PAD, 29, shorten(grid.title, 52), font_size=17, font_weight="bold")
    size = f"{score.measure_count:,} measures · {len(score.steps):,} notes"
    size += f" in {grid.token_count:,} token ids"
    write(svg, _WIDTH - _PAD, 29, size, text_anchor="end", fill=FAINT)
    top = _draw_legend(svg, _draw_form(svg, grid, measures, 42))
    strokes = roll_strokes(score, _CELL_WIDTH, _ROLL_HEIGHT)
    for start in range(0, len(measures), _PER_SYSTEM):
        system = measures[start : start + _PER_SYSTEM]
        top = _draw_head(svg, grid, system, top)
        for channel in range(score.channel_count):
            if any((measure, channel) in grid.cells for measure in system):
                _draw_row(svg, grid, system, channel, top, strokes)
                top += _ROW_HEIGHT
    height = str(top + _PAD)
    paper.set("height", height)
    svg.attrib |= {"height": height, "viewBox": f"0 0 {_WIDTH} {height}"}
    return tostring(svg, "unicode")


def channel_name(grid: Layout, channel: int) -> str:
    """Its track's name, or else the kind of instrument."""
    role, program, name = grid.channels[channel]
    return name.strip() or ("kit" if role == "drums" else _INSTRUMENTS[program // 8])


def _kind(cell: GridCell) -> str:
    return _kinds(cell)[0] if cell.references else NEW


def _kinds(cell: GridCell) -> list[str]:
    return sorted({reference.kind for reference in cell.references}, key=list(STYLES).index)


def _draw_form(svg: Element, grid: Layout, measures: range, top: int) -> int:
    """Arcs from passages to their returns, over bars that show how much of each measure is new."""
    unit, base = _SPAN / len(measures), top + _ARC_HEIGHT
    passages = {
        (each.kind, each.source_measure - measures[0], each.measure - measures[0], each.length): 1
        for (measure, _), cell in grid.cells.items()
        for each in cell.references
        if each.part is None and each.kind in ("measure", "repeat", "transpose")
        if each.source_measure in measures and measure in measures
    }
    reach = max((target + length - source for _, source, target, length in passages), default=1)
    squash = min(1, _ARC_HEIGHT / (reach * unit / 2))
    for kind, source, target, length in sorted(passages, reverse=True):
        length = min(length, len(measures) - target)
        outer, inner = ((target - source + sign * length) * unit / 2 for sign in (1, -1))
        outline = (
            f"M{_LEFT + source * unit:.1f} {base}"
            f"a{outer:.1f} {outer * squash:.1f} 0 0 1 {2 * outer:.1f} 0h{-length * unit:.1f}"
            f"a{inner:.1f} {inner * squash:.1f} 0 0 0 {-2 * inner:.1f} 0z"
        )
        opacity = 0.09 if kind == "repeat" else 0.25
        add(svg, "path", d=outline, fill=STYLES[kind][2], opacity=opacity)
    sounding = Counter(measure for measure, _ in grid.cells)
    new = Counter(measure for (measure, _), cell in grid.cells.items() if not cell.references)
    floor, bars = base + 1 + _STRIP_HEIGHT, ""
    for place, measure in enumerate(measures):
        if height := _STRIP_HEIGHT * new[measure] / max(sounding[measure], 1):
            bars += f"M{_LEFT + (place + 0.5) * unit:.1f} {floor}v{-height:.1f}"
    strip = {"x": _LEFT, "y": base + 1, "width": _SPAN, "height": _STRIP_HEIGHT}
    add(svg, "rect", **strip, fill=RULE, class_="form")
    add(svg, "path", d=bars, stroke=INK, stroke_width=round(unit * 0.9, 2))
    for place in range(0, len(measures), 8 * (1 + len(measures) // 160)):
        write(
            svg, round(_LEFT + place * unit), floor + 12, measures[place], fill=FAINT, font_size=10
        )
    write(svg, _PAD, base - 8, "Returns", fill=FAINT)
    write(svg, _PAD, floor - 4, "New cells", fill=FAINT)
    return floor + 26


def _draw_legend(svg: Element, top: int) -> int:
    for place, (kind, (sign, tint, ink)) in enumerate(STYLES.items()):
        x = _LEFT + place * 2 * _CELL_WIDTH
        add(svg, "rect", x=x, y=top, width=24, height=16, rx=2, fill=tint, stroke=RULE)
        write(svg, x + 12, top + 12, sign, fill=ink, text_anchor="middle", font_weight="bold")
        write(svg, x + 30, top + 12, kind)
    return top + 16


def _draw_head(svg: Element, grid: Layout, system: range, top: int) -> int:
    """Measure numbers and meters, under brackets for the `measure` references."""
    channels, bottom = range(grid.score.channel_count), top + _HEAD_HEIGHT + 6
    covering: list[Reference | None] = []
    for place, measure in enumerate(system):
        x = _LEFT + place * _CELL_WIDTH
        write(svg, x + 2, bottom - 4, measure, fill=FAINT, font_size=11)
        if (meter := _meter(grid.score, measure)) != _meter(grid.score, measure - 1):
            end = x + _CELL_WIDTH - 4
            write(svg, end, bottom - 4, meter, text_anchor="end", font_size=11, font_weight="bold")
        cells = filter(None, (grid.cells.get((measure, channel)) for channel in channels))
        covering.append(next((c.references[0] for c in cells if _kind(c) == "measure"), None))
    x = _LEFT
    for reference, group in groupby(covering):
        count = len(list(group))
        if reference:
            first = reference.source_of(system[(x - _LEFT) // _CELL_WIDTH], 0)[0]
            source = f"{first}\N{EN DASH}{first + count - 1}" if count > 1 else str(first)
            source += f" {reference.semitones:+}" * bool(reference.semitones)
            label = f"same as {source}" if count > 1 else f"M {source}"
            _draw_label(svg, x, bottom - 18, count, label, "measure")
        x += count * _CELL_WIDTH
    return bottom


def _meter(score: Score, measure: int) -> str:
    return f"{score.numerators[measure]}/{score.denominators[measure]}" if measure >= 0 else ""


def _draw_row(
    svg: Element, grid: Layout, system: range, channel: int, top: int, strokes: list[str]
) -> None:
    row = add(svg, "g", class_="row", data_channel=channel)
    write(row, _PAD, top + 15, f"{channel} {grid.channels[channel].role}", font_weight="bold")
    write(row, _PAD, top + 28, shorten(channel_name(grid, channel), 14), fill=FAINT, font_size=10)
    cells = [grid.cells.get((measure, channel)) for measure in system]
    notes: dict[str, str] = {}
    for place, (measure, cell) in enumerate(zip(system, cells, strict=True)):
        if cell:
            x, (_, tint, ink) = _LEFT + place * _CELL_WIDTH, STYLES[_kind(cell)]
            box = {"x": x, "y": top, "width": _CELL_WIDTH, "height": _ROW_HEIGHT - 2}
            add(row, "rect", **box, fill=tint, stroke=RULE, data_measure=measure)
            onsets = "".join(strokes[grid.score.cell(measure, channel)])
            notes[ink] = f"{notes.get(ink, '')}M{x} {top + 3}{onsets}"
    for ink, outline in notes.items():
        add(row, "path", d=outline, stroke=ink, stroke_width=1.8)
    x = _LEFT
    for labels, group in groupby(cells, _labels):
        run = list(group)
        if labels and run[0]:
            room = len(run) * _CELL_WIDTH - 6
            label = next((each for each in labels if len(each) * _LETTER_WIDTH <= room), labels[-1])
            _draw_label(row, x, top + _ROW_HEIGHT - 4, len(run), label, _kind(run[0]))
        x += len(run) * _CELL_WIDTH


def _labels(cell: GridCell | None) -> tuple[str, ...]:
    """Ways to name a cell's references, from long to short. Those of `measure` are in the head."""
    if cell is None or _kind(cell) in (NEW, "measure"):
        return ()
    first, *others = cell.references
    kinds = _kinds(cell)
    names, signs = " + ".join(kinds), "+".join(STYLES[kind][0] for kind in kinds)
    if first.drum is not None:
        return f"{names}, by drum", f"{signs} drums"
    if others or first.kind == "riff":
        return names, signs
    distance = first.measure - first.source_measure
    source = f"←{distance}" if distance else f"ch {first.source_channel}"
    source += f" {first.semitones:+}" * bool(first.semitones)
    return f"{names} {source}", f"{signs} {source}", signs


def _draw_label(parent: Element, x: int, baseline: int, count: int, label: str, kind: str) -> None:
    """Text, and a line from it to the end of a run of cells."""
    ink = STYLES[kind][2]
    write(parent, x + 3, baseline, label, fill=ink, font_size=10)
    start, end = x + 7 + len(label) * _LETTER_WIDTH, x + count * _CELL_WIDTH - 4
    if count > 1 and start < end:
        line = f"M{start:.0f} {baseline - 3}H{end}m0 -3v6"
        add(parent, "path", d=line, stroke=ink, opacity=0.45)
