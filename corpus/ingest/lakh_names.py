"""One name for each file of Lakh's md5_to_paths.json, from the paths at which it was found.

Most of those folders are collections, so `Artist - Title.mid` counts for more than a folder does.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from corpus.ingest.names import Name, folder_and_stem, is_collection
from corpus.store.file_keys import MD5
from corpus.store.text import plain_name

_GENRES = frozenset(
    ("blues", "christmas", "classical", "country", "dance", "jazz", "oldies", "pop", "rock")
)
# A folder with files of so many artists is a collection, and so many titles make an artist known.
_SEVERAL = 4


class _Path(NamedTuple):
    folder: str
    before: str  # the dash, if the file's name has one
    after: str


def names_from_listing(listing: Mapping[str, Sequence[str]]) -> dict[str, Name]:
    plain = cache(plain_name)
    parsed = {key: [*map(_parse, dict.fromkeys(found))] for key, found in listing.items()}
    artists_in, titles_by = defaultdict(set), defaultdict(set)
    for path in (path for found in parsed.values() for path in found if path.before):
        artists_in[plain(path.folder)].add(plain(path.before))
        titles_by[plain(path.before)].add(path.after)

    @cache
    def is_artist(folder: str) -> bool | None:
        """None if nothing tells."""
        if is_collection(folder) or plain(folder) in _GENRES:
            return False
        if len(titles_by[plain(folder)]) >= _SEVERAL:
            return True
        return False if len(artists_in[plain(folder)]) >= _SEVERAL else None

    return {key: _name(found, is_artist, plain) for key, found in parsed.items()}


def _parse(path: str) -> _Path:
    folder, stem = folder_and_stem(path.replace("\\", "/").replace("_", " "))
    number, dash, rest = stem.partition(" - ")
    if dash and number.isdecimal() and len(number) <= 2:  # a track of an album
        stem = rest
    before, dash, after = stem.partition(" - ")
    return _Path(folder, before.strip(), after.strip()) if dash else _Path(folder, "", stem)


def _name(
    found: list[_Path], is_artist: Callable[[str], bool | None], plain: Callable[[str], str]
) -> Name:
    folders = {plain(path.folder) for path in found if is_artist(path.folder) is not False}
    stated, guessed, titles = list[str](), list[str](), list[str]()
    for folder, before, after in found:
        if before and plain(after) in folders and plain(before) not in folders:
            before, after = after, before
        if before and is_artist(folder) and plain(folder) != plain(before):
            before, after = "", f"{before} - {after}"  # the dash is part of the title
        if before or is_artist(folder):
            stated.append(before or folder)
        elif is_artist(folder) is None:
            guessed.append(folder)
        if after and not MD5.fullmatch(after.lower()):
            titles.append(after)
    if not titles:
        return Name(None, None)
    written_out = [title for title in titles if " " in title or _has_both_cases(title)]
    return Name(_commonest(stated or guessed, plain), _commonest(written_out or titles, plain))


def _commonest(names: Iterable[str], plain: Callable[[str], str]) -> str | None:
    """Spellings of one name vote together, and the tidiest of them stands for it."""
    spellings = Counter(names)
    if len(spellings) < 2:
        return next(iter(spellings), None)
    votes = Counter(map(plain, spellings.elements()))

    def merit(name: str) -> tuple[int, ...]:
        marks = sum(map(name.count, "-,.(["))
        return votes[plain(name)], _has_both_cases(name), -marks, name.count(" "), spellings[name]

    return max(spellings, key=merit)


def _has_both_cases(name: str) -> bool:
    return name.lower() != name != name.upper()
