"""The `pianoroll` kind: the bars of one channel, each with the bar before."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corpus.arrays import Bools, Longs
from corpus.beat.grid import Gridded
from corpus.errors import choice
from corpus.export import sounding
from corpus.export.kind import Column, Converter, Files, Kind, Row, Skipped
from corpus.export.playback import BAR_SHAPE, SIXTEENTHS
from corpus.score.model import PITCH_COUNT, ROLES, STEPS_PER_WHOLE

_BAR_STEPS = BAR_SHAPE[1]


@dataclass(frozen=True)
class PianoRoll(Kind):
    role: str = "melody"

    notes_per_shard: ClassVar = 500_000

    def __post_init__(self) -> None:
        choice("role", self.role, ROLES)

    def columns(self) -> dict[str, Column]:
        numbers = {name: Column("int16") for name in ("measure", "channel", "program", "tempo")}
        return numbers | {name: Column("bool", BAR_SHAPE) for name in ("previous", "bar")}

    def converter(self, files: Files) -> Converter:
        sounding.warm_up()
        return lambda batch: map(self._rows, sounding.songs(batch))

    def _rows(self, song: Gridded) -> list[Row] | Skipped:
        performance, written, _ = song
        score = written.score
        has_role = score.roles == ROLES.index(self.role)
        if not has_role.any():
            return Skipped(f"no {self.role} channel")
        spans = sounding.to_spans(performance, written, SIXTEENTHS)
        channel = int((np.bincount(spans.channels) * has_role).argmax())
        _, starts, stops, pitches = (column[spans.channels == channel] for column in spans)
        stops = starts + 1 if self.role == "drums" else np.maximum(stops, starts + 1)
        is_common = (score.numerators == 4) & (score.denominators == 4)
        measures = np.flatnonzero(is_common & (score.measure_steps == STEPS_PER_WHOLE))
        bars = _bars(sounding.barlines(written, SIXTEENTHS)[measures], starts, stops, pitches)
        by_measure = dict(zip(measures.tolist(), bars, strict=True))
        silence = np.zeros(BAR_SHAPE, np.bool_)
        shared = {"channel": channel, "program": score.programs[channel], "tempo": score.tempo}
        rows = [
            shared
            | {"measure": m, "previous": by_measure.get(m - 1, silence), "bar": by_measure[m]}
            for m in measures[bars.any(axis=(1, 2))].tolist()
        ]
        return rows or Skipped(f"no {self.role} in 4/4")


def _bars(barlines: Longs, starts: Longs, stops: Longs, pitches: Longs) -> Bools:
    """The cells in which a note sounds, in the bars that begin at these steps."""
    steps = (barlines[:, None] + np.arange(_BAR_STEPS)).ravel()
    used, rows = np.unique(pitches, return_inverse=True)
    changes = np.zeros((len(used), len(steps) + 1), np.int32)
    np.add.at(changes, (rows, steps.searchsorted(starts)), 1)
    np.add.at(changes, (rows, steps.searchsorted(stops)), -1)
    sounds = changes.cumsum(axis=1)[:, :-1] > 0
    bars = np.zeros((len(barlines), PITCH_COUNT, _BAR_STEPS), np.bool_)
    bars[:, used] = sounds.reshape(len(used), -1, _BAR_STEPS).transpose(1, 0, 2)
    return bars
