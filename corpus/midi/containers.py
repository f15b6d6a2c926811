"""Telling a MIDI file from a file that merely has MIDI bytes in it."""

import re

from corpus.errors import RejectedFile

# By their first bytes. Many leave a first song's header as it is, and compress what follows.
_SIGNATURES = {
    b"PAR1": "a Parquet file",
    b"ARROW1": "an Arrow file",
    b"SQLite format 3": "a database",
    b"PK\3\4": "an archive",
    b"Rar!": "an archive",
    b"7z\xbc\xaf": "an archive",
    b"\x1f\x8b": "a compressed file",
    b"BZh": "a compressed file",
    b"\xfd7zXZ": "a compressed file",
    b"\x28\xb5\x2f\xfd": "a compressed file",
    b"\x04\x22\x4d\x18": "a compressed file",
}
_TAR_SIGNATURE, _TAR_SIGNATURE_AT = b"ustar", 257
_HEADER = re.compile(rb"MThd\0\0\0\x06.{6}MTrk", re.DOTALL)
_HEADER_BYTES, _TRACK_COUNT = 14, slice(10, 12)
MAX_WRAPPER_BYTES = 4096


def refuse_known_container(data: bytes) -> None:
    if data.startswith(b"MThd"):
        return
    names = (name for signature, name in _SIGNATURES.items() if data.startswith(signature))
    is_tar = data.startswith(_TAR_SIGNATURE, _TAR_SIGNATURE_AT)
    if name := "an archive" if is_tar else next(names, None):
        raise RejectedFile(f"{name}, not a MIDI file; unpack the songs in it")


def require_one_song(data: bytes, start: int, is_wrapped: bool) -> int | None:
    """Refuse a file that is more than the song at `start`. An unknown format may wrap it.

    Collections have files to which a download appended a copy, or one other song. Those pass,
    and the result is where the appended file begins.
    """
    if is_wrapped:
        end = _end_if_intact(data, start)
        if end is None or len(data) - end > MAX_WRAPPER_BYTES or _HEADER.search(data, end):
            raise RejectedFile("MIDI bytes inside another kind of file; unpack the songs in it")
    elif later := _HEADER.search(data, start + 1):
        end = _end_if_intact(data, start)
        rest = data[later.start() :].replace(data[start:end], b"")
        if end is None or end > later.start() or len(_HEADER.findall(rest)) > 1:
            raise RejectedFile("several MIDI files joined together; split them")
        return later.start()
    return None


def _end_if_intact(data: bytes, start: int) -> int | None:
    """Where the song ends, if its header and its tracks' lengths are all true."""
    end = start + _HEADER_BYTES
    for _ in range(int.from_bytes(data[start:end][_TRACK_COUNT])):
        if not data.startswith(b"MTrk", end):
            return None
        end += 8 + int.from_bytes(data[end + 4 : end + 8])
    is_whole = end > start + _HEADER_BYTES and data.startswith(b"\xff\x2f\0", end - 3)
    return end if is_whole else None
