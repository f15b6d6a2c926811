"""The members of zip and tar archives. Unless all were listed, the listing ends in an error.

Left to themselves, zipfile and tarfile take several kinds of damage for a shorter archive.
"""

import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple, cast

_MAX_TAR_PADDING = 2**20
_ZIP_MARK = b"PK\3\4"
_ZIP_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and of the extras
_MAX_ZIP_TRAILER = 24  # a member's sizes may follow its data


class Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]


def tar_members(file: IO[bytes]) -> Iterator[Member]:
    with tarfile.open(fileobj=file) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
            if member.isfile():
                yield Member(member.name, member.size, partial(archive.extractfile, member))
        # A true end is two blocks of zeros, of which one was read, and some padding.
        # Reading on also gets as far as the compression's checksum.
        rest = cast(IO[bytes], archive.fileobj).read(_MAX_TAR_PADDING + 1)
        if not tarfile.BLOCKSIZE <= len(rest) <= _MAX_TAR_PADDING or rest.strip(b"\0"):
            raise tarfile.ReadError


def zip_members(file: IO[bytes]) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            yield Member(member.filename, member.file_size, partial(archive.open, member))
        _check_directory(file, archive.infolist())


def _check_directory(file: IO[bytes], listed: list[zipfile.ZipInfo]) -> None:
    """Each member has a header of its own too, which shows if it was left out or misspelt."""
    ends = [0]
    for member in listed:
        file.seek(member.header_offset)
        header = file.read(_ZIP_HEADER.size)
        if len(header) < _ZIP_HEADER.size or not header.startswith(_ZIP_MARK):
            continue  # opening this member fails
        name_bytes, extra_bytes = _ZIP_HEADER.unpack(header)
        own_ending, listed_ending = file.read(name_bytes)[-8:], member.orig_filename[-8:]
        if own_ending.isascii() and own_ending != listed_ending.encode():
            raise zipfile.BadZipFile
        ends.append(file.tell() + extra_bytes + member.compress_size)
    starts = {member.header_offset for member in listed}
    for end in set(ends) - starts:
        file.seek(end)
        gap = file.read(_MAX_ZIP_TRAILER + len(_ZIP_MARK)).find(_ZIP_MARK)
        if gap >= 0 and end + gap not in starts:
            raise zipfile.BadZipFile
