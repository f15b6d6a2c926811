"""The colours of cells and of sections."""

from typing import NamedTuple

from corpus.analysis.layout import NEW
from corpus.analysis.svg import INK
from corpus.harmony.model import Section


class Style(NamedTuple):
    sign: str  # stands in where the kind's name does not fit
    tint: str
    ink: str
    meaning: str


STYLES = {
    NEW: Style("", "#ffffff", INK, "written out"),
    "measure": Style("M", "#d5e4f7", "#1d4f91", "all channels again"),
    "repeat": Style("R", "#d2edd9", "#17633a", "earlier notes again"),
    "riff": Style("%", "#c8eef0", "#09626b", "as the cell before"),
    "double": Style("D", "#e8dbf6", "#643399", "as another channel"),
    "transpose": Style("T", "#fad5d3", "#a02522", "at a new pitch"),
    "pattern": Style("P", "#fbefb9", "#6e5600", "same rhythm, contour"),
    "harmony": Style("H", "#fddcbc", "#8c4200", "same chord shape"),
}
_SECTION_COLOURS = {
    "verse": "#2b66a8",
    "pre-chorus": "#a86a0c",
    "chorus": "#c03d2e",
    "bridge": "#7448a8",
    "solo": "#287a50",
    "interlude": "#22787f",
    "intro": "#525a66",
    "outro": "#525a66",
}
_UNNAMED = ("#77705f", "#56707f", "#85657a", "#627757", "#8f6a54", "#68678c")  # by letter


def section_colour(section: Section) -> str:
    if section.name:
        return _SECTION_COLOURS[section.name]
    return _UNNAMED[(ord(section.letter[0]) - ord("A")) % len(_UNNAMED)]
