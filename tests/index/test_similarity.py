import numpy as np
import pytest

from corpus.index.contours import WINDOW, Window, abridged, best_points, contour, points_by_place
from corpus.index.lines import plain_rows, top_lines
from corpus.index.shingles import pack, shingle_set, stock_figures, stored_sketch
from corpus.index.similarity import Postings, ShingleSets
from corpus.index.verdicts import FAMILY_STRENGTH, LEAST_SIMILARITY, MEDLEY_STRENGTH, strength
from tests.tokenizer.music import moved, song
from tests.versions import arranged, melody, stretched


def sets_of(*scores):
    return ShingleSets.from_blobs([pack(score, top_lines(score)) for score in scores])


def likeness(one, other):
    """The similarity, and the semitones from one up to the other."""
    found = Postings(sets_of(one)).match(sets_of(other), 0.0, np.zeros(1, np.int64))
    return max(zip(found.similarities, found.semitones, strict=True), default=(0, None))


def link(one, other, similarity=0.1, semitones=0):
    sketches = [stored_sketch(pack(score, top_lines(score))) for score in (one, other)]
    found = strength(similarity, semitones, *sketches)
    assert strength(similarity, -semitones, *sketches[::-1]) == found
    return found


def contour_of(cells):
    lines = top_lines(song(melody=cells))
    return contour(lines, plain_rows(lines))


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
        lambda cells: stretched(cells, 2),
        lambda cells: stretched(cells, 0.5),
        lambda cells: [{**c, 3.875: c[0] + 1} for c in cells],
    ],
    ids=["later", "struck twice", "other octaves", "harmonized", "doubled", "halved", "graced"],
)
def test_versions_are_alike_and_strangers_are_not(change):
    original = song(melody=melody(1))
    assert likeness(original, song(melody=change(melody(1))))[0] > 0.15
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


def test_alignment_bears_out_a_version_in_another_form_key_and_time():
    verse, chorus = melody(1, 16), melody(2, 16)
    original = arranged(verse + chorus)
    reordered = moved(chorus + verse + chorus, 4)
    doubled = song(melody=stretched(reordered, 2))._replace(tempo=2 * original.tempo)
    for other in (song(melody=reordered), doubled):
        assert link(original, other, 0.01, 4) > FAMILY_STRENGTH > link(original, other, 0.01, 5)
    assert link(original, arranged(melody(3)), 0.03) < FAMILY_STRENGTH


def test_a_shared_loop_is_no_version():
    loop = [{0: root, 1.5: root + 7, 3: root + 4} for root in (36, 43, 45, 41)] * 12
    one, other = (song(bass=loop, melody=melody(seed, 48)) for seed in (1, 2))
    similarity = max(likeness(one, other)[0], LEAST_SIMILARITY)
    assert link(one, other, similarity) < FAMILY_STRENGTH < link(one, one, similarity)


def test_a_medley_is_linked_by_no_more_than_joins_one_family():
    medley = song(melody=melody(1) + melody(2) + melody(3))
    assert link(song(melody=melody(2)), medley, 0.5) == MEDLEY_STRENGTH
    assert link(song(melody=melody(2)), song(melody=melody(2) * 3), 0.5) > 0.3


def test_an_abridged_contour_is_shorter_and_has_every_window():
    verse, chorus = melody(1, 8), melody(2, 8)
    whole = contour_of((verse + verse + chorus) * 8 + melody(3, 2))
    short = abridged(whole).tobytes()
    assert len(short) < len(whole) / 2
    assert all(whole[n : n + WINDOW].tobytes() in short for n in range(len(whole) - WINDOW + 1))


def test_scanning_scores_each_song_apart_and_prefers_melodies():
    window = Window(np.array([0x42, 0x42, 0x13], np.uint8), has_rhythm=True)
    contours = [b"\0\x42\x42\x13\xf0", b"\xf0", b"\xf0\0\x42\x42\x13", b"\xf0\0\x42\x82\x03"]
    assert best_points(contours, [window]).tolist() == [51, 1, 50, 42]


def test_scanning_passes_over_an_extra_note_and_across_blocks():
    codes = np.zeros(10_000, np.uint8)
    codes[4_094:4_100] = [5, 7, 1, 1, 9, 4]
    exact, plainer = (Window(np.array(w, np.uint8), True) for w in ([5, 7, 1, 1], [5, 7, 2, 9, 4]))
    assert points_by_place(codes, exact).max() == 4 * 9
    assert points_by_place(codes, plainer).max() == 3 * 9 + 10 + 1
