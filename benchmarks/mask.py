"""What the grammar's mask costs along an export's test rows: python -m benchmarks.mask EXPORT

Times are of the CPU. A step is `allowed` and then `push`. The last column is the share of the
rows' own ids that the mask offered.
"""

import argparse
from time import process_time

import numpy as np

from corpus import Sequences

_STEPS = 50_000


def follow(rows: Sequences, musical: bool) -> tuple[list[float], list[bool]]:
    seconds, offered = [], []
    for number in range(len(rows)):
        grammar = rows.vocabulary.grammar(musical=musical)
        for token in rows[number].tolist():
            before = process_time()
            allowed = grammar.allowed()
            grammar.push(token)
            seconds.append(process_time() - before)
            offered.append(allowed[token])
        if len(seconds) >= _STEPS:
            break
    return seconds, offered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export")
    rows = Sequences(parser.parse_args().export, "test")
    follow(rows, musical=True)  # loads the kernels
    print(f"{len(rows.vocabulary):,} ids    mean ms   99th percentile   offered")
    for name, musical in (("musical", True), ("free", False)):
        seconds, offered = follow(rows, musical)
        mean, slow = 1_000 * np.mean(seconds), 1_000 * np.percentile(seconds, 99)
        print(f"{name:10}{mean:10.3f}{slow:18.3f}{np.mean(offered):10.2%}")


if __name__ == "__main__":
    main()
