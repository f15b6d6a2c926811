"""Pickups, and music that is shifted against its file's measures."""

import numpy as np

from corpus.arrays import Ints
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import zeros
from corpus.limits import MAX_MEASURES
from corpus.score.accents import ACCENT_KIND_COUNT, EIGHTH, count_accents
from corpus.score.measures import Measures
from corpus.score.model import STEPS_PER_WHOLE, Score
from corpus.score.network import Network, Singles, evaluate

METERS = ((4, 4), (2, 2), (3, 4), (2, 4), (6, 8), (12, 8))

# A candidate downbeat sees the accents on eight eighths: itself and the three after it, the one
# half a measure away, and the three before it. Its last features say which meter the song is in.
_OPPOSITE_VIEW = 4
_VIEW_COUNT = 8
_METER_FEATURES = _VIEW_COUNT * ACCENT_KIND_COUNT
FEATURE_COUNT = _METER_FEATURES + len(METERS)
_PRIOR_ACCENTS = 2.0  # added to each total, since a few accents say less than many

LEAST_GRID_FIT = 0.3  # below this, the music's measures are not as long as the file's
_LEAST_MEASURES = 4
_OPENING = 16  # measures that settle most songs, at a fraction of the cost
_BEYOND_DOUBT = 4.0  # the lead in log odds at which the rest of the song is not read
_MARGIN = 2.0  # the log odds by which another downbeat must beat the file's
_SAMPLES, _SAMPLE_MEASURES = 3, 12  # the stretches that are checked for a slip in mid-song


@allocating
def find_pickup(network: Network, score: Score) -> int:
    """How many steps after the file's barlines the music's barlines come."""
    meter, best = doubtful_meter(score), 0
    if meter < 0 or _is_one_line(score):
        return 0
    for measure_count in (min(_OPENING, len(score.measure_steps)), len(score.measure_steps)):
        odds = evaluate(network, describe_downbeats(score, 0, measure_count, meter))[:, 0]
        own, rival = odds[0] + _MARGIN, 1
        for eighth in range(2, len(odds)):
            rival = eighth if odds[eighth] > odds[rival] else rival
        best = rival if odds[rival] > own else 0
        if own > odds[rival] + _BEYOND_DOUBT:
            break
    return EIGHTH * best


@allocating
def least_lead(network: Network, score: Score) -> float:
    """The log odds by which the score's downbeat leads all others, in the sample where it is least.

    It is infinite for a score whose barlines are trusted.
    """
    meter, count, lead = doubtful_meter(score), len(score.measure_steps), np.inf
    if meter < 0 or _is_one_line(score):
        return lead
    size = min(_SAMPLE_MEASURES, count)
    for sample in range(_SAMPLES):
        first = (count - size) * (3 * sample + 1) // (3 * _SAMPLES - 1)
        odds = evaluate(network, describe_downbeats(score, first, size, meter))[:, 0]
        for eighth in range(1, len(odds)):
            lead = min(lead, odds[0] - odds[eighth])
    return lead


@subkernel
def _is_one_line(score: Score) -> bool:
    """Without harmony or a second voice, a rhythm can be barred in any way."""
    if len(score.roles) > 1:
        return False
    for cell in range(len(score.cell_starts) - 1):
        for onset in range(score.cell_starts[cell] + 1, score.cell_starts[cell + 1]):
            if score.steps[onset] == score.steps[onset - 1]:
                return False
    return True


@subkernel
def doubtful_meter(score: Score) -> int:
    """The place in METERS of the song's meter, or -1 if the file is to be trusted.

    Whoever wrote changes of meter, or a rare one, knew where the measures begin.
    """
    numerator, denominator = score.numerators[0], score.denominators[0]
    is_plain = _LEAST_MEASURES <= len(score.measure_steps) < MAX_MEASURES
    for length in score.measure_steps:
        is_plain &= length == STEPS_PER_WHOLE * numerator // denominator
    for place in range(len(METERS)):
        if is_plain and METERS[place] == (numerator, denominator):
            return place
    return -1


@allocating
def with_pickup(measures: Measures, steps: int) -> Measures:
    """Equal measures, delayed by a short first one."""
    barlines = _with_first_twice(measures.barlines)
    for place in range(1, len(barlines)):
        barlines[place] += steps
    numerators, denominators = measures.numerators, measures.denominators
    return Measures(barlines, _with_first_twice(numerators), _with_first_twice(denominators))


@allocating
def _with_first_twice(values: Ints) -> Ints:
    longer = np.empty(len(values) + 1, np.int32)
    for place in range(len(longer)):
        longer[place] = values[max(place - 1, 0)]
    return longer


@allocating
def describe_downbeats(score: Score, first: int, measure_count: int, meter: int) -> Singles:
    """The network's inputs: each kind of accent as shares of its total, seen from each eighth."""
    accents = count_accents(score, first, measure_count)
    eighths = accents.shape[1]
    features = zeros((eighths, FEATURE_COUNT), np.float32)
    for kind in range(ACCENT_KIND_COUNT):
        total = _PRIOR_ACCENTS
        for place in range(eighths):
            total += accents[kind, place]
        for place in range(eighths):
            accents[kind, place] = np.sqrt(eighths * accents[kind, place] / total)
    for candidate in range(eighths):
        for view in range(_VIEW_COUNT):
            place = (candidate + _eighths_ahead(view, eighths)) % eighths
            for kind in range(ACCENT_KIND_COUNT):
                features[candidate, view * ACCENT_KIND_COUNT + kind] = accents[kind, place]
        features[candidate, _METER_FEATURES + meter] = 1
    return features


@subkernel
def _eighths_ahead(view: int, eighths: int) -> int:
    if view < _OPPOSITE_VIEW:
        return view
    if view == _OPPOSITE_VIEW:
        return eighths // 2
    return eighths - (_VIEW_COUNT - view)
