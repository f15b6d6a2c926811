"""Pickups, and music that is shifted against its file's measures."""

import numpy as np

from corpus.kernel import kernel
from corpus.kernel_arrays import zeros
from corpus.limits import MAX_MEASURES
from corpus.score.accents import EIGHTH, KINDS, count_accents
from corpus.score.measures import Measures
from corpus.score.model import Score
from corpus.score.network import Singles, evaluate, load_network

METERS = ((4, 4), (2, 2), (3, 4), (2, 4), (6, 8), (12, 8))
_VIEW = 8  # eighths around a candidate downbeat
FEATURE_COUNT = KINDS * _VIEW + len(METERS)
LEAST_GRID_FIT = 0.3  # below this, the music's measures are not as long as the file's
_LEAST_MEASURES = 4
_OPENING = 16  # measures that settle most songs, at a fraction of the cost
_BEYOND_DOUBT = 4.0
_MARGIN = 2.0  # the log odds by which another downbeat must beat the file's


def find_pickup(score: Score) -> int:
    """How many steps after the file's barlines the music's barlines come."""
    if _is_one_line(score):
        return 0
    odds = [0.0]
    for measure_count in (_OPENING, score.measure_count):
        features = describe_downbeats(score, measure_count)
        if features is None:
            break
        odds = evaluate(load_network("barlines"), features)[:, 0].tolist()
        odds[0] += _MARGIN
        if odds[0] > max(odds[1:]) + _BEYOND_DOUBT:
            break
    return EIGHTH * odds.index(max(odds))


def _is_one_line(score: Score) -> bool:
    """Without harmony or a second voice, a rhythm can be barred in any way."""
    if score.channel_count > 1:
        return False
    times = score.measure_starts()[score.onsets().measures] + score.steps
    return bool(np.diff(times).all())


def describe_downbeats(score: Score, measure_count: int) -> Singles | None:
    """The network's inputs for each eighth of the measure, or None if the file is to be trusted.

    Whoever wrote changes of meter, or a rare one, knew where the measures begin.
    """
    meter = int(score.numerators[0]), int(score.denominators[0])
    lengths = score.measure_steps
    if meter not in METERS or not _LEAST_MEASURES <= len(lengths) < MAX_MEASURES:
        return None
    if set(lengths.tolist()) != {8 * EIGHTH * meter[0] // meter[1]}:
        return None
    return _describe(score, min(measure_count, len(lengths)), METERS.index(meter))


def with_pickup(measures: Measures, steps: int) -> Measures:
    """Equal measures, delayed by a short first one."""
    return Measures(
        np.insert(measures.barlines + steps, 0, 0),
        np.insert(measures.numerators, 0, measures.numerators[0]),
        np.insert(measures.denominators, 0, measures.denominators[0]),
    )


@kernel
def _describe(score: Score, measure_count: int, meter: int) -> Singles:
    """Each kind of accent as shares of its total, seen from each candidate."""
    accents = count_accents(score, measure_count)
    eighths = accents.shape[1]
    features = zeros((eighths, FEATURE_COUNT), np.float32)
    for kind in range(KINDS):
        total = 2.0  # a few accents say less than many
        for place in range(eighths):
            total += accents[kind, place]
        for place in range(eighths):
            accents[kind, place] = np.sqrt(eighths * accents[kind, place] / total)
    for candidate in range(eighths):
        for view in range(_VIEW):
            offset = view if view < 4 else eighths // 2 if view == 4 else eighths + view - _VIEW
            place = (candidate + offset) % eighths
            for kind in range(KINDS):
                features[candidate, view * KINDS + kind] = accents[kind, place]
        features[candidate, KINDS * _VIEW + meter] = 1
    return features
