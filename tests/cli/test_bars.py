import json
import re

from tests.corpora import run, tune, write_files


def test_shares_are_percentages_in_tables_and_fractions_in_json(tmp_path):
    location = tmp_path / "corpus.db"
    run(location, "ingest", write_files(tmp_path, {"a.mid": tune()}))
    rows = json.loads(run(location, "stats", "--format", "json").stdout)
    shares = [row["value"] for row in rows if row["statistic"].startswith("share")]
    assert len(shares) == 3
    assert re.findall(r"\S+%", run(location, "stats").stdout) == [f"{s:.1%}" for s in shares]
    assert "100.0%" in run(location, "split").stdout
