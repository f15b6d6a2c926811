"""Programs and drums are state of a port's channel, which any track can change."""

import pytest

from corpus.midi.reader import read_midi
from tests.midi.hex_files import ONE_NOTE, midi, per_part, pitches, read

GM_ON = "f0 05 7e 7f 09 01 f7"
GM2_ON = "f0 05 7e 7f 09 03 f7"
GS_RESET = "f0 0a 41 10 42 12 40 00 7f 00 41 f7"
XG_ON = "f0 08 43 10 4c 00 00 7e 00 f7"
PORT_0, PORT_1 = "ff 21 01 00", "ff 21 01 01"


def gs_drums(part, drum_map=1):
    return f"f0 0a 41 10 42 12 40 1{part:x} 15 {drum_map:02x} 00 f7"


def bank(number, channel=0):
    return f"b{channel:x} 00 {number:02x}  00 c{channel:x} 00"


def drum_channels(*messages):
    """The channels that are drums once another track has sent the messages."""
    notes = " ".join(f"01 9{channel:x} 24 50" for channel in range(16))
    performance = read(notes, " ".join(f"00 {message}" for message in messages))
    return [part.midi_channel for part in performance.parts if part.is_drum]


def programs(*tracks):
    return [part.program for part in read(*tracks).parts]


def test_a_program_from_a_later_track_applies():
    assert programs(ONE_NOTE, "00 c0 21") == [33]


def test_a_program_stays_on_its_port_and_channel():
    assert programs(f"00 {PORT_1} 00 c0 21 {ONE_NOTE}", f"00 c1 05 {ONE_NOTE}") == [33, 0]


def test_the_program_of_most_notes_prevails():
    assert programs("00 90 3c 50  10 3c 50  10 3c 50  10 3c 50", "00 c0 01  10 02  20 03") == [2]


def test_tracks_that_share_a_channel_each_have_the_program_of_their_time():
    assert programs("60 c0 02  00 90 3c 50", "00 c0 01  00 90 3c 50") == [2, 1]


def device(name):
    return f"ff 09 {len(name):02x} {name.encode().hex()}"


@pytest.mark.parametrize(
    "openings",
    [
        ("00 c0 49  00 " + PORT_0, "00 c0 2a  00 " + PORT_1),
        ("00 c0 49", f"00 c0 2a  10 {PORT_1}"),
        (f"00 {device('Out A')} 00 c0 49", f"00 {device('Out B')} 00 c0 2a"),
        (f"00 c0 49 00 {device('A')}", f"00 c0 2a 00 {device('B')}"),
        (f"00 {device('A')} 00 c0 49", f"00 {device('A')} 00 c0 2a 00 {PORT_1} 00 {device('A')}"),
    ],
)
def test_a_tracks_first_port_holds_from_its_start(openings):
    parts = read(*(f"{opening} {ONE_NOTE}" for opening in openings)).parts
    assert [(part.port, part.program) for part in parts] == [(0, 73), (1, 42)]


def test_programs_sent_to_a_port_without_notes_follow_their_tracks_notes():
    setup = f"00 {PORT_0} 00 c0 21  00 {PORT_1}"
    assert programs(f"{setup} {ONE_NOTE}") == [33]
    assert programs(f"{setup} {ONE_NOTE}", ONE_NOTE) == [0, 33]


def test_a_device_is_one_port_in_all_tracks():
    openings = f"00 {device('A')}", f"00 {device('B')} 00 c0 2a", f"00 {device('B')}"
    assert programs(*(f"{opening} {ONE_NOTE}" for opening in openings)) == [0, 42, 42]


def test_a_port_after_the_first_notes_leaves_them():
    parts = read(f"00 c0 21 {ONE_NOTE} 00 {PORT_1} {ONE_NOTE}").parts
    assert [(part.port, part.program) for part in parts] == [(0, 33), (1, 0)]


def test_tracks_that_set_programs_at_one_tick_keep_their_own_sounds():
    tracks = (
        "00 c0 21  00 b0 07 10  00 90 3c 50  10 3c 00  60 3c 50  10 3c 00  00 3c 50  10 3c 00",
        "00 c0 49  00 b0 07 20  00 40 7f  00 0a 05  00 90 3e 50  10 3e 00  10 b0 40 00  00 c0 4a",
        "00 90 40 50  10 40 00  # no wishes of its own",
    )
    performance = read_midi(midi(*tracks), voicing=True)
    assert [part.program for part in performance.parts] == [33, 73, 73]
    assert performance.voicing.programs.tolist() == [33, 33, 33, 73, 73]
    assert performance.voicing.volumes.tolist() == [16, 16, 16, 32, 32]
    assert performance.voicing.pans.tolist() == [5] * 5


def test_a_track_without_notes_is_no_rival():
    assert programs(f"00 c0 21 {ONE_NOTE}", ONE_NOTE, "00 c0 49") == [73, 73]


def test_a_reset_leaves_the_program():
    assert programs(f"00 c0 21 {ONE_NOTE}", f"00 {GS_RESET}") == [33]


@pytest.mark.parametrize(
    ("messages", "channels"),
    [
        ([], [9]),
        ([gs_drums(1)], [0, 9]),
        ([gs_drums(9, drum_map=2)], [8, 9]),
        ([gs_drums(10)], [9, 10]),
        ([gs_drums(0, drum_map=0)], []),
        ([gs_drums(1), bank(0)], [0, 9]),
        ([gs_drums(1), gs_drums(1, drum_map=0)], [9]),
        ([gs_drums(1), gs_drums(0, drum_map=0), GS_RESET], [9]),
        ([gs_drums(1), GM_ON], [9]),
        ([PORT_1, gs_drums(1)], [9]),
        ([PORT_0, gs_drums(1), PORT_1, GS_RESET], [0, 9]),
        ([bank(127)], [9]),
        ([GS_RESET, bank(127)], [9]),
        ([XG_ON, bank(127)], [0, 9]),
        ([XG_ON, bank(126)], [0, 9]),
        ([XG_ON, "b0 00 7f"], [9]),  # a bank waits for a program change
        ([XG_ON, bank(127), bank(0)], [9]),
        ([XG_ON, bank(127), XG_ON], [9]),
        ([XG_ON, bank(0, channel=9)], [9]),
        (["f0 08 43 10 4c 08 03 07 02 f7"], [3, 9]),  # XG part mode
        ([bank(120), bank(121, channel=9)], [0]),
        ([GM_ON, GM2_ON, bank(120)], [0, 9]),
        ([GM_ON, bank(120), bank(121, channel=9)], [9]),
    ],
)
def test_drums(messages, channels):
    assert drum_channels(*messages) == channels


def test_a_channel_that_is_drums_for_a_while_makes_two_parts():
    performance = read("00 90 3c 50  60 24 50  60 3e 50", f"60 {gs_drums(1)}  60 {GS_RESET}")
    assert [part.is_drum for part in performance.parts] == [False, True]
    assert per_part(performance, "ticks") == [[0, 192], [96]]


RAISE_2 = "b0 65 00  00 64 02  00 06 42"
MASTER_DOWN_3 = "f0 07 7f 7f 04 04 00 3d f7"


@pytest.mark.parametrize(
    ("messages", "sounding"),
    [
        ([RAISE_2], [62, 60]),
        (["b0 64 02  00 65 00  00 06 34"], [48, 60]),
        ([RAISE_2, "b0 64 00  00 06 0c  # the range of bends"], [62, 60]),
        (["b0 65 00  00 64 02  00 63 01  00 06 42  # an unregistered parameter"], [60, 60]),
        (["b0 65 00  00 64 02  00 06 00  # out of range"], [60, 60]),
        ([PORT_1, RAISE_2, MASTER_DOWN_3], [60, 60]),
        ([RAISE_2, MASTER_DOWN_3], [59, 57]),
        (["f0 0a 41 10 42 12 40 12 16 4c 00 f7"], [60, 72]),
        (["f0 0a 41 10 42 12 40 00 05 41 00 f7"], [61, 61]),
        (["f0 08 43 10 4c 08 01 08 47 f7"], [60, 67]),
        (["f0 08 43 10 4c 00 00 06 3f f7"], [59, 59]),
    ],
)
def test_notes_have_the_pitch_that_they_are_tuned_to(messages, sounding):
    setup = "\n".join(f"00 {message}" for message in messages)
    performance = read("00 90 3c 50  00 91 3c 50  00 99 3c 50", setup)
    assert pitches(performance) == [[pitch] for pitch in (*sounding, 60)]


def test_a_tuning_lasts_until_a_reset_and_keeps_notes_in_range():
    notes = f"00 90 3c 50  10 {RAISE_2}  00 90 3c 50  00 7f 50  10 {GM_ON}  00 90 3c 50"
    assert pitches(read(notes)) == [[60, 62, 117, 60]]
