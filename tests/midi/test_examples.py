from corpus.midi.reader import read_midi
from corpus.score.transcribe import transcribe
from corpus.tokenizer.encoder import encode
from corpus.tokenizer.model import KINDS
from examples.compose import write_examples


def test_the_examples_show_every_kind_of_reference(tmp_path):
    kinds = set()
    for path in write_examples(tmp_path):
        score = transcribe(read_midi(path.read_bytes())).score
        assert (score.measure_count, score.channel_count) == (45, 6)
        kinds.update(KINDS[kind] for kind in encode(score).references.kinds)
    assert kinds == set(KINDS)
