import numpy as np
import pytest

from corpus.tokenizer import ir_table
from corpus.tokenizer.encoder import encode, encode_ids
from corpus.tokenizer.hashing import ir_id
from corpus.tokenizer.model import KINDS
from corpus.tokenizer.text import parse_ir, to_words
from corpus.tokenizer.vocabulary import token_names
from tests.tokenizer.music import measures_of, song

C2 = [{0: 36}]


def names_of(score, kinds=KINDS):
    return " ".join(np.array(token_names())[encode_ids(score, kinds)])


def test_a_whole_sequence():
    assert " ".join(to_words(encode_ids(song(bass=C2, melody=[{1: 64}])))) == (
        "start tempo_120 role_bass program_0 role_melody program_0 pitch_36 "
        "bar meter_4/4 ch_0 bass_+0 t_0.00 ch_1 oct_2 rel_4 s_0 t_1.00 end"
    )


def test_words_that_go_without_saying_cost_no_id():
    melody = [{0: 64, 1: 64}, {2: 65, 3: 62}, {2: 60, 3: 62}]
    score = song(drums=[{}, {0: 35, 2: 35}], bass=[{0: 36}, {}, {0: 36}], melody=melody)
    assert names_of(score, []).endswith(
        "bar meter_4/4 bass_+0 t_0.00 oct_2 rel_4 ts_1.00 "
        "bar drum_35 ts_2.00 more root_+2 up_3 s_1 t_2.00 n_-1 ts_1.00 "
        "bar bass_+0 t_0.00 rel_0 up_2 t_2.00 n_+1 ts_1.00 end"
    )


def test_a_marker_is_needed_only_for_a_channel_that_is_not_due():
    held, moving = [{0: 48}] * 3 + [{}, {}], [{1: 60}, {2: 60}, {3: 60}, {}, {0: 60}]
    assert names_of(song(chords=held, melody=moving), ["riff"]).endswith(
        "bar riff_2 rel_0 t_2.00 bar rel_0 t_3.00 bar bar skip_1 root_+12 t_0.00 end"
    )


def test_the_lane_that_is_due_is_not_named():
    kit = [{0: 36, 1: 38, 2: 42}, {0: 36, 2: 38, 3: 46}, {0: 36, 3: 38, 1: 46}]
    assert names_of(song(drums=kit), []).endswith(
        "bar drum_next t_0.00 drum_next t_2.00 drum_46 t_3.00 "
        "bar drum_next t_0.00 drum_next t_3.00 drum_next t_1.00 end"
    )


def test_a_later_chord_names_its_place_and_a_later_note_its_step():
    score = song(chords=[{0: (48, 55), 1: (52, 55), 2: 48}])
    assert names_of(score).endswith(
        "root_+0 up_4 up_3 n_+2 t_0.00 s_1 n_+1 ts_1.00 n_-1 ts_1.00 end"
    )


def test_a_distance_is_not_stated_twice_in_a_row():
    def twice(pitch):
        return [
            {0: pitch, 1: pitch + 2, 3: pitch},
            {2: pitch + 5},
            {0: pitch, 1: pitch + 2, 3: pitch},
        ]

    score = song(bass=twice(36), melody=twice(61))
    assert names_of(score, ["repeat"]).endswith("bar repeat_2 repeat_same end")


def test_scale_in_eighths():
    scale = {place / 2: pitch for place, pitch in enumerate([60, 62, 64, 65, 67])}
    assert measures_of(song(bass=C2, melody=[scale]))[0].endswith(
        "ch_1 oct_2 rel_0 rel_2 rel_4 rel_5 rel_7 "
        "s_0 t_0.00 n_+1 ts_0.50 n_+1 ts_0.50 n_+1 ts_0.50 n_+1 ts_0.50"
    )


def test_swung_strumming():
    strums = dict.fromkeys([0, 2 / 3, 1, 5 / 3], (60, 64, 67))
    text = measures_of(song(bass=C2, chords=[strums]))[0]
    assert text.endswith("s_0 n_+1 n_+1 t_0.00 ts_0.67 ts_0.33 ts_0.67")


@pytest.mark.parametrize(
    ("chord", "bag"),
    [
        ((55, 60, 64), "oct_2 rel_-5 rel_0 rel_4"),
        ((48, 55, 60), "oct_1 rel_0 rel_7 rel_12"),
        ((52, 59), "oct_2 rel_-8 rel_-1"),
        ((54,), "oct_1 rel_6"),
        ((24, 28), "oct_-1 rel_0 rel_4"),
    ],
    ids=["second inversion", "lowest pivot", "nearest pivot", "tritone", "below the bass"],
)
def test_bag_around_the_pivot(chord, bag):
    assert f"ch_1 {bag} s_0" in measures_of(song(bass=C2, chords=[{0: chord}]))[0]


def test_a_chord_moves_from_the_lowest_note_of_the_last():
    text = measures_of(song(bass=C2, chords=[{0: (64, 67), 1: (60, 67), 2: (60, 64)}]))[0]
    assert text.endswith("s_1 n_+1 t_0.00 n_-1 n_+2 ts_1.00 n_+0 n_+1 ts_1.00")


def test_drum_lanes_and_no_absolute_pitch():
    score = song(drums=[{0: 35, 1: 42, 2: 35, 3: 42}])
    assert measures_of(score) == ["ch_0 drum_35 t_0.00 ts_2.00 drum_42 t_1.00 ts_2.00"]
    assert not any(word.startswith("pitch") for word in to_words(encode_ids(score)))


def test_bass_is_a_chain_across_barlines_that_the_lowest_note_carries():
    assert measures_of(song(bass=[{0: 38, 2: 38}, {0: (43, 50)}, {}, {0: 36}])) == [
        "ch_0 bass_+0 t_0.00 ts_2.00",
        "ch_0 bass_+5 bass_+7 t_0.00",
        "",
        "ch_0 bass_-7 t_0.00",
    ]


@pytest.mark.parametrize(
    ("bass", "expected"),
    [
        ([{0: 36, 3.5: 41}, {1: 45}], 41),
        ([{0: 36, 3.5: 41}, {0: 45}], 45),
        ([{0: 36, 3: 41}, {1: 45}], 45),
        ([{0: 36, 3.5: 41}, {}], 60),
    ],
    ids=["anticipation", "downbeat", "too early to anticipate", "silent bass"],
)
def test_reference_bass_note(bass, expected):
    score = song(bass=bass, chords=[{}, {0: 64, 1: 60}])
    assert encode(score).reference_pitches.tolist() == [36, expected]


def test_the_first_sounding_channel_stands_in_for_the_bass():
    score = song(chords=[{0: (48, 52)}, {1: (53, 56)}], melody=[{}, {0: 77}])
    assert measures_of(score)[1] == (
        "ch_0 root_+5 rel_3 s_0 n_+1 t_1.00 ch_1 oct_2 rel_0 s_0 t_0.00"
    )


def test_stored_ir_has_the_id_of_its_text():
    encoding = encode(song(drums=[{0: 35}], bass=C2, chords=[{0: (55, 60, 64)}]))
    patterns, bags = (ir_table.texts(each).tolist() for each in (encoding.patterns, encoding.bags))
    assert patterns == ["drum_35 t_0.00", "s_0 t_0.00", "s_0 n_+1 n_+1 t_0.00"]
    assert bags == ["drum_35", "oct_0 rel_0", "oct_2 rel_-5 rel_0 rel_4"]
    assert encoding.cells.pattern_ids.tolist() == [ir_id(parse_ir(text)) for text in patterns]
    assert encoding.cells.bag_ids.tolist() == [ir_id(parse_ir(text)) for text in bags]


def test_merged_tables_hold_each_entry_once_by_id():
    tables = [encode(song(bass=[{0: 36}, {beat: 36}])).patterns for beat in (1, 2)]
    merged = ir_table.merge(tables)
    assert merged.ids.tolist() == sorted({*tables[0].ids, *tables[1].ids})
    texts = ir_table.texts(merged).tolist()
    assert [ir_id(parse_ir(text)) for text in texts] == merged.ids.tolist()
