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
from corpus.harmony.model import MODES, OCTAVE, SECTION_NAMES, Key
from corpus.store.folding import contains, equals
from corpus.store.schema import SPLITS, keys, labels, sections, song_forms, songs
from corpus.store.text import read_key, storable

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
    "blues": select(song_forms)
    .where(song_forms.c.song_id == songs.c.id, song_forms.c.blues.is_not(None))
    .exists(),
    "modulates": _KEY_CHANGES.correlate(songs).scalar_subquery() > 0,
    "key_changes": _KEY_CHANGES.correlate(songs).scalar_subquery(),
}
_CHOICES = {"split": SPLITS, "section": SECTION_NAMES}
_SHARES = ("coverage", "grid_fit", "merged_share")
_FLAGS = "|".join(name for name, field in _TESTABLE.items() if field.type.python_type is bool)

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(not\s+)?(\w+)\s*(?:(!=|!~|<=|>=|==?|[<>~])\s*(.+))?", re.DOTALL)
_SECOND_CONDITION = re.compile(rf'[^"]*\s(({"|".join(_TESTABLE)})\s*!?[=<>~]|({_FLAGS})(\s|$))')
_AFTER_A_FLAG = re.compile(rf"(not\s+)?({_FLAGS}|{'|'.join(PRESETS)})\s+\w")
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
    if _AFTER_A_FLAG.match(text) or _SECOND_CONDITION.match((match and match[4]) or ""):
        raise _mistake(text, "put a comma between conditions, or a value in double quotes")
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
    alternatives = [_unquoted(value) for value in _separate(values or "true", "|")]
    if not alternatives:
        raise _mistake(text, "the value is missing")
    if name in _CHOICES and not {value.lower() for value in alternatives} <= set(_CHOICES[name]):
        raise _mistake(text, f"the {name}s are {', '.join(_CHOICES[name])}")
    symbol = symbol or "="
    if "~" not in symbol:
        alternatives = [_as_stored(text, name, value) for value in alternatives]
    test = or_(*(_compare(text, field, symbol.lstrip("!"), value) for value in alternatives))
    if name in _RELATED:
        test = _RELATED[name].where(test).correlate(songs).exists()
    # A song without the value fails a test, and so passes its negation.
    return test.is_not(True) if bool(negated) != symbol.startswith("!") else test


def _unquoted(value: str) -> str:
    return value[1:-1] if re.fullmatch(r"""(["']).*\1""", value) else value


def _as_stored(text: str, name: str, value: str) -> str:
    """A value that no song could have is a mistake, and not a filter that keeps none."""
    if name == "key":
        if not (key := read_key(value)):
            raise _mistake(text, "write a key as Am or Eb major, or a mode as key~minor")
        return Key(0, 0, key[0], MODES[key[1]]).name
    if name == "meter" and not re.fullmatch(r"[1-9]\d*/(1|2|4|8|16|32|64)", value):
        raise _mistake(text, "write a meter as 3/4 or 6/8")
    if name in _SHARES and re.fullmatch(r"\d+(\.\d+)?%?", value):
        share = float(value[:-1]) / 100 if value.endswith("%") else float(value)
        if share > 1:
            raise _mistake(text, f"{name} is a share from 0 to 1, so write 0.9 or 90%")
        return str(share)
    return value


def _compare(text: str, field: ColumnElement[Any], symbol: str, value: str) -> ColumnElement[bool]:
    kind = field.type.python_type
    if kind is str:
        if symbol in _ORDERINGS:
            raise _mistake(text, "text takes = != ~ or !~")
        return (contains if symbol == "~" else equals)(field, value)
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
