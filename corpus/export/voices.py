"""The `voices` kind: time steps by four voices, in semitones from the opening."""

from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpus.beat.grid import Gridded
from corpus.export import sounding
from corpus.export.kind import Column, Converter, Files, Kind, Row, Skipped
from corpus.export.playback import SILENCE, VOICES, check_steps_per_quarter


@dataclass(frozen=True)
class Voices(Kind):
    steps_per_quarter: int = 4

    notes_per_shard: ClassVar = 1_000_000

    def __post_init__(self) -> None:
        check_steps_per_quarter(self.steps_per_quarter)

    def columns(self) -> dict[str, Column]:
        return {
            "tempo": Column("int16"),
            "opening_pitch": Column("int16"),
            "voices": Column("int8", (None, len(VOICES))),
        }

    def converter(self, files: Files) -> Converter:
        sounding.warm_up()
        return lambda batch: (self._rows(s, batch.counts) for s in sounding.songs(batch))

    def _rows(self, song: Gridded, counts: Counter[str]) -> list[Row] | Skipped:
        count = sounding.voice_count(song.performance)
        if not 1 <= count <= len(VOICES):
            return Skipped("more than four voices" if count else "no pitched notes")
        performance, written, _ = song
        spans = sounding.to_spans(performance, written, self.steps_per_quarter)
        lines = sounding.to_lines(spans, written.score.roles)
        if lines is None:
            return sounding.TOO_LONG
        opening = lines.pitches[0, lines.onsets[0]].min()
        voices = np.full((len(lines.pitches), len(VOICES)), SILENCE, np.int8)
        voices[:, :count] = np.where(lines.pitches == SILENCE, SILENCE, lines.pitches - opening)
        counts.update(steps=len(voices), notes_left_out=int(lines.lost_notes.sum()))
        return [{"tempo": written.score.tempo, "opening_pitch": opening, "voices": voices}]
