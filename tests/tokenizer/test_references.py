import pytest

from corpus.errors import CorpusError
from corpus.tokenizer.encoder import encode
from tests.tokenizer.music import measures_of, moved, song

PHRASE = [{0: 60, 1: 62, 2 + bar / 4: 65 + bar} for bar in range(4)]
BASS = [{0: 36, 2: 43}, {0: 38, 1: 45}, {0: 41, 3: 43}, {1: 43, 2: 31}]


def ever_new(count):
    """Drums that never repeat, so that no whole measure does."""
    return [{0: 20 + bar} for bar in range(count)]


def last_channel(score, **options):
    marker = f"ch_{score.channel_count - 1} "
    return [measure.partition(marker)[2] for measure in measures_of(score, **options)]


def test_measure():
    assert measures_of(song(bass=BASS * 2, melody=PHRASE * 2))[4:] == ["measure_4_4"]


def test_measure_after_a_modulation_leaves_the_drums():
    drums = ever_new(4) * 2
    score = song(drums=drums, bass=BASS + moved(BASS, 2), melody=PHRASE + moved(PHRASE, 2))
    assert measures_of(score)[4:] == ["measure_4_4_+2"]


def test_repeat_runs_through_a_silent_cell():
    phrase = [*PHRASE[:2], {}, PHRASE[3]]
    assert last_channel(song(drums=ever_new(8), melody=phrase * 2))[4:] == [
        "repeat_4_4",
        "",
        "",
        "",
    ]


@pytest.mark.parametrize(("semitones", "word"), [(0, "double_0_4"), (12, "double_0_4_+1")])
def test_double(semitones, word):
    score = song(melody=PHRASE, ornament=moved(PHRASE, semitones))
    assert last_channel(score) == [word, "", "", ""]


def test_riff():
    assert last_channel(song(drums=ever_new(6), chords=PHRASE[:1] * 6))[1:] == ["riff_5", *[""] * 4]


def test_transpose_needs_four_cells():
    def references(phrase):
        score = song(drums=ever_new(8), bass=phrase + moved(phrase, -3))
        return [text for text in last_channel(score) if "transpose" in text]

    assert references(BASS) == ["transpose_4_4_-3"]
    assert references([*BASS[:3], {}]) == []


def test_pattern_under_other_chords():
    strum = [0, 1, 1.5, 3]
    chords = [dict.fromkeys(strum, (60, 64, 67)), dict.fromkeys(strum, (60, 63, 67))]
    assert last_channel(song(bass=[{0: 36}] * 2, chords=chords))[1] == (
        "oct_2 rel_0 rel_3 rel_7 pattern_1_1"
    )


def test_harmony_over_another_bass_note():
    score = song(bass=[{0: 36}, {0: 41}], chords=[{0: (60, 64, 67)}, {1: (65, 69), 2: 72}])
    assert last_channel(score)[1] == "harmony_1_1 s_0 n_+1 t_1.00 n_+2 ts_1.00"


def test_a_drum_lane_repeats_on_its_own():
    bars = [{0: (20 + bar, 42), 1: 42, 2: 42} for bar in range(4)]
    assert measures_of(song(drums=bars))[1:3] == [
        "ch_0 drum_21 t_0.00 drum_42 riff_3",
        "ch_0 drum_22 t_0.00",
    ]


def test_bass_chain_resumes_from_the_last_decoded_note():
    score = song(drums=ever_new(4), bass=[BASS[0], BASS[3], BASS[0], {0: 45}])
    assert last_channel(score)[2:] == ["repeat_2_1", "bass_+2 t_0.00"]


@pytest.mark.parametrize(("distance", "is_referenced"), [(64, True), (65, False)])
def test_a_single_cell_does_not_reach_far(distance, is_referenced):
    score = song(drums=ever_new(distance + 1), bass=[BASS[0], *[{}] * (distance - 1), BASS[0]])
    assert (last_channel(score)[-1] == f"repeat_{distance}_1") == is_referenced


def test_a_tie_goes_to_the_distance_last_used():
    first, second = BASS[:2]
    score = song(
        drums=ever_new(5), bass=[second, {}, {}, {}, second], melody=[first, {}, first, {}, first]
    )
    assert last_channel(score)[-1] == "repeat_4_1"


def test_looking_ahead_spares_a_measure_reference_that_would_break_long_runs():
    melody = [{0: 60 + bar, 1: 90} for bar in range(12)]
    melody[6] = melody[2]
    score = song(drums=[{0: 35, 2: 35}] * 12, bass=BASS[:1] * 12, melody=melody)
    assert measures_of(score)[6] == "ch_2 repeat_4_1"


def test_kinds_can_be_left_out():
    score = song(bass=BASS * 2)
    assert measures_of(score, ["repeat"])[4] == "ch_0 repeat_4_4"
    assert len(encode(score, []).references.kinds) == 0
    with pytest.raises(CorpusError, match="'echo' is no kind"):
        encode(score, ["echo"])


def test_coverage_is_the_share_of_sounding_cells():
    assert encode(song(drums=ever_new(8), bass=BASS * 2)).coverage == 4 / 16
