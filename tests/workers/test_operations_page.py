import re
from pathlib import Path

import psycopg
import pytest

from corpus import Corpus, CorpusError
from tests.postgres import PASSWORD

PAGE = Path(__file__).parents[2] / "docs" / "operations.md"


def test_the_analysts_role_reads_and_cannot_write(postgres, folder, tmp_path):
    url = postgres.new_database()
    with Corpus(url) as owner, psycopg.connect(url) as connection:
        owner.ingest(folder, jobs=1)
        connection.execute(re.search(r"```sql\n(.*?)```", PAGE.read_text(), re.DOTALL)[1])
        connection.execute(f"ALTER ROLE analyst PASSWORD '{PASSWORD}'")
    with Corpus(url.replace("//corpus:", "//analyst:")) as analyst:
        assert list(analyst.stats().values)
        assert analyst.queues().pending_files == 0
        analyst.export(tmp_path / "export", jobs=1)
        with pytest.raises(CorpusError, match="permission denied"):
            analyst.remove(1)
        assert len(analyst.song_ids()) == 39
