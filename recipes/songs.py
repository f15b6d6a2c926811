"""The songs of a token export as tables of notes, put together again from their windows."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import corpus

Table = NDArray[Any]  # with named columns
_NOTE = ["measure", "channel", "step", "pitch", "velocity", "length", "program"]
_CHANNEL = ["role", "program", "volume", "pan"]


class Song(NamedTuple):
    """Without expression, velocities, lengths, volumes and pans are 0."""

    channels: Table
    measures: Table  # with the tempo at each barline
    notes: Table
    tempos: Table  # the changes
    has_expression: bool


def rows_by_song(export: Path, split: str) -> dict[str, list[dict[str, Any]]]:
    """Each song's rows, by its MD5 and in order."""
    columns, sequences = corpus.read_split(export, split), corpus.Sequences(export, split)
    songs = defaultdict(list)
    for row in np.lexsort((columns["first_measure"], columns["md5"])):
        place = {name: columns[name][row] for name in ("first_measure", "channels")}
        ids = sequences[row].astype(np.int16)
        # REMI does not say whether a window was cut, so neither do ours here.
        ids[[0, -1]] = corpus.Vocabulary.start_id, corpus.Vocabulary.end_id
        songs[str(columns["md5"][row])].append(place | {"ids": ids})
    return dict(songs)


def join(rows: list[dict[str, Any]]) -> Song | None:
    """None if a measure was too dense for one window."""
    if len({row["first_measure"] for row in rows}) < len(rows):
        return None
    channels = np.zeros((max(row["channels"].max() for row in rows) + 1, len(_CHANNEL)), int)
    measures, notes, tempos, first, last_tempo = [], [], [], 0, None
    for row in rows:
        decoded = corpus.decode(row["ids"])
        score, played = decoded.score, decoded.expression
        own_measures, own_channels, steps, pitches = score.onsets()
        sounding, numbers = np.unique(own_channels), row["channels"]
        touch = [0 * steps, 0 * steps, score.programs[own_channels]]
        levels, times, speeds = [0 * score.roles] * 2, np.zeros(0, int), np.zeros(0, int)
        if played is not None:
            touch = [played.velocities, played.lengths.round().clip(1), played.programs]
            levels, times, speeds = [played.volumes, played.pans], played.tempo_times, played.tempos
        channels[numbers[sounding]] = np.transpose([score.roles, score.programs, *levels])[sounding]
        notes.append([first + own_measures, numbers[own_channels], steps, pitches, *touch])
        in_force, barlines = np.append(score.tempo, speeds), score.measure_starts()
        at_barlines = in_force[times.searchsorted(barlines, "right")]
        measures.append([score.numerators, score.denominators, score.measure_steps, at_barlines])
        if last_tempo not in (None, score.tempo):
            times, speeds = np.append(0, times), in_force
        within = score.measures_at(times)
        tempos.append([first + within, times - barlines[within], speeds])
        first, last_tempo = first + score.measure_count, in_force[-1]
    return Song(
        _table([channels.T], _CHANNEL),
        _table(measures, ["numerator", "denominator", "steps", "tempo"]),
        _table(notes, _NOTE),
        _table(tempos, ["measure", "step", "tempo"]),
        played is not None,
    )


def _table(blocks: list[Any], names: list[str]) -> Table:
    columns = np.concatenate(blocks, axis=1).astype(np.int32)
    return np.asarray(np.rec.fromarrays(columns, names=names))
