"""The lead sheet with which `corpus show` opens."""

from collections.abc import Iterator
from itertools import batched
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from corpus.analysis.lead_sheet import Bar
    from corpus.harmony.model import Analysis

_MARGIN = len("1234 |")
_BARS_PER_LINE = (8, 4, 2, 1)


def lead_sheet_lines(analysis: Analysis, shown: range, width: int, numerals: bool) -> Iterator[str]:
    from corpus.analysis.lead_sheet import lead_sheet

    if not analysis.sections:
        yield "\nNo lead sheet until `corpus index` has run."
        return
    if keys := [key for key in analysis.keys if key.measure <= shown.start]:
        yield f"\nKey: {keys[-1].name}"
    if analysis.sections[0].marked:
        yield "The sections are from the file's own markers."
    for section, all_bars in lead_sheet(analysis):
        if bars := [bar for bar in all_bars if bar.measure in shown]:
            yield click.style(f"[{section.letter}] {section.name or ''}".rstrip(), bold=True)
            texts = [_bar_text(bar, bar is bars[0], shown, numerals) for bar in bars]
            yield from _lines(bars[0].measure, texts, width)


def _bar_text(bar: Bar, opens: bool, shown: range, numerals: bool) -> str:
    words = [chord.numeral if numerals else chord.name for chord in bar.chords] or ["N.C."]
    if bar.is_held and len(words) == 1 and not opens:
        words = ["%"]
    if bar.key and bar.measure > shown.start:
        words.insert(0, f"(to {bar.key.name})")
    return " ".join(words)


def _lines(first: int, texts: list[str], width: int) -> Iterator[str]:
    """As many bars to a line as fit, with the barlines under each other."""
    for count in _BARS_PER_LINE:
        sizes = [max(map(len, texts[column::count]), default=0) for column in range(count)]
        if _MARGIN + sum(size + 3 for size in sizes if size) <= width:
            break
    for line, row in enumerate(batched(texts, count, strict=False)):
        cells = (f" {text:{size}} |" for text, size in zip(row, sizes, strict=False))
        yield f"{first + line * count:>4} |" + "".join(cells)
