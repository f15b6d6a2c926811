"""The hidden folder in which an export makes its files. One export has it at a time.

Making a folder is atomic everywhere, so that decides who has it. On a local disk a lock adds two
comforts: exports wait for each other, and what a killed one left is known to be abandoned.
"""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from corpus.errors import CorpusError
from corpus.mounts import network_file_system
from corpus.progress import Progress

_STAGING = ".corpus-export-staging"
_LOCKED = ".locked"  # marks the staging folder of an export that took the lock


@contextmanager
def staging_in(folder: Path, progress: Progress) -> Iterator[Path]:
    """Have the folder to ourselves, and give a new hidden one inside it.

    The folders that this makes go again if they stay empty.
    """
    if folder.exists() and not folder.is_dir():
        raise CorpusError(f"{folder} is a file; give --out a folder")
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    staging = folder / _STAGING
    can_lock = not network_file_system(folder)  # where other machines would not see a lock
    with _locked(folder, progress) if can_lock else nullcontext():
        if can_lock and (staging / _LOCKED).exists():
            shutil.rmtree(staging)
        try:
            staging.mkdir()
        except FileExistsError:
            raise CorpusError(
                f"another export, perhaps on another machine, is writing to {folder} or was "
                f"killed there; wait for it, or if none is running delete {staging}"
            ) from None
        try:
            if can_lock:
                (staging / _LOCKED).touch()
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            with suppress(OSError):
                for made in missing:
                    made.rmdir()


@contextmanager
def _locked(folder: Path, progress: Progress) -> Iterator[None]:
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress.say(f"Waiting for another export into {folder}.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if os.fstat(lock).st_nlink:
            yield
        else:  # the other export failed, and took the folder away
            folder.mkdir(parents=True, exist_ok=True)
            with _locked(folder, progress):
                yield
    finally:
        os.close(lock)
