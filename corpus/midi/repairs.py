"""What the reader may skip or change. Kernels report these as the bits of one integer."""

from functools import cache

(
    RIFF_WRAPPER,
    STRAY_BYTES,
    UNKNOWN_CHUNK,
    WRONG_LENGTH,
    WRONG_TRACK_COUNT,
    CUT_SHORT,
    LONG_SILENCE,
    RUNAWAY_TRACK,
    NO_STATUS,
    LIVE_MESSAGE,
    HIGH_DATA_BYTE,
    HIGH_PITCH,
    BAD_TEMPO,
    BAD_METER,
    BAD_KEY,
    NEGATIVE_DELTA,
    APPENDED_FILE,
) = (1 << bit for bit in range(17))

PHRASES = {
    RIFF_WRAPPER: "RIFF wrapper removed",
    STRAY_BYTES: "stray bytes skipped",
    UNKNOWN_CHUNK: "unknown chunk skipped",
    WRONG_LENGTH: "wrong chunk length",
    WRONG_TRACK_COUNT: "wrong track count",
    CUT_SHORT: "track cut short",
    LONG_SILENCE: "track ended at an overlong silence",
    RUNAWAY_TRACK: "runaway track ended with the others",
    NO_STATUS: "data without a status skipped",
    LIVE_MESSAGE: "system message skipped",
    HIGH_DATA_BYTE: "data byte above 127",
    HIGH_PITCH: "note with a pitch above 127 dropped",
    BAD_TEMPO: "invalid tempo ignored",
    BAD_METER: "invalid time signature ignored",
    BAD_KEY: "invalid key signature ignored",
    NEGATIVE_DELTA: "negative delta time",
    APPENDED_FILE: "appended MIDI file skipped",
}


@cache
def describe(repairs: int) -> tuple[str, ...]:
    return tuple(phrase for bit, phrase in PHRASES.items() if repairs & bit)
