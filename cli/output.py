"""Rows on standard output, as a table, JSON or CSV. Text from files stays text in each."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from corpus.cli.terminal import note
from corpus.printable import printable

Row = Sequence[Any]

_ROWS_SAMPLED = 2_000  # they settle a column's width and type; the rest stream
_WIDEST_PADDING = 60
_LARGEST_EXACT_DOUBLE = 2**53
_PLAIN_TYPES = {str, int, float, bool, type(None)}
_JSON = json.JSONEncoder(default=str, check_circular=False)
_FORMULA_STARTS = ("=", "+", "-", "@")


def print_rows(columns: Sequence[str], rows: Iterable[Row], output_format: str) -> None:
    """Each row has its values in the order of the columns."""
    remaining = ([v if type(v) in _PLAIN_TYPES else _plain(v) for v in row] for row in rows)
    sample = list(islice(remaining, _ROWS_SAMPLED))
    if output_format == "csv":
        lines = ([_csv_cell(value) for value in row] for row in chain([columns], sample, remaining))
        csv.writer(sys.stdout, lineterminator="\n").writerows(lines)
    else:
        spell = _json_lines if output_format == "json" else _table_lines
        sys.stdout.writelines(spell(columns, sample, remaining))
    sys.stdout.flush()
    if not sample and output_format == "table":
        note("No rows.")


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers


def _csv_cell(value: Any) -> Any:
    if type(value) is not str and type(value) in _PLAIN_TYPES:
        return value
    text = printable(str(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _json_lines(
    columns: Sequence[str], sample: list[list[Any]], rest: Iterator[Row]
) -> Iterator[str]:
    """JavaScript rounds 64-bit integers, so a column of them is given as strings."""
    hashes = [
        name.endswith(("pattern_id", "bag_id")) or any(_is_long(row[place]) for row in sample)
        for place, name in enumerate(columns)
    ]
    opening = "[\n"
    for row in chain(sample, rest):
        record = dict(zip(columns, map(_json_value, row, hashes, strict=True), strict=True))
        yield opening + _JSON.encode(record)
        opening = ",\n"
    yield "\n]\n" if sample else "[]\n"


def _is_long(value: Any) -> bool:
    return type(value) is int and abs(value) > _LARGEST_EXACT_DOUBLE


def _json_value(value: Any, is_hash: bool) -> Any:
    if type(value) is int:
        return str(value) if is_hash or abs(value) > _LARGEST_EXACT_DOUBLE else value
    return None if type(value) is float and not math.isfinite(value) else value


def _table_lines(
    columns: Sequence[str], sample: list[list[Any]], rest: Iterator[Row]
) -> Iterator[str]:
    layout = []
    for name, *values in zip(columns, *sample, strict=True):
        width = max(_width(_table_cell(value)) for value in (name, *values))
        is_numeric = any(type(value) in (int, float) for value in values)
        layout.append((min(width, _WIDEST_PADDING), is_numeric))
    rule = ["-" * width for width, _ in layout]
    for row in chain([columns, rule], sample, rest):
        cells = []
        for text, (width, is_numeric) in zip(map(_table_cell, row), layout, strict=True):
            padding = " " * (width - _width(text))
            cells.append(padding + text if is_numeric else text + padding)
        yield "  ".join(cells).rstrip() + "\n"


def _table_cell(value: Any) -> str:
    if type(value) is int:
        return str(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return str(round(value, 4)) if abs(value) >= 0.01 else f"{value:.3g}"
    return "" if value is None else printable(str(value))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
