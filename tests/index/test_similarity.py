import numpy as np
import pytest

from corpus.index.contours import WINDOW, abridged, best_points, contour
from corpus.index.lines import top_lines
from corpus.index.shingles import shingle_set, stock_figures
from corpus.index.similarity import Postings, ShingleSets
from tests.tokenizer.music import moved, song
from tests.versions import arranged, melody


def sets_of(*scores):
    found = [shingle_set(score, top_lines(score), stock_figures()) for score in scores]
    return ShingleSets.from_blobs([shingles.tobytes() for shingles in found])


def likeness(one, other):
    """The similarity, and the semitones from one up to the other."""
    found = Postings(sets_of(one)).match(sets_of(other), 0.0, np.zeros(1, np.int64))
    return max(zip(found.similarities, found.semitones, strict=True), default=(0, None))


def test_a_line_is_the_top_of_each_chord_and_drums_have_none():
    lines = top_lines(song(drums=[{0: 36}], chords=[{0: (60, 64, 67), 1: 62}, {0.5: (50, 55)}]))
    assert [column.tolist() for column in lines] == [[1, 1, 1], [0, 24, 108], [67, 62, 55]]


def test_transposing_changes_nothing_but_the_semitones():
    original = arranged(melody(1))
    itself, _ = likeness(original, original)
    assert likeness(original, arranged(melody(1), semitones=5)) == (pytest.approx(itself), 5)


@pytest.mark.parametrize(
    "change",
    [
        lambda cells: [{t + 0.5: p for t, p in c.items() if t < 3.5} for c in cells],
        lambda cells: [{t + dt: p for t, p in c.items() for dt in (0, 0.25)} for c in cells],
        lambda cells: [{t: p - 12 * (p % 2) for t, p in c.items()} for c in cells],
        lambda cells: [{t: (p - 9, p - 5, p) for t, p in c.items()} for c in cells],
        lambda cells: [
            {2 * t % 4: p for t, p in c.items() if t // 2 == half} for c in cells for half in (0, 1)
        ],
    ],
    ids=["later", "struck twice", "other octaves", "harmonized", "doubled note values"],
)
def test_versions_are_alike_and_strangers_are_not(change):
    original = song(melody=melody(1))
    assert likeness(original, song(melody=change(melody(1))))[0] > 0.1
    assert likeness(original, song(melody=change(melody(2))))[0] < 0.01


def test_figures_shared_in_unrelated_keys_do_not_add_up():
    cells = melody(1, 48)
    scattered = [cell for n in range(12) for cell in moved(cells[4 * n : 4 * n + 4], n)]
    original = song(melody=cells)
    assert likeness(original, song(melody=scattered))[0] < likeness(original, original)[0] / 10


def test_a_scale_is_a_stock_figure():
    pitches = iter([60, 62, 64, 65, 67, 69, 71, 72])
    scale = song(melody=[{beat: next(pitches) for beat in range(4)} for _ in range(2)])
    lines, none = top_lines(scale), np.zeros_like(stock_figures())
    assert len(shingle_set(scale, lines, none)) - len(shingle_set(scale, lines, ~none)) == 5
    assert len(shingle_set(scale, lines, stock_figures())) == len(shingle_set(scale, lines, ~none))


def test_matching_agrees_with_comparing_every_pair():
    """With so many matches that the kernel has to hand them over in several parts."""
    sets = sets_of(*(arranged(melody(n % 2, 8), n % 5, n % 3) for n in range(200)))
    found = Postings(sets).match(sets, 0.05, np.arange(200) + 1)
    songs = [
        {(s >> 6, s >> 2 & 15): (3, 4, 5, 8)[s & 3] for s in shingles.tolist()}
        for shingles in np.split(sets.shingles, sets.starts[1:-1])
    ]
    lengths, expected = sets.lengths(), {}
    for probe, owner in zip(*np.triu_indices(200, 1), strict=True):
        for up in (10, 11, 0, 1, 2):
            shared = (
                w * songs[owner].get((h, (k - up) % 12), 0) for (h, k), w in songs[probe].items()
            )
            if (cosine := sum(shared) / lengths[probe] / lengths[owner]) >= 0.05:
                expected[probe, owner, up] = cosine
    assert len(expected) > 9_000
    assert {row[:3]: row[3] for row in zip(*found, strict=True)} == pytest.approx(expected)


def test_an_abridged_contour_is_shorter_and_has_every_window():
    verse, chorus = melody(1, 8), melody(2, 8)
    whole = contour(top_lines(song(melody=(verse + verse + chorus) * 8 + melody(3, 2))))
    short = abridged(whole).tobytes()
    assert len(short) < len(whole) / 2
    assert all(whole[n : n + WINDOW].tobytes() in short for n in range(len(whole) - WINDOW + 1))


def test_scanning_scores_each_song_apart():
    window = np.array([0x51, 0x52, 0x33], np.uint8)
    contours = [b"", b"\xff\x51\x52\x33", b"", b"\xff\x51\x62\x34", b"\xff"]
    points = best_points(contours, [window])
    assert points[:4].tolist() == [0, 9, 0, 6]
