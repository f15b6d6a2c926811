"""Drums that no message declares."""

import pytest

from corpus.score.transcribe import transcribe
from tests.midi.hex_files import read

ROCK = [(36, 42), (42,), (38, 42), (42,)] * 4
OFFBEAT = [(36,), (46,), (38,), (46,)] * 4
BASS_LINE = [(36,), (38,), (40,), (42,)] * 4
FIFTHS = [(35, 42), (35, 42), (33, 40), (35, 42)] * 4
TUNE = [(60,), (62,), (64,), (67,)] * 4


def playing(chords, channel=3, name="", program=None, length=6):
    """A chord to each eighth."""
    events = [f"00 ff 03 {len(name):02x} {name.encode().hex()}"]
    events += [] if program is None else [f"00 c{channel:x} {program:02x}"]
    for chord in chords:
        events += [f"00 9{channel:x} {pitch:02x} 50" for pitch in chord]
        events += [f"{length:02x} ff 01 00", *(f"00 8{channel:x} {p:02x} 00" for p in chord)]
        events += [f"{48 - length:02x} ff 01 00"]
    return " ".join(events)


@pytest.mark.parametrize(
    ("chords", "options", "is_drum"),
    [
        (ROCK, {"name": "Drums"}, True),
        (ROCK, {}, True),
        (ROCK, {"length": 48}, True),
        (ROCK, {"name": "Power kit", "program": 16}, True),
        (ROCK, {"name": "Drums", "program": 117}, False),
        (OFFBEAT, {"name": "Batterie"}, True),
        (OFFBEAT, {}, False),
        ([(36,)] * 16, {"name": "Kick", "length": 48}, True),
        (TUNE, {"name": "Drums"}, False),
        (BASS_LINE, {"name": "Drums", "length": 44}, False),
        (BASS_LINE, {}, False),
        (FIFTHS, {}, False),
    ],
)
def test_the_notes_must_speak_for_drums(chords, options, is_drum):
    performance = read(playing(chords, **options))
    assert performance.parts[0].is_drum == is_drum
    traits = transcribe(performance).traits
    assert traits.has_drums == is_drum
    assert not (is_drum and traits.solo_piano)


@pytest.mark.parametrize("program", [None, 126])
@pytest.mark.parametrize("chords", [ROCK, [(63,), (64,), (70,), (56,)] * 4])
def test_a_kit_repeated_on_channel_16_is_one_kit(chords, program):
    once = playing(chords, channel=9)
    twice = read(playing(chords, channel=15, program=program), once)
    assert transcribe(twice).score.same_as(transcribe(read(once)).score)


@pytest.mark.parametrize(("chords", "program"), [(TUNE, 0), (BASS_LINE, 33), ([(42,)] * 16, 118)])
def test_other_music_on_channel_16_stays_pitched(chords, program):
    performance = read(playing(ROCK, channel=9), playing(chords, channel=15, program=program))
    assert [part.is_drum for part in performance.parts] == [True, False]
