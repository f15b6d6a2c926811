"""The user's own file, with the model's notes on tracks of their own."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from corpus.arrays import Floats, Longs
from corpus.errors import RejectedFile
from corpus.midi.model import Part, Performance, Tempos
from corpus.midi.reader import read_midi
from corpus.midi.timing import to_seconds
from corpus.midi.writer import write_midi
from corpus.prompting.own_file import Events, file_of, own_tracks, tracks_of
from corpus.prompting.source import Source
from corpus.score.model import PITCH_COUNT, STEPS_PER_QUARTER
from corpus.score.perform import TICKS_PER_STEP, perform, seat_parts
from corpus.task.sheet import Sheet

_TICKS_PER_QUARTER = TICKS_PER_STEP * STEPS_PER_QUARTER  # of the model's notes
_PACE_QUARTERS = 8  # the last ones of a played file, whose tempo a continuation keeps
_LAST_PORT = 255


def join(source: Source, song: Sheet) -> bytes:
    """The user's ticks stay, and the model's notes are placed among them."""
    written = song.with_notes(song.notes["is_new"])
    new = perform(*written.with_channels(written.header_order()).music(expression=True))
    new = new._replace(parts=tuple(_seated(new.parts, source)))
    cut = int(song.barlines()[source.measure_count]) * TICKS_PER_STEP
    goes_on = len(song.measures) > source.measure_count
    content, pitches = _joined(source, new, cut, goes_on), new.notes.pitches
    # A file that shifts its synthesizer's key would shift the new notes too.
    with suppress(RejectedFile):  # it has grown past what we read
        heard = read_midi(content).notes.pitches
        if (shifts := heard[len(heard) - len(pitches) :] - pitches).any():
            notes = new.notes._replace(pitches=(pitches - shifts).clip(0, PITCH_COUNT - 1))
            return _joined(source, new._replace(notes=notes), cut, goes_on)
    return content


def _joined(source: Source, new: Performance, cut: int, goes_on: bool) -> bytes:
    """The user's measures end at the model's tick `cut`."""
    conductor, *tracks = tracks_of(write_midi(new))
    place = _placing(source, new.tempos, cut)
    stop = np.rint(place(np.array([cut]))[0]) if goes_on or not source.is_whole else math.inf
    # A coarse file gets a finer clock, so that each step still has a tick of its own.
    scale = -(-STEPS_PER_QUARTER // source.performance.ticks_per_quarter)

    def placed(events: Events) -> Events:
        ticks = np.rint(scale * place(np.array([tick for tick, _ in events], np.int64)))
        return [(int(tick), event[1]) for tick, event in zip(ticks, events, strict=True)]

    own = [[(scale * t, m) for t, m in track] for track in own_tracks(source, stop)]
    if goes_on and not source.is_tracked:
        own[0] += placed(_timing_since(cut, conductor))
    resets = [tick for track in own for tick, message in track if message.type == "sysex"]
    taken = {(part.port, part.midi_channel) for part in source.kept_parts()}
    for part, events in zip(new.parts, tracks, strict=True):
        own.append(_set_up(placed(events), resets, (part.port, part.midi_channel) in taken))
    return file_of(own, scale * source.performance.ticks_per_quarter)


def _placing(source: Source, tempos: Tempos, cut: int) -> Callable[[Longs], Floats]:
    """From the model's ticks to the file's. Past `cut`, the model may change the tempo."""
    file, grid = source.performance, source.grid
    ratio = grid.ticks_per_quarter / _TICKS_PER_QUARTER
    if not source.is_tracked:
        delay = grid.notes.ticks.max() - file.notes.ticks.max()
        return lambda ticks: np.maximum(ticks * ratio - delay, 0)

    def own_seconds(ticks: Longs) -> Floats:
        return to_seconds(grid, np.rint(ticks * ratio).astype(np.int64))

    span = min(cut, _PACE_QUARTERS * _TICKS_PER_QUARTER)
    pace = np.diff(own_seconds(np.array([cut - span, cut]))) * _TICKS_PER_QUARTER / span
    changes, microseconds = (column[tempos.ticks >= cut] for column in tempos)
    tempos = Tempos(np.append(0, changes - cut), np.append(np.rint(1e6 * pace), microseconds))
    later = grid._replace(ticks_per_quarter=_TICKS_PER_QUARTER, tempos=tempos)

    def place(ticks: Longs) -> Floats:
        past = np.maximum(ticks - cut, 0)
        return _ticks_at(file, own_seconds(ticks - past) + to_seconds(later, past))

    return place


def _ticks_at(file: Performance, seconds: Floats) -> Floats:
    changes, microseconds = file.tempos
    origins = to_seconds(file, changes)
    tempo = origins.searchsorted(seconds, "right") - 1
    quarters = (seconds - origins[tempo]) * 1e6 / microseconds[tempo]
    return np.asarray(changes[tempo] + quarters * file.ticks_per_quarter)


def _timing_since(cut: int, conductor: Events) -> Events:
    """The meter is stated at the cut, since the file's barlines may not be the music's."""
    meters = [m for tick, m in conductor if tick <= cut and m.type == "time_signature"]
    later = [(tick, m) for tick, m in conductor if tick >= cut and m is not meters[-1]]
    return [(cut, meters[-1]), *later]


def _seated(new: tuple[Part, ...], source: Source) -> Iterator[Part]:
    """Each on a free MIDI channel, or else on that of a user's part with the same sound."""
    own = source.kept_parts()
    kits = [part for part in source.performance.parts if part.is_drum]
    seats = seat_parts({part.track: part.program for part in new if not part.is_drum}, own + kits)
    free_port = max((part.port for part in own), default=0) + 1
    for part in new:
        port, channel = seats.get(part.track, (0, part.midi_channel))
        there = [each for each in own if each.midi_channel == channel]
        if alike := [each for each in there if _sound(each) == _sound(part)]:
            port = alike[0].port
        elif there:
            port = min(port + free_port, _LAST_PORT)
        yield part._replace(port=port, midi_channel=channel, name=f"new {part.name}")


def _sound(part: Part) -> int | None:
    """Any kit will do for drums."""
    return None if part.is_drum else part.program


def _set_up(events: Events, resets: list[int], is_shared: bool) -> Events:
    """A user's channel keeps its sound. Any other gets its own once the file's resets are over."""
    if is_shared:
        return [(tick, m) for tick, m in events if m.is_meta or m.type.startswith("note")]
    first = next(tick for tick, message in events if message.type == "note_on")
    start = max((tick for tick in resets if tick <= first), default=0)
    return [(tick if message.is_meta else max(tick, start), message) for tick, message in events]
