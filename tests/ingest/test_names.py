import pytest

from corpus.ingest.lakh_names import names_from_listing
from corpus.ingest.names import name_from_path


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/lakh/ABBA/Waterloo.12.mid", ("ABBA", "Waterloo")),
        ("/lakh/Prince/1999.mid", ("Prince", "1999")),
        ("/lakh/Bach/Suite 3 - Air.mid", ("Bach", "Suite 3 - Air")),
        ("/lakh/Midnight Oil/Beds - Live.mid", ("Midnight Oil", "Beds - Live")),
        ("/midi/A/ABBA - Waterloo.midi", ("ABBA", "Waterloo")),
        ("/midi/abba/ABBA - Waterloo.mid", ("ABBA", "Waterloo")),
        ("/MIDIS POP E ROCK/Lobao - A Queda.mid", ("Lobao", "A Queda")),
        ("/downloads/songs.zip!/Waterloo.mid", (None, "Waterloo")),
        ("/lakh/Wham!/Freedom.mid", ("Wham!", "Freedom")),
        ("/Wow!/lakh.TAR.GZ!/Wham!/Freedom.mid", ("Wham!", "Freedom")),
        (f"/lmd_full/0/{'0a' * 16}.mid", (None, None)),
    ],
)
def test_names_from_paths(path, name):
    assert name_from_path(path) == name


@pytest.mark.parametrize(
    ("paths", "name"),
    [
        (
            ["E/Exaltasamba - Megastar.mid"]
            + ["Midis Samba e Pagode/Exaltasamba - Megastar.mid"] * 2,
            ("Exaltasamba", "Megastar"),
        ),
        (["MIDIS POP E ROCK/Lobao - A Queda.mid"], ("Lobao", "A Queda")),
        (
            [
                "Beatles/Happiness is a Warm Gun.mid",
                "Beatles, The/Happiness-Is-A-Warm-Gun.mid",
                "beatles/warmgun.mid",
                "Various Artists/warmgun.mid",
            ],
            ("Beatles", "Happiness is a Warm Gun"),
        ),
        (["Favourites/Toto_-_Africa.mid", "Favourites/africa2.mid"], ("Toto", "Africa")),
        (["Toto/Africa - Toto.mid"], ("Toto", "Africa")),
        (["Toto/04 - Africa.mid"], ("Toto", "Africa")),
        (["Various Artists/Africa.mid", "a/africa.mid", "Rock/AFRICA.MID"], (None, "Africa")),
    ],
)
def test_names_from_lakhs_list(paths, name):
    for order in (paths, paths[::-1]):
        assert names_from_listing({"file": order}) == {"file": name}


def test_the_whole_list_tells_collections_from_artists():
    listing = {f"hit {n}": [f"Favourites/Band {n} - Hit.mid"] for n in range(4)}
    listing |= {f"fugue {n}": [f"B/Bach - Fugue {n}.mid"] for n in range(4)}
    listing |= {"loose": ["Favourites/Africa.mid"], "air": ["Bach/Suite 3 - Air.mid"]}
    names = names_from_listing(listing)
    assert (names["loose"], names["air"]) == ((None, "Africa"), ("Bach", "Suite 3 - Air"))
