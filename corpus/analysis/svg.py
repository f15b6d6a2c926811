"""SVG elements and piano rolls, for the pictures of songs and of patterns."""

from collections import defaultdict
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from corpus.analysis.layout import Place
from corpus.printable import printable
from corpus.score.model import DRUMS, STEPS_PER_QUARTER, Score

INK, FAINT, RULE, PAPER = "#1f2328", "#5f6368", "#d9d5ca", "#faf8f3"

_INSET = 2
_LETTER_WIDTH = 0.6  # of the font's size, in the widest usual font


def canvas(width: int, description: str) -> Element:
    attributes = {
        "xmlns": "http://www.w3.org/2000/svg",
        "width": str(width),
        "role": "img",
        "aria-label": printable(description),
        "font-family": "Helvetica, Arial, sans-serif",
        "font-size": "12",
        "fill": INK,
    }
    return Element("svg", attributes)


def finish(svg: Element, height: int) -> str:
    svg.attrib |= {"height": str(height), "viewBox": f"0 0 {svg.get('width')} {height}"}
    return tostring(svg, "unicode")


def add(parent: Element, tag: str, **attributes: object) -> Element:
    named = {name.strip("_").replace("_", "-"): str(value) for name, value in attributes.items()}
    return SubElement(parent, tag, named)


def write(parent: Element, x: float, y: float, text: object, **attributes: object) -> None:
    add(parent, "text", x=x, y=y, **attributes).text = printable(str(text))


def shorten(text: str, length: int) -> str:
    text = printable(text)
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def text_width(text: str, size: float) -> float:
    return len(text) * size * _LETTER_WIDTH


def fitting(texts: Iterable[str], room: float, size: float) -> str:
    """The first that fits, if any does."""
    return next((text for text in texts if text_width(text, size) <= room), "")


def roll_paths(score: Score, measures: range, width: int, height: int) -> dict[Place, str]:
    """Path data for each cell's notes, from its top left corner.

    A channel keeps one scale of pitch throughout, so that its cells can be compared.
    """
    shown = slice(
        score.cell(measures[0], 0).start, score.cell(measures[-1], score.channel_count - 1).stop
    )
    bars, channels, steps, pitches = (column[shown] for column in score.onsets())
    levels = np.zeros(len(steps))
    for channel in np.unique(channels):
        chosen = channels == channel
        is_kit = score.roles[channel] == DRUMS
        own = np.unique(pitches[chosen], return_inverse=True)[1] if is_kit else pitches[chosen]
        middle = (own.max() + own.min()) / 2
        levels[chosen] = 0.5 - (own - middle) / max(np.ptp(own), 3 if is_kit else 12)
    lengths = score.measure_steps[bars]
    times = (bars.astype(np.int64) * score.channel_count + channels) << 20 | steps
    following = np.append(times, 1 << 62)[times.searchsorted(times, "right")]
    scale = (width - 2 * _INSET) / lengths
    gap = 1 + width / 80
    spans = np.maximum(np.minimum(following - times, lengths - steps) * scale - gap, 1.5)
    spans[score.roles[channels] == DRUMS] = 1.5 * gap
    xs, ys, spans = (np.round(a * 2) / 2 for a in (_INSET + steps * scale, levels * height, spans))
    goes_on = np.append(False, times[1:] >> 20 == times[:-1] >> 20)[: len(times)]
    moves = xs - np.roll(xs + spans, 1) * goes_on, ys - np.roll(ys, 1) * goes_on, spans
    strokes = list(zip(*(each.tolist() for each in moves), strict=True))
    texts = {stroke: "m{:g} {:g}h{:g}".format(*stroke) for stroke in set(strokes)}
    paths = defaultdict(list)
    for measure, channel, stroke in zip(bars.tolist(), channels.tolist(), strokes, strict=True):
        paths[measure, channel].append(texts[stroke])
    return {place: "".join(path) for place, path in paths.items()}


def draw_clip(score: Score, description: str) -> str:
    """A large piano roll of a few measures of one channel, with a line on every quarter note."""
    width, height, margin = 280, 84, 10
    svg = canvas(width, description)
    measure_width = width // score.measure_count
    rolls = roll_paths(score, range(score.measure_count), measure_width, height - 2 * margin)
    beats = notes = ""
    for measure, steps in enumerate(score.measure_steps.tolist()):
        left = measure * measure_width
        notes += f"M{left} {margin}{rolls.get((measure, 0), '')}"
        for step in range(0, steps, STEPS_PER_QUARTER if score.measure_count == 1 else steps):
            beats += f"M{left + _INSET + (measure_width - 2 * _INSET) * step // steps} 0v{height}"
    add(svg, "path", d=beats, stroke=RULE)
    add(svg, "path", d=notes, stroke=INK, stroke_width=4.5)
    return finish(svg, height)
