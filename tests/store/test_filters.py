import hashlib

import pytest
from sqlalchemy import update

from corpus import Corpus, CorpusError, SongFilter
from corpus.store.schema import songs
from tests.corpora import tune, write_files

FILES = {
    "Abba/100% Love.mid": tune(1, tempo=90),
    "Abba/Waterloo.mid": tune(2, tempo=140),
    "Earth, Wind & Fire/Let's Groove.mid": tune(3, meter=(3, 4)),
    "Éric/Not Waterloo.mid": tune(4, drums=False),
}


@pytest.fixture(scope="module")
def corpus(new_database, tmp_path_factory):
    with Corpus(new_database()) as corpus:
        corpus.ingest(write_files(tmp_path_factory.mktemp("midi"), FILES), index=False)
        with corpus.database.write() as connection:
            connection.execute(update(songs).values(solo_piano=False, classical_style=False))
            connection.execute(
                update(songs).where(songs.c.id == 1).values(split="test", grid_fit=0)
            )
            connection.execute(update(songs).where(songs.c.id == 4).values(solo_piano=True))
            for song_id, key, title in [
                (1, "A minor", "100% Straße ЁЛКА"),
                (2, "Eb major", "a Waterloo Øl"),
            ]:
                changed = update(songs).values(key=key, title=title, coverage=song_id / 2.1)
                connection.execute(changed.where(songs.c.id == song_id))
        yield corpus


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        (None, [1, 2, 3, 4]),
        ("pop", [2, 3]),
        ("tempo >= 120, tempo<140", [3, 4]),
        (["tempo>89.5", "not has_drums"], [4]),
        ("has_drums=no", [4]),
        ("meter=3/4|6/8", [3]),
        ("artist=ABBA", [1, 2]),
        ("artist=Éric", [4]),
        ("artist=eric, path~E\N{COMBINING ACUTE ACCENT}RIC/", [4]),
        ("title~strasse ёлка|OL", [1, 2]),
        ("title~_|\N{FULLWIDTH LOW LINE}|/", []),
        ("artist~iggy pop", []),
        ("key=Am", [1]),
        ("key=d# MAJOR|a min", [1, 2]),
        ("id<3, coverage>90%", [2]),
        ("artist!=abba|Éric", [3]),
        ('artist="Earth, Wind & Fire", title~let\'s', [3]),
        ("title~%", [1]),
        ("title!~water", [1, 3]),
        ("title=x' OR 1=1 --", []),
        ("id=1|3|99999999999999999999", [1, 3]),
        ("split=test", [1]),
        ("split!=test", [2, 3, 4]),
        (SongFilter.parse("artist=abba", split="test"), [1]),
    ],
)
def test_conditions(corpus, where, ids):
    assert corpus.song_ids(where) == ids


def test_each_condition_says_what_it_removed(corpus):
    report = corpus.filter_report("pop, tempo>100, meter=4/4")
    assert (report.total, list(report.removed.values()), report.kept) == (4, [1, 0, 1, 0, 1], 1)
    assert "'meter=4/4' removed 1" in str(report)


@pytest.mark.parametrize(
    ("where", "remedy"),
    [
        ("temp>3", "choose from pop, id"),
        ("tempo", "needs an operator"),
        ("tempo>fast", "a number"),
        ("tempo=nan", "a number"),
        ("tempo>", "a value"),
        ("tempo>=", "a number"),
        ("title<b", "text takes"),
        ("has_bass>0", "the name alone"),
        ("split=dev", "train, validation, test"),
        ("not pop", "cannot be negated"),
        ("artist=Abba and tempo>100", "comma"),
        ("artist=Abba tempo>100", "comma"),
        ("artist~abba has_drums", "comma"),
        ("tempo>90 not solo_piano", "comma"),
        ("has_drums artist~abba", "comma"),
        ("meter=34", "as 3/4"),
        ("key=minor", "key~minor"),
        ("coverage>90", "0.9 or 90%"),
    ],
)
def test_mistakes(where, remedy):
    with pytest.raises(CorpusError, match=remedy):
        SongFilter.parse(where)


def test_sorting(corpus):
    assert [song["id"] for song in corpus.songs(sort="-tempo", limit=3)] == [2, 3, 4]
    assert [song["id"] for song in corpus.songs(sort="title")] == [1, 2, 3, 4]
    assert [song["id"] for song in corpus.songs(sort="-artist")] == [4, 3, 1, 2]
    with pytest.raises(CorpusError, match="cannot sort by 'speed'"):
        corpus.songs(sort="speed")


def test_finding_a_song(corpus):
    md5 = hashlib.md5(tune(3, meter=(3, 4))).hexdigest()
    names = [2, "2", md5, md5[:7].upper(), "groove", "100%", "waterloo.mid", "eric/"]
    assert [corpus.find(name) for name in names] == [2, 2, 3, 3, 3, 1, 2, 4]
    with pytest.raises(CorpusError, match=r"several songs.* 2 is .*/Waterloo.mid; 4 is"):
        corpus.find("water")
    for name in (100, "Wat_rloo", 10**30):
        with pytest.raises(CorpusError, match="no song matches"):
            corpus.find(name)
