"""What each part plays on, and the role that its name speaks for."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from corpus.arrays import Ints
from corpus.midi.model import Part
from corpus.score.model import BASS, MELODY

PROGRAM, MIDI_CHANNEL, IS_DRUM, NAMED_ROLE = range(4)  # the columns of an instrument
NO_ROLE = -1

# The plain English names, by which the roles that we find are judged.
BASS_NAME = r"bass(?!oon|\W*dr)"
MELODY_NAME = r"melod(?!ic)|vocal"
_ANY_BASS_NAME = re.compile(BASS_NAME + r"(?!\W*(cl|tromb))|\bbas\b|\bbajo|\bbaixo")
_ANY_MELODY_NAME = re.compile(MELODY_NAME + r"|\bcanto\b|gesang|soprano$|lead\W*vo|\bvo(ice|x|ce)$")
_BACKING_NAME = re.compile(r"back|\bbg|harm|counter|echo|d(ou)?bl|[2-9]")


def list_instruments(parts: Sequence[Part]) -> Ints:
    """A row for each part."""
    cells = [n for p in parts for n in (p.program, p.midi_channel, p.is_drum, named_role(p.name))]
    return np.fromiter(cells, np.int32, len(cells)).reshape(len(parts), -1)


@lru_cache(maxsize=4096)
def named_role(name: str) -> int:
    """BASS, MELODY or NO_ROLE."""
    name = name.lower().strip()
    if _ANY_BASS_NAME.search(name):
        return BASS
    if _ANY_MELODY_NAME.search(name) and not _BACKING_NAME.search(name):
        return MELODY
    return NO_ROLE
