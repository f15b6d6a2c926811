"""Programs and drums are state of a port's channel, which any track can change."""

import pytest

from tests.midi.hex_files import ONE_NOTE, per_part, read

GM_ON = "f0 05 7e 7f 09 01 f7"
GM2_ON = "f0 05 7e 7f 09 03 f7"
GS_RESET = "f0 0a 41 10 42 12 40 00 7f 00 41 f7"
XG_ON = "f0 08 43 10 4c 00 00 7e 00 f7"
PORT_1 = "ff 21 01 01"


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
        ([gs_drums(1), PORT_1, GS_RESET], [0, 9]),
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
