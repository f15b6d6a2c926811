"""The tasks' names and settings. Reading them needs no Numba."""

from collections.abc import Collection

from corpus.errors import CorpusError, choice
from corpus.score.model import ROLES

ACCOMPANY, INFILL = TASKS = "accompany", "infill"
DEFAULT_GIVEN = ("melody",)


def given_roles(task: str | None, roles: Collection[str] | None) -> tuple[str, ...] | None:
    """Names, or text that lists them, in the order of ROLES. Only accompaniment has any."""
    if task != ACCOMPANY:
        if roles is not None:
            raise CorpusError(f"roles are given only in the task {ACCOMPANY}")
        return None
    if roles is None:
        return DEFAULT_GIVEN
    names = roles.replace(",", " ").split() if isinstance(roles, str) else roles
    for name in names:
        choice("role", name, ROLES)
    if not 0 < len(set(names)) < len(ROLES):
        raise CorpusError(f"give some of the roles {', '.join(ROLES)}, and leave some to write")
    return tuple(role for role in ROLES if role in names)
