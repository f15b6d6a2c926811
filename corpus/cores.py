"""How many processes are worth running."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def core_count() -> int:
    """The cores that we may run on, or fewer under a container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_quotas()])


def _quotas() -> Iterator[int]:
    """Those of our control groups and of the groups above them, in either version's files."""
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        own = PurePath(path.lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                texts = [(_GROUPS / controllers / group / name).read_text() for name in names]
                quota, period = map(int, " ".join(texts).split())
                if quota > 0:
                    yield math.ceil(quota / period)
