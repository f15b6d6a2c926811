"""Where sections begin, which of them return, and what they are called."""

from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.harmony.cues import (
    HARMONY,
    NOTES,
    RHYTHM,
    Texture,
    form_inputs,
    harmony_from,
    likenesses,
)
from corpus.harmony.markers import Marks
from corpus.harmony.model import SECTION_NAMES, Key, Section
from corpus.harmony.network import ONE, Singles, load_network
from corpus.kernel import lean_kernel

BLOCK_MEASURES = 512  # measures are compared within blocks, so that cost stays linear
_LONGEST = 48
# What a section of each length adds to the log odds of its start.
_LENGTH_POINTS = -ONE // 2 - ONE // 10 * (np.arange(_LONGEST + 1) - 16).clip(0)
_LENGTH_POINTS[1:4] -= 3 * ONE, 2 * ONE, 3 * ONE // 2
_LENGTH_POINTS[[4, 6, 10, 12]] += ONE // 2
_LENGTH_POINTS[[8, 16]] += 3 * ONE // 2, ONE
_SAME_LETTER = 9 * ONE // 16
_SURE_LEAD = ONE // 4  # in log odds, of a name over the next best


class Block(NamedTuple):
    """Measures that are compared with each other. Its starts count from its first."""

    first: int
    starts: list[int]
    views: Singles
    alike: Ints
    name_scores: Ints


def divide(texture: Texture, marked: Marks) -> list[Block]:
    """Where the file has marks, they replace our own starts."""
    blocks, count = [], len(texture.levels)
    bounds = np.linspace(0, count, -(-count // BLOCK_MEASURES) + 1, dtype=int).tolist()
    for first, stop in pairwise(bounds):
        views = texture.views[:, first:stop]
        alike = likenesses(views)
        outputs = load_network("sections")(form_inputs(texture.levels[first:stop], alike))[:, 0]
        if marked:
            starts = sorted({0} | {at - first for at in marked if first <= at < stop})
        else:
            starts = choose_starts(outputs[:, 0].copy())
        blocks.append(Block(first, starts, views, alike, outputs[:, 1:]))
    return blocks


def name_sections(blocks: list[Block], marked: Marks, keys: Sequence[Key]) -> tuple[Section, ...]:
    sections: list[Section] = []
    tonics = np.array([key.tonic for key in keys for _ in range(key.length)], np.int64)
    letter_count = 0
    for first, starts, views, alike, name_scores in blocks:
        count = len(name_scores)
        spans = list(pairwise([*starts, count]))
        groups = group_returns(spans, _likeness(views, alike, tonics[first : first + count]))
        if marked:
            names = [marked.get(first + start) for start in starts]
            groups = _by_names(groups, names)
        else:
            names = choose_names(spans, groups, name_scores)
        for (start, end), group, name in zip(spans, groups, names, strict=True):
            letter = _letter(letter_count + group)
            sections.append(Section(first + start, end - start, letter, name, bool(marked)))
        letter_count += max(groups) + 1
    return tuple(sections)


def _likeness(views: Singles, alike: Ints, tonics: Longs) -> Ints:
    """Of each measure with each other, as they sound or else as they stand in their keys."""
    likeness: Ints = (2 * alike[HARMONY] + alike[NOTES] + alike[RHYTHM]) // 4
    if (tonics[1:] != tonics[:-1]).any():
        degrees = harmony_from(views, tonics)[None]
        moved = likenesses(degrees)[0]
        moved = (2 * moved + moved * alike[RHYTHM] // ONE + alike[RHYTHM]) // 4
        return np.where(np.equal.outer(tonics, tonics), likeness, np.maximum(likeness, moved))
    return likeness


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


def group_returns(spans: Sequence[tuple[int, int]], likeness: Ints) -> list[int]:
    """Each section joins the group of the earlier one that it follows most closely, if any."""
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
