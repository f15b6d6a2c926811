"""A user's file as a prompt hears it: with the roles they state, and the channels they add."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from corpus.arrays import Bools, Ints
from corpus.beat.grid import TRACKED, find_grid
from corpus.errors import CorpusError, choice
from corpus.limits import MAX_CHANNELS
from corpus.midi.model import DEFAULT_PAN, DEFAULT_VOLUME, Part, Performance
from corpus.midi.reader import read_midi
from corpus.score.model import BASS, CHORDS, DRUMS, MELODY, ORNAMENT, ROLES, ChannelOrigin
from corpus.task.sheet import CHANNEL, Sheet

Roles = Mapping[int | str, str]  # by a channel's number, or the name of its track
Added = Sequence[str | tuple[str, int]]  # roles, each with or without a program

# For a channel that has no notes yet: its program, and the pitch that places it in the header.
_USUAL = {DRUMS: (0, 0), BASS: (33, 36), CHORDS: (0, 60), MELODY: (73, 72), ORNAMENT: (48, 72)}


class Source(NamedTuple):
    content: bytes
    performance: Performance
    grid: Performance  # the same notes, in the ticks of the grid on which they were heard
    is_tracked: bool  # whether that grid has a beat of its own
    note_times: Ints  # per note of the performance, in steps
    note_channels: Ints  # likewise, as `corpus tokenize` numbers them
    kept: Bools  # the notes that the result holds
    measure_count: int  # of those that the prompt takes
    is_whole: bool = True  # they are all of the file's

    def keeping(self, kept: Bools) -> Source:
        return self._replace(kept=self.kept & kept)

    def until(self, measure: int, time: int) -> Source:
        if measure == self.measure_count:
            return self
        return self.keeping(self.note_times < time)._replace(measure_count=measure, is_whole=False)

    def kept_parts(self) -> list[Part]:
        has_notes = np.logical_or.reduceat(self.kept, self.performance.notes.part_starts[:-1])
        return list(compress(self.performance.parts, has_notes))


def hear(content: bytes, roles: Roles, expression: bool, keep_grid: bool) -> tuple[Source, Sheet]:
    """A model without expression knows only the prevailing tempo."""
    performance = read_midi(content, voicing=True)
    song = find_grid(performance, keep_grid)
    written, sheet = song.transcription, Sheet.of(song.music())
    sheet = sheet if expression else sheet._replace(tempos=sheet.tempos[:0])
    _state_roles(sheet.channels["role"], roles, written.origins)
    channels = written.part_channels.repeat(np.diff(performance.notes.part_starts))
    source = Source(
        content,
        performance,
        grid=song.performance,
        is_tracked=song.grid == TRACKED,
        note_times=written.note_times,
        note_channels=channels,
        kept=np.ones(len(channels), bool),
        measure_count=len(sheet.measures),
    )
    return source, sheet


def _state_roles(roles: Ints, stated: Roles, origins: Sequence[ChannelOrigin]) -> None:
    """A bass or melody that was only heard gives way to a stated one."""
    places: dict[int, int] = {}
    for key, name in stated.items():
        role = ROLES.index(choice("role", name, ROLES))
        named = [place for place, origin in enumerate(origins) if key in (place, origin.name)]
        if not named:
            raise CorpusError(f"the file has no channel {key!r}; {describe(roles, origins)}")
        # A track may hold both drums and pitched notes.
        named = [place for place in named if (roles[place] == DRUMS) == (role == DRUMS)]
        if not named:
            raise CorpusError(f"{key!r} cannot be {name}: the file says which notes are drums")
        places |= dict.fromkeys(named, role)
    if list(places.values()).count(BASS) > 1:
        raise CorpusError("only one channel can be the bass")
    roles[np.isin(roles, list({BASS, MELODY} & set(places.values())))] = CHORDS
    roles[list(places)] = list(places.values())


def describe(roles: Ints, origins: Sequence[ChannelOrigin] = ()) -> str:
    names = [f" {origin.name!r}" if origin.name else "" for origin in origins] or [""] * len(roles)
    listed = (f"{place}{names[place]} ({ROLES[role]})" for place, role in enumerate(roles))
    return f"its channels are {', '.join(listed)}"


def with_room(sheet: Sheet, added: Added) -> Sheet:
    """With a silent channel for each that is added, and all in a header's order."""
    channels, pitches = sheet.channels.tolist(), sheet.mean_pitches().tolist()
    for wish in [added] if isinstance(added, str) else added:
        name, program = (wish, None) if isinstance(wish, str) else wish
        role = ROLES.index(choice("role", name, ROLES))
        if role <= BASS and any(channel[0] == role for channel in channels):
            raise CorpusError(f"there is a channel for the {name} already")
        program = _USUAL[role][0] if program is None else program
        if program not in range(128):
            raise CorpusError(f"{program!r} is no program; they are 0 to 127")
        channels.append((role, program, DEFAULT_VOLUME, DEFAULT_PAN))
        pitches.append(_USUAL[role][1])
    if len(channels) > MAX_CHANNELS:
        raise CorpusError(f"a song has at most {MAX_CHANNELS} channels")
    sheet = sheet._replace(channels=np.array(channels, CHANNEL))
    return sheet.with_channels(sheet.header_order(np.array(pitches)))
