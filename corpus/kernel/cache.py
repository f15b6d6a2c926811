"""Where machine code is kept."""

import hashlib
import logging
import os
import stat
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba

_ROOT = Path(__file__).parents[1]
# The only modules whose constants and subkernels a kernel may use from outside its own package:
# those that all packages share, and those that one borrows.
_SHARED = ("kernel/*.py", "limits.py", "score/model.py")
_BORROWED = {"index": ("tokenizer/*.py", "store/tallies.py"), "sampling": ("tokenizer/*.py",)}


@cache
def cache_folder(package: Path) -> Path | None:
    """A package's folder, or None if there is nowhere to write.

    Numba notices a change to a kernel's own file only, so the name covers all that it can call.
    """
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    patterns = (*_SHARED, *_BORROWED.get(package.name, ()))
    foreign = [source for pattern in patterns for source in sorted(_ROOT.glob(pattern))]
    for source in [*foreign, *sorted(package.glob("*.py"))]:
        digest.update(source.read_bytes())
    for root in (_usual_root, _temporary_root):
        with suppress(OSError, RuntimeError):  # the latter for a user without a home
            folder = root() / f"{package.name}-{digest.hexdigest()[:16]}"
            folder.mkdir(parents=True, exist_ok=True)
            if all(os.access(each, os.W_OK) for each in (folder, *folder.iterdir())):
                return folder
    return None


@cache
def announce_compiling() -> None:
    """Tells the user, once, why a first run is slow. Unless logging is set up, on stderr."""
    logging.getLogger("corpus").warning("Compiling on first use. Later runs skip this.")


def _usual_root() -> Path:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "corpus"


def _temporary_root() -> Path:
    """What lies here is run, so the folder must be ours alone."""
    root = Path(tempfile.gettempdir()) / f"corpus-{os.getuid()}"
    root.mkdir(mode=0o700, exist_ok=True)
    found = root.lstat()
    if found.st_uid != os.getuid() or found.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError(root)
    return root
