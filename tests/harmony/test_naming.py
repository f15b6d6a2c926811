"""From the scores of names to the names that sections get."""

import numpy as np
import pytest

from corpus.harmony.model import SECTION_NAMES
from corpus.harmony.naming import choose_names
from corpus.harmony.network import ONE


@pytest.mark.parametrize(
    ("letters", "likeliest", "names"),
    [
        ("ABABA", "verse chorus chorus chorus verse", "verse chorus verse chorus verse"),
        ("AABAB", "intro verse chorus solo chorus", "intro verse chorus solo chorus"),
        ("AABA", "verse verse verse verse", "verse verse bridge verse"),
        ("ABCABC", "verse verse chorus " * 2, "verse verse chorus " * 2),
        ("ABACA", "intro verse intro chorus solo", "intro verse interlude chorus outro"),
    ],
)
def test_names_agree_with_letters_and_places(letters, likeliest, names):
    scores = 3 * ONE * np.equal.outer(likeliest.split(), SECTION_NAMES)
    groups = [ord(letter) - ord("A") for letter in letters]
    assert choose_names(scores, groups, np.full(len(groups), 8)) == names.split()


def test_a_close_call_has_no_name():
    assert choose_names(np.zeros((2, len(SECTION_NAMES)), int), [0, 1], np.full(2, 8)) == [None] * 2
