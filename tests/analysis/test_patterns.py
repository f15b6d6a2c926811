import json

import pytest

from corpus import CorpusError
from corpus.analysis import patterns
from tests.corpora import query, run
from tests.index.recount import load_songs, reuse


@pytest.fixture(scope="module")
def songs(indexed):
    return load_songs(indexed)


@pytest.mark.parametrize(
    ("where", "options"),
    [
        *((None, {"kind": kind}) for kind in patterns.REUSABLES),
        *(("tempo>=110", {"kind": kind}) for kind in patterns.REUSABLES),
        (None, {"by": "songs", "min_size": 1}),
        (None, {"role": "bass", "min_size": 8, "limit": 300}),
        ("id<9", {"role": "melody", "kind": "rhythms"}),
        ("id=3", {"min_size": 0}),
    ],
)
@pytest.mark.parametrize("many_songs", [10_000, 0], ids=["postings", "decoding"])
def test_the_list_is_the_top_of_an_independent_count(
    indexed, songs, where, options, many_songs, monkeypatch
):
    monkeypatch.setattr(patterns, "_MANY_SONGS", many_songs)
    kind, ids = options.get("kind", "patterns"), indexed.song_ids(where)
    min_size = options.get("min_size", patterns.REUSABLES[kind].min_size)
    counts = reuse([song for song in songs if song.id in ids], kind, options.get("role"))
    order = (2, 3, 1) if options.get("by") == "songs" else (3, 2, 1)
    listed = [each for each in counts.values() if each[0] >= min_size and each[1] > 1]
    expected = sorted(([each[n] for n in order] for each in listed), reverse=True)

    ranks = []
    for _, families, song_count, cells, first, size, ir in indexed.patterns(
        where, **options
    ).values:
        assert counts[ir] == (size, cells, song_count, families, first)
        ranks.append([counts[ir][n] for n in order])
    assert ranks == expected[: options.get("limit", 20)] != []


@pytest.mark.parametrize(
    "options", [{"min_size": 10**30}, {"limit": 0}, {"where": "tempo>9000", "role": "bass"}]
)
def test_the_list_may_be_empty(indexed, options):
    assert list(indexed.patterns(**options)) == []


def test_a_role_that_a_kind_cannot_have_is_a_mistake(indexed):
    with pytest.raises(CorpusError, match="no role for grooves; choose from drums"):
        indexed.patterns(kind="grooves", role="bass")


def test_the_command_lists_what_the_library_does(indexed):
    location = indexed.database.url.render_as_string(hide_password=False)
    result = run(location, "patterns", "--role", "bass", "--min-size", 6, "--format", "json")
    rows = indexed.patterns(role="bass", min_size=6)
    assert json.loads(result.stdout) == [r | {"pattern_id": str(r["pattern_id"])} for r in rows]


@pytest.mark.parametrize("kind", ["pattern", "bag"])
def test_occurrences_are_the_cells_that_have_it(indexed, kind):
    top = next(iter(indexed.patterns("tempo>=110", kind=f"{kind}s")))
    key = top[f"{kind}_id"]
    cells = f"""
        SELECT song_id, channel, role, measure
        FROM cells JOIN channels USING (song_id, channel) JOIN songs ON songs.id = song_id
        WHERE {kind}_id = {key} AND tempo >= 110 ORDER BY song_id, channel, measure"""
    result = indexed.occurrences(key, "tempo>=110", limit=None)
    found = [(o.song_id, o.channel, o.role, m) for o in result.found for m in o.measures]
    assert found == query(indexed, cells)
    assert result[:5] == (key, top["ir"], len(found), top["song_count"], top["family_count"])

    second = indexed.occurrences(f" {top['ir']}\n", "tempo>=110", limit=1, offset=1)
    song_id = sorted({each.song_id for each in result.found})[1]
    assert second == result._replace(found=[o for o in result.found if o.song_id == song_id])


def test_a_pattern_that_no_song_has_occurs_nowhere(indexed):
    assert indexed.occurrences("s_0 t_0.04 ts_7.96 ts_0.04")[2:] == (0, 0, 0, [])


@pytest.mark.parametrize("pattern", [12345, 2**63, "9" * 5000, "", "do re mi"], ids=range(5))
def test_what_is_no_pattern_is_a_mistake(indexed, pattern):
    with pytest.raises(CorpusError, match="pattern"):
        indexed.occurrences(pattern)
