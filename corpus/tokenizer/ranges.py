"""The values that a rule allows."""

from corpus.kernel import subkernel

Range = tuple[int, int]  # both ends are included
NONE = (1, 0)


@subkernel
def only(condition: bool, lowest: int, highest: int) -> Range:
    return (lowest, highest) if condition else NONE
