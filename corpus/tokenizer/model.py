"""What the encoder returns."""

from collections.abc import Collection
from typing import NamedTuple

from corpus.arrays import Ids, Ints, Longs
from corpus.errors import CorpusError
from corpus.tokenizer.vocabulary import KINDS as KINDS

ABSENT = -1


def known_kinds(kinds: Collection[str]) -> tuple[str, ...]:
    """Names, or text that lists them or says "all" or "none", in the order of KINDS."""
    names = set(kinds.replace(",", " ").split() if isinstance(kinds, str) else kinds)
    if names != {"none"} and names != {"all"} and (unknown := sorted(names - set(KINDS))):
        raise CorpusError(
            f"{unknown[0]!r} is no kind of reference; give all, none, or some of {','.join(KINDS)}"
        )
    return tuple(kind for kind in KINDS if names & {kind, "all"})


class Cells(NamedTuple):
    """The non-empty cells, by channel and then by measure. Ids are non-negative content hashes."""

    channels: Ints
    measures: Ints
    pattern_ids: Longs
    bag_ids: Longs


class References(NamedTuple):
    """The references, in the order of their tokens."""

    kinds: Ints  # places in KINDS
    channels: Ints  # ABSENT for `measure`
    drums: Ints  # a lane, or ABSENT
    measures: Ints
    source_channels: Ints  # ABSENT for `measure`
    source_measures: Ints
    lengths: Ints
    semitones: Ints


class IrTable(NamedTuple):
    """Distinct patterns or bags. Entry i is `words[starts[i]:starts[i + 1]]`."""

    ids: Longs
    starts: Longs
    words: Ints


class Encoding(NamedTuple):
    """A score's ids, with what the two passes found on the way."""

    ids: Ids
    reference_pitches: Ints  # per measure; ABSENT where no pitched note sounds
    cells: Cells
    patterns: IrTable
    bags: IrTable
    references: References
    coverage: float  # the share of non-empty cells that a reference covers, wholly or in part
