import json

import pytest

from corpus import Corpus, CorpusError
from corpus.analysis import patterns
from corpus.midi.writer import write_midi
from tests.corpora import query, run, write_files
from tests.index.recount import load_songs, read_groove, reuse
from tests.score.playing import part, play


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
    if kind == "patterns":  # neither a held chord nor a lone drum
        counts = {ir: each for ir, each in counts.items() if "ts_" in ir and ir.count("drum") != 1}
    order = (2, 3, 1) if options.get("by") == "songs" else (3, 2, 1)
    listed = [each for each in counts.values() if each[0] >= min_size and each[1] > 1]
    expected = sorted(([each[n] for n in order] for each in listed), reverse=True)

    ranks = []
    for _, families, song_count, cells, first, size, ir, *_ in indexed.patterns(
        where, **options
    ).values:
        counted = counts[read_groove(ir) if kind == "grooves" else ir]
        assert counted == (size, cells, song_count, families, first)
        ranks.append([counted[n] for n in order])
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


ROCK = "kick x...|....|x...|.... snare ....|x...|....|x... hi-hat x.x.|x.x.|x.x.|x.x."


def band(kick, snare, *more):
    """A count-in, then eight bars of rock under held chords, with the bass off the beat."""
    beat = [(0, kick), (2, kick), (1, snare), (3, snare), *((n / 2, 42) for n in range(8)), *more]
    bars = dict(zip(range(4, 36, 4), [36, 43, 45, 41] * 2, strict=True))
    drums = [(n, 37) for n in range(4)] + [(bar + at, drum) for bar in bars for at, drum in beat]
    bass = [(bar + n / 2, root) for bar, root in bars.items() for n in range(1, 8)]
    held = [(bar, pitch, 4) for bar in bars for pitch in (60, 64, 67, 72)]
    return write_midi(play(part(drums, drums=True), part(bass, 33, "Bass"), part(held)))


@pytest.fixture(scope="module")
def bands(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bands")
    files = {"a.mid": band(36, 38), "b.mid": band(35, 40), "c.mid": band(35, 38, (0, 49), (1, 54))}
    with Corpus(folder / "corpus.db") as corpus:
        corpus.ingest(write_files(folder / "midi", files), jobs=1)
        yield corpus


def test_a_groove_is_one_on_any_drums_and_a_count_in_is_none(bands):
    [row] = bands.patterns(kind="grooves")
    assert (row["ir"], row["song_count"], row["cell_count"]) == (ROCK, 3, 24)
    in_eighths = "snare ..|x.|..|x. kick x|.|x|. hi-hat xx|xx|xx|xx"
    for name in (row["pattern_id"], ROCK, in_eighths):
        result = bands.occurrences(name)
        assert result[:4] == (row["pattern_id"], ROCK, 24, 3)
        assert [each.measures for each in result.found] == [[*range(1, 9)]] * 3
    assert len(bands.search(ROCK, all_versions=True)) == 3
    assert bands.search("kick x|x ride x|x") == []
    for text in ("kick x.|x. snare x.", "kick xxxxx snare x", "kick x. cowbell .x", "kick x snare"):
        with pytest.raises(CorpusError, match="write a groove as"):
            bands.search(text)
    lines = run(bands.database, "patterns", "--kind", "grooves").stdout.splitlines()
    assert " ".join(word for line in lines[2:5] for word in line.split()[-2:]) == ROCK
    assert lines[-1].startswith("Left out: count-ins")


def test_patterns_are_shown_as_notes_without_held_chords_or_count_ins(bands):
    first, *others = bands.patterns()
    assert (first["notes"], first["steps"]) == ("C2*7", "..x.|x.x.|x.x.|x.x.")
    assert sorted(row["ir"].count("drum_") for row in others) == [3, 3, 5]
    assert [row["steps"] for row in bands.patterns(kind="rhythms")] == [first["steps"]]
    assert {row["notes"] for row in bands.patterns(kind="bags", role="chords")} == {"C4 E4 G4 C5"}
    printed = run(bands.database, "stats", "patterns").stdout
    assert "C2*7" in printed and "Left out: single chords" in printed


def test_a_progression_over_an_off_beat_bass_is_in_its_own_measures(bands):
    assert [each.measures for each in bands.occurrences("0 7 9 5").found] == [[1, 5]] * 3
    assert next(iter(bands.patterns(kind="progressions")))["notes"] == "C G A F"
