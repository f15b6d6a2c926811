"""A song as one SVG picture: its form, then its cells in lines, as in a score.

It uses no stylesheet and brings its own background, so it looks alike in a file or a notebook.
"""

from xml.etree.ElementTree import Element

from corpus.analysis.layout import Layout
from corpus.analysis.names import counted
from corpus.analysis.palette import STYLES
from corpus.analysis.picture_form import draw_form
from corpus.analysis.picture_lines import draw_lines
from corpus.analysis.svg import FAINT, PAPER, RULE, add, canvas, finish, shorten, write

_WIDTH, _PAD = 1024, 16
_INNER = _WIDTH - 2 * _PAD
_LEGEND_COLUMNS, _LEGEND_ROW = 4, 20


def draw_song(grid: Layout, measures: range) -> str:
    svg, score = canvas(_WIDTH, f"{grid.title}, by measure and channel"), grid.score
    add(svg, "rect", width="100%", height="100%", rx=8, fill=PAPER, stroke=RULE)
    write(svg, _PAD, 29, shorten(grid.title, 52), font_size=17, font_weight="bold")
    size = f"{counted(score.measure_count, 'measure')} · {counted(len(score.steps), 'note')}"
    size += f" in {grid.token_count:,} token ids"
    write(svg, _WIDTH - _PAD, 29, size, text_anchor="end", fill=FAINT)
    top = 42

    def below() -> Element:
        return add(svg, "g", transform=f"translate({_PAD} {top})")

    top += draw_form(below(), grid, _INNER) + _PAD
    top += _draw_legend(below())
    top += draw_lines(below(), grid, measures, _INNER)
    return finish(svg, top + _PAD)


def form_svg(grid: Layout, width: int) -> str:
    svg = canvas(width, "The song's form")
    svg.set("role", "group")  # it has links
    return finish(svg, draw_form(svg, grid, width))


def lines_svg(grid: Layout, width: int) -> str:
    svg = canvas(width, "Cells by measure and channel")
    return finish(svg, draw_lines(svg, grid, grid.measures, width))


def _draw_legend(parent: Element) -> int:
    for place, (kind, style) in enumerate(STYLES.items()):
        row, column = divmod(place, _LEGEND_COLUMNS)
        x, y = column * _INNER // _LEGEND_COLUMNS, row * _LEGEND_ROW
        add(parent, "rect", x=x, y=y, width=20, height=15, rx=2, fill=style.tint, stroke=RULE)
        write(parent, x + 10, y + 12, style.sign, fill=style.ink, text_anchor="middle")
        write(parent, x + 26, y + 12, f"{kind}: {style.meaning}", font_size=11)
    return len(STYLES) // _LEGEND_COLUMNS * _LEGEND_ROW
