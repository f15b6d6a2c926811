import numpy as np
import pytest

from corpus import CorpusError, voices_to_midi
from tests.export.kinds import export, notes_by_track, rows
from tests.score.playing import part, play

_ = -128
LOW = [(1, 50, 1), (2.5, 45, 0.5)]
HIGH = [(1, 66, 0.5), (1.5, 69, 0.25), (1.75, 71, 0.75)]
DUET = play(part(LOW), part(HIGH), part([(0, 36)], drums=True), tempos=[(0, 90)])


@pytest.mark.parametrize("container", ["parquet", "jsonl"])
def test_a_duet_in_sixteenths_and_back(tmp_path, container):
    export(tmp_path, {"duet": DUET}, "voices", container=container)
    [row] = rows(tmp_path)
    assert (row["opening_pitch"], row["tempo"], row["voices"].dtype) == (50, 90, np.int8)
    assert row["voices"].T.tolist() == [
        [16, 16, 19, 21, 21, 21, _, _],
        [0, 0, 0, 0, _, _, -5, -5],
        [_] * 8,
        [_] * 8,
    ]
    high, low = ([(start - 1, *rest) for start, *rest in voice] for voice in (HIGH, LOW))
    assert notes_by_track(voices_to_midi(row["voices"], 50)) == [high, low, [], []]


def test_a_coarser_grid_keeps_the_notes_that_lie_on_it(tmp_path):
    run = [(eighth / 2, 72 - eighth, 0.5) for eighth in range(5)]
    splits = export(tmp_path, {"run": play(part(run))}, "voices", steps_per_quarter=1)
    assert rows(tmp_path)[0]["voices"][:, 0].tolist() == [0, -2, -4]
    assert splits["train"].counts["notes_left_out"] == 2


def test_sixty_fourths_are_finer_than_the_tokens(tmp_path):
    notes = [(beat, 60, 1) for beat in range(63)] + [
        (63 + n / 16, 61 + n, 1 / 16) for n in range(3)
    ]
    export(tmp_path, {"trill": play(part(notes))}, "voices", steps_per_quarter=16)
    assert rows(tmp_path)[0]["voices"][-4:, 0].tolist() == [0, 1, 2, 3]


def test_a_chord_gives_its_top_and_a_new_note_ends_the_last(tmp_path):
    notes = [(0, 60, 1), (0, 64, 1), (0.5, 55, 0.25), (1, 57, 0.01)]
    export(tmp_path, {"chord": play(part(notes))}, "voices")
    assert rows(tmp_path)[0]["voices"][:, 0].tolist() == [0, 0, -9, _, -7]


def test_unsuitable_songs_are_counted_by_reason(tmp_path):
    songs = {
        "duet": DUET,
        "five": play(*(part([(0, 60 + voice)]) for voice in range(5))),
        "drums": play(part([(0, 36)], drums=True)),
        "long": play(part([(0, 60), (3_000, 62)])),
    }
    assert export(tmp_path, songs, "voices", steps_per_quarter=96)["train"].skipped == {
        "more than four voices": 1,
        "no pitched notes": 1,
        "longer than 250,000 steps": 1,
    }


def test_silence_alone_is_a_midi_file():
    assert notes_by_track(voices_to_midi([[_, _]])) == [[], []]


@pytest.mark.parametrize(
    ("voices", "options", "message"),
    [
        ([1, 2], {}, "steps by up to four voices"),
        ([[0.5]], {}, "give integers"),
        ([[100]], {}, "leaves MIDI's range"),
        ([[0]], {"steps_per_quarter": 0}, "1 to 96 steps"),
        ([[0]], {"tempo": 0}, "a tempo is 4 to"),
    ],
)
def test_what_cannot_be_played_is_refused(voices, options, message):
    with pytest.raises(CorpusError, match=message):
        voices_to_midi(voices, **options)
