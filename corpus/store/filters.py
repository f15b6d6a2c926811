"""The one grammar for choosing songs. docs/ingest.md describes it."""

import math
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Double, Select, and_, func, literal, or_, select

from corpus.errors import CorpusError
from corpus.harmony.model import OCTAVE, SECTION_NAMES
from corpus.store.schema import SPLITS, keys, labels, sections, song_forms, songs
from corpus.store.text import storable

PRESETS = {"pop": ("not solo_piano", "not classical_style", "grid_fit>=0.5")}
FIELDS: dict[str, ColumnElement[Any]] = {
    column.name: column
    for column in songs.c
    if column.name not in ("live", "tokenizer_version", "tokenizer_settings")
}
_earlier = keys.alias("earlier")
# Each change of key, by the shorter way. A tritone goes up.
MODULATIONS = select(
    keys,
    ((keys.c.tonic - _earlier.c.tonic + OCTAVE + 5) % OCTAVE - 5).label("semitones"),
    _earlier.c.mode.label("earlier_mode"),
).where(
    keys.c.measure > 0,
    _earlier.c.song_id == keys.c.song_id,
    _earlier.c.measure + _earlier.c.length == keys.c.measure,
)
_KEY_CHANGES = select(func.count()).where(keys.c.song_id == songs.c.id, keys.c.measure > 0)
# A song may have several of these values, and passes if any does.
_RELATED: dict[str, Select[*tuple[Any, ...]]] = {
    "label": select(labels.c.label).where(labels.c.song_id == songs.c.id),
    "section": select(sections.c.name).where(sections.c.song_id == songs.c.id),
    "form": select(song_forms.c.form).where(song_forms.c.song_id == songs.c.id),
    "modulates_by": MODULATIONS.with_only_columns(MODULATIONS.selected_columns.semitones).where(
        keys.c.song_id == songs.c.id
    ),
}
_TESTABLE: dict[str, ColumnElement[Any]] = {
    **FIELDS,
    **{name: query.selected_columns[0] for name, query in _RELATED.items()},
    "modulates": _KEY_CHANGES.correlate(songs).scalar_subquery() > 0,
    "key_changes": _KEY_CHANGES.correlate(songs).scalar_subquery(),
}
_CHOICES = {"split": SPLITS, "section": SECTION_NAMES}

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(not\s+)?(\w+)\s*(?:(!=|!~|<=|>=|==?|[<>~])\s*(.+))?", re.DOTALL)
_SECOND_CONDITION = re.compile(r'[^"]*\s(\w+)\s*!?[=<>~]')
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class FilterReport(NamedTuple):
    """How many live songs each condition removed from those that the earlier ones left."""

    total: int
    removed: dict[str, int]
    kept: int

    def __str__(self) -> str:
        steps = "; ".join(f"'{text}' removed {count:,}" for text, count in self.removed.items())
        return f"Filter kept {self.kept:,} of {self.total:,} songs: {steps or 'no conditions'}"


@dataclass(frozen=True)
class SongFilter:
    """Conditions that must all hold. With none, it chooses every live song."""

    conditions: tuple[str, ...] = ()

    @classmethod
    def parse(cls, where: Where = None, split: str | None = None) -> SongFilter:
        """From text such as "pop, tempo>=100", several such texts, or another filter."""
        if isinstance(where, SongFilter):
            conditions = list(where.conditions)
        else:
            texts = [where] if isinstance(where, str) else where or ()
            pieces = [piece for text in texts for piece in _separate(storable(text), ",")]
            conditions = [each for piece in pieces for each in PRESETS.get(piece, [piece])]
        if split:
            conditions.append(f"split={split}")
        song_filter = cls(tuple(dict.fromkeys(conditions)))
        song_filter.condition()  # so that a mistake is reported before any work
        return song_filter

    def __bool__(self) -> bool:
        return bool(self.conditions)

    def __str__(self) -> str:
        return ", ".join(self.conditions)

    def condition(self) -> ColumnElement[bool]:
        """A WHERE clause over `songs`."""
        return and_(songs.c.live, *map(_compile, self.conditions))

    def report(self, connection: Connection) -> FilterReport:
        stages = accumulate([and_(songs.c.live), *map(_compile, self.conditions)], and_)
        query = select(*(func.count().filter(stage) for stage in stages)).select_from(songs)
        counts: list[int] = list(connection.execute(query).one())
        removed = [before - after for before, after in pairwise(counts)]
        return FilterReport(counts[0], dict(zip(self.conditions, removed, strict=True)), counts[-1])


Where = SongFilter | str | Iterable[str] | None


def _separate(text: str, separator: str) -> list[str]:
    pieces = re.findall(f'(?:"[^"]*"|[^{separator}])+', text)
    return [piece.strip() for piece in pieces if piece.strip()]


def _compile(text: str) -> ColumnElement[bool]:
    match = _CONDITION.fullmatch(text)
    if not match:
        raise _mistake(text, "write FIELD, an operator (= != < <= > >= ~ !~) and a value")
    negated, name, symbol, values = match.groups()
    if name in PRESETS:
        raise _mistake(text, "a preset stands alone and cannot be negated")
    if name not in _TESTABLE:
        raise _mistake(text, f"choose from {', '.join([*PRESETS, *_TESTABLE])}")
    field = _TESTABLE[name]
    if symbol is None and field.type.python_type is not bool:
        raise _mistake(text, f"{name} needs an operator and a value")
    if (second := _SECOND_CONDITION.match(values or "")) and second[1] in _TESTABLE:
        raise _mistake(text, "put a comma between conditions")
    alternatives = [_unquoted(value) for value in _separate(values or "true", "|")]
    if not alternatives:
        raise _mistake(text, "the value is missing")
    if name in _CHOICES and not {value.lower() for value in alternatives} <= set(_CHOICES[name]):
        raise _mistake(text, f"the {name}s are {', '.join(_CHOICES[name])}")
    symbol = symbol or "="
    test = or_(*(_compare(text, field, symbol.lstrip("!"), value) for value in alternatives))
    if name in _RELATED:
        test = _RELATED[name].where(test).correlate(songs).exists()
    # A song without the value fails a test, and so passes its negation.
    return test.is_not(True) if bool(negated) != symbol.startswith("!") else test


def _unquoted(value: str) -> str:
    return value[1:-1] if re.fullmatch(r"""(["']).*\1""", value) else value


def _compare(text: str, field: ColumnElement[Any], symbol: str, value: str) -> ColumnElement[bool]:
    kind = field.type.python_type
    if kind is str:
        if symbol in _ORDERINGS:
            raise _mistake(text, "text takes = != ~ or !~")
        if symbol == "~":
            return field.icontains(value, autoescape=True)
        return func.lower(field) == func.lower(value)
    if kind is bool:
        if not symbol.startswith("=") or value.lower() not in _BOOLEANS:
            raise _mistake(text, "write the name alone, or `not` and the name")
        return field.is_(_BOOLEANS[value.lower()])
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if symbol == "~" or not math.isfinite(number):
        raise _mistake(text, "this field takes = != < <= > or >= and a number")
    test: ColumnElement[bool] = _ORDERINGS.get(symbol, operator.eq)(field, literal(number, Double))
    return test


def _mistake(text: str, remedy: str) -> CorpusError:
    return CorpusError(f"cannot read the filter '{text}': {remedy}")
