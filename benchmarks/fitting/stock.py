"""List the stock figures: python -m benchmarks.fitting.stock LAKH_FOLDER

Run this after any change to how shingles are hashed. It rewrites corpus/index/stock.npz.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.families import is_held_out, title_label
from benchmarks.fitting.songs import read_songs
from corpus.index.lines import top_lines
from corpus.index.shingles import STOCK_BITS, STOCK_FILE, TAG_BITS, shingle_set
from corpus.score.transcribe import transcribe

LEAST_TITLES = 8


def main(folder: Path) -> None:
    stock = np.zeros(1 << STOCK_BITS, np.bool_)
    none = np.packbits(stock)
    titles: dict[str, int] = {}
    uses = []
    for path, performance in read_songs(folder, held_out=None):
        if not is_held_out(path):
            score = transcribe(performance).score
            hashes = shingle_set(score, top_lines(score), none).astype(np.int64) >> TAG_BITS
            uses.append(hashes << 32 | titles.setdefault(title_label(path), len(titles)))
    hashes, counts = np.unique(np.unique(np.concatenate(uses)) >> 32, return_counts=True)
    stock[hashes[counts >= LEAST_TITLES] >> 32 - TAG_BITS - STOCK_BITS] = True
    np.savez_compressed(STOCK_FILE, bits=np.packbits(stock))
    print(f"{stock.sum():,} figures occur under {LEAST_TITLES} or more of {len(titles):,} titles")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
