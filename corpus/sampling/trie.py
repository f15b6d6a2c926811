"""A vocabulary as a tree of base ids, so that merges which begin alike are tried together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpus.arrays import Longs

Pieces = Sequence[Sequence[int]]  # the base ids that each id stands for


class Trie(NamedTuple):
    """Node 0 is the root. A node's children are neighbours, by rising id and so by family."""

    tokens: Longs  # the base id that leads to each node
    first_children: Longs  # one more than there are nodes
    piece_nodes: Longs
    depth: int


def build_trie(pieces: Pieces) -> Trie:
    beginnings = {tuple(piece[:size]) for piece in pieces for size in range(len(piece) + 1)}
    paths = sorted(sorted(beginnings), key=len)
    nodes = {path: node for node, path in enumerate(paths)}
    parents = [nodes[path[:-1]] for path in paths[1:]]
    return Trie(
        np.array([0, *(path[-1] for path in paths[1:])], np.int64),
        np.searchsorted(parents, np.arange(len(paths) + 1)) + 1,
        np.array([nodes[tuple(piece)] for piece in pieces], np.int64),
        len(paths[-1]),
    )
