import json

import pytest

from corpus import CorpusError, deepbach_to_midi, read_soprano
from corpus.midi.writer import write_midi
from tests.export.kinds import export, notes_by_track, rows
from tests.score.playing import part, play

H, S, E, R = range(4)
CADENCE = [
    [(0, 72, 0.5), (0.5, 72, 0.5), (1, 71, 1), (2, 72, 1)],
    [(0, 64, 1), (1, 62, 0.5), (2, 64, 1)],
    [(0, 55, 2), (2, 55, 1)],
    [(0.5, 48, 0.5), (1, 43, 1), (2, 48, 1)],
]


def chorale(shift=0, voices=CADENCE):
    """Its tracks are in the wrong order."""
    return play(*(part([(t, p + shift, n) for t, p, n in voice]) for voice in voices[::-1]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deepbach")
    songs = {"c": chorale(), "d": chorale(2), "test-db": chorale(1), "test-e": chorale(4)}
    songs["trio"] = chorale(voices=CADENCE[:3])
    songs["organ"] = chorale(voices=[[(0, 72, 1), (0, 76, 1)], *CADENCE[1:]])
    splits = export(folder, songs, "deepbach")
    assert splits["train"].skipped == {
        "fewer than four voices": 1,
        "a voice has chords, or moves faster than sixteenths": 1,
    }
    assert splits["test"].skipped == {"a voice leaves the range that it has in train": 1}
    return folder


@pytest.fixture
def vocabulary(folder):
    return json.loads((folder / "out/vocabulary.json").read_text())


def test_each_voice_has_its_range_in_train(vocabulary):
    assert vocabulary[0] == ["hold", "start", "end", "rest", 71, 72, 73, 74]
    assert [(words[4], words[-1]) for words in vocabulary[1:]] == [(62, 66), (55, 57), (43, 50)]


def test_a_cadence_and_back(folder, vocabulary):
    row = rows(folder, by="transposition")[0]
    assert row["symbols"].T.tolist() == [
        [S, 5, H, 5, H, 4, H, H, H, 5, H, H, H, E],
        [S, 6, H, H, H, 4, H, R, H, 6, H, H, H, E],
        [S, 4, H, H, H, H, H, H, H, 4, H, H, H, E],
        [S, R, H, 9, H, 4, H, H, H, 9, H, H, H, E],
    ]
    assert row["tick"].tolist() == [0, *[1, 2, 3, 4] * 3, 0]
    assert row["fermata"].tolist() == [0, *[0] * 8, 1, 1, 1, 1, 0]
    assert row["key"].tolist() == [0, *[1] * 12, 0]
    assert notes_by_track(deepbach_to_midi(row["symbols"], vocabulary)) == CADENCE


def test_train_alone_is_transposed(folder):
    train, [test] = rows(folder, by="transposition"), rows(folder, "test")
    assert [row["transposition"] for row in train] == [0, 1, 2, -2, -1, 0]
    assert [row["key"][1] for row in train] == [1, 2, 3, 1, 2, 3]
    assert test["transposition"] == 0
    assert test["symbols"].tolist() == train[1]["symbols"].tolist() == train[4]["symbols"].tolist()


def test_a_soprano_is_moved_into_range(vocabulary):
    row = read_soprano(write_midi(chorale(-12, CADENCE[:1])), vocabulary)
    assert row["transposition"] == 12
    assert notes_by_track(deepbach_to_midi(row["symbols"], vocabulary)) == [CADENCE[0], [], [], []]


def test_fermatas_are_on_long_notes_and_before_rests(vocabulary):
    starts, lengths = [0, 1, 2, 4, 5, 7, 8, 9], [1, 1, 2, 1, 1, 1, 1, 1]
    melody = part([(start, 72, length) for start, length in zip(starts, lengths, strict=True)])
    row = read_soprano(write_midi(play(melody)), vocabulary)
    assert row["fermata"][1:-1:4].tolist() == [0, 0, 1, 1, 0, 1, 0, 0, 0, 1]


def test_ticks_count_from_the_barline(vocabulary):
    melody = part([(1, 72, 0.5), (1.5, 74, 1)])
    row = read_soprano(write_midi(play(melody, meters=[(0, 3, 8)])), vocabulary)
    assert row["tick"].tolist() == [0, 1, 2, 1, 2, 3, 4, 0]


def test_mistakes_are_named(vocabulary, tmp_path):
    with pytest.raises(CorpusError, match="spans more than"):
        read_soprano(write_midi(play(part([(0, 60), (1, 80)]))), vocabulary)
    with pytest.raises(CorpusError, match="needs pitched notes"):
        read_soprano(write_midi(play(part([(0, 36)], drums=True))), vocabulary)
    with pytest.raises(CorpusError, match="not in its voice's vocabulary"):
        deepbach_to_midi([[8, 4, 4, 4]], vocabulary)
    with pytest.raises(CorpusError, match="no train song is four single lines"):
        export(tmp_path, {"trio": chorale(voices=CADENCE[:3])}, "deepbach")
