"""Where sections begin, which of them return, and what they are called."""

from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.harmony.cues import HARMONY, NOTES, RHYTHM, Texture, form_inputs, likenesses
from corpus.harmony.model import SECTION_NAMES, Section
from corpus.harmony.network import ONE, Network, load_network
from corpus.kernel import lean_kernel

BLOCK_MEASURES = 512  # measures are compared within blocks, so that cost stays linear
_LONGEST = 48
# What a section of each length adds to the log odds of its start.
_LENGTH_POINTS = np.full(_LONGEST + 1, 0)
_LENGTH_POINTS[1:4] = -3 * ONE, -2 * ONE, -3 * ONE // 2
_LENGTH_POINTS[[8, 12, 16]] = 3 * ONE // 2, ONE // 2, ONE
_SAME_LETTER = 9 * ONE // 16
_SURE_LEAD = ONE // 4  # in log odds, of a name over the next best


def find_sections(texture: Texture, marked: dict[int, str | None]) -> tuple[Section, ...]:
    """`marked` has the names that the file gives, by first measure. They replace our own."""
    sections: list[Section] = []
    count, letter_count = len(texture.levels), 0
    for first, stop in pairwise(np.linspace(0, count, -(-count // BLOCK_MEASURES) + 1, dtype=int)):
        views = texture.views[:, first:stop]
        alike = likenesses(views, views)
        odds, name_scores = rate_measures(
            load_network("sections"), texture.levels[first:stop], alike
        )
        starts = choose_starts(odds)
        if marked:
            starts = sorted(
                {0} | {measure - first for measure in marked if first <= measure < stop}
            )
        spans = list(pairwise([*starts, len(odds)]))
        groups = group_returns(spans, alike)
        names = choose_names(spans, groups, name_scores)
        if marked:
            names = [marked.get(first + start) for start in starts]
            groups = _by_names(groups, names)
        for (start, end), group, name in zip(spans, groups, names, strict=True):
            letter = _letter(letter_count + group)
            sections.append(Section(int(first + start), end - start, letter, name, bool(marked)))
        letter_count += max(groups) + 1
    return tuple(sections)


def rate_measures(network: Network, levels: Longs, alike: Ints) -> tuple[Ints, Ints]:
    """For each measure, the log odds that a section begins, and a score for each name."""
    outputs = network(form_inputs(levels, alike))[:, 0]
    return outputs[:, 0].copy(), outputs[:, 1:]


def choose_starts(odds: Ints) -> list[int]:
    totals, previous = np.zeros((2, len(odds) + 1), np.int64)
    _segment(odds, _LENGTH_POINTS, totals, previous)
    starts = [len(odds)]
    while starts[-1]:
        starts.append(int(previous[starts[-1]]))
    return starts[:0:-1]


@lean_kernel
def _segment(odds: Ints, length_points: Longs, totals: Longs, previous: Longs) -> None:
    for stop in range(1, len(totals)):
        for start in range(stop):
            total = totals[start] + length_points[min(stop - start, len(length_points) - 1)]
            total += odds[start] if start else 0
            if start == 0 or total > totals[stop]:
                totals[stop], previous[stop] = total, start


def group_returns(spans: Sequence[tuple[int, int]], alike: Ints) -> list[int]:
    """Each section joins the group of the earlier one that it follows most closely, if any."""
    likeness = (2 * alike[HARMONY] + alike[NOTES] + alike[RHYTHM]) // 4
    groups: list[int] = []
    for start, stop in spans:
        matches = [
            (int(likeness[start:stop, first:end].trace()) // min(stop - start, end - first), group)
            for (first, end), group in zip(spans, groups, strict=False)
            if 3 * min(stop - start, end - first) > max(stop - start, end - first)
        ]
        match, group = max(matches, default=(0, 0))
        groups.append(group if match >= _SAME_LETTER else max(groups, default=-1) + 1)
    return groups


def choose_names(
    spans: Sequence[tuple[int, int]], groups: Sequence[int], scores: Ints
) -> list[str | None]:
    """A section's own measures count as much as those of all that share its letter."""
    starts, stops = np.array(spans).T
    sums, is_kin = np.add.reduceat(scores, starts), np.equal.outer(groups, groups)
    lengths = (stops - starts)[:, None]
    means = (sums // lengths + is_kin @ sums // (is_kin @ lengths)) // 2
    second, best = np.sort(means, axis=1)[:, -2:].T
    return [
        SECTION_NAMES[name] if lead >= _SURE_LEAD and len(spans) > 1 else None
        for name, lead in zip(means.argmax(axis=1), best - second, strict=True)
    ]


def _by_names(groups: Sequence[int], names: Sequence[str | None]) -> list[int]:
    """Where a file says that two sections are verses or choruses, they share a letter."""
    kinds = [
        name if name in ("verse", "pre-chorus", "chorus") else (group, name)
        for group, name in zip(groups, names, strict=True)
    ]
    order = list(dict.fromkeys(kinds))
    return [order.index(kind) for kind in kinds]


def _letter(group: int) -> str:
    """A to Z, then A2 to Z2 and so on."""
    lap, place = divmod(group, len(ascii_uppercase))
    return ascii_uppercase[place] + (str(lap + 1) if lap else "")
