"""Real files, and files that others made to test MIDI readers."""

import io
from collections import Counter

import mido
import pytest

from corpus.errors import RejectedFile
from corpus.midi.reader import read_midi
from tests.midi.hex_files import per_part, pitches, rows

SCALE = [60, 62, 64, 65, 67, 69, 71, 72]
FOUR = SCALE[:4]
BEAT = [36, 38, 36, 38]


def summary(path):
    try:
        performance = read_midi(path.read_bytes())
    except RejectedFile as rejection:
        return {"rejected": str(rejection)}
    parts = performance.parts
    return {
        "pitches": pitches(performance),
        "starts": [
            ticks[0] / performance.ticks_per_quarter for ticks in per_part(performance, "ticks")
        ],
        "velocities": per_part(performance, "velocities"),
        "channels": [(part.track, part.port, part.midi_channel) for part in parts],
        "drums": [part.is_drum for part in parts],
        "programs": [part.program for part in parts],
        "names": [part.name for part in parts],
        "tempos": rows(performance.tempos),
        "meters": rows(performance.meters),
        "repairs": ", ".join(performance.repairs),
    }


def check(path, expected):
    found = summary(path)
    assert {key: found.get(key) for key in expected} == expected


PLAIN = {"pitches": [FOUR], "tempos": [(0, 500_000)], "meters": [(0, 4, 4)], "repairs": ""}
AWKWARD = {
    "alien_chunk": {"repairs": "unknown chunk skipped"},
    "appledouble": {"rejected": "not a MIDI file"},
    "cc_value_255": {"repairs": "data byte above 127"},
    "control": {"drums": [False], "programs": [0], "starts": [0]},
    "division_0": {"rejected": "time division is 0"},
    "format0_2ch": {"pitches": [FOUR, [36, 38]], "drums": [False, True]},
    "format2": {"pitches": [FOUR, [72, 74, 76, 77]], "starts": [0, 4]},
    "gs_drums_ch11": {"pitches": [BEAT], "drums": [True]},
    "huge_eot_delta": {"repairs": "track ended at an overlong silence"},
    "key_8_sharps": {"repairs": "invalid key signature ignored"},
    "key_mode_255": {"repairs": "invalid key signature ignored"},
    "len_minus_3": {"pitches": [FOUR, FOUR], "repairs": "wrong chunk length"},
    "len_plus_3": {"pitches": [FOUR, FOUR], "repairs": "wrong chunk length"},
    "name_nul": {"names": ["Bass"]},
    "name_sjis": {"names": [b"\x83x\x81[\x83X".decode("sloppy-windows-1252")]},
    "no_eot": {"repairs": "track cut short"},
    "no_note_off": {"pitches": [BEAT], "drums": [True]},
    "ntrks_too_big": {"repairs": "wrong track count"},
    "pitch_253": {"starts": [1], "repairs": "note with a pitch above 127 dropped"},
    "program_in_other_track": {"programs": [33]},
    "riff_rmid": {"repairs": "RIFF wrapper removed"},
    "running_after_meta": {"pitches": [[60, 62]]},
    "running_after_sysex": {"pitches": [[60, 62]]},
    "smpte": {},
    "tempo_0": {"repairs": "invalid tempo ignored"},
    "truncated": {"repairs": "track cut short"},
    "ts34_tempo60_track1": {"meters": [(0, 3, 4)], "tempos": [(0, 1_000_000)]},
    "ts_2_bytes": {"meters": [(0, 3, 4)]},
    "ts_den_exponent_33": {"repairs": "invalid time signature ignored"},
    "ts_num_0": {"repairs": "invalid time signature ignored"},
    "two_ports_same_prog": {
        "pitches": [FOUR, [40, 41, 43, 45]],
        "channels": [(0, 0, 0), (1, 1, 0)],
        "programs": [33, 33],
    },
    "velocity_200": {
        "pitches": [[48, *FOUR]],
        "velocities": [[127, 80, 80, 80, 80]],
        "repairs": "data byte above 127",
    },
    "vlq_5_bytes": {"repairs": "track ended at an overlong silence"},
    "xg_drums_ch9": {"pitches": [BEAT], "drums": [True]},
    "zero_len_drums": {"pitches": [[36, 38]], "drums": [True]},
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward(real_data, name):
    expected = AWKWARD[name]
    check(
        real_data / "awkward" / f"{name}.mid",
        expected if "rejected" in expected else PLAIN | expected,
    )


def scale(repairs=""):
    return {"pitches": [SCALE], "drums": [False], "repairs": repairs}


TRIADS = [SCALE, [64, 65, 67, 69, 71, 72, 74, 76], [67, 69, 71, 72, 74, 76, 77, 79]]
TWO_SCALES = [SCALE, [pitch + 1 for pitch in SCALE]]
ILLEGAL_MESSAGES = "all f1-xx f2-xx-xx f3-xx f4 f5 f6 f8 f9 fa fb fc fd fe"
# What each file's own text says is to be heard. The others are held against mido.
CONFORMANCE = {
    "c-major-scale": scale(),
    "corrupt-file-extra-byte": scale("stray bytes skipped"),
    "corrupt-file-missing-byte": scale("track cut short"),
    "non-midi-track": scale("unknown chunk skipped"),
    "running-status-metaevent": scale(),
    "running-status-sysex": scale(),
    "rpn-00-02-coarse-tuning": scale(),
    "sysex-7f-04-04-master-coarse-tuning": {"pitches": [[p] for p in scale()["pitches"][0]]},
    "smpte-offset": {"starts": [0]},
    **{f"vlq-{size}-byte": scale() for size in (2, 3, 4)},
    **{f"illegal-message-{m}": scale("system message skipped") for m in ILLEGAL_MESSAGES.split()},
    **{f"multichannel-chords-{n}": {"pitches": TRIADS} for n in range(4)},
    "2-tracks-type-0": {"pitches": TWO_SCALES, "starts": [1, 1]},
    "2-tracks-type-1": {"pitches": TWO_SCALES, "starts": [1, 1]},
    "2-tracks-type-2": {"pitches": TWO_SCALES, "starts": [1, 10]},
    "all-gm-percussion": {"drums": [True]},
    "control-00-20-bank-select": {"channels": [(0, 0, 0), (0, 0, 9)], "drums": [True, False]},
    "sysex-gs-40-1x-15-drum-part-change": {
        "channels": [(0, 0, 0), (0, 0, 9)],
        "drums": [True, False],
    },
    "gm2-doggy-78-00-38-4c": {"drums": [True]},
    "gm2-doggy-79-01-7b": {"drums": [False], "programs": [123]},
    "gs-doggy-01-00-7b": {"drums": [False], "programs": [123]},
    "xg-doggy-40-00-30": {"drums": [False], "programs": [48]},
    "xg-doggy-7e-00-00-54": {"drums": [True]},
    "empty": {"rejected": "no notes"},
    "empty-file": {"rejected": "empty file"},
    "not-a-midi-file": {"rejected": "not a MIDI file"},
}


@pytest.mark.parametrize("name", CONFORMANCE)
def test_conformance(real_data, name):
    check(real_data / "conformance" / f"test-{name}.mid", CONFORMANCE[name])


def onsets_by_mido(data):
    onsets = Counter()
    for number, track in enumerate(mido.MidiFile(file=io.BytesIO(data)).tracks):
        tick = 0
        for message in track:
            tick += message.time
            if message.type == "note_on" and message.velocity:
                onsets[number, message.channel, tick, message.note, message.velocity] += 1
    return onsets


def onsets_by_us(performance):
    columns = [per_part(performance, name) for name in ("ticks", "pitches", "velocities")]
    return Counter(
        (part.track, part.midi_channel, *note)
        for part, *notes in zip(performance.parts, *columns, strict=True)
        for note in zip(*notes, strict=True)
    )


def test_other_conformance_files_have_the_notes_that_mido_finds(real_data):
    paths = sorted((real_data / "conformance").glob("*.mid"))
    others = [path for path in paths if path.stem.removeprefix("test-") not in CONFORMANCE]
    assert len(others) >= 20
    for path in others:
        data = path.read_bytes()
        if expected := onsets_by_mido(data):
            assert onsets_by_us(read_midi(data)) == expected, path
        else:
            check(path, {"rejected": "no notes"})


def test_sound_lakh_files_have_the_notes_that_mido_finds(real_data):
    compared = 0
    for path in sorted((real_data / "lakh").rglob("*.mid"))[::100]:
        data = path.read_bytes()
        performance = read_midi(data)
        if not performance.repairs:
            assert onsets_by_us(performance) == onsets_by_mido(data), path
            compared += 1
    assert compared >= 50


@pytest.mark.parametrize(
    ("name", "programs"),
    [("Robyn/Show Me Love.mid", [35, 1, 5, 73]), ("Coolio/Too Hot.mid", [4, 35, 66, 26])],
)
def test_a_late_port_event_loses_no_instrument(real_data, name, programs):
    parts = read_midi((real_data / "lakh" / name).read_bytes()).parts
    assert [part.program for part in parts[:4]] == programs


def test_nearly_all_of_lakh_is_read(real_data):
    paths = [path for path in (real_data / "lakh").rglob("*") if path.is_file()]
    rejected = 0
    for path in paths:
        try:
            read_midi(path.read_bytes())
        except RejectedFile:
            rejected += 1
    assert rejected < len(paths) / 1_000


@pytest.mark.parametrize(
    ("name", "repair"),
    [
        ("Fiorello/Lei balla sola.mid", "runaway track ended with the others"),
        ("The Prodigy/Climbatize.mid", "track ended at an overlong silence"),
    ],
)
def test_corrupt_delta_times_do_not_stretch_a_song(real_data, name, repair):
    performance = read_midi((real_data / "lakh" / name).read_bytes())
    assert repair in performance.repairs
    assert performance.notes.ticks.max() < 1_200 * performance.ticks_per_quarter
