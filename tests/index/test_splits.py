import numpy as np
import pytest

from corpus.errors import CorpusError
from corpus.index.clusters import Links, find_families
from corpus.index.groups import find_groups
from corpus.index.links import FULL_STRENGTH
from corpus.index.splits import UNASSIGNED, Shares, assign_splits
from corpus.index.verdicts import MEDLEY_STRENGTH
from corpus.store.text import plain_name


def links(*rows):
    firsts, seconds, similarities = np.array(rows).reshape(-1, 3).T
    return Links(*np.array([firsts, seconds, similarities * FULL_STRENGTH], np.int32)).ranked()


def clique(songs, similarity):
    return [(a, b, similarity) for a in songs for b in songs if a < b]


def sizes(clusters):
    return sorted(np.unique(clusters, return_counts=True)[1].tolist(), reverse=True)


def dealt(groups, stored=None, shares=None, lengths=None):
    groups = np.array(groups, np.int32)
    stored = np.full(len(groups), UNASSIGNED) if stored is None else np.array(stored)
    lengths = np.ones(len(groups), int) if lengths is None else lengths
    return assign_splits(groups, groups, lengths, stored, shares or Shares())


def test_a_pair_counts_once_at_its_strongest():
    ranked = links((0, 1, 0.25), (1, 0, 0.5), (2, 1, 1))
    assert [column.tolist() for column in ranked] == [[1, 0], [2, 1], [FULL_STRENGTH, 32767]]


def test_a_few_strong_links_do_not_join_two_families():
    medley = [(song, 8, 0.6) for song in range(8)]
    families = find_families(9, links(*clique(range(4), 0.7), *clique(range(4, 8), 0.7), *medley))
    assert sizes(families) == [5, 4]


def test_a_medley_joins_one_song_in_a_family_and_all_in_a_group():
    medley = links(*[(song, 3, MEDLEY_STRENGTH) for song in range(3)])
    families = find_families(4, medley)
    assert sizes(families) == [2, 1, 1]
    assert sizes(find_groups(families, medley, [], np.array([0, 1, 2, UNASSIGNED]))) == [4]


def test_a_chain_of_weak_links_is_no_family():
    assert max(sizes(find_families(100, links(*[(n, n + 1, 0.002) for n in range(99)])))) <= 2


def test_doubtful_links_join_groups_but_make_no_huge_one():
    chain = links(*[(n, n + 1, 0.001) for n in range(1_999)])
    families = find_families(2_000, chain)
    assert sizes(families)[0] == 1
    assert sizes(find_groups(families, chain, [], np.full(2_000, UNASSIGNED))) == [10] * 200


def test_a_name_joins_songs_unless_very_many_have_it():
    names = [(n, "ABBA", "Waterloo") for n in range(15)]
    names += [(n, "Downloads", "Untitled") for n in range(15, 100)]
    groups = find_groups(np.arange(100, dtype=np.int32), links(), names, np.arange(100) % 3)
    assert sizes(groups)[:2] == [15, 1]


def test_doubtful_links_of_new_songs_move_no_stored_song():
    random = np.random.default_rng(0)
    rows = np.column_stack(
        [random.integers(0, 4_100, (40_000, 2)), random.uniform(0.01, 0.02, 40_000)]
    )

    def splits_of(stored):
        ranked = links(*rows[rows[:, :2].max(axis=1) < len(stored)])
        families = np.arange(len(stored), dtype=np.int32)
        return dealt(find_groups(families, ranked, [], stored), stored)

    before = splits_of(np.full(4_000, UNASSIGNED))
    after = splits_of(np.append(before, [UNASSIGNED] * 100))
    assert np.bincount(before) / 4_000 == pytest.approx(Shares(), abs=0.01)
    assert after[:4_000].tolist() == before.tolist()


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("The Beatles", "beatles", True),
        ("Beatles, The", "beatles", True),
        ("Déjà Vu (live)", "deja-vu", True),
        ("Track 1", "Track 2", False),
        ("(one)", "(two)", False),
        ("上を向いて", "川の流れ", False),
    ],
)
def test_names_are_compared_plainly(one, other, same):
    assert (plain_name(one) == plain_name(other)) == same


@pytest.mark.parametrize("shares", [Shares(), Shares.parse("60/10/30"), Shares.parse([1, 0, 1])])
def test_splits_get_their_shares_and_resemble_each_other(shares):
    random = np.random.default_rng(0)
    counts = np.minimum(random.geometric(0.5, 3_000), 15)
    groups = np.repeat(np.arange(3_000), counts)
    lengths = random.integers(20, 200, 3_000)[groups]
    splits = dealt(groups, shares=shares, lengths=lengths)
    assert len(set(zip(groups, splits, strict=True))) == 3_000
    assert np.bincount(splits) / len(groups) == pytest.approx(shares, abs=0.001)
    for values in (counts[groups], lengths):
        assert values[splits == 2].mean() == pytest.approx(values[splits == 0].mean(), rel=0.1)


@pytest.mark.parametrize(
    ("groups", "expected"),
    [([0], [1, 0, 0]), ([0] * 9, [9, 0, 0]), (range(5), [3, 1, 1]), (range(12), [10, 1, 1])],
)
def test_small_corpora(groups, expected):
    assert np.bincount(dealt(groups), minlength=3).tolist() == expected


def test_train_is_never_empty():
    assert dealt([0], shares=Shares.parse("1/1/98")).tolist() == [0]


def test_stored_splits_stay_and_joined_ones_go_to_train():
    groups, stored = [0, 0, 1, 1, 2, 2, 2, 3], [2, -1, 0, 2, 1, 2, -1, 1]
    assert dealt(groups, stored).tolist() == [2, 2, 0, 0, 0, 0, 0, 1]


def test_songs_added_one_by_one_reach_the_shares():
    splits = []
    for count in range(1, 201):
        splits = dealt(range(count), [*splits, UNASSIGNED])
    assert np.bincount(splits).tolist() == [180, 10, 10]


@pytest.mark.parametrize(
    "text", ["", "90/10", "0/50/50", "90/-5/15", "a/b/c", "nan/1/1", "inf/1/1"]
)
def test_bad_shares(text):
    with pytest.raises(CorpusError, match="as in 80/10/10"):
        Shares.parse(text)
