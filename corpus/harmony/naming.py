"""What sections are called."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.harmony.letters import section_means
from corpus.harmony.model import SECTION_NAMES
from corpus.harmony.network import ONE, Singles

type Names = list[str | None]

SUNG = ("verse", "pre-chorus", "chorus", "bridge")
IS_SUNG = np.isin(SECTION_NAMES, SUNG)
_SURE_LEAD = ONE // 4  # in log odds, of a name over the next best


def name_inputs(cues: Singles, degrees: Singles, bounds: Longs, groups: Sequence[int]) -> Singles:
    """A section's cues, those of its letter, and where and how often that letter comes."""
    count, lengths, places = bounds[-1], np.diff(bounds), np.arange(len(groups))
    is_kin = np.equal.outer(groups, groups)
    means = section_means(cues, bounds)
    sizes = is_kin @ lengths
    kin_means = is_kin @ (means * lengths[:, None]) // sizes[:, None]
    first, last = is_kin.argmax(axis=1), places[-1] - is_kin[:, ::-1].argmax(axis=1)
    is_again = np.append(False, np.diff(groups) == 0)
    returns = (is_kin & ~is_again).sum(axis=1)
    opens = (first == places) & (returns > 1) & (lengths > 4)
    rank = (opens.cumsum() - opens)[first]
    late = is_kin @ np.diff(bounds.clip(2 * count // 3))
    flags = [
        first == places,
        last == places,
        places == 0,
        places == places[-1],
        is_again,
        np.roll(is_again, -1),
        lengths <= 4,
        lengths >= 12,
        *(returns > least for least in (1, 2, 3)),
        *(rank == each for each in (0, 1, 2)),
    ]
    shares = [2 * sizes, 3 * late, 2 * bounds[first], count - bounds[last + 1]]
    edges = degrees[bounds[:-1]], degrees[bounds[1:] - 1]
    parts = means, kin_means, ONE * np.transpose(flags), ONE * np.transpose(shares) // count, *edges
    return np.hstack(parts, dtype=np.float32)


def choose_names(scores: Ints, groups: Sequence[int], lengths: Longs) -> Names:
    """Sections of one letter agree on a sung name, though each may be an intro or the like."""
    if len(groups) == 1:
        return [None]
    ranked = scores - scores.max(axis=1, keepdims=True)
    is_sung = IS_SUNG[scores.argmax(axis=1)]
    weights = np.equal.outer(groups, groups) * lengths * is_sung
    votes = weights @ ranked // weights.sum(axis=1, keepdims=True).clip(1)
    votes[:, ~IS_SUNG] = -100 * ONE
    ranked = np.where(is_sung[:, None], votes, ranked)
    second, best = np.sort(ranked, axis=1)[:, -2:].T
    names = [
        SECTION_NAMES[name] if lead >= _SURE_LEAD else None
        for name, lead in zip(ranked.argmax(axis=1), best - second, strict=True)
    ]
    return _with_frame(_with_bridges(names, groups))


def _with_bridges(names: Names, groups: Sequence[int]) -> Names:
    """A second kind of verse that always leads back to the first is a bridge, as in AABA."""
    verses = [group for group, name in zip(groups, names, strict=True) if name == "verse"]
    exits = {(group, following) for group, following in pairwise(groups) if group != following}
    bridges = {
        verse
        for verse in verses
        if {following for group, following in exits if group == verse} == {verses[0]}
    }
    return [
        "bridge" if name == "verse" and group in bridges else name
        for group, name in zip(groups, names, strict=True)
    ]


def _with_frame(names: Names) -> Names:
    """Once singing has begun, an intro is an interlude, and what is played to end is an outro."""
    first_sung = next((place for place, name in enumerate(names) if name in SUNG), len(names))
    rest = ["interlude" if name == "intro" else name for name in names[first_sung:]]
    if rest and rest[-1] in ("solo", "interlude"):
        rest[-1] = "outro"
    return names[:first_sung] + rest
