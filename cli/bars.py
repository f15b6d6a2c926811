"""Statistics in a terminal: shares as percentages, and a bar beside each row."""

import sys
from typing import TYPE_CHECKING, Any

from corpus.cli.output import print_rows

if TYPE_CHECKING:
    from corpus.store.query import Rows

_BAR_WIDTH = 24
_EIGHTHS = " ▏▎▍▌▋▊▉"


def print_figures(rows: Rows, bar_column: str | None, output_format: str) -> None:
    """JSON and CSV get the plain numbers."""
    if output_format != "table":
        print_rows(rows.columns, rows.values, output_format)
        return
    names, values = list(rows.columns), [list(row) for row in rows.values]
    for row in values:
        if str(row[0]).startswith("share of"):  # the overview has a statistic to a row
            row[1] = _percent("share", row[1])
    if bar_column:
        place = names.index(bar_column)
        longest = max((row[place] or 0 for row in values), default=0) or 1
        for row in values:
            row.insert(place + 1, _bar((row[place] or 0) / longest))
        names.insert(place + 1, "")
    print_rows(names, ([*map(_percent, names, row, strict=True)] for row in values), output_format)


def _percent(column: str, value: Any) -> Any:
    if not column.endswith("share") or value is None:
        return value
    return f"{value:.1%}".rjust(max(len(column), len("100.0%")))


def _bar(fraction: float) -> str:
    whole, eighths = divmod(round(8 * _BAR_WIDTH * fraction), 8)
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        return "#" * whole
    return ("█" * whole + _EIGHTHS[eighths]).rstrip()
