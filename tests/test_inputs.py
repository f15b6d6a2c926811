import io

import mido
import pretty_midi
import pytest

import corpus
from corpus.convert import read_score
from corpus.limits import MAX_FILE_BYTES
from tests.corpora import tune


class Trickle(io.RawIOBase):
    """An unbuffered stream, which gives less than it is asked for."""

    def __init__(self, data):
        self.data = io.BytesIO(data)

    def read(self, size):
        return self.data.read(min(size, 100))


def symusic():
    return pytest.importorskip("symusic", reason="it has no build for Python 3.15")


FORMS = {
    "bytearray": bytearray,
    "file": io.BytesIO,
    "stream": Trickle,
    "mido": lambda data: mido.MidiFile(file=io.BytesIO(data)),
    "pretty_midi": lambda data: pretty_midi.PrettyMIDI(io.BytesIO(data)),
    "symusic": lambda data: symusic().Score.from_midi(data),
    "symusic in seconds": lambda data: symusic().Score.from_midi(data, "second"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_song(form):
    data = tune(27, tempo=100, meter=(3, 4))
    assert read_score(FORMS[form](data)).same_as(read_score(data))
    assert corpus.tokenize(FORMS[form](data)).words == corpus.tokenize(data).words


@pytest.mark.parametrize(
    ("midi", "cause"),
    [
        (io.StringIO("MThd"), "open it with 'rb'"),
        ([60, 62], "cannot read MIDI from list"),
        (mido.MidiFile(tracks=[[mido.Message("note_on", time=0.5)]]), "cannot be saved as MIDI"),
        (io.BytesIO(tune().ljust(2 * MAX_FILE_BYTES)), "16 MiB"),
    ],
)
def test_what_is_no_midi_is_named(midi, cause):
    with pytest.raises(corpus.CorpusError, match=cause):
        corpus.tokenize(midi)
