import numpy as np
import pytest

from corpus import CorpusError, pianoroll_to_midi
from tests.export.kinds import export, notes_by_track, rows
from tests.score.playing import TUNE, bass, looped, melody, part, play

BEAT = part(looped([[(0, 36, 2), (0.25, 36, 2), (2, 38, 1)]], 8), drums=True)


def roll(**runs):
    """From p72=(first sixteenth, stop)."""
    bar = np.zeros((128, 16), bool)
    for pitch, (first, stop) in runs.items():
        bar[int(pitch[1:]), first:stop] = True
    return bar


@pytest.mark.parametrize("container", ["parquet", "jsonl"])
def test_the_melody_with_the_bar_before_and_back(tmp_path, container):
    song = play(melody(program=73), bass(program=33), BEAT)
    export(tmp_path, {"song": song}, "pianoroll", container=container)
    found = rows(tmp_path, by="measure")
    first = roll(p72=(0, 4), p74=(4, 6), p76=(6, 8), p79=(8, 14))
    second = roll(p81=(0, 4), p79=(4, 8), p76=(8, 14), p74=(14, 16))
    assert [(row["measure"], row["program"]) for row in found] == [(m, 73) for m in range(8)]
    assert np.array_equal([row["bar"] for row in found[:2]], [first, second])
    assert np.array_equal([row["previous"] for row in found[:3]], [roll(), first, second])
    assert notes_by_track(pianoroll_to_midi([row["bar"] for row in found])) == [looped(TUNE, 8)]


def test_a_drum_fills_one_cell_and_is_struck_in_each(tmp_path):
    export(tmp_path, {"song": play(melody(), BEAT)}, "pianoroll", role="drums")
    bar = rows(tmp_path, by="measure")[0]["bar"]
    assert np.array_equal(bar, roll(p36=(0, 2), p38=(8, 9)))
    hits = [(0, 36, 0.25), (0.25, 36, 0.25), (2, 38, 0.25)]
    assert notes_by_track(pianoroll_to_midi(bar, drums=True)) == [hits]


def test_only_sounding_bars_in_common_time_are_kept(tmp_path):
    meters = [(0, 4, 4), (4, 3, 4), (7, 4, 4)]
    line = part([(3, 36, 5), (15, 38, 5), (20, 40, 1)], program=33, name="Bass")
    tune = part([(beat, 72 + beat % 5, 1) for beat in range(21)], program=73)
    songs = {
        "mixed": play(line, tune, meters=meters),
        "waltz": play(line, tune, meters=[(0, 3, 4)]),
        "drums": play(BEAT),
    }
    splits = export(tmp_path, songs, "pianoroll", role="bass")
    assert splits["train"].skipped == {"no bass channel": 1, "no bass in 4/4": 1}
    found = rows(tmp_path, by="measure")
    bars = [roll(p36=(12, 16)), roll(p36=(0, 4)), roll(p38=(0, 16)), roll(p38=(0, 4), p40=(4, 8))]
    assert [row["measure"] for row in found] == [0, 2, 4, 5]
    assert np.array_equal([row["bar"] for row in found], bars)
    assert np.array_equal([row["previous"] for row in found], [roll(), roll(), roll(), bars[2]])


@pytest.mark.parametrize("bars", [np.zeros((16, 128)), np.full((2, 128, 16), 0.5)])
def test_what_is_no_piano_roll_is_refused(bars):
    with pytest.raises(CorpusError, match="128 by 16 that hold only 0 and 1"):
        pianoroll_to_midi(bars)
