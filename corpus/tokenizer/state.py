"""What a reader of tokens remembers, as two records that kernels take by reference.

`Song` only ever grows at its ends, so restoring a copy of the small `State` undoes any tokens.
"""

from typing import Any

import numpy as np

from corpus.limits import MAX_CHANNELS, MAX_MEASURES, MAX_NOTES
from corpus.score.model import MAX_MEASURE_STEPS, PITCH_COUNT
from corpus.tokenizer.context import CONTEXT

type State = Any
type Song = Any

# Each channel can have one open run of each layer, and each drum lane one too.
NOTE_RUNS, PATTERN_RUNS, HARMONY_RUNS, LANE_RUNS = range(0, 4 * MAX_CHANNELS, MAX_CHANNELS)
RUN_COUNT = LANE_RUNS + PITCH_COUNT

_COUNTERS = [
    "last",  # the family of the last word, leaving aside suffixes and expression
    "more_count",
    "tempo",
    "channel_count",
    "frame",  # how many measures the song must have, with their meters given; 0 if it is free
    "measure",
    "measure_span",  # how many measures the open `bar` or `measure` word stands for
    "numerator",
    "denominator",
    "measure_steps",
    "reference",  # ABSENT until a pitched cell of the measure sounds
    "last_reference",
    "last_bass",
    "channel",  # the one being written; ABSENT before the measure's first
    "closed_channels",
    "lane",
    "run",  # the one opened last
    "onset_count",
    "hit_count",
    "first_hit",  # of the open drum cell
    "bag_size",
    "pivot",
    "step",  # of the last onset in the cell or lane; ABSENT before its first
    "root",  # the last chord's lowest note, as a place in the bag or a bass pitch
    "top",  # the open chord's highest note, likewise
    "open_notes",  # notes that wait for their time
    "chord_size",
    "last_expression",  # the family of the last such word since the barline, or `pad`
    "later",  # measures into a measure reference
    "expressed_channel",  # ABSENT before the measure's first `on`
    "at",  # the step last stated for a tempo, or for a program of this channel
]

STATE = np.dtype(
    [
        *[(name, np.int64) for name in _COUNTERS],
        ("context", CONTEXT),
        ("bag", np.int32, PITCH_COUNT),
        ("run_stops", np.int16, RUN_COUNT),  # the first measure that a run does not cover
        ("run_distances", np.int16, RUN_COUNT),
        ("run_sources", np.int16, MAX_CHANNELS),
        ("run_semitones", np.int16, MAX_CHANNELS),
    ],
    align=True,
)

SONG = np.dtype(
    [
        (name, np.int32, size)
        for size, names in [
            (MAX_CHANNELS, ["roles", "programs"]),
            (MAX_MEASURES, ["numerators", "denominators", "measure_steps"]),
            (MAX_MEASURES, ["frame_meters", "frame_steps"]),
            (MAX_MEASURES, ["references", "reference_motions"]),
            (MAX_MEASURES * MAX_CHANNELS + 1, ["cell_starts"]),
            (MAX_NOTES, ["steps", "pitches"]),
            (MAX_NOTES, ["hit_steps", "hit_drums"]),  # drum onsets, lane by lane
            (PITCH_COUNT, ["source_bag", "places"]),  # scratch
            (MAX_MEASURE_STEPS + 1, ["step_counts"]),  # scratch
        ]
        for name in names
    ],
    align=True,
)
