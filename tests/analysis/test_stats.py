import csv
import io
import json
from collections import Counter

import pytest

from corpus import CorpusError
from corpus.analysis import gains
from corpus.analysis.stats import TOPICS
from corpus.score.model import ROLES
from corpus.tokenizer.decoder import decode
from corpus.tokenizer.encoder import encode_ids
from tests.corpora import query, run, tune, write_files
from tests.index.recount import Song, repetition

_recounts = {}  # by song id, which is the same on both databases


@pytest.fixture(params=[None, "tempo>=110"])
def where(request):
    return request.param


@pytest.fixture
def counts(indexed, where):
    for song_id in set(indexed.song_ids(where)) - _recounts.keys():
        _recounts[song_id] = repetition(Song(indexed, song_id))
    return sum((_recounts[song_id] for song_id in indexed.song_ids(where)), Counter())


@pytest.fixture
def own(indexed, where):
    return f"song_id IN ({', '.join(map(str, indexed.song_ids(where)))})"


def location(corpus):
    return corpus.database.url.render_as_string(hide_password=False)


def bounds(label):
    """The lowest and highest number under a label such as "5 to 7" or "up to -1"."""
    numbers = [int(word) for word in str(label).split() if word.lstrip("-").isdigit()]
    return numbers[0], 10**6 if "more" in str(label) else numbers[-1]


def assert_shares(row, cells, counts):
    assert row["cell_count"] == sum(cells.values()) > 0
    sizes = {role: counts["all", role] for role in ROLES}
    pitched = ("double", "harmony", "transpose", "diagonal")
    if row["kind"] in pitched or (row.get("basis"), row["kind"]) == ("encoding", "pattern"):
        assert (cells["drums"], row["drums_share"]) == (0, None)
        del sizes["drums"]
    assert row["share"] == pytest.approx(row["cell_count"] / sum(sizes.values()), abs=1e-6)
    for role in sizes:
        assert row[f"{role}_share"] == pytest.approx(cells[role] / sizes[role], abs=1e-6)


def test_relations_match_an_independent_count(indexed, where, counts):
    rows = [row for row in indexed.stats("coverage", where) if row["basis"] == "cells"]
    rows += indexed.stats("questions", where)
    assert len(rows) == 10
    for row in rows:
        assert_shares(row, {role: counts[row["kind"], role] for role in ROLES}, counts)


def test_the_encodings_coverage_matches_refs(indexed, where, counts, own):
    covered = f"""
        SELECT DISTINCT kind, role, song_id, cells.channel, cells.measure
        FROM refs JOIN cells USING (song_id)
        JOIN (SELECT song_id, channel AS number, role FROM channels) AS roles USING (song_id)
        WHERE {own} AND number = cells.channel AND coalesce(refs.channel, number) = number
            AND cells.measure BETWEEN refs.measure AND refs.measure + length - 1"""
    found = query(indexed, covered)
    for row in indexed.stats("coverage", where):
        if row["basis"] == "encoding":
            cells = {tuple(cell) for kind, *cell in found if row["kind"] in (kind, "any")}
            if cells or row["cell_count"]:
                assert_shares(row, Counter(role for role, *_ in cells), counts)
    kinds = dict(query(indexed, f"SELECT kind, count(*) FROM refs WHERE {own} GROUP BY kind"))
    assert {
        r["kind"]: r["count"] for r in indexed.stats("references", where) if r["count"]
    } == kinds


@pytest.mark.parametrize(
    ("span", "sql"), [("distance", "measure - source_measure"), ("length", "length")]
)
def test_histograms_match_an_independent_count(indexed, where, counts, own, span, sql):
    spans = {
        "cells": {key[1]: count for key, count in counts.items() if key[0] == span},
        "encoding": dict(
            query(indexed, f"SELECT {sql}, count(*) FROM refs WHERE {own} GROUP BY 1")
        ),
    }
    rows = list(indexed.stats(f"{span}s", where))
    for row in rows:
        low, high = bounds(row["measures"])
        assert row["count"] == sum(n for at, n in spans[row["basis"]].items() if low <= at <= high)
    assert sum(row["share"] for row in rows) == pytest.approx(2, abs=1e-4)


def test_doublings_and_transpositions_match_an_independent_count(indexed, where, counts):
    stated = Counter()
    for role, octaves, count, _ in indexed.stats("doublings", where).values:
        stated["octaves", role, bounds(octaves)[0]] = count
    for role, source_role, count, _ in indexed.stats("pairings", where).values:
        stated["doubled", role, source_role] = count
    for semitones, count, _ in indexed.stats("transpositions", where).values:
        stated["semitones", bounds(semitones)[0]] = count
    names = {"octaves", "doubled", "semitones"}
    assert +stated == {key: count for key, count in counts.items() if key[0] in names}
    assert {key[0] for key in +stated} == names


def test_the_overview_and_splits_match_the_songs(indexed, where, counts):
    songs, figures = list(indexed.songs(where)), dict(indexed.stats(where=where).values)
    assert figures["songs"] == len(songs)
    assert figures["families"] == len({song["family_id"] for song in songs})
    assert figures["token ids"] == sum(len(ids) for _, ids in indexed.sequences(where))
    repeats = sum(counts["repeat", role] for role in ROLES) / figures["cells"]
    assert figures["share of cells that repeat exactly"] == pytest.approx(repeats, abs=1e-6)
    if not where:
        [(distinct,)] = query(indexed, "SELECT count(DISTINCT pattern_id) FROM cells")
        assert figures["distinct patterns"] == distinct
    for row in indexed.stats("splits", where):
        members = [song for song in songs if song["split"] == row["split"]]
        assert row["song_count"] == len(members)
        assert row["token_count"] == sum(song["token_count"] for song in members)


def test_gains_are_measured_on_the_lowest_md5s(indexed, monkeypatch):
    monkeypatch.setattr(gains, "SAMPLE_SIZE", 3)
    sample = [indexed.token_ids(song["id"]) for song in indexed.songs(sort="md5", limit=3)]
    literal = sum(len(encode_ids(decode(ids), kinds=())) for ids in sample)
    rows = {row["kind"]: row for row in indexed.stats("gains")}
    assert rows["all"]["ids_without"] == literal
    assert rows["all"]["ids_saved"] == literal - sum(map(len, sample))
    assert 0 < rows["repeat"]["ids_saved"] < rows["all"]["ids_saved"]


def test_files_are_counted_by_each_reason_without_an_index(corpus, tmp_path):
    damaged = tune(2)[:14] + b"??" + tune(2)[14:-9]
    files = {"a.mid": tune(1), "b.mid": damaged, "c.mid": b"text", "d.mid": b"text"}
    corpus.ingest(write_files(tmp_path / "midi", files), index=False)
    rows = {(status, reason): n for status, reason, n, _ in corpus.stats("files").values}
    assert rows[("ok", None)] == rows["repaired", None] == 1
    assert rows["repaired", "stray bytes skipped"] == rows["repaired", "track cut short"] == 1
    assert rows["rejected", None] == rows["rejected", "not a MIDI file"] == 2
    assert list(corpus.stats("files", "path~a.mid").values) == [("ok", None, 1, 1)]


@pytest.mark.parametrize("topic", TOPICS)
def test_every_topic_prints_in_every_format(indexed, topic, monkeypatch):
    monkeypatch.setattr(gains, "SAMPLE_SIZE", 2)
    table, as_json, as_csv = (
        run(location(indexed), "stats", topic, "--format", name).stdout
        for name in ("table", "json", "csv")
    )
    records = json.loads(as_json)
    assert [list(row) for row in csv.DictReader(io.StringIO(as_csv))] == [*map(list, records)]
    if topic == "crossings":  # these songs have no official splits
        assert not records
        return
    figures = table.split("\nLeft out: ")[0].splitlines()[4:]
    assert sum(bool(line[:14].strip()) for line in figures) == len(records) > 0
    assert ("█" * 24 in table) == (topic != "overview")


def test_an_unknown_topic_names_the_topics(indexed):
    with pytest.raises(CorpusError, match="choose from overview, coverage"):
        indexed.stats("repeats")
