import re
from pathlib import Path

import pytest

from tests.corpora import query

PAGE = (Path(__file__).parents[2] / "docs" / "sql.md").read_text()
QUERIES = dict(re.findall(r"^### (.*?)\n.*?```sql\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))


def test_every_query_of_the_page_is_found():
    assert len(QUERIES) == PAGE.count("```sql") >= 12


# That cadence is too rare for forty songs. tests/analysis/test_progressions.py has one.
@pytest.mark.parametrize("title", [title for title in QUERIES if "Andalusian" not in title])
def test_a_documented_query_finds_rows(indexed, title):
    rows = query(indexed, QUERIES[title])
    assert rows
    assert all(value is not None for row in rows for value in row)
