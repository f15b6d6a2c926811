"""Where sections begin, and how each gets its letter and its name."""

from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.harmony.cues import Texture, form_inputs, likenesses, lowest_degrees
from corpus.harmony.letters import across_keys, group_returns, pair_inputs
from corpus.harmony.markers import Marks
from corpus.harmony.model import Key, Section
from corpus.harmony.naming import choose_names, name_inputs
from corpus.harmony.network import ONE, Singles, load_network
from corpus.kernel import lean_kernel

BLOCK_MEASURES = 512  # measures are compared within blocks, so that cost stays linear
# What a section of each length adds to the log odds of its start.
_LENGTH_POINTS = -ONE * 3 // 4 - ONE // 4 * (np.arange(BLOCK_MEASURES + 1) - 16).clip(0)
_LENGTH_POINTS[1:4] -= 3 * ONE, 2 * ONE, 3 * ONE // 2
_LENGTH_POINTS[[4, 6, 10, 12]] += ONE // 2
_LENGTH_POINTS[[8, 16]] += 3 * ONE // 2, ONE


class Block(NamedTuple):
    """Measures that are compared with each other."""

    first: int
    bounds: Longs  # of its sections, from 0 to its count of measures
    texture: Texture
    alike: Ints
    cues: Singles

    def tonics(self, keys: Sequence[Key]) -> Longs:
        measures = self.first + np.arange(len(self.cues))
        places = np.searchsorted([key.measure for key in keys[1:]], measures, "right")
        return np.take([key.tonic for key in keys] or [0], places)

    def pair_inputs(self, keys: Sequence[Key]) -> Singles:
        alike = across_keys(self.texture.views, self.alike, self.tonics(keys))
        return pair_inputs(alike, self.texture.levels, self.bounds)

    def groups(self, keys: Sequence[Key]) -> list[int]:
        return group_returns(load_network("letters")(self.pair_inputs(keys)), np.diff(self.bounds))

    def name_inputs(self, keys: Sequence[Key], groups: Sequence[int]) -> Singles:
        degrees = lowest_degrees(self.texture.views, self.tonics(keys))
        return name_inputs(self.cues, degrees, self.bounds, groups)


def divide(texture: Texture, marked: Marks) -> list[Block]:
    """Where the file has marks, they replace our own starts."""
    blocks, count = [], len(texture.levels)
    edges = np.linspace(0, count, -(-count // BLOCK_MEASURES) + 1, dtype=int).tolist()
    for first, stop in pairwise(edges):
        part = Texture(texture.views[:, first:stop], texture.levels[first:stop])
        alike = likenesses(part.views)
        cues = form_inputs(part.levels, alike)
        if marked:
            starts = sorted({0} | {at - first for at in marked if first <= at < stop})
        else:
            starts = choose_starts(load_network("sections")(cues).ravel())
        blocks.append(Block(first, np.array([*starts, stop - first]), part, alike, cues))
    return blocks


def section_starts(blocks: Sequence[Block]) -> Longs:
    return np.concatenate([block.first + block.bounds[:-1] for block in blocks])


def name_sections(blocks: list[Block], marked: Marks, keys: Sequence[Key]) -> tuple[Section, ...]:
    sections: list[Section] = []
    letter_count = 0
    for block in blocks:
        starts, lengths = section_starts([block]).tolist(), np.diff(block.bounds)
        groups = block.groups(keys)
        if marked:
            names = [marked.get(start) for start in starts]
            groups = _by_names(groups, names)
        else:
            scores = load_network("names")(block.name_inputs(keys, groups))[:, 0]
            names = choose_names(scores, groups, lengths)
        for start, length, group, name in zip(starts, lengths.tolist(), groups, names, strict=True):
            letter = _letter(letter_count + group)
            sections.append(Section(start, length, letter, name, bool(marked)))
        letter_count += max(groups) + 1
    return tuple(sections)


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
            total = totals[start] + length_points[stop - start]
            total += odds[start] if start else 0
            if start == 0 or total > totals[stop]:
                totals[stop], previous[stop] = total, start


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
