import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.score.build import build_score
from corpus.score.excerpt import excerpt
from corpus.score.model import Onsets

LENGTHS = [24, 96, 5, 96]
ROWS = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(0, 4), st.integers(124, 127)),
    max_size=60,
)


def score_of(rows):
    onsets = Onsets(*np.array(rows, int).reshape(-1, 4).T)
    return build_score(120, [0, 1, 2], [0, 33, 5], [4, 4, 3, 2], [4, 4, 64, 2], LENGTHS, onsets)


def rows_of(score):
    return list(zip(*(column.tolist() for column in score.onsets()), strict=True))


@given(ROWS)
def test_onsets_come_out_sorted_and_distinct(rows):
    assert rows_of(score_of(rows)) == sorted(set(rows))


@pytest.mark.parametrize(
    "row", [(4, 0, 0, 60), (-1, 0, 0, 60), (0, 3, 0, 60), (2, 0, 5, 60), (0, 0, 0, 128)]
)
def test_an_onset_with_no_place_is_refused(row):
    with pytest.raises(ValueError, match="outside"):
        score_of([row])


@given(ROWS, st.integers(0, 5), st.integers(0, 6), st.none() | st.lists(st.integers(0, 2)))
def test_an_excerpt_holds_just_its_measures_and_sounding_channels(rows, start, stop, channels):
    score = score_of(rows)
    part, kept = excerpt(score, start, stop, channels)
    wanted = [
        row
        for row in rows_of(score)
        if start <= row[0] < stop and (channels is None or row[1] in channels)
    ]
    assert kept.tolist() == sorted({row[1] for row in wanted})
    assert [(m + start, kept[c], *rest) for m, c, *rest in rows_of(part)] == wanted
    assert part.measure_steps.tolist() == LENGTHS[start:stop]
    assert part.programs.tolist() == score.programs[kept].tolist()
