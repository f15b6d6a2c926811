"""Artists and titles from paths."""

import re
from typing import NamedTuple

from corpus.ingest.discover import ARCHIVE_SUFFIXES
from corpus.store.file_keys import MD5

# A folder's name may end in "!" too.
_ARCHIVE = re.compile(f"^.*(?:{'|'.join(map(re.escape, ARCHIVE_SUFFIXES))})!/", re.I | re.S)
_SUFFIX = re.compile(r"(\.\d{1,3})?\.\w{3,4}$")
_COLLECTION = re.compile(
    r"^.?$|^\W*\d\W+\d\W*$|(?<![a-z])"
    r"(midis?|midifiles?|karaokes?|ringtones?|various|misc|unsorted|unknown|downloads)(?![a-z])",
    re.I,
)


class Name(NamedTuple):
    artist: str | None
    title: str | None


def name_from_path(path: str) -> Name:
    """Reads `Artist/Title.2.mid`, and `Artist - Title.mid` where no folder names the artist."""
    folder, stem = folder_and_stem(path)
    if MD5.fullmatch(stem.lower()):
        return Name(None, None)
    before, dash, after = stem.partition(" - ")
    if dash and (is_collection(folder) or before.casefold() == folder.casefold()):
        return Name(before.strip() or None, after.strip() or None)
    return Name(folder or None, stem or None)


def folder_and_stem(path: str) -> tuple[str, str]:
    """The innermost folder, if any, and the file's name without version number and suffix."""
    *folders, file_name = (_ARCHIVE.sub("", path) if "!/" in path else path).split("/")
    return folders[-1].strip() if folders else "", _SUFFIX.sub("", file_name).strip()


def is_collection(folder: str) -> bool:
    """Whether its name says that it is no artist's, as "B", "0-9" and "Various Artists" do."""
    return bool(_COLLECTION.search(folder))
