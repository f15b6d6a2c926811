"""A file to a prompt, and a model's output back into it."""

import pickle

import mido
import numpy as np
import pytest

import corpus
from benchmarks.fitting.played import replay
from corpus import CorpusError, Vocabulary
from corpus.beat.grid import find_grid
from corpus.convert import read_performance, read_score
from corpus.midi.timing import to_seconds
from corpus.midi.writer import write_midi
from corpus.prompting.own_file import file_of, tracks_of
from corpus.score.perform import PITCHED_CHANNELS
from corpus.store.blobs import stream_sources
from corpus.task.rows import read_given
from corpus.tokenizer.text import spell_out, to_words
from tests.export.exports import rows_of
from tests.prompting.laws import at_random, notes_in, onsets, played
from tests.score.playing import band, bass, chords, drums, melody, part, play


def human(performance):
    """A little late, and with a touch of its own."""
    random, notes = np.random.default_rng(0), performance.notes
    velocities = random.integers(30, 60, len(notes.ticks), np.int32)
    notes = notes._replace(ticks=notes.ticks + notes.ticks // 7 % 5, velocities=velocities)
    return write_midi(performance._replace(notes=notes))


SONG = human(play(melody(16, name="Lead"), chords(16), bass(8, 32), drums(16), resolution=500))


def ids_of(text):
    return spell_out(text)[0]


def header(prompt):
    words = to_words(prompt.ids)
    return " ".join(words[: words.index("bar")])


def own_notes(stop=99, gap=range(0), parts=range(4)):
    song = read_performance(SONG)
    measures = song.notes.ticks // 2_000
    is_given = np.isin(np.arange(4), parts).repeat(np.diff(song.notes.part_starts))
    return notes_in(song, (measures < stop) & ~np.isin(measures, gap) & is_given)


def test_a_prompt_is_whole_measures_and_has_the_channels_that_enter_later():
    prompt = corpus.prompt(SONG, measures=4)
    assert "role_bass" in header(prompt)
    assert to_words(prompt.ids)[-1] == "bar"
    heard = corpus.decode([*prompt.ids, 2]).score
    assert heard.measure_count == 5
    assert onsets(heard) == onsets(corpus.decode(corpus.tokenize(SONG)).score, 0, 4)


def test_roles_can_be_stated_and_channels_added():
    midi = write_midi(play(melody(name="Lead"), chords(name="Keys", program=4)))
    prompt = corpus.prompt(midi, roles={"Keys": "melody"}, add=["drums", ("bass", 38)])
    roles = "role_drums program_0 role_bass program_38 role_melody program_4 role_chords program_0"
    assert roles in header(prompt)
    assert header(corpus.prompt(write_midi(play(drums())), add=["bass"])).endswith("pitch_36")


def test_a_continuation_follows_the_users_notes_at_their_loudness():
    prompt = corpus.prompt(SONG, 4)
    new = ids_of("ch_0 drum_49 t_1.00 bar ch_0 drum_51 t_0.00")
    cut_off = prompt.after(np.array([[0, 0, *prompt.ids, *new]]))
    assert played(cut_off.to_midi()) == own_notes(stop=4)
    [(time, _, pitch, velocity)] = played(cut_off.to_midi(), is_new=True)
    assert (time, pitch) == (17, 49)
    assert 40 <= velocity <= 50
    assert (cut_off.is_done, cut_off.score.measure_count) == (False, 5)
    ended = prompt.after([*new, 9_999, 2, 0, 0])
    assert (ended.is_done, ended.score.measure_count, ended.skipped) == (True, 6, 1)
    with pytest.raises(CorpusError, match="is done"):
        ended.grammar()
    with pytest.raises(CorpusError, match="another prompt's ids"):
        prompt.after(corpus.prompt(SONG, 2).ids)


def test_a_continuation_goes_on_past_the_context():
    prompt, seen = corpus.prompt(SONG, 2, context=200, references="none"), []

    def generate(next):
        seen.append(next)
        return ids_of(f"ch_0 drum_{40 + len(seen)} t_0.00 ts_1.00 ts_1.00 ts_1.00 pause")

    done = prompt.complete(generate, measures=40)
    assert max(len(each.ids) for each in seen) <= 150
    assert header(seen[-1]).startswith("resume")
    new = sorted(played(done.to_midi(), is_new=True))
    assert [(time, pitch) for time, _, pitch, _ in new] == [
        (8 + n, 41 + n // 4) for n in range(160)
    ]
    assert pickle.loads(pickle.dumps(done)).complete(generate, 1).score.measure_count == 43


def test_a_model_with_expression_sets_the_tempo_only_after_the_users_measures():
    midi = write_midi(play(*band(), tempos=[(0, 100), (5, 80), (20, 60)]))
    prompt = corpus.prompt(midi, 4, expression=True)
    result = prompt.after(ids_of("ch_0 drum_49 t_0.00 at_2.00 bpm_150 on_0 vel_24 end")).to_midi()
    ticks, microseconds = read_performance(result).tempos
    assert (ticks / 480).tolist() == [0, 5, 18]
    assert microseconds.tolist() == [600_000, 750_000, 400_000]
    assert [note[2:] for note in played(result, is_new=True)] == [(49, 24)]


def test_a_lone_part_is_accompanied_by_one_band_throughout():
    midi, seen = write_midi(play(chords(12), resolution=4)), []

    def generate(next):
        seen.append(" ".join(to_words(next.ids)))
        band = "role_drums program_8" * (len(seen) == 1)
        return ids_of(f"{band} bar meter_4/4 drum_36 t_0.33 bar drum_38")

    done = corpus.prompt(midi, task="accompany", context=200).complete(generate)
    assert "role_melody" in seen[0]
    assert all(ids.endswith("answer role_drums program_8") for ids in seen[1:])
    assert played(done.to_midi()) == played(midi)
    times = [note[0] for note in sorted(played(done.to_midi(), is_new=True))]
    assert times == pytest.approx(np.arange(12) * 4 + 1 / 3)


@pytest.mark.parametrize("settings", [{}, {"bpe": 2_700, "expression": True}], ids=str)
@pytest.mark.parametrize(
    ("task", "options", "given"),
    [
        (None, {"measures": 6}, {"stop": 6}),
        ("accompany", {}, {"parts": [0]}),
        ("infill", {"gap": (5, 11)}, {"gap": range(5, 11)}),
    ],
)
def test_random_answers_leave_the_given_notes_intact(
    songs, tmp_path, task, options, given, settings
):
    songs.export(tmp_path, task=task, context=400, jobs=1, **settings)
    prompt, new = corpus.prompt(SONG, tokenizer=tmp_path, **options), []
    for seed in range(3):
        done = prompt.complete(at_random(np.random.default_rng(seed)), measures=8)
        assert not done.skipped
        assert played(done.to_midi()) == own_notes(**given)
        new += [note[0] // 4 for note in played(done.to_midi(), is_new=True)]
    assert new
    assert set(new) <= set(given.get("gap", range(given.get("stop", 0), 16)))


@pytest.mark.parametrize("task", ["accompany", "infill"])
def test_a_prompt_has_the_ids_of_the_exports_row_whose_answer_restores_the_song(
    songs, tmp_path, task
):
    songs.export(tmp_path, task=task, bpe=2_700, expression=True, jobs=1)
    vocabulary = Vocabulary.load(tmp_path)
    for row in rows_of(tmp_path):
        ids, given = row["input_ids"], row["given_length"]
        [(_, midi)] = stream_sources(songs.database, [row["song_id"]])
        gap = read_given(vocabulary.expand(ids[: given - 1])).gap
        prompt = corpus.prompt(midi, tokenizer=vocabulary, gap=gap)
        assert prompt.ids.tolist() == ids[:given]
        done = prompt.after(ids)
        assert done.is_done
        assert onsets(done.score) == onsets(corpus.decode(corpus.tokenize(midi)).score)


def as_bytes(events):
    return [(tick, message.bytes()) for tick, message in events if message.type != "end_of_track"]


def sung():
    """A melody with a bend, a pedal over its second barline, lyrics and a late reset."""
    conductor, lead = tracks_of(write_midi(play(melody(4, name="Lead"))))
    lead += [
        (500, mido.Message("pitchwheel", pitch=900)),
        (3_000, mido.Message("control_change", control=64, value=127)),
        (4_000, mido.Message("control_change", control=64, value=0)),
        (5_000, mido.Message("pitchwheel", pitch=0)),
    ]
    conductor += [
        (0, mido.MetaMessage("key_signature", key="Eb")),
        (10, mido.Message("sysex", data=[0x7E, 0x7F, 9, 1])),
        *((tick, mido.MetaMessage("lyrics", text="l\xe4")) for tick in (480, 4_800)),
    ]
    return file_of([conductor, lead], 480)


def test_the_users_tracks_come_back_event_for_event():
    answer = ids_of("role_bass program_33 pitch_36 bar ch_0 bass_+0 t_1.00 bar bar bar end")
    *own, new = tracks_of(corpus.prompt(sung(), task="accompany").after(answer).to_midi())
    assert list(map(as_bytes, own)) == list(map(as_bytes, tracks_of(sung())))
    assert [(t, m.program, m.channel) for t, m in new if m.type == "program_change"] == [
        (10, 33, 1)
    ]


def test_new_notes_sound_as_written_in_a_file_that_shifts_its_key():
    conductor, lead = tracks_of(write_midi(play(melody(1))))
    two_up = 0, mido.Message("sysex", data=[0x7F, 0x7F, 4, 4, 0, 66])
    prompt = corpus.prompt(file_of([[*conductor, two_up], lead], 480), task="accompany")
    result = prompt.after(ids_of("role_bass program_33 pitch_38 bar ch_0 bass_+0 t_0.00 end"))
    assert read_performance(result.to_midi()).notes.pitches.tolist() == [74, 76, 78, 81, 38]


def test_a_cut_ends_lyrics_and_bends_but_lets_the_pedal_lift():
    tracks = tracks_of(corpus.prompt(sung(), 2).after(ids_of("end")).to_midi())
    kinds = "lyrics", "pitchwheel", "control_change"
    ticks = [tick for track in tracks for tick, message in track if message.type in kinds]
    assert ticks == [480, 500, 3_000, 4_000]


@pytest.mark.parametrize(
    "damaged",
    [
        SONG.replace(b"\xff\x58\x04", b"\xff\x59\x04"),  # a key that mido refuses
        SONG.replace(b"MThd\0\0\0\6\0\1", b"MThd\0\0\0\6\0\2"),
        b"RIFF\0\0\0\0RMIDdata" + len(SONG).to_bytes(4, "little") + SONG,
    ],
    ids=["key", "format 2", "wrapped"],
)
def test_a_file_that_mido_misreads_keeps_its_notes(damaged):
    assert damaged != SONG
    assert played(corpus.prompt(damaged).after([2]).to_midi()) == played(damaged)


def test_new_parts_that_must_share_a_channel_leave_its_sound_alone():
    song = play(*(chords(2, program=n) for n in range(15)), drums(2))
    seats = zip(song.parts, [*PITCHED_CHANNELS, 9], strict=True)
    midi = write_midi(song._replace(parts=[p._replace(midi_channel=n) for p, n in seats]))
    prompt = corpus.prompt(midi, add=[("ornament", 99)])
    words = " ".join(f"ch_{n} oct_2 rel_0 s_0 t_0.00" for n in range(2, 17))
    result = prompt.after(
        ids_of(f"ch_0 drum_49 t_0.00 ch_1 root_+0 s_0 t_0.00 {words} end")
    ).to_midi()
    song = read_performance(result)
    assert played(result) == played(midi)
    assert sorted(part.program for part in song.parts[16:]) == [0, *range(15), 99]
    assert [part.program for part in song.parts[:16]] == [*range(15), 0]
    assert sum(m.type == "program_change" for track in tracks_of(result) for _, m in track) == 17


def off_the_grid(grid):
    """A band of 32 measures, and the second at which each begins."""
    if grid == "tracked":
        barlines = np.arange(32) * 240 / 84
        return replay(play(*band(32), tempos=[(0, 84)]), barlines, np.random.default_rng(84))
    return play(*band(32, start=0.3)), 0.15 + 2 * np.arange(32)


@pytest.mark.parametrize("grid", ["tracked", "mended"])
@pytest.mark.parametrize("task", [None, "infill"])
def test_on_a_new_grid_own_notes_keep_their_times_and_new_ones_find_the_beat(grid, task):
    song, barlines = off_the_grid(grid)
    midi, found = write_midi(song), find_grid(song)
    assert found.grid == grid
    first = found.transcription.score.measure_count - 32 + 8
    crashes = "ch_0 drum_49 t_0.00 bar ch_0 drum_49 t_0.00 end"
    if task:
        prompt = corpus.prompt(midi, gap=(first, first + 2))
        result = prompt.after(ids_of(f"role_drums program_0 bar {crashes}")).to_midi()
    else:
        result = corpus.prompt(midi, first).after(ids_of(crashes)).to_midi()
    whole, done = read_performance(midi), read_performance(result)
    seconds = to_seconds(whole, whole.notes.ticks) + 0.1
    is_given = (seconds < barlines[8]) | (seconds > barlines[10]) & bool(task)
    assert played(result) == notes_in(whole, is_given)
    times = to_seconds(done, done.notes.ticks)
    assert times[:-2] + 0.1 == pytest.approx(seconds[is_given])
    assert times[-2:] == pytest.approx(barlines[8:10], abs=0.05)
    assert corpus.prompt(midi, keep_grid=True).score.same_as(read_score(midi, keep_grid=True))


def test_a_channel_of_the_gap_alone_is_not_betrayed():
    solo = part([(17, 90, 1), (18, 91, 1)], program=9)
    first, second = (write_midi(play(*band(), *extra)) for extra in ([], [solo]))
    assert np.array_equal(*(corpus.prompt(midi, gap=(4, 6)).ids for midi in (first, second)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"measures": 0}, "at least one measure"),
        ({"measures": 2.5}, "only whole ones"),
        ({"context": 10}, "no room in a context of 10"),
        ({"task": "infill"}, "needs a gap"),
        ({"gap": (12, 20)}, "within 0 to 16"),
        ({"gap": 4}, "a gap is its first measure"),
        ({"gap": (0, 16)}, "leaves some music"),
        ({"given": "ornament"}, r"no ornament to accompany; its channels are 0 \(drums\)"),
        ({"roles": {"Oboe": "melody"}}, r"no channel 'Oboe'.* 3 'Lead' \(melody\)"),
        ({"roles": {0: "bass"}}, "which notes are drums"),
        ({"roles": {2: "bass", 3: "bass"}}, "only one channel"),
        ({"add": ["bass"]}, "for the bass already"),
        ({"add": [("chords", 128)]}, "128 is no program"),
        ({"add": ["chords"], "task": "accompany"}, "only a continuation"),
        ({"tokenizer": Vocabulary(), "expression": True}, "no ids for expression"),
    ],
)
def test_a_prompt_that_cannot_be_made_says_why(options, cause):
    with pytest.raises(CorpusError, match=cause):
        corpus.prompt(SONG, **options)
