import numpy as np
import pytest

from corpus import Corpus, CorpusError, read_split, voices_to_midi
from tests.corpora import run
from tests.export.exports import assign_splits, files_of, rows_of
from tests.export.kinds import notes_by_track


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--as voices --steps-per-quarter 0", "1 to 96 steps"),
        ("--as pianoroll --role lead", "'lead' is no role"),
        ("--as features --seconds nan", "a window lasts 1 to"),
        ("--as features --label-file missing.csv", "cannot read missing.csv"),
        ("--as features --label-file a.csv --label-folders a", "give only one"),
        ("--as features --label-folders absent", "12 no label"),
        ("--as deepbach --role bass", "deepbach exports have no role"),
    ],
)
def test_a_mistaken_option_is_one_line(small, out, options, message):
    result = run(small.database, "export", "--out", out, "--split", "train", *options.split())
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("container", ["parquet", "jsonl", "flat"])
def test_read_split_takes_tokens_too(small, tmp_path, out, container):
    small.export(tmp_path / "plain", jobs=1)
    small.export(out, container=container, jobs=1)
    expected, columns = rows_of(tmp_path / "plain", "test"), read_split(out, "test")
    assert columns["md5"].tolist() == [row["md5"] for row in expected]
    assert [each.tolist() for each in columns["channels"]] == [r["channels"] for r in expected]
    with pytest.raises(CorpusError, match="has no valid split, only train, validation, test"):
        read_split(out, "valid")


@pytest.fixture(scope="module")
def mixed(real_data, tmp_path_factory):
    files = [*(real_data / "awkward").iterdir(), *(real_data / "conformance").glob("*.mid")]
    files += sorted((real_data / "chorales").glob("*.mid"))[::8]
    files += sorted((real_data / "lakh").rglob("*.mid"))[::150]
    with Corpus(tmp_path_factory.mktemp("mixed") / "corpus.db") as corpus:
        corpus.ingest(files, jobs=1)
        assign_splits(corpus)
        yield corpus


@pytest.mark.parametrize("kind", ["voices", "deepbach", "pianoroll", "features"])
def test_every_real_song_is_exported_or_counted(mixed, tmp_path, kind):
    splits = mixed.export(tmp_path / "one", kind=kind, jobs=1).manifest.splits.values()
    assert sum(s.counts["songs"] + sum(s.skipped.values()) for s in splits) == len(mixed.song_ids())
    mixed.export(tmp_path / "two", kind=kind, jobs=2)
    assert files_of(tmp_path / "one") == files_of(tmp_path / "two")


def test_real_chorales_sound_the_same_after_the_round_trip(mixed, out):
    mixed.export(out, kind="voices", where="path~chorales/02|chorales/03", jobs=1)
    columns = read_split(out)

    def sounding(data):
        notes = [note for track in notes_by_track(data) for note in track]
        first = min(notes)[0]
        return {(t - first + s, p) for t, p, length in notes for s in np.arange(0, length, 0.25)}

    assert len(columns["md5"]) > 10
    for row, md5 in enumerate(columns["md5"]):
        back = voices_to_midi(columns["voices"][row], columns["opening_pitch"][row])
        assert sounding(back) == sounding(mixed.source(md5))
