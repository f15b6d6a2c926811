import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds the real collections: lakh, chorales, genres, awkward, conformance."""
    folder = os.environ.get("CORPUS_TEST_DATA")
    if not folder:
        pytest.skip("CORPUS_TEST_DATA does not name a folder of real MIDI collections")
    return Path(folder)
