import io

import mido

from corpus.midi.reader import read_midi
from corpus.midi.writer import write_midi
from examples.compose import SONGS, perform
from tests.midi.hex_files import ONE_NOTE, midi, plain, read


def assert_round_trip(performance):
    again = read_midi(write_midi(performance))
    assert plain(again) == plain(performance)
    assert again.repairs == ()


def test_examples_come_back():
    for song in SONGS:
        assert_round_trip(perform(song))


def test_chorales_come_back(real_data):
    paths = sorted((real_data / "chorales").glob("*.mid"))[::25]
    assert paths
    for path in paths:
        assert_round_trip(read_midi(path.read_bytes()))


def test_ports_names_meters_and_unusual_drum_channels_come_back():
    assert_round_trip(
        read(
            f"00 ff 03 03 {'笛'.encode().hex()}  00 ff 21 01 02  00 c0 49  {ONE_NOTE}",
            "00 b3 00 78  00 c3 08  00 93 24 50  00 24 00  # a drum of no length on channel 4",
            "00 b9 00 79  00 c9 00  00 99 3c 50  60 3c 00  # a piano on channel 10",
            "60 ff 58 02 0d 05  60 ff 51 03 01 02 03",
        )
    )


def test_a_repeated_note_ends_before_it_starts_again():
    data = write_midi(read("00 90 3c 50  60 3c 50  00 3c 00  60 3c 00"))
    file = mido.MidiFile(file=io.BytesIO(data))
    conductor, part = ([message.type for message in track] for track in file.tracks)
    assert file.type == 1
    assert conductor == ["time_signature", "set_tempo", "end_of_track"]
    assert [kind for kind in part if "note" in kind] == ["note_on", "note_off"] * 2


def test_parts_that_take_turns_on_a_channel_keep_their_sounds():
    performance = read(
        "00 c0 01  00 90 3c 50  10 3c 00",
        "60 c0 02  00 90 3c 50  10 3c 00",
        "70 b0 00 78  00 c0 00  00 90 24 50  10 24 00",
    )
    assert [part[3:5] for part in performance.parts] == [(1, False), (2, False), (0, True)]
    assert_round_trip(performance)


def test_notes_that_the_pedal_holds_are_held_again():
    pedalled = "00 90 3c 50  10 b0 40 7f  10 90 3c 00  00 40 50  10 40 00  30 b0 40 00"
    data = midi(f"{pedalled}  00 90 43 50  10 43 00")
    again = read_midi(write_midi(read_midi(data, voicing=True)), voicing=True)
    assert again.notes.duration_ticks.tolist() == [0x20, 0x10, 0x10]
    assert again.voicing.held_ticks.tolist() == [0x60, 0x40, 0x10]
