from corpus import Corpus
from corpus.midi.writer import write_midi
from tests.corpora import tune, write_files
from tests.score.playing import part, play


def test_songs_that_lost_notes_can_be_filtered_out(database, tmp_path):
    kicks = part([(beat, 36) for beat in range(12)], drums=True)
    late_kicks = part([(beat + 0.01, 36) for beat in range(4)], drums=True)
    files = {"doubled.mid": write_midi(play(kicks, late_kicks)), "plain.mid": tune()}
    with Corpus(database) as corpus:
        corpus.ingest(write_files(tmp_path / "midi", files), jobs=1, index=False)
        songs = corpus.songs(columns=["merged_share"])
        assert [song["merged_share"] for song in songs] == [4 / 16, 0]
        assert [song["title"] for song in corpus.songs("merged_share<0.05")] == ["plain"]
