"""Parts to voices: the channels of the score, before they are put in order."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints
from corpus.midi.model import Notes, Part, Performance


class Voices(NamedTuple):
    """A performance's parts, with all drums merged into the first drum part."""

    parts: tuple[Part, ...]
    notes: Notes
    kit: int  # the voice of the drums, or -1
    part_voices: Ints


def merge_drums(performance: Performance) -> Voices:
    parts, notes = performance.parts, performance.notes
    drums = [index for index, part in enumerate(parts) if part.is_drum]
    kit = drums[0] if drums else -1
    if len(drums) < 2:
        return Voices(parts, notes, kit, np.arange(len(parts), dtype=np.int32))
    kept = [index for index, part in enumerate(parts) if index == kit or not part.is_drum]
    part_voices = np.full(len(parts), kit, np.int32)
    part_voices[kept] = range(len(kept))
    starts = notes.part_starts.tolist()
    members = [np.arange(starts[part], starts[part + 1]) for part in range(len(parts))]
    hits = np.concatenate([members[part] for part in drums])
    # A stable sort merges runs that are sorted already.
    members[kit] = hits.take(notes.ticks.take(hits).argsort(kind="stable"))
    order = np.concatenate([members[part] for part in kept])
    sizes = [0] + [len(members[part]) for part in kept]
    merged = Notes._make(
        [np.cumsum(sizes, dtype=np.int32), *(column.take(order) for column in notes[1:])]
    )
    return Voices(tuple(parts[part] for part in kept), merged, kit, part_voices)
