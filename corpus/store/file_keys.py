"""How a user's table names a stored file: by its MD5, or by the end of its path."""

import re
import unicodedata
from collections.abc import Iterator

MD5 = re.compile("[0-9a-f]{32}")


def file_key(text: str) -> str:
    if MD5.fullmatch(text.lower()):
        return text.lower()
    path = unicodedata.normalize("NFC", " ".join(text.split())).replace("\\", "/")
    path = path.replace("!/", "/").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return re.sub(r"^(\.{0,2}/)+", "", path)


def keys_of_file(md5: str, path: str) -> Iterator[str]:
    """All that a file may be listed under, the most telling first. Its suffix may be left out."""
    yield md5
    key = file_key(path)
    yield from _ends(key)
    yield from _ends(re.sub(r"\.\w+$", "", key))


def keys_of_folders(path: str) -> Iterator[str]:
    """Those of the folders and the archive that hold a file, the innermost first."""
    folder = file_key(path)
    while folder := folder.rpartition("/")[0]:
        yield from _ends(folder)


def _ends(key: str) -> Iterator[str]:
    parts = key.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
