"""The rows that the reader's kernels pass to each other.

A field named `channel` holds `port * 16 + MIDI channel`.
"""

from typing import Any

import numpy as np

# Inside a kernel, a row's fields are attributes. NumPy's own types cannot say that.
Row = Any
Rows = Any

CHANNELS_PER_PORT, MAX_PORTS = 16, 256
NONE = -1
FOREVER = 1 << 62


def _row(**fields: str) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


# The state of one pass over a file.
SCAN = _row(
    position="i8",
    tick="i8",
    max_silence="i8",
    song_end="i8",  # a track ends at an onset after this tick
    last_onset="i8",
    repairs="i8",
    track_count="i8",
    note_count="i8",
    event_count="i8",
    first_channel="i8",  # of the current port
    last_port="i8",
    standards="i8",
    is_tuned="?",
    device_count="i8",
    devices=f"({MAX_PORTS},)i8",  # the hashes of their names, by port
    # The rest holds for the current track.
    first_note="i8",
    first_event="i8",
    port_source="i8",
    early="i8",  # ticks by which a negative delta time has put the track behind `tick`
    tuning_chosen="i8",  # a bit for each MIDI channel and half of a parameter's number
)
# The bits of `standards`: the kinds of synthesizer that a file addresses.
GM, GM2, GS, XG = 1, 2, 4, 8
NO_PORT, NAMED_PORT, NUMBERED_PORT = range(3)  # the values of `port_source`
TRACK = _row(name_start="i4", name_stop="i4")
NOTE = _row(
    tick="i8",
    duration="i8",  # NONE until its note-off comes
    track="i4",
    next_strike="i4",  # the track's next note on the same MIDI channel and pitch, or NONE
    part="i4",
    channel="i2",
    pitch="u1",
    velocity="u1",
    program="u1",
)
# One pitch of one MIDI channel: its oldest note that still sounds, and its latest note.
KEY = _row(oldest="i4", latest="i4")

# Anything besides a note that bears on the reading.
EVENT = _row(tick="i8", value="i4", track="i4", channel="i2", kind="u1")
IRRELEVANT, TEMPO, METER, PROGRAM, BANK, DRUM_MODE, RESET, VOLUME, PAN, PEDAL, MARKER = range(11)
TUNING, PART_SHIFT, MASTER_SHIFT = range(11, 14)  # their values are semitones
SHARPS = 14  # of a key signature; flats count below 0
MARKER_ROOM = 128  # a marker's value is its text's start times this, plus its length

# What a channel sounds like from a tick on.
SOUND = _row(tick="i8", channel="i2", program="u1", is_drum="?")
# A channel of the synthesizer that we imagine playing the file.
CHANNEL = _row(bank="u1", program="u1", drum_mode="?", is_drum="?")
# The sound and part of a channel's last note. They hold in that track until the tick `until`.
RECENT = _row(until="i8", track="i4", part="i4", pitched_part="i4", drum_part="i4", program="u1")
# `rank` orders the parts by track, channel and then drums.
PART = _row(
    rank="i8",
    note_count="i4",
    next_row="i4",
    changes_program="?",
    track="i4",
    channel="i2",
    program="u1",
    is_drum="?",
)
