"""An export's folder. It gains whole splits, and only its manifest and card are ever replaced."""

import os
from pathlib import Path

from corpus.errors import CorpusError
from corpus.export.card import CARD, write_card
from corpus.export.manifest import MANIFEST, Checksums, Manifest, checksum


def is_whole(folder: Path, files: Checksums) -> bool:
    """Whether all the files are there. One with other content is refused, as it is not ours."""
    present = [name for name in files if os.path.lexists(folder / name)]
    for name in present:
        if not (folder / name).is_file() or checksum(folder / name) != files[name]:
            raise _in_the_way(folder / name)
    return len(present) == len(files)


def seal(staging: Path, paths: list[Path]) -> Checksums:
    """Make staged files safe from a power cut, and list them."""
    for path in paths:
        _sync(path)
    return {path.relative_to(staging).as_posix(): checksum(path) for path in sorted(paths)}


def publish(staging: Path, files: Checksums, manifest: Manifest, earlier: Manifest | None) -> None:
    """Move staged files into place, a split's in one step, and the manifest last.

    An equal file that is already there counts as ours: an interrupted export left it.
    """
    folder = staging.parent
    is_whole(folder, files)
    entries = list(dict.fromkeys(name.partition("/")[0] for name in files))
    for entry in entries:
        is_new_split = entry in manifest.splits and not (earlier and entry in earlier.splits)
        if (
            is_new_split
            and os.path.lexists(folder / entry)
            and not is_whole(folder, manifest.splits[entry].files)
        ):
            raise _in_the_way(folder / entry)
    (staging / MANIFEST).write_bytes(manifest.to_bytes())
    _sync(staging / MANIFEST)
    for name in [*entries, *files]:
        if not (folder / name).exists():
            (staging / name).rename(folder / name)
    if _may_write_card(folder / CARD, earlier):
        (staging / CARD).write_bytes(write_card(manifest))
        (staging / CARD).replace(folder / CARD)
    _sync(folder)
    (staging / MANIFEST).replace(folder / MANIFEST)


def _may_write_card(path: Path, earlier: Manifest | None) -> bool:
    """One that the user wrote or edited stays."""
    if not os.path.lexists(path):
        return True
    return earlier is not None and path.is_file() and path.read_bytes() == write_card(earlier)


def _in_the_way(path: Path) -> CorpusError:
    return CorpusError(
        f"{path} is not what this export writes, and is left as it is; "
        "move it away, or choose another --out"
    )


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
