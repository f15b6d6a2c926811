"""Groups: songs that one split must hold together. They are more cautious than families."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.index.clusters import Links, join_up_to
from corpus.index.splits import UNASSIGNED, held_splits

# A song, by its number, with an artist and a title that one of its paths has.
Named = tuple[int, str | None, str]

_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_LEADING_ARTICLE = re.compile(r"^\s*the\s+")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def find_groups(families: Ints, ranked: Links, names: Sequence[Named], stored: Longs) -> Ints:
    """Join families by artist and title, then by doubtful links, and last by title alone."""
    # More songs of one name than this are "Untitled", not a hit.
    name_limit = min(max(len(families) // 4, 20), max(len(families) // 100, 100))
    # Doubtful links would chain a whole genre together.
    doubt_limit = min(max(len(families) // 200, 4), 200)
    plain = cache(plain_name)
    in_full = [(song, (plain(artist or ""), plain(title))) for song, artist, title in names]
    by_title = [(song, title) for song, (_, title) in in_full]
    any_split = np.full(len(families), UNASSIGNED)
    groups = join_up_to(families, *_namesakes(in_full, name_limit), 2 * name_limit, any_split)
    # A doubt never moves a stored song. One new song reshapes many groups that are at their limit,
    # and moving each of them to train would soon empty the other splits.
    for pairs in (ranked[:2], _namesakes(by_title, doubt_limit)):
        groups = join_up_to(groups, *pairs, doubt_limit, held_splits(groups, stored))
    return groups


def plain_name(name: str) -> str:
    """Without case, accents, bracketed text, punctuation and a leading "The"."""
    folded = unicodedata.normalize("NFKD", name.casefold())
    core = _LEADING_ARTICLE.sub("", _BRACKETED.sub("", folded))
    return _NOT_ALPHANUMERIC.sub("", core) or folded


def _namesakes(names: Iterable[tuple[int, Hashable]], limit: int) -> tuple[Ints, Ints]:
    """Pairs that connect the songs of each name which at most `limit` songs have."""
    songs_of = defaultdict(set)
    for song, name in names:
        songs_of[name].add(song)
    sets = [sorted(songs) for songs in songs_of.values() if 1 < len(songs) <= limit]
    pairs = sorted((first, song) for first, *rest in sets for song in rest)
    firsts, seconds = np.array(pairs, np.int32).reshape(-1, 2).T
    return firsts.copy(), seconds.copy()
