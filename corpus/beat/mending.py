"""A grid for music that keeps its file's tempo, but not its barlines or the place of its beats."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats
from corpus.beat.bars import Bars, better_bars, find_bars
from corpus.beat.features import SLOTS, describe_beats
from corpus.beat.network import favourite, judge_beats, judge_places
from corpus.beat.pulse import blurred
from corpus.beat.rewriting import delayed
from corpus.beat.timeline import Sounds, nearest, sounds_in_quarters
from corpus.midi.model import Performance
from corpus.score.model import PITCH_COUNT, STEPS_PER_QUARTER, Score, Transcription
from corpus.score.network import Singles

_UNBARRED = "1/4"  # says where the beats are, and nothing more
_METERS = (_UNBARRED, "2/4", "3/4", "4/4", "2/2", "6/8")  # whoever wrote another knew the music
_PLAIN = ("3/4", "4/4")
_LEAST_BEATS = 16
_DOUBTFUL_LEAD = -1.0
_CLEAR_LEAD = 1.0  # in the wrong meter, every downbeat is about as good as another
_LEAST_ON_BEAT = 0.2  # as a share of the notes
_LEAST_OFFSET = 1 / 16  # of a beat; less is a manner of playing
_ABSORBED_SECONDS = 0.06  # quantizing puts so small an offset right, up to an eighth of a beat
_EXACT = 0.02  # of a beat: this near to one of the file's 16ths, a beat may be a syncopation
_SURELY_OFF = 0.85  # as a share of the beats
_MOST_NOVELTY = 0.6  # of what there was
_RECORDED_NOVELTY = 0.6  # as a share of the onsets
_CROWD = 0.28  # the share of onsets on one place in the beat; by chance it is 0.125
_BINS = 96


class Mended(NamedTuple):
    performance: Performance
    needs_proof: bool  # the file has barlines on the same beats, which may be meant


def seems_misbarred(performance: Performance, written: Transcription, lead: float) -> bool:
    """A quick test that spares most songs the network. `lead` is that of the file's downbeats."""
    meter, resolution = written.traits.meter, performance.ticks_per_quarter
    if meter == _UNBARRED or lead < _DOUBTFUL_LEAD:
        return True
    if lead < _CLEAR_LEAD and meter in _PLAIN and meter != _accented_meter(performance):
        return True
    ticks, reach = performance.notes.ticks, int(_LEAST_OFFSET * resolution)
    sample = ticks[:: len(ticks) // 256 | 1]
    is_off_beat = np.count_nonzero(
        (sample + reach) % resolution <= 2 * reach
    ) < _LEAST_ON_BEAT * len(sample)
    return bool(is_off_beat and not (performance.meters.ticks % resolution).any())


def _accented_meter(performance: Performance) -> str:
    """Whether long, low notes recur more by three beats or by four."""
    notes, resolution = performance.notes, performance.ticks_per_quarter
    weights = np.minimum(notes.duration_ticks, 2 * resolution) * (notes.pitches < 60)
    totals = np.bincount((notes.ticks + resolution // 8) // resolution % 12, weights, 12)
    triple, duple = (beats * np.ptp(totals.reshape(-1, beats).sum(axis=0)) for beats in (3, 4))
    return _PLAIN[int(duple >= triple)]


def keeps_tempo(performance: Performance) -> bool:
    """Whether so many onsets share a place in the file's beat that its length must be right."""
    starts = performance.notes.ticks / performance.ticks_per_quarter
    places = starts + _crowded_delay(starts, 0, 0.5)
    return bool((abs(places - nearest(places)) < _LEAST_OFFSET).mean() > _CROWD)


def mend(performance: Performance, written: Transcription) -> Mended | None:
    """None if no grid is clearly better than that of the transcription."""
    sounds, traits = sounds_in_quarters(performance), written.traits
    if traits.meter not in _METERS or sounds.starts.max() - sounds.starts.min() < _LEAST_BEATS:
        return None
    is_meant = traits.meter != _UNBARRED and not _is_recording(performance, written.score)
    delay, features = _find_delay(sounds, written, is_meant)
    is_meant &= _distance(delay + traits.barline_shift) < _LEAST_OFFSET
    if not is_meant:
        bars: Bars | None = find_bars(judge_places(features))
    elif traits.meter in _PLAIN and len(performance.meters.ticks) == 1:
        pickup = round(traits.barline_shift + delay)
        bars = better_bars(judge_places(features), int(traits.meter[0]), pickup)
    else:
        return None
    if bars is None or _has_barlines(written.score, bars.lengths.cumsum(dtype=float) - delay):
        return None
    mended = delayed(performance, round(delay * performance.ticks_per_quarter), bars)
    has_new_meter = traits.meter not in (f"{numerator}/4" for numerator in bars.numerators)
    return Mended(mended, is_meant and not has_new_meter)


def _has_barlines(score: Score, barlines: Floats) -> bool:
    """Whether these, in quarter notes, are the score's own after the first."""
    own = score.measure_starts()[1:] / STEPS_PER_QUARTER
    reach = min(max(_ABSORBED_SECONDS * score.tempo / 60, _LEAST_OFFSET), 1 / 8)
    others = barlines[barlines > reach][: len(own)]
    return len(others) == len(own) and bool((abs(others - own) < reach).all())


def _is_recording(performance: Performance, score: Score) -> bool:
    """Neither quantized nor copied, so that its maker had no need of the barlines."""
    is_off_steps = performance.notes.ticks * STEPS_PER_QUARTER % performance.ticks_per_quarter > 0
    return bool(
        is_off_steps.mean() > 0.5 and _novelty(score) > _RECORDED_NOVELTY * len(score.steps)
    )


def repeats_more(mended: Score, plain: Score) -> bool:
    """Wrong barlines cut the same music in several ways, so that less of it is seen to repeat."""
    return _novelty(mended) <= _MOST_NOVELTY * _novelty(plain)


def _novelty(score: Score) -> int:
    """The onsets in distinct cells."""
    codes = (score.steps.astype(np.int64) * PITCH_COUNT + score.pitches).tobytes()
    starts = (8 * score.cell_starts).tolist()
    return sum(map(len, {codes[start:stop] for start, stop in pairwise(starts)})) // 8


def _find_delay(sounds: Sounds, written: Transcription, is_meant: bool) -> tuple[float, Singles]:
    """How long before the file's start the first beat is, and the features of beats from there."""

    def describe_after(delay: float) -> Singles:
        late = sounds._replace(starts=sounds.starts + delay, ends=sounds.ends + delay)
        return describe_beats(late, int(late.starts.max()) + 2, 60 / written.score.tempo)

    delay = _crowded_delay(sounds.starts, 0, 0.5)
    is_meant &= min(_distance(parts * delay) / parts for parts in (3, 4)) < _EXACT
    delay = -written.traits.barline_shift % 1 if is_meant else delay
    features = describe_after(delay)
    slots = judge_beats(features).slots
    slot = favourite(slots)
    if slot and (not is_meant or (slots[0] < -1).mean() > _SURELY_OFF):
        delay = _crowded_delay(sounds.starts, delay - slot / SLOTS, 0.5 / SLOTS)
        features = describe_after(delay)
    return delay, features


def _crowded_delay(starts: Floats, centre: float, reach: float) -> float:
    """The delay, within reach of a centre, that puts most onsets on a beat."""
    offsets = (starts + centre + 0.5) % 1 - 0.5
    counts = np.bincount(nearest(_BINS * offsets) % _BINS, minlength=_BINS)
    crowds = blurred(np.tile(counts, 2).astype(np.float64), 6)[_BINS // 2 : -_BINS // 2]
    places = np.arange(_BINS) / _BINS - 0.5
    peak = places[np.where(abs(places) <= reach, crowds, -1).argmax()]
    around = (offsets - peak + 0.5) % 1 - 0.5
    near = around[abs(around) < _LEAST_OFFSET]
    return round(float(centre - peak - (np.median(near) if len(near) else 0)), 6) % 1


def _distance(beats: float) -> float:
    """To the nearest whole beat."""
    return abs(beats - round(beats))
