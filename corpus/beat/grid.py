"""Which grid a song is written on. Everything that reads a file's music starts here."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats
from corpus.beat.mending import keeps_tempo, mend, repeats_more, seems_misbarred
from corpus.beat.timeline import seconds_at
from corpus.beat.tracking import track
from corpus.errors import RejectedFile
from corpus.midi.model import Meters, Notes, Part, Performance, Tempos
from corpus.score.expression import express
from corpus.score.model import STEPS_PER_QUARTER, Transcription
from corpus.score.music import Music
from corpus.score.transcribe import transcribe, transcribe_and_rate

FILE, MENDED, TRACKED = "file", "mended", "tracked"
_DOUBTFUL_FIT = 0.35
_LEAST_TRACKED_FIT, _LEAST_GAIN = 0.4, 0.25


class Gridded(NamedTuple):
    performance: Performance  # in the grid's ticks, tempos and meters; its seconds are the file's
    transcription: Transcription
    grid: str

    def measure_seconds(self) -> Floats:
        """Each barline's time in the file."""
        starts = self.transcription.score.measure_starts()
        return seconds_at(self.performance, starts / STEPS_PER_QUARTER)

    def music(self) -> Music:
        """It has expression if the performance was read with its voicing."""
        performance, written, _ = self
        return Music(written.score, express(performance, written) if performance.voicing else None)


def find_grid(performance: Performance, keep_grid: bool = False) -> Gridded:
    """Transcribe a performance on its file's grid, unless another explains it clearly better.

    Raises RejectedFile if it has too many measures.
    """
    written, lead = transcribe_and_rate(performance, keep_barlines=keep_grid)
    if keep_grid:
        return Gridded(performance, written, FILE)
    found = None
    with suppress(RejectedFile):  # the other grid has too many measures
        is_steady = written.traits.grid_fit >= _DOUBTFUL_FIT or keeps_tempo(performance)
        if is_steady and seems_misbarred(performance, written, lead):
            found = _mended(performance, written)
        best = found.transcription if found else written
        if best.traits.grid_fit < _DOUBTFUL_FIT:
            found = _tracked(performance, best) or found
    return found or Gridded(performance, written, MENDED if written.traits.barline_shift else FILE)


def _tracked(performance: Performance, written: Transcription) -> Gridded | None:
    fit = written.traits.grid_fit
    if tracked := track(performance):
        found = _on_new_grid(tracked, TRACKED)
        if found.transcription.traits.grid_fit >= max(_LEAST_TRACKED_FIT, fit + _LEAST_GAIN):
            return found
    return None


def _mended(performance: Performance, written: Transcription) -> Gridded | None:
    if mended := mend(performance, written):
        found = _on_new_grid(mended.performance, MENDED)
        if not mended.needs_proof or repeats_more(found.transcription.score, written.score):
            return found
    return None


def load_kernels() -> None:
    """All that `find_grid` may need, for forked workers to inherit."""
    beats, sixties = np.arange(16), np.full(16, 60, np.int32)
    notes = Notes(np.array([0, 16], np.int32), beats, sixties, sixties, beats)
    four = np.full(1, 4, np.int32)
    timing = Tempos(beats[:1], beats[:1] + 500_000), Meters(beats[:1], four, four)
    performance = Performance(1, (Part(0, 0, 0, 0, False, ""),), notes, *timing)
    transcribe(track(performance) or performance)


def _on_new_grid(performance: Performance, grid: str) -> Gridded:
    written = transcribe(performance, keep_barlines=True)
    first = int(written.score.measure_steps[0]) / STEPS_PER_QUARTER
    traits = written.traits._replace(barline_shift=first % int(written.score.numerators[0]))
    return Gridded(performance, written._replace(traits=traits), grid)
