"""Some measures and channels of a score, as a score."""

from collections.abc import Sequence

import numpy as np

from corpus.arrays import Bools, Ints
from corpus.kernel import kernel
from corpus.score.model import Score


def excerpt(
    score: Score, start: int, stop: int, channels: Sequence[int] | Ints | None = None
) -> tuple[Score, Ints]:
    """Measures `start` to `stop - 1`, and the original number of each channel kept.

    The range is cut to fit the score. Channels keep their order, and those that are silent in
    the range are dropped.
    """
    stop = min(max(stop, 0), score.measure_count)
    start = min(max(start, 0), stop)
    wanted = np.zeros(score.channel_count, np.bool_)
    wanted[slice(None) if channels is None else np.asarray(channels, np.intp)] = True
    kept, cell_starts, steps, pitches = _copy_cells(
        score.cell_starts, score.steps, score.pitches, start, stop, wanted
    )
    part = Score(
        score.tempo,
        score.roles.take(kept),
        score.programs.take(kept),
        score.numerators[start:stop].copy(),
        score.denominators[start:stop].copy(),
        score.measure_steps[start:stop].copy(),
        cell_starts,
        steps,
        pitches,
    )
    return part, kept


@kernel
def _copy_cells(
    cell_starts: Ints, steps: Ints, pitches: Ints, start: int, stop: int, wanted: Bools
) -> tuple[Ints, Ints, Ints, Ints]:
    width = len(wanted)
    kept = np.empty(width, np.int32)
    kept_count = total = 0
    for channel in range(width):
        size = 0
        for measure in range(start, stop):
            cell = measure * width + channel
            size += cell_starts[cell + 1] - cell_starts[cell]
        if size and wanted[channel]:
            kept[kept_count] = channel
            kept_count += 1
            total += size
    new_starts = np.empty((stop - start) * kept_count + 1, np.int32)
    new_steps, new_pitches = np.empty(total, np.int32), np.empty(total, np.int32)
    new_starts[0] = count = 0
    for measure in range(start, stop):
        for place in range(kept_count):
            cell = measure * width + kept[place]
            for onset in range(cell_starts[cell], cell_starts[cell + 1]):
                new_steps[count], new_pitches[count] = steps[onset], pitches[onset]
                count += 1
            new_starts[(measure - start) * kept_count + place + 1] = count
    return kept[:kept_count], new_starts, new_steps, new_pitches
