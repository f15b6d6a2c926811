import pytest

from corpus.midi.reader import read_midi
from corpus.midi.writer import write_midi
from corpus.score.build import build_score
from corpus.score.model import CHORDS, MELODY, Onsets
from corpus.score.perform import perform
from corpus.score.transcribe import transcribe
from tests.score.playing import band, play, times_of


def reread(score):
    return read_midi(write_midi(perform(score)))


def line(measures):
    """A note at the start of each measure, given as (numerator, denominator, steps)."""
    count = len(measures)
    onsets = Onsets(range(count), [0] * count, [0] * count, [60] * count)
    return build_score(100, [MELODY], [0], *zip(*measures, strict=True), onsets)


def test_a_note_lasts_until_its_channels_next_onset_and_at_most_a_measure():
    onsets = Onsets([0, 0, 0, 3, 0], [0, 0, 0, 0, 1], [0, 0, 36, 0, 12], [60, 64, 62, 60, 72])
    score = build_score(90, [CHORDS, MELODY], [4, 73], [3] * 4, [4] * 4, [72] * 4, onsets)
    performance = perform(score)
    quarters = performance.notes.duration_ticks / performance.ticks_per_quarter
    assert quarters.tolist() == [1.5, 1.5, 3, 3, 3]
    assert [(part.name, part.program) for part in performance.parts] == [
        ("chords", 4),
        ("melody", 73),
    ]


@pytest.mark.parametrize("start", [0, 1])
def test_a_performed_score_reads_back_the_same(start):
    score = transcribe(play(*band(start=start), tempos=[(0, 93)])).score
    assert reread(score).parts[0].midi_channel == 9
    assert transcribe(reread(score)).score.same_as(score)


@pytest.mark.parametrize(
    "measures",
    [
        [(4, 4, 24), (4, 4, 96), (4, 4, 48), (4, 4, 96)],
        [(4, 4, 96), (7, 8, 84), (3, 4, 1), (3, 4, 71), (13, 32, 39)],
        [(3, 64, 4), (3, 64, 5), (3, 64, 4), (4, 4, 96), (3, 64, 5)],
    ],
)
def test_barlines_survive_a_file(measures):
    score = line(measures)
    again = transcribe(reread(score)).score
    assert again.measure_starts().tolist() == score.measure_starts().tolist()
    assert again.numerators.tolist() == score.numerators.tolist()


def test_a_measure_longer_than_its_meter_gets_a_signature_that_holds_it():
    again = transcribe(reread(line([(4, 4, 120), (4, 4, 97), (4, 4, 96)]))).score
    assert again.measure_steps.tolist() == [120, 97, 96]
    assert times_of(again) == [0, 120, 217]


@pytest.mark.parametrize(("count", "sounds"), [(15, 15), (40, 15), (256, 128)])
def test_many_channels_keep_their_programs(count, sounds):
    programs = [channel * sounds // count for channel in range(count)]
    onsets = Onsets([0] * count, range(count), [0] * count, [60] * count)
    parts = reread(build_score(120, [CHORDS] * count, programs, [4], [4], [96], onsets)).parts
    assert [part.program for part in parts] == programs
    assert len({(part.port, part.midi_channel) for part in parts}) == count
    assert not any(part.is_drum for part in parts)
    # Even a player that ignores ports has one program to a MIDI channel, if MIDI allows it.
    assert len({(part.midi_channel, part.program) for part in parts}) == sounds


def test_an_empty_score_can_be_written():
    score = build_score(120, [MELODY], [0], [], [], [], Onsets([], [], [], []))
    assert write_midi(perform(score)).startswith(b"MThd")
