"""Ids as readable words, and back. A reference is one word, although it may be several ids."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Ints, Longs
from corpus.errors import TokenError
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.context import fresh_contexts
from corpus.tokenizer.defaults import abbreviate, full_words
from corpus.tokenizer.spelling import MAX_VALUE, MIN_VALUE, VALUE_BITS, spell, split_word, word
from corpus.tokenizer.vocabulary import Group, word_text

_FAMILY_BY_NAME = {family.name: number for number, family in enumerate(v.FAMILIES)}
_IS_IN_REFERENCE = v.TAKES_LENGTH | (v.GROUP == Group.SUFFIX)
_REFERENCE = re.compile(r"([a-z]+_\d+)_(\d+)(?:_([+-]?\d+))?")
UNKNOWN = -1


def as_ids(ids: ArrayLike) -> Longs:
    array = np.asarray(ids)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise TokenError("ids must be one flat sequence of integers")
    return array.astype(np.int64)


class _Names(dict[int, str]):
    def __missing__(self, packed: int) -> str:
        self[packed] = word_text(*split_word(packed))
        return self[packed]


_NAMES = _Names()


def to_words(ids: ArrayLike) -> list[str]:
    """The words of a sequence that keeps to the grammar."""
    tokens = as_ids(ids)
    if len(tokens) and not 0 <= tokens.min() <= tokens.max() < v.SIZE:
        raise TokenError(f"ids are 0 to {v.SIZE - 1}")
    packed = np.concatenate([full_words(part) for part in _parts(tokens)])
    words = list(map(_NAMES.__getitem__, packed.tolist()))
    families = packed >> VALUE_BITS
    places, reference = np.flatnonzero(_IS_IN_REFERENCE[families]), 0
    for place, family in zip(places.tolist(), families[places].tolist(), strict=True):
        if v.FAMILIES[family].takes_length:
            reference, words[place] = place, f"{words[place]}_1"
        else:
            head = words[reference].removesuffix("_1") if family == v.LENGTH else words[reference]
            words[reference], words[place] = f"{head}_{words[place].partition('_')[2]}", ""
    return list(filter(None, words))


def parse(text: str) -> Longs:
    """The ids that the encoder would give for words that white space separates."""
    parts = map(full_words, _parts(spell_out(text)[0]))
    spelt = [spell(words[: abbreviate(words, fresh_contexts())]) for words in parts]
    return np.concatenate(spelt, dtype=np.int64)


def _parts(ids: Longs) -> list[Longs]:
    """A task's answer is spelt without regard to the given part."""
    return np.split(ids, np.flatnonzero(ids == v.ANSWER_ID))


def spell_out(text: str, *, lenient: bool = False) -> tuple[Longs, Longs]:
    """Ids for every word as it stands, and each id's word. If lenient, a non-word is UNKNOWN."""
    ids: list[int] = []
    places: list[int] = []
    for place, name in enumerate(text.split()):
        try:
            ids += _ids_of(name)
        except ValueError:
            if not lenient:
                raise TokenError(f"at position {place}: {name[:40]!r} is not a token") from None
            ids.append(UNKNOWN)
        places += [place] * (len(ids) - len(places))
    return np.array(ids, np.int64), np.array(places, np.int64)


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
        if family is None or not v.TAKES_LENGTH[family]:
            raise ValueError(name)
        names = [head] if length == "1" else [head, f"len_{length}"]
        if interval:
            names.append(f"{'octaves' if family == v.DOUBLE else 'semitones'}_{interval}")
    return tuple(spell(np.array([*map(_parse_word, names)], np.int32)).tolist())


def _parse_word(name: str) -> int:
    prefix, _, argument = (name, "", "") if name in _FAMILY_BY_NAME else name.rpartition("_")
    family = _FAMILY_BY_NAME.get(prefix)
    if family is None:
        raise ValueError(name)
    notation = v.FAMILIES[family].notation
    if bool(argument) != bool(notation):
        raise ValueError(name)
    value = notation.read(argument) if notation else 0
    lowest = v.LOWEST[family] if v.LOWEST[family] >= 0 else MIN_VALUE
    if not lowest <= value <= MAX_VALUE:
        raise ValueError(name)
    return word(family, value)
