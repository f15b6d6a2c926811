"""What the grammar's mask costs along an export's test rows: python -m benchmarks.mask EXPORT

Times are means, of the CPU. The last column is the share of the rows' own ids that the
mask offered.
"""

import argparse
from time import thread_time

import numpy as np

from corpus import Sequences

_STEPS = 20_000


def follow(rows: Sequences, musical: bool) -> list[tuple[float, float, bool]]:
    """For each step: the seconds of `allowed` and of `push`, and whether the id was offered."""
    steps = []
    for number in range(len(rows)):
        grammar = rows.vocabulary.grammar(musical=musical)
        for token in rows[number].tolist():
            start = thread_time()
            allowed = grammar.allowed()
            middle = thread_time()
            grammar.push(token)
            steps.append((middle - start, thread_time() - middle, allowed[token]))
        if len(steps) >= _STEPS:
            break
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export")
    rows = Sequences(parser.parse_args().export, "test")
    rows.vocabulary.grammar().allowed()  # loads the kernels
    rows.vocabulary.grammar().push(rows[0])
    print(f"{len(rows.vocabulary):6,} ids   mask ms   push ms   offered")
    for name, musical in (("musical", True), ("free", False)):
        mask, push, offered = np.mean(follow(rows, musical), axis=0)
        print(f"{name:10}{1_000 * mask:10.3f}{1_000 * push:10.3f}{offered:10.2%}", flush=True)


if __name__ == "__main__":
    main()
