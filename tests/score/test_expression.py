"""Files through the tokens with expression and back, as mido reads them."""

import io

import mido
import numpy as np
import pytest

import corpus
from benchmarks.sounding import compare, notes_of, seconds_at


def midi(*tracks):
    """A track lists (time in quarter notes, message)."""
    file, content = mido.MidiFile(ticks_per_beat=480), io.BytesIO()
    for events in tracks:
        track, now = file.add_track(), 0
        for time, message in sorted(events, key=lambda event: event[0]):
            track.append(message.copy(time=round(480 * time) - now))
            now = round(480 * time)
    file.save(file=content)
    return content.getvalue()


def note(time, length, pitch=60, velocity=80, channel=0):
    on = mido.Message("note_on", note=pitch, velocity=velocity, channel=channel)
    return [(time, on), (time + length, on.copy(velocity=0))]


def scale(count, length=0.5):
    return [event for beat in range(count) for event in note(beat, length, 60 + beat % 7)]


def control(time, number, value, channel=0):
    return time, mido.Message("control_change", control=number, value=value, channel=channel)


def tempo(time, bpm):
    return time, mido.MetaMessage("set_tempo", tempo=round(60e6 / bpm))


def back(source):
    decoded = corpus.decode(corpus.tokenize(source, expression=True)).to_midi()
    return mido.MidiFile(file=io.BytesIO(decoded))


def messages(file, kind):
    return [message for track in file.tracks for message in track if message.type == kind]


def test_tempo_changes_keep_the_clock():
    assert seconds_at(back(midi([tempo(0, 60), tempo(32, 180)], scale(72))), 71) == pytest.approx(
        45
    )


def test_a_ritardando_of_many_small_steps_takes_few_words_and_keeps_time():
    source = midi([tempo(8 + step / 48, 120 - step / 12) for step in range(768)], scale(32))
    original, decoded = mido.MidiFile(file=io.BytesIO(source)), back(source)
    assert len(messages(decoded, "set_tempo")) < 32
    assert max(abs(seconds_at(original, q) - seconds_at(decoded, q)) for q in range(32)) < 0.025


def test_a_steady_tempo_between_two_whole_ones_does_not_waver():
    assert len(messages(back(midi([tempo(0, 120.4)], scale(400))), "set_tempo")) == 1


def test_a_program_changes_midway():
    programs = [(t, mido.Message("program_change", program=p)) for t, p in ((0, 73), (9.5, 30))]
    played = [each.program for each in notes_of(back(midi(programs, scale(16))))]
    assert played == [73] * 10 + [30] * 6


def test_the_last_note_is_held():
    assert notes_of(back(midi(scale(8) + note(8, 12))))[-1].length == 12


def test_the_pedal_of_any_track_holds_notes_until_it_lifts_or_they_are_struck_again():
    pedal = [control(0, 64, 127), control(4, 64, 0), control(0, 64, 127, channel=1)]
    notes = note(0, 0.5, 48) + note(1, 0.5, 60) + note(2, 0.5, 60) + note(4, 0.5, 50)
    found = sorted(notes_of(back(midi(pedal, notes))))
    assert [each.length for each in found] == [4, 1, 2, 0.5]


def test_the_prevailing_volume_and_pan_outlast_a_fade():
    levels = [
        control(0, 7, 90),
        control(0, 10, 20),
        *(control(12 + n, 7, 60 - n) for n in range(4)),
    ]
    found = messages(back(midi(levels + scale(16))), "control_change")
    assert {message.control: message.value for message in found} == {7: 90, 10: 20}


def test_the_drums_of_several_tracks_keep_their_own_velocities():
    tracks = [
        [event for beat in range(8) for event in note(beat / count, 0.1, drum, velocity, 9)]
        for count, drum, velocity in ((1, 36, 120), (2, 42, 40))
    ]
    assert {(n.pitch, n.velocity) for n in notes_of(back(midi(*tracks)))} == {(36, 120), (42, 40)}


def test_real_songs_come_back_within_the_tolerances(real_files):
    sources = [path.read_bytes() for path in real_files[::5]]
    decoded = [corpus.decode(corpus.tokenize(each, expression=True)).to_midi() for each in sources]
    counts = [each for each in map(compare, sources, decoded, strict=True) if each]
    for right, among in ("velocity", "notes"), ("program", "notes"), ("length", "unpedalled"):
        assert np.sum([c[right] for c in counts]) > 0.98 * np.sum([c[among] for c in counts])
    assert len(counts) > 5 and all(each["timing"] for each in counts)
