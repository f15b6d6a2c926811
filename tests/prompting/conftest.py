import pytest

from corpus import Corpus
from corpus.midi.writer import write_midi
from tests.corpora import write_files
from tests.export.exports import change
from tests.score.playing import band, bass, chords, drums, melody, play


@pytest.fixture(scope="session")
def songs(tmp_path_factory):
    """A corpus of a few bands, all in train."""
    folder = tmp_path_factory.mktemp("bands")
    bands = {
        "steady": play(*band(24)),
        "late": play(melody(8, 32, name="Lead"), chords(20), bass(12, 16), drums(20)),
        "uneven": play(*band(12), meters=[(0, 4, 4), (8, 2, 4), (10, 4, 4), (23, 13, 8)]),
        "slowing": play(*band(10), tempos=[(0, 130), (14, 100), (25, 210)]),
        "tuneless": play(bass(6), drums(6)),
    }
    write_files(folder, {f"{name}.mid": write_midi(song) for name, song in bands.items()})
    with Corpus(folder / "corpus.db") as corpus:
        corpus.ingest(folder, jobs=1)
        change(corpus, "UPDATE songs SET split = 'train'")
        yield corpus
