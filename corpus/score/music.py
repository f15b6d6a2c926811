"""A score together with its expression, if it has any."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.score.excerpt import excerpt
from corpus.score.model import Expression, Score


class Music(NamedTuple):
    score: Score
    expression: Expression | None = None

    def excerpt(
        self, start: int, stop: int, channels: Sequence[int] | Ints | None = None
    ) -> tuple[Music, Ints]:
        """As `excerpt` of the score. It begins with the tempo and programs that are in force."""
        score = self.score
        part, kept = excerpt(score, start, stop, channels)
        if self.expression is None:
            return Music(part), kept
        start, width = min(max(start, 0), score.measure_count), score.channel_count
        cell_starts = score.cell_starts[start * width : (start + part.measure_count) * width + 1]
        onsets = np.arange(cell_starts[0], cell_starts[-1])
        if channels is not None:
            owners = (np.arange(len(cell_starts) - 1) % width).repeat(np.diff(cell_starts))
            onsets = onsets[np.isin(owners, kept)]
        return self.as_part(part, onsets, kept, int(score.measure_steps[:start].sum())), kept

    def as_part(self, part: Score, onsets: Longs, channels: Ints, time: int) -> Music:
        """A score made of these onsets and channels, from this step on, played as they are here."""
        whole = self.expression
        if whole is None:
            return Music(part)
        times = whole.tempo_times
        first, stop = times.searchsorted([time + 1, time + int(part.measure_steps.sum())])
        programs = whole.programs[onsets]
        if len(onsets):
            is_sounding = np.diff(part.cell_starts).reshape(-1, part.channel_count) > 0
            first_cells = is_sounding.argmax(axis=0) * part.channel_count + np.arange(len(channels))
            part = part._replace(programs=programs[part.cell_starts[first_cells]])
        expression = Expression(
            whole.velocities[onsets],
            whole.lengths[onsets],
            programs,
            whole.volumes[channels],
            whole.pans[channels],
            times[first:stop] - time,
            whole.tempos[first:stop],
        )
        tempo = int(whole.tempos[first - 1]) if first else self.score.tempo
        return Music(part._replace(tempo=tempo), expression)
