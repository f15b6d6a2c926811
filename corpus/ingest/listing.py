"""Users' tables about files, in which each row names a file by its MD5 or by its path's end."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from corpus.errors import CorpusError
from corpus.store.database import Location
from corpus.store.file_keys import MD5, file_key, keys_of_file
from corpus.store.schema import paths, sources
from corpus.store.text import storable

Headings = dict[str, tuple[str, ...]]  # each column's spellings, the best first

_FILE_HEADINGS: Headings = {
    "md5": ("md5", "md5sum", "md5hash", "hash", "checksum"),
    "path": ("path", "filepath", "file", "filename", "midifilename"),
}
_ROWS_ABOVE_HEADER = 50


class MatchReport(NamedTuple):
    """Counts of entries. An ambiguous one is a path that fits several different files."""

    matched: int
    unmatched: int
    ambiguous: int

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in self._asdict().items())


def read_listing[Content](file: Location, parse: Callable[[str], Content]) -> Content:
    from ftfy import guess_bytes

    try:
        text = unicodedata.normalize("NFC", guess_bytes(Path(file).read_bytes())[0])
        return parse(text.replace("\ufeff", ""))
    except OSError as error:
        raise CorpusError(f"cannot read {file}: {error.strerror}") from error
    except (ValueError, csv.Error, RecursionError) as error:
        raise CorpusError(f"cannot read {file}: {error}") from error


def records(text: str, wanted: Headings) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and values. The delimiter is the one that yields a header."""
    find_places = partial(_places, wanted)
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        if header := next(filter(find_places, islice(rows, _ROWS_ABOVE_HEADER)), None):
            break
    else:
        columns = " or ".join(wanted)
        raise ValueError(f"it needs a header with a column md5 or path, and one {columns}")
    places = find_places(header)
    for row in filter(header.__ne__, rows):
        if any(cell.strip() for cell in row[len(header) :]):
            remedy = f"put quotes around any that holds {delimiter!r}"
            raise ValueError(f"line {rows.line_num} has more values than the header; {remedy}")
        cells = dict(enumerate(row))
        record = {name: cells.get(place, "") for name, place in places.items()}
        # A quote left open swallows the rows below it.
        if any(
            "\n" in value and delimiter in value.partition("\n")[2] for value in record.values()
        ):
            raise ValueError(f"line {rows.line_num}: a quote above it is not closed")
        yield rows.line_num, {name: storable(" ".join(v.split())) for name, v in record.items()}


def _places(wanted: Headings, header: list[str]) -> dict[str, int]:
    """Where our columns are. Empty if this row is not the header."""
    headings = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    places = {
        name: headings.index(spelling)
        for name, spellings in (_FILE_HEADINGS | wanted).items()
        for spelling in reversed(spellings)
        if spelling in headings
    }
    return places if places.keys() & _FILE_HEADINGS and places.keys() & wanted else {}


def row_key(row: dict[str, str]) -> str:
    """A column `hash` may hold another kind, and a spreadsheet may take an MD5 for a number."""
    md5 = file_key(row.get("md5", ""))
    return md5 if MD5.fullmatch(md5) else file_key(row.get("path", "")) or md5


def stored_files(connection: Connection) -> Sequence[Any]:
    query = select(paths, sources.c.md5)
    query = query.join(sources, sources.c.id == paths.c.source_id)
    return connection.execute(query.order_by(paths.c.id)).all()


def match_files(
    stored: Sequence[Any], keys: Collection[str]
) -> tuple[dict[str, list[Any]], MatchReport]:
    """The stored files under each key that fits one content alone."""
    matches = defaultdict(list)
    for row in stored:
        if key := next((k for k in keys_of_file(row.md5, row.path) if k in keys), None):
            matches[key].append(row)
    clear = {key: rows for key, rows in matches.items() if len({r.md5 for r in rows}) == 1}
    return clear, MatchReport(len(clear), len(keys) - len(matches), len(matches) - len(clear))
