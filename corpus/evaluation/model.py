"""What an evaluation returns."""

from typing import NamedTuple


class EvaluatedFile(NamedTuple):
    """How much of one file is found in train. docs/evaluation.md defines the figures."""

    path: str
    measure_count: int | None = None
    copied_share: float | None = None  # None without pitched notes
    longest_copy: int | None = None  # in measures; the fields below describe it
    measure: int | None = None
    source_id: int | None = None
    source_family_id: int | None = None
    source_path: str | None = None
    source_measure: int | None = None
    semitones: int | None = None  # from the source up to the file
    problem: str | None = None  # why the file could not be read


class Comparison(NamedTuple):
    """One statistic of the evaluated files, and of the test split."""

    topic: str
    statistic: str
    files: float | None
    test: float | None


class Evaluation(NamedTuple):
    files: list[EvaluatedFile]
    summary: list[Comparison]
