"""Groups: songs that one split must hold together. They are more cautious than families."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.index.clusters import Links, join_up_to
from corpus.index.members import Named
from corpus.index.splits import UNASSIGNED, held_splits
from corpus.store.text import plain_name


def join_by_name(families: Ints, names: Sequence[Named]) -> Ints:
    """Join the families that share an artist and a title."""
    # More songs of one name than this are "Untitled", not a hit.
    limit = min(max(len(families) // 4, 20), max(len(families) // 100, 100))
    plain = cache(plain_name)
    in_full = ((song, (plain(artist or ""), plain(title))) for song, artist, title in names)
    any_split = np.full(len(families), UNASSIGNED)
    return join_up_to(families, *_namesakes(in_full, limit), 2 * limit, any_split)


def find_groups(families: Ints, ranked: Links, names: Sequence[Named], stored: Longs) -> Ints:
    """Join families by artist and title, by medleys, by doubtful links, and last by title alone."""
    # Doubtful links would chain a whole genre together.
    doubt_limit = min(max(len(families) // 200, 4), 200)
    plain = cache(plain_name)
    by_title = ((song, plain(title)) for song, _, title in names)
    groups = join_by_name(families, names)
    groups = join_up_to(groups, *ranked.of_medleys(), doubt_limit, np.full(len(groups), UNASSIGNED))
    # A doubt never moves a stored song. One new song reshapes many groups that are at their limit,
    # and moving each of them to train would soon empty the other splits.
    for pairs in (ranked[:2], _namesakes(by_title, doubt_limit)):
        groups = join_up_to(groups, *pairs, doubt_limit, held_splits(groups, stored))
    return groups


def join_families(families: Ints, others: Ints) -> Ints:
    """Also join the songs that `others`, which covers the first of them, has in one family."""
    songs = np.arange(len(others), dtype=np.int32)
    return join_up_to(families, songs, others, len(families), np.full(len(families), UNASSIGNED))


def _namesakes(names: Iterable[tuple[int, Hashable]], limit: int) -> tuple[Ints, Ints]:
    """Pairs that connect the songs of each name which at most `limit` songs have."""
    songs_of = defaultdict(set)
    for song, name in names:
        songs_of[name].add(song)
    sets = [sorted(songs) for songs in songs_of.values() if 1 < len(songs) <= limit]
    pairs = sorted((first, song) for first, *rest in sets for song in rest)
    firsts, seconds = np.array(pairs, np.int32).reshape(-1, 2).T
    return firsts.copy(), seconds.copy()
