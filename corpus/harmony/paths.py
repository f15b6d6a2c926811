"""Choosing a label for each frame, where every change has a cost."""

import numpy as np

from corpus.arrays import Bools, Ints, Longs
from corpus.kernel import lean_kernel


def best_path(scores: Ints, change_costs: Ints | Longs) -> Ints:
    """The labels with the highest total, from scores by frame and label (Viterbi's algorithm)."""
    path, totals = np.empty(len(scores), np.int32), np.zeros(scores.shape[1], np.int32)
    _follow(scores, change_costs.astype(np.int32), totals, np.empty(scores.shape, np.bool_), path)
    return path


def run_starts(labels: Ints | Longs) -> Longs:
    """The frames whose label differs from the one before, and the first."""
    return np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))


@lean_kernel
def _follow(scores: Ints, change_costs: Ints, totals: Ints, stays: Bools, path: Ints) -> None:
    best = 0
    for frame in range(len(scores)):
        lead, changed = totals[best], np.int32(-change_costs[frame])
        row, stay = scores[frame], stays[frame]
        for label in range(len(totals)):
            kept = np.int32(totals[label] - lead)
            stay[label] = kept >= changed
            totals[label] = max(kept, changed) + row[label]
        best, lead = 0, totals[0]
        for label in range(len(totals)):
            if totals[label] > lead:
                best, lead = label, totals[label]
        path[frame] = best
    for frame in range(len(scores) - 1, 0, -1):
        if stays[frame, path[frame]]:
            path[frame - 1] = path[frame]
