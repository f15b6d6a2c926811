import pytest

from corpus.score.model import ROLES
from corpus.score.transcribe import role_inputs, transcribe
from tests.score.playing import band, bass, chords, drums, melody, part, play, times_of


def roles_of(*parts):
    heard = transcribe(play(*parts))
    return " ".join(ROLES[role] for role in heard.score.roles[heard.part_channels])


def raised(voice, semitones):
    notes, *rest = voice
    return [(time, pitch + semitones, length) for time, pitch, length in notes], *rest


@pytest.mark.parametrize("count", [1, 4, 32])
@pytest.mark.parametrize("semitones", [-5, 0, 6])
@pytest.mark.parametrize(
    "voices",
    [
        [melody],
        [bass],
        [chords],
        [bass, chords],
        [melody, chords],
        [melody, bass],
        [melody, chords, bass],
    ],
)
def test_plain_voices_on_a_piano_get_their_roles(voices, semitones, count):
    parts = [raised(voice(count), semitones) for voice in voices]
    assert roles_of(*parts) == " ".join(voice.__name__ for voice in voices)


@pytest.mark.parametrize("count", [1, 9, 40])
@pytest.mark.parametrize("length", [0.5, 1])
@pytest.mark.parametrize(("start", "role"), [(60, "melody"), (36, "bass")])
def test_a_lone_scale_has_the_role_of_its_register(start, role, length, count):
    scale = enumerate([0, 2, 4, 5, 7, 9, 11, 12] * count)
    assert roles_of(part((index * length, start + step, length) for index, step in scale)) == role


@pytest.mark.parametrize("keys", [(0, 1), (24, 26)])
@pytest.mark.parametrize("others", [[], [bass(program=33), chords()]])
def test_keyswitches_are_kept_but_decide_nothing(keys, others):
    switches = [(4 * bar, keys[bar % 2], 0.1) for bar in range(8)]
    tune = melody(program=40)
    switched = part(tune[0] + switches, program=40)
    assert roles_of(switched, *others) == roles_of(tune, *others)
    assert (
        role_inputs(play(switched, *others)).tolist() == role_inputs(play(tune, *others)).tolist()
    )
    assert set(keys) < set(transcribe(play(switched)).score.pitches.tolist())


def test_of_two_basses_the_busier_is_the_bass():
    parts = bass(2, program=38), bass(16, program=33), chords(16), melody(16)
    assert roles_of(*parts) == "ornament bass chords melody"


def test_a_name_settles_a_close_call_but_does_not_overrule_the_notes():
    assert roles_of(melody(name="Vocal"), melody(), chords()) == "melody ornament chords"
    assert roles_of(melody(), melody(name="Melodie"), chords()) == "ornament melody chords"
    assert roles_of(melody(name="Bass & Lead"), bass(program=33)) == "melody bass"


def test_channels_run_drums_bass_then_upward():
    heard = transcribe(play(*band()))
    assert [ROLES[role] for role in heard.score.roles] == ["drums", "bass", "chords", "melody"]
    assert heard.part_channels.tolist() == [3, 2, 1, 0]
    assert [origin.track for origin in heard.origins] == [3, 2, 1, 0]


def test_drum_parts_merge_into_one_kit():
    kick = part([(0, 36), (2, 36)], name="Kick", drums=True)
    rest = part([(0, 36), (1, 38)], name="Rest", drums=True)
    heard = transcribe(play(melody(1), kick, bass(1), rest))
    assert heard.part_channels.tolist() == [2, 0, 1, 0]
    assert heard.origins[0].name == "Kick"
    assert times_of(heard.score) == [0, 24, 48]


def test_drums_alone():
    assert roles_of(drums()) == "drums"
