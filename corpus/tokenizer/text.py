"""Ids as readable words, and back. A reference is one word, although it may be several ids."""

import re
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Ints, Longs
from corpus.errors import TokenError
from corpus.score.model import ROLES, STEPS_PER_QUARTER
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.spelling import MAX_VALUE, MIN_VALUE, meter_value, read_id, spell, word
from corpus.tokenizer.vocabulary import word_text

_FAMILY_BY_NAME = {family.name: number for number, family in enumerate(v.FAMILIES)}
_WITH_LENGTH = (v.MEASURE, v.REPEAT, v.DOUBLE, v.TRANSPOSE, v.PATTERN, v.HARMONY)
_REFERENCE = re.compile(r"([a-z]+_\d+)_(\d+)(?:_([+-]?\d+))?")
# All that `to_words` cannot simply look up.
_JOINS = np.isin(v.FAMILY_OF_ID, [v.MORE, *_WITH_LENGTH, v.LENGTH, v.SEMITONES, v.OCTAVES])
UNKNOWN = -1


def as_ids(ids: ArrayLike) -> Longs:
    array = np.asarray(ids)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise TokenError("ids must be one flat sequence of integers")
    return array.astype(np.int64)


@cache
def _names() -> np.ndarray:
    return np.array(v.token_names(), dtype=object)


def to_words(ids: ArrayLike) -> list[str]:
    """The words of a sequence that keeps to the grammar."""
    return list(filter(None, aligned_words(ids)))


def aligned_words(ids: ArrayLike) -> list[str]:
    """Each word at the place of its main id, and an empty string for its other ids."""
    tokens = as_ids(ids)
    words: list[str] = _names()[tokens].tolist()
    joins = _JOINS[tokens]
    joins[1:] |= tokens[:-1] == v.MORE_ID
    positions = np.flatnonzero(joins)
    more_count, reference = 0, 0
    for position, token in zip(positions.tolist(), tokens[positions].tolist(), strict=True):
        if token == v.MORE_ID:
            more_count, words[position] = more_count + 1, ""
            continue
        family, text = _word(token, more_count)
        more_count, words[position] = 0, text
        if family in _WITH_LENGTH:
            reference, words[position] = position, f"{text}_1"
        elif family >= v.LENGTH:
            head = words[reference].removesuffix("_1") if family == v.LENGTH else words[reference]
            words[reference], words[position] = f"{head}_{text.partition('_')[2]}", ""
    return words


@lru_cache(maxsize=4096)
def _word(token: int, more_count: int) -> tuple[int, str]:
    family, value = read_id(token, more_count)
    return int(family), word_text(family, int(value))


def parse(text: str, *, lenient: bool = False) -> Longs:
    """The ids of words that white space separates. If lenient, a non-word becomes UNKNOWN."""
    ids: list[int] = []
    for position, name in enumerate(text.split()):
        try:
            ids += _ids_of(name)
        except ValueError:
            if not lenient:
                raise TokenError(f"word {position}, {name[:40]!r}, is not a token") from None
            ids.append(UNKNOWN)
    return np.array(ids, np.int64)


def parse_ir(text: str) -> Ints:
    """The words of one pattern or bag."""
    try:
        return np.array([_parse_word(name) for name in text.split()], np.int32)
    except ValueError:
        raise TokenError(f"{text[:60]!r} is no pattern or bag, such as 's_0 t_0.00'") from None


@lru_cache(maxsize=4096)
def _ids_of(name: str) -> tuple[int, ...]:
    names = [name]
    if reference := _REFERENCE.fullmatch(name):
        head, length, interval = reference.groups()
        family = _FAMILY_BY_NAME.get(head.partition("_")[0])
        if family not in _WITH_LENGTH:
            raise ValueError(name)
        names = [head] if length == "1" else [head, f"len_{length}"]
        if interval:
            names.append(f"{'octaves' if family == v.DOUBLE else 'semitones'}_{interval}")
    return tuple(spell(np.array([_parse_word(name) for name in names], np.int32)).tolist())


def _parse_word(name: str) -> int:
    prefix, _, argument = name.partition("_")
    family = _FAMILY_BY_NAME.get(prefix)
    if family is None or bool(argument) != bool(v.FAMILIES[family].format):
        raise ValueError(name)
    value = _parse_value(family, argument) if argument else 0
    lowest = v.LOWEST[family] if v.LOWEST[family] >= 0 else MIN_VALUE
    if not lowest <= value <= MAX_VALUE:
        raise ValueError(name)
    return word(family, value)


def _parse_value(family: int, argument: str) -> int:
    if family == v.ROLE:
        return ROLES.index(argument)
    if family == v.METER:
        numerator, denominator = map(int, argument.split("/"))
        value = meter_value(numerator, denominator)
        if v.split_meter(value) != (numerator, denominator):
            raise ValueError(argument)
        return value
    if family in (v.CUT, v.TIME, v.TIME_SHIFT):
        return round(min(max(float(argument), -1), MAX_VALUE) * STEPS_PER_QUARTER)
    return int(argument)
