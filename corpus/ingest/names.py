"""Artists and titles from paths."""

import re
from typing import NamedTuple

MD5 = re.compile("[0-9a-f]{32}")


class Name(NamedTuple):
    artist: str | None
    title: str | None


def name_from_path(path: str) -> Name:
    """Reads `Artist/Title.2.mid`, and `Artist - Title.mid` where no folder names the artist."""
    *folders, file_name = path.rpartition("!/")[2].split("/")
    title = re.sub(r"(\.\d{1,3})?\.\w{3,4}$", "", file_name).strip()
    if MD5.fullmatch(title.lower()):
        return Name(None, None)
    artist = folders[-1].strip() if folders else ""
    before, dash, after = title.partition(" - ")
    is_initial = len(artist) <= 1  # collections are often filed under A, B, C
    if dash and (is_initial or before.casefold() == artist.casefold()):
        return Name(before.strip() or None, after.strip() or None)
    return Name(artist or None, title or None)
