"""One oddity per test. A quarter note is 96 ticks (hex 60)."""

import pytest

from corpus.errors import RejectedFile
from corpus.limits import MAX_CHANNELS, MAX_FILE_BYTES, MAX_NOTES
from corpus.midi.model import Part
from corpus.midi.reader import read_midi
from tests.midi.hex_files import (
    END,
    ONE_NOTE,
    chunk,
    from_hex,
    header,
    midi,
    per_part,
    pitches,
    read,
    rows,
    track,
)

OTHER_NOTE = "00 91 40 50  60 81 40 00"
LONGEST_SILENCE = "97 b8 00"  # 4,000 quarter notes
OVERLONG_SILENCE = "97 b8 01"


def test_plain_file():
    performance = read("""
        00 ff 03 04 4c 65 61 64  # the name "Lead"
        00 c2 19                 # program 25
        00 92 3c 50
        60    3c 00              # running status, and velocity 0 as a note-off
        00    3e 64
        81 40 82 3e 40
    """)
    assert performance.ticks_per_quarter == 96
    assert performance.parts == (Part(0, 0, 2, 25, False, "Lead"),)
    assert rows(performance.notes[1:]) == [(0, 60, 80, 96), (96, 62, 100, 192)]
    assert rows(performance.tempos) == [(0, 500_000)]
    assert rows(performance.meters) == [(0, 4, 4)]
    assert performance.repairs == ()


def test_markers_of_all_tracks_come_in_order():
    chorus, verse = "60 ff 06 06 43 68 6f 72 75 73", "00 ff 06 05 56 65 72 73 65"
    performance = read_midi(midi(chorus, f"{verse} {ONE_NOTE}"), voicing=True)
    assert performance.markers == ((0, "Verse"), (96, "Chorus"))


def test_parts_go_by_track_then_port_then_channel():
    performance = read(
        "00 ff 21 01 01  00 90 30 50  00 ff 21 01 00  00 95 31 50  00 90 32 50", ONE_NOTE
    )
    assert [part[:3] for part in performance.parts] == [(0, 0, 0), (0, 0, 5), (0, 1, 0), (1, 0, 0)]
    assert pitches(performance) == [[50], [49], [48], [60]]


@pytest.mark.parametrize(
    ("body", "durations"),
    [
        ("00 90 3c 50  10 3c 50  10 3c 00  20 3c 00", [32, 48]),  # the oldest note ends first
        ("00 90 3c 50  00 3c 00", [0]),
        ("00 80 3c 00  10 90 3c 50  10 3c 00", [16]),  # a note-off with nothing to end
        ("00 90 3c 50  30 3c 50", [48, 384]),  # no note-offs: until struck again, or a whole note
        ("00 90 3c 50  10 81 3c 00  10 80 3c 00", [32]),  # another channel's note-off
    ],
)
def test_durations(body, durations):
    assert per_part(read(body), "duration_ticks") == [durations]


def test_a_note_off_stays_in_its_track():
    assert per_part(read("00 90 3c 50", ONE_NOTE), "duration_ticks") == [[384], [96]]


def test_tempos_and_meters_merge_from_all_tracks_and_the_last_of_a_tick_wins():
    performance = read(
        "00 ff 51 03 01 00 00  81 40 ff 51 03 03 00 00  00 ff 58 04 07 03 18 08",
        f"00 ff 51 03 02 00 00  {ONE_NOTE}  00 ff 58 04 0d 05 18 08",
    )
    assert rows(performance.tempos) == [(0, 0x20000), (192, 0x30000)]
    assert rows(performance.meters) == [(0, 4, 4), (96, 13, 32), (192, 7, 8)]


def test_format_2_tracks_follow_one_another_with_their_tempos_and_meters():
    second = f"00 ff 51 03 02 00 00  00 ff 58 02 03 02  {ONE_NOTE}"
    performance = read(f"{ONE_NOTE}  60 ff 01 00", second, file_format=2)
    assert per_part(performance, "ticks") == [[0], [192]]
    assert rows(performance.tempos) == [(0, 500_000), (192, 0x20000)]
    assert rows(performance.meters) == [(0, 4, 4), (192, 3, 4)]


def test_smpte_time_goes_through_the_tempos():
    performance = read(
        """
        00 90 3c 50
        64 ff 51 03 0f 42 40  # after a second, from 120 to 60 quarters a minute
        00 ff 58 02 03 02
        64 90 3c 00
        00 90 3e 50
        32 90 3e 00
        """,
        division=0xE704,  # 25 frames of 4 ticks
    )
    assert performance.ticks_per_quarter == 100
    assert rows(performance.notes[1:]) == [(0, 60, 80, 300), (300, 62, 80, 50)]
    assert rows(performance.tempos) == [(0, 500_000), (200, 1_000_000)]
    assert rows(performance.meters) == [(0, 4, 4), (200, 3, 4)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Flûte".encode(), "Flûte"),
        ("Flûte".encode("latin-1"), "Flûte"),
        (b" Ba\0ss \0\0", "Bass"),
        (b"a\xc0\x80b", "ab"),  # Java's spelling of NUL
        (b"\xff\xfea", ""),  # claims to be UTF-16, and is not
    ],
)
def test_names(name, text):
    assert read(f"00 ff 03 {len(name):02x} {name.hex()} {ONE_NOTE}").parts[0].name == text


def test_a_name_can_always_be_stored():
    name = read(f"00 ff 03 04 ed a0 80 41 {ONE_NOTE}").parts[0].name  # half a surrogate pair
    assert name.encode().decode() == name
    assert read(f"00 ff 03 87 68 {'61' * 1000} {ONE_NOTE}").parts[0].name == "a" * 200


@pytest.mark.parametrize(
    ("event", "repair"),
    [
        ("00 ff 51 03 00 00 00", "invalid tempo ignored"),
        ("00 ff 51 01 07", "invalid tempo ignored"),
        ("00 ff 58 04 00 02 18 08", "invalid time signature ignored"),
        ("00 ff 58 04 03 07 18 08", "invalid time signature ignored"),  # 3/128
        ("00 ff 58 00", "invalid time signature ignored"),
        ("00 ff 59 02 f8 00", "invalid key signature ignored"),  # eight flats
        ("00 b0 07 ff", "data byte above 127"),
        ("00 c0 ff", "data byte above 127"),
        ("00 90 80 50", "note with a pitch above 127 dropped"),
        ("00 f2 01 02", "system message skipped"),
        ("00 3c", "data without a status skipped"),
    ],
)
def test_a_bad_event_is_passed_over(event, repair):
    performance = read(f"{event} {ONE_NOTE}")
    assert performance.repairs == (repair,)
    assert performance.parts == (Part(0, 0, 0, 0, False, ""),)
    assert rows(performance.notes[1:]) == [(0, 60, 80, 96)]
    assert rows(performance.tempos) == [(0, 500_000)]
    assert rows(performance.meters) == [(0, 4, 4)]


@pytest.mark.parametrize("between", ["ff 01 01 41", "f0 02 01 f7", "f7 01 f8"])
def test_running_status_outlasts_other_events(between):
    performance = read(f"00 90 3c 50  00 {between}  60 3e 50")
    assert (pitches(performance), performance.repairs) == ([[60, 62]], ())


FIRST, SECOND = track(ONE_NOTE), track(OTHER_NOTE)
RIFF_BODY = b"RMIDdata" + (54).to_bytes(4, "little") + header(2) + FIRST + SECOND + b"DISP\0\0\0\0"


@pytest.mark.parametrize(
    ("data", "repairs"),
    [
        (header(2) + track(ONE_NOTE, 3) + SECOND, "wrong chunk length"),
        (header(2) + track(ONE_NOTE, -7) + SECOND, "wrong chunk length"),
        (header(2) + track(ONE_NOTE, len(SECOND)) + SECOND, "wrong chunk length"),
        (header(2) + FIRST + track(OTHER_NOTE, 2**31), "wrong chunk length"),
        (b"MThd\0\0\0\0" + header(2)[8:] + FIRST + SECOND, "wrong chunk length"),
        (chunk(header(2)[8:] + b"\0\0", b"MThd") + FIRST + SECOND, ""),
        (header(1) + FIRST + SECOND, "wrong track count"),
        (header(9) + FIRST + SECOND, "wrong track count"),
        (header(2) + chunk(b"..MTrk..", b"XFIH") + FIRST + SECOND, "unknown chunk skipped"),
        (header(2) + FIRST + b"\0\0\0" + SECOND, "stray bytes skipped"),
        (bytes(128) + header(2) + FIRST + SECOND, "stray bytes skipped"),  # as in MacBinary
        (header(2) + FIRST + SECOND + b"\x1a", "stray bytes skipped"),
        (2 * (header(2) + FIRST + SECOND), "appended MIDI file skipped"),
        # The end of a longer song, which this one overwrote.
        (header(2) + FIRST + SECOND + FIRST[11:] + FIRST, "stray bytes skipped"),
        (header(2) + chunk(ONE_NOTE) + SECOND, "track cut short"),
        (header(2) + FIRST + track(f"{OTHER_NOTE} 00 91 41 50")[:-5], "track cut short"),
        (header(2) + track(f"{ONE_NOTE} 00 ff 01 7f") + SECOND, "track cut short"),
        (b"RIFF" + len(RIFF_BODY).to_bytes(4, "little") + RIFF_BODY, "RIFF wrapper removed"),
        (header(2) + FIRST + track(f"00 ff 01 04 {b'MTrk'.hex()} {OTHER_NOTE}"), ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_both_tracks_are_found(data, repairs):
    performance = read_midi(data)
    assert pitches(performance) == [[60], [64]]
    assert ", ".join(performance.repairs) == repairs


@pytest.mark.parametrize(
    "gap",
    [
        OVERLONG_SILENCE,
        "ff " * 20 + "7f",
        f"{LONGEST_SILENCE} b0 07 40  01",
        "8f ff 00 80 3c 00  8f ff 00",  # a note-off is no sound
    ],
)
def test_a_track_ends_at_an_overlong_silence(gap):
    performance = read(f"00 90 3c 50  {gap} 90 3e 50", OTHER_NOTE)
    assert pitches(performance) == [[60], [64]]
    assert performance.repairs == ("track ended at an overlong silence",)


def test_silence_is_measured_in_quarter_notes():
    assert pitches(read(f"00 90 3c 50  {LONGEST_SILENCE} 3e 50")) == [[60, 62]]
    assert pitches(read(f"00 90 3c 50  {OVERLONG_SILENCE} 3e 50", division=97)) == [[60, 62]]


def test_a_track_that_trickles_on_alone_ends_with_the_others():
    performance = read(ONE_NOTE + " cb 00 90 3e 50" * 50, OTHER_NOTE)  # a note in 100 quarters
    assert pitches(performance) == [[60], [64]]
    assert performance.repairs == ("runaway track ended with the others",)


def test_a_long_solo_is_no_runaway():
    performance = read(ONE_NOTE + " 83 00 90 3e 50" * 2_000, OTHER_NOTE)  # a note a measure
    assert (len(performance.notes.ticks), performance.repairs) == (2_002, ())


def many_notes(count):
    return header() + chunk(from_hex("00 90 3c 50") + b"\1\x3c\x50" * (count - 1) + from_hex(END))


def test_the_limits_themselves_are_allowed():
    assert len(read_midi(many_notes(MAX_NOTES)).notes.ticks) == MAX_NOTES
    assert len(read(*[ONE_NOTE] * MAX_CHANNELS).parts) == MAX_CHANNELS
    assert pitches(read_midi(midi(ONE_NOTE).ljust(MAX_FILE_BYTES))) == [[60]]


def test_all_drum_parts_count_as_one_channel():
    pitched, drums = [ONE_NOTE] * (MAX_CHANNELS - 1), ["00 99 24 50"] * 1_000
    assert len(read(*pitched, *drums).parts) == MAX_CHANNELS + 999
    with pytest.raises(RejectedFile, match="256 channels"):
        read(*pitched, *drums, ONE_NOTE)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"", "empty file"),
        (lambda: b"<html>It begins with MThd, which says that it is MIDI", "not a MIDI file"),
        (lambda: header()[:-1], "not a MIDI file"),
        (header, "no notes"),
        (lambda: midi("00 90 3c 00"), "no notes"),
        (lambda: midi(ONE_NOTE, division=0), "time division is 0"),
        (lambda: midi(ONE_NOTE, division=0xE700), "time division is 0"),
        (lambda: midi(ONE_NOTE).ljust(MAX_FILE_BYTES + 1), "over the limit of 16 MiB"),
        (lambda: many_notes(MAX_NOTES + 1), "over the limit of 1,000,000 notes"),
        (lambda: many_notes(2 * MAX_NOTES), "over the limit of 1,000,000 notes"),
        (lambda: midi(*[ONE_NOTE] * (MAX_CHANNELS + 1)), "over the limit of 256 channels"),
        (lambda: midi(*[ONE_NOTE] * 65_535), "over the limit of 256 channels"),
    ],
)
def test_rejections(make, reason):
    with pytest.raises(RejectedFile, match=f"^{reason}$"):
        read_midi(make())


def test_a_negative_delta_time_leaves_later_notes_in_place():
    performance = read("8f ff ff ff 00 90 3b 50  81 20 3b 00  00 4c 50  60 4f 50")
    assert per_part(performance, "ticks") == [[0, 32, 128]]
    assert performance.repairs == ("negative delta time",)
