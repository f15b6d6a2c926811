"""Each recipe for a few steps."""

import pytest

from corpus.midi.writer import write_midi
from tests.export.kinds import notes_by_track
from tests.score.playing import TUNE, looped, melody, play


def test_lstm(songs, cook, tmp_path):
    songs.export(tmp_path / "export", kind="voices", where="path~chorales", jobs=1)
    table = cook("lstm", "--steps", 40)
    assert table["LSTM"]["Bits"] < 5  # 7 before training
    assert table["Same as the last step"]["Where the voice changes"] == 0
    assert all(notes_by_track((tmp_path / "lstm.mid").read_bytes()))


def test_deepbach_keeps_the_given_soprano(songs, cook, tmp_path):
    songs.export(tmp_path / "export", kind="deepbach", where="path~chorales", jobs=1)
    (tmp_path / "tune.mid").write_bytes(write_midi(play(melody(4))))
    table = cook("deepbach", "--steps", 10, "--sweeps", 1, "--soprano", tmp_path / "tune.mid")
    assert table["DeepBach"]["Bits"] < 3  # 5 before training
    soprano = notes_by_track((tmp_path / "deepbach-harmonised.mid").read_bytes())[0]
    shift = soprano[0][1] - TUNE[0][0][1]
    assert soprano == [(time, pitch + shift, length) for time, pitch, length in looped(TUNE, 4)]
    assert len(notes_by_track((tmp_path / "deepbach-free.mid").read_bytes())) == 4


def test_midinet(songs, cook, tmp_path):
    songs.export(tmp_path / "export", kind="pianoroll", jobs=1)
    table = cook("midinet", "--steps", 60)
    assert table["MidiNet"]["Notes per bar"] > 0
    assert 2 < table["Test bars"]["Notes per bar"] < table["Random steps of train"]["Notes per bar"]
    assert len(notes_by_track((tmp_path / "midinet-4.mid").read_bytes())) == 1


def test_the_classifiers_predictions_become_a_filter(songs, cook, tmp_path):
    songs.export(tmp_path / "export", kind="features", label_folders="chorales,lakh", jobs=1)
    table = cook("classifier", "--steps", 60, "--predict", tmp_path / "export")
    assert table["By song"]["Cross-validated"] > 0.8
    assert songs.label(tmp_path / "predictions.csv") == (len(songs.song_ids()), 0, 0)
    assert len(songs.song_ids("label!=chorales, path~lakh/")) > 15


@pytest.mark.parametrize("bpe", [None, 2_100])
def test_transformer(songs, cook, tmp_path, bpe):
    songs.export(tmp_path / "export", context=128, bpe=bpe, where="path~chorales", jobs=1)
    table = cook("transformer", "--steps", 20)
    assert (
        table["Transformer"]["Bits per note"] < 1.5 * table["Frequencies of ids"]["Bits per note"]
    )
    assert notes_by_track((tmp_path / "transformer-1.mid").read_bytes())


def test_the_comparison(songs, cook, tmp_path):
    kinds = {"ours": {}, "plain": {"references": "none"}, "expression": {"expression": True}}
    for name, settings in kinds.items():
        for suffix, bpe in ("", None), ("-bpe", 3_000):
            out, where = tmp_path / "export" / f"{name}{suffix}", "path~chorales"
            songs.export(out, where=where, context=192, bpe=bpe, jobs=1, **settings)
    options = "--shape", "tiny", "--steps", 2, "--rates", 1, "--samples", 1
    table = cook("compare", *options, "--only", "ours-bpe", "played", "played-bpe")
    lengths = [row["Ids per note"] for row in table.values()]
    assert lengths[0] < lengths[2] < lengths[1]
    assert all(0 < row["With copying"] < row["Test bits"] for row in table.values())
    assert len(list(tmp_path.glob("compare-*/ours-bpe_*.mid"))) == 1
