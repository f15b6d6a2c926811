import contextlib

import pytest

from corpus.convert import read_score
from corpus.errors import RejectedFile


@pytest.fixture(scope="session")
def real_scores(real_data):
    scores = []
    for path in sorted((real_data / "lakh").rglob("*.mid"))[::20]:
        with contextlib.suppress(RejectedFile):
            scores.append(read_score(path))
    assert len(scores) > 200
    return scores
