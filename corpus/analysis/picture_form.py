"""The picture of a song's form: returns, sections, keys, and how much of each measure is new."""

from collections import Counter, defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element

from corpus.analysis.form import measures_of, returns
from corpus.analysis.layout import NEW, Layout, notes_by_kind
from corpus.analysis.names import key_name, section_name, span_name
from corpus.analysis.palette import section_colour
from corpus.analysis.svg import FAINT, INK, RULE, add, fitting, text_width, write
from corpus.harmony.model import Key, Section

_MOST_RETURNS = 6
_ARC_HEIGHT, _KEY_HEIGHT, _STRIP_HEIGHT = 52, 20, 16
_NAME_SIZE = 12
_NARROWEST_NAMED = 10


class _Scale(NamedTuple):
    unit: float  # pixels to a measure

    def x(self, measure: float) -> float:
        return round(measure * self.unit, 1)

    def middle(self, section: Section) -> float:
        return self.x(section.measure + section.length / 2)


def draw_form(parent: Element, grid: Layout, width: int) -> int:
    """Returns its height."""
    scale, (_, keys, sections, _) = _Scale(width / grid.score.measure_count), grid.analysis
    top = start = _draw_returns(parent, sections, scale, width)
    top = _draw_sections(parent, sections, scale, top)
    top = _draw_keys(parent, keys, scale, top)
    top = _draw_novelty(parent, grid, scale, top)
    add(parent, "rect", y=start, x=0, width=width, height=top - start, fill="none", class_="span")
    step = 8 * (1 + int(36 / (8 * scale.unit)))
    for measure in range(0, grid.score.measure_count, step):
        if scale.x(measure) + text_width(str(measure), 10) <= width:
            write(parent, scale.x(measure), top + 15, measure, fill=FAINT, font_size=10)
    unnamed = [each for each in sections if each.name and scale.x(each.length) < _NARROWEST_NAMED]
    return _draw_colours(parent, unnamed, top + 19, width)


def _draw_colours(parent: Element, sections: list[Section], top: int, width: int) -> int:
    """A legend for the sections that have no room for their names."""
    x = width
    for name, colour in {str(each.name): section_colour(each) for each in sections}.items():
        room = round(text_width(name, 11)) + 22
        if x + room > width:
            x, top = 0, top + 16
        add(parent, "rect", x=x, y=top - 13, width=10, height=10, rx=2, fill=colour)
        write(parent, x + 14, top - 4, name, font_size=11)
        x += room
    return top


def _link(parent: Element, measures: range, title: str, kind: str) -> Element:
    link = add(parent, "a", href=f"#m{measures[0]}-{measures[-1]}", class_=kind)
    add(link, "title").text = title
    return link


def _draw_returns(parent: Element, sections: tuple[Section, ...], scale: _Scale, width: int) -> int:
    longest = sorted(returns(sections), key=lambda each: -each.section.length)[:_MOST_RETURNS]
    ends = [(scale.middle(source), scale.middle(section)) for section, source in longest]
    reach = max((end - start for start, end in ends), default=width)
    for (section, source), (start, end) in zip(longest, ends, strict=True):
        title = f"{section_name(section)} returns at {section.measure}, from {source.measure}"
        link = _link(parent, measures_of(section), title, "return")
        rise = round((_ARC_HEIGHT - 10) * ((end - start) / reach) ** 0.6 * 4 / 3)
        foot, colour, run = _ARC_HEIGHT - 7, section_colour(section), round(end - start - 6, 1)
        arc = f"M{start + 3:.1f} {_ARC_HEIGHT}v-7c0 {-rise} {run} {-rise} {run} 0"
        add(link, "path", d=arc, fill="none", stroke="transparent", stroke_width=12)
        add(link, "path", d=arc, fill="none", stroke=colour, stroke_width=2, class_="arc")
        add(link, "path", d=f"M{end - 7:.1f} {foot - 1}h8l-4 7z", fill=colour)
    return _ARC_HEIGHT if longest else 0


def _draw_sections(parent: Element, sections: tuple[Section, ...], scale: _Scale, top: int) -> int:
    def is_wide(section: Section) -> bool:
        return text_width(section.name or "", _NAME_SIZE) <= scale.x(section.length) - 4

    # A name that is too wide for its section is written on its side.
    turned = [text_width(each.name or "", _NAME_SIZE - 1) for each in sections if not is_wide(each)]
    height = 28 + round(max([18, *turned]))
    for section in sections:
        measures, room, x = measures_of(section), scale.x(section.length), scale.middle(section)
        link = _link(parent, measures, f"{section_name(section)}, {span_name(measures)}", "section")
        link.attrib |= {"data-first": str(section.measure), "data-name": section_name(section)}
        box = {
            "x": scale.x(section.measure),
            "y": top,
            "width": round(max(room - 1.5, room / 2), 1),
        }
        add(link, "rect", **box, height=height, rx=3, fill=section_colour(section))
        text = add(link, "g", fill="#fff", text_anchor="middle", font_size=_NAME_SIZE)
        letter = fitting([section.letter], room - 3, 14)
        write(text, x - 1, top + 18, letter, font_size=14, font_weight="bold")
        if is_wide(section):
            write(text, x - 1, top + 36, section.name or "")
        elif room >= _NARROWEST_NAMED:
            turn = f"translate({x + 3:.1f} {top + 24}) rotate(-90)"
            write(text, 0, 0, section.name, transform=turn, text_anchor="end", font_size=11)
    return top + height if sections else top


def _draw_keys(parent: Element, keys: tuple[Key, ...], scale: _Scale, top: int) -> int:
    for place, key in enumerate(keys):
        measures, name = measures_of(key), key_name(key)
        link = _link(parent, measures, f"{name}, {span_name(measures)}", "key")
        x, room = scale.x(key.measure), scale.x(key.length)
        box = {"x": x, "y": top + 2, "width": round(max(room - 1.5, room / 2), 1)}
        add(link, "rect", **box, height=_KEY_HEIGHT, rx=3, fill=("#ece9e0", "#d9d2bd")[place % 2])
        short = name.replace(" major", "").replace(" minor", "m")
        names = [f"→ {name}", name, short] if place else [name, short]
        write(link, x + 4, top + 16, fitting(names, room - 6, 13), font_weight="bold")
    return top + 2 + _KEY_HEIGHT if keys else top


def _draw_novelty(parent: Element, grid: Layout, scale: _Scale, top: int) -> int:
    sounding = Counter(measure for measure, _ in grid.cells)
    new: dict[int, float] = defaultdict(float)
    for place, cell in grid.cells.items():
        new[place[0]] += notes_by_kind(grid, place)[NEW] / cell.note_count
    floor = top + 3 + _STRIP_HEIGHT
    bars = "".join(
        f"M{scale.x(measure + 0.5)} {floor}v{-_STRIP_HEIGHT * new[measure] / count:.1f}"
        for measure, count in sounding.items()
    )
    start, stop = scale.x(grid.measures.start), scale.x(grid.measures.stop)
    add(parent, "path", d=f"M{start} {floor}H{stop}", stroke=RULE)
    for left, right in ((0, start), (stop, scale.x(grid.score.measure_count))):
        if label := fitting(["in another part"], right - left - 8, 11):
            write(parent, (left + right) // 2, floor - 3, label, text_anchor="middle", fill=FAINT)
    add(parent, "path", d=bars, stroke=INK, opacity=0.7, stroke_width=round(scale.unit * 0.85, 2))
    return floor
