import pytest

from corpus.score.transcribe import transcribe
from tests.score.playing import band, bass, chords, drums, melody, part, play


def traits_of(*parts, **options):
    return transcribe(play(*parts, **options)).traits


@pytest.mark.parametrize(
    ("tonic", "third", "key"), [(60, 4, "C major"), (63, 4, "Eb major"), (66, 3, "F# minor")]
)
def test_a_cadence_gives_its_key(tonic, third, key):
    cadence = [(0, third, 7), (5, 5 + third, 12), (7, 11, 14), (0, third, 7)]
    notes = [(4 * bar, tonic + degree, 4) for bar in range(4) for degree in cadence[bar]]
    assert traits_of(part(notes), drums(4)).key == key


def test_drums_have_no_key_and_no_style():
    assert traits_of(drums()) == ("4/4", None, 1.0, True, False, False, False, 0.0, 0.0)


def test_the_meter_is_the_one_that_lasts_longest():
    meters = [(0, 1, 8), (4, 6, 8), (22, 4, 4)]
    assert traits_of(melody(8), meters=meters).meter == "6/8"


def test_styles():
    def styles(*parts):
        traits = traits_of(*parts)
        return traits.solo_piano, traits.classical_style

    assert styles(melody(), bass()) == (True, True)
    assert styles(melody(program=40), chords(program=48), bass(program=42)) == (False, True)
    assert styles(melody(program=65), chords(program=27), bass(program=33)) == (False, False)
    assert styles(*band()) == (False, False)
