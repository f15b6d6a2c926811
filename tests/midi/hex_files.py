"""MIDI files spelt in hex, and views of a performance that are easy to compare."""

import re
import struct

from corpus.midi.reader import read_midi

END = "00 ff 2f 00"
ONE_NOTE = "00 90 3c 50  60 80 3c 00"


def from_hex(text):
    return bytes.fromhex(re.sub("#.*", "", text))


def chunk(body, tag=b"MTrk", length_error=0):
    data = from_hex(body) if isinstance(body, str) else body
    return tag + struct.pack(">I", len(data) + length_error) + data


def track(body, length_error=0):
    return chunk(f"{body}\n{END}", length_error=length_error)


def header(track_count=1, file_format=1, division=96):
    return chunk(struct.pack(">HHH", file_format, track_count, division), b"MThd")


def midi(*tracks, **options):
    return header(len(tracks), **options) + b"".join(map(track, tracks))


def read(*tracks, **options):
    return read_midi(midi(*tracks, **options))


def per_part(performance, column):
    starts = performance.notes.part_starts.tolist()
    values = getattr(performance.notes, column).tolist()
    return [values[starts[part] : starts[part + 1]] for part in range(len(performance.parts))]


def pitches(performance):
    return per_part(performance, "pitches")


def rows(columns):
    return list(zip(*(column.tolist() for column in columns), strict=True))


def plain(performance):
    """Everything but the repairs and the parts' track numbers."""
    return (
        performance.ticks_per_quarter,
        [part[1:] for part in performance.parts],
        [column.tolist() for column in performance.notes],
        rows(performance.tempos),
        rows(performance.meters),
    )
