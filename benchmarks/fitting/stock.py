"""List the stock figures: python -m benchmarks.fitting.stock LAKH_FOLDER

Run this after any change to shingles, or to how songs are heard. It rewrites
corpus/index/stock.npz. The figures are counted, so nothing is trained or drawn at random.
"""

from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

import click
import numpy as np

from benchmarks.families import is_held_out, title_label
from corpus.convert import read_score
from corpus.errors import CorpusError
from corpus.index.lines import top_lines
from corpus.index.shingles import STOCK_BITS, STOCK_FILE, TAG_BITS, shingle_set

LEAST_TITLES = 7


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=STOCK_FILE)
def main(folder: Path, out: Path) -> None:
    stock = np.zeros(1 << STOCK_BITS, np.bool_)
    none = np.packbits(stock)
    titles: dict[str, int] = {}
    uses = []
    for path in filterfalse(is_held_out, sorted(folder.rglob("*.mid"))):
        with suppress(CorpusError):
            score = read_score(path)
            hashes = shingle_set(score, top_lines(score), none).astype(np.int64) >> TAG_BITS
            uses.append(hashes << 32 | titles.setdefault(title_label(path), len(titles)))
    hashes, counts = np.unique(np.unique(np.concatenate(uses)) >> 32, return_counts=True)
    stock[hashes[counts >= LEAST_TITLES] >> 32 - TAG_BITS - STOCK_BITS] = True
    np.savez_compressed(out, bits=np.packbits(stock))
    print(f"{stock.sum():,} figures occur under {LEAST_TITLES} or more of {len(titles):,} titles")


if __name__ == "__main__":
    main()
