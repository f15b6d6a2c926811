import numpy as np
import pytest

from corpus import CorpusError
from tests.export.kinds import export, rows
from tests.score.playing import part, play


def solo(pitch, quarters=20):
    return play(part([(0, pitch, quarters)]))


def shares(size, **given):
    values = np.zeros(size)
    values[[int(name[1:]) for name in given]] = list(given.values())
    return pytest.approx(values)


def test_windows_of_two_seconds(tmp_path):
    """Six quarters last half a second each, and the rest a second. The music starts at 1 s."""
    song = play(
        part([(2, 60, 5), (10, 64, 3)]),
        part([(2, 40, 2), (6, 43, 0.5)], program=33),
        part([(2, 36), (3, 38), (6, 36), (12.5, 36)], drums=True),
        tempos=[(0, 120), (6, 60)],
    )
    song.notes.velocities[:4] = 100, 80, 50, 40
    export(tmp_path, {"rock/song": song}, "features", seconds=2)
    first, second, fourth = rows(tmp_path, by="start_seconds")
    assert [row["start_seconds"] for row in (first, second, fourth)] == [1, 3, 7]
    assert first["pitch_blocks"] == shares(32, b15=200 / 250, b10=50 / 250)
    assert first["instrument_families"] == shares(16, f0=200 / 250, f4=50 / 250)
    assert second["pitch_classes"] == shares(12, c0=100 / 120, c7=20 / 120)
    assert second["pitch_blocks"] == shares(32, b15=100 / 120, b10=20 / 120)
    assert fourth["pitch_blocks"] == shares(32, b16=1)
    assert [row["percussion"] for row in (first, second, fourth)] == [2, 1, 0]
    assert first["label"] == "rock"


def test_drums_alone_have_no_shares(tmp_path):
    export(tmp_path, {"a": play(part([(0, 36), (30, 36)], drums=True))}, "features")
    [row] = rows(tmp_path)
    assert (row["pitch_blocks"].sum(), row["instrument_families"].sum(), row["percussion"]) == (
        0,
        0,
        1,
    )


def test_labels_from_named_folders_and_reasons_for_skipping(tmp_path):
    songs = {
        "Jazz/Monk/a": solo(60),
        "pop/jazz/b": solo(61),
        "pop/c": solo(62),
        "other/d": solo(63),
        "pop/same": solo(64),
        "Jazz/same": solo(64),
        "pop/short": solo(65, 19),
        "pop/long": play(part([(0, 60), (3_000, 62)]), tempos=[(0, 4)]),
    }
    splits = export(tmp_path, songs, "features", label_folders="jazz, pop")
    found = {int(row["song_id"]): row["label"] for row in rows(tmp_path)}
    assert sorted(found.values()) == ["jazz", "jazz", "pop"]
    reasons = ["no label", "several labels", "shorter than a window", "longer than 12 hours"]
    assert splits["train"].skipped == dict.fromkeys(reasons, 1)


def test_labels_from_a_file_that_must_not_change(tmp_path):
    file, songs = tmp_path / "labels.csv", {"a": solo(60), "b": solo(61)}
    file.write_text("file;genre\na.mid;swing\n")
    assert export(tmp_path, songs, "features", label_file=file)["train"].skipped == {"no label": 1}
    assert [row["label"] for row in rows(tmp_path)] == ["swing"]
    file.write_text("file;genre\na.mid;bebop\n")
    with pytest.raises(CorpusError, match="was exported with label_file_sha256"):
        export(tmp_path, songs, "features", label_file=file)
