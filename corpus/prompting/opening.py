"""A user's file and wishes to a first prompt."""

import os
from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from corpus.errors import CorpusError, choice
from corpus.export.bpe import Vocabulary
from corpus.inputs import Midi, midi_bytes
from corpus.limits import MAX_MEASURES
from corpus.prompting.audience import Audience
from corpus.prompting.continuation import Continuation
from corpus.prompting.prompt import Prompt
from corpus.prompting.source import Added, Roles, Source, describe, hear, with_room
from corpus.prompting.tasks import Accompaniment, Infilling
from corpus.score.model import DRUMS, ROLES
from corpus.task.model import ACCOMPANY, INFILL, TASKS, given_roles
from corpus.task.sheet import Sheet
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import KINDS, known_kinds

_USUAL_SHARES = {ACCOMPANY: 0.2, INFILL: 0.7}  # of a row, where no export tells the given part's


def prompt(
    midi: Midi,
    measures: int | None = None,
    *,
    tokenizer: Vocabulary | str | os.PathLike[str] | None = None,
    task: str | None = None,
    given: Collection[str] | None = None,
    gap: range | tuple[int, int] | None = None,
    roles: Roles | None = None,
    add: Added = (),
    controls: Mapping[str, Any] | None = None,
    context: int | None = None,
    references: Collection[str] | None = None,
    expression: bool | None = None,
    keep_grid: bool = False,
) -> Prompt:
    """Ask a model to continue a file's first `measures`, to accompany them, or to fill a `gap`.

    `tokenizer` is the export that the model was trained on, which sets the defaults of `task`,
    `given`, `context`, `references` and `expression`. `roles` overrules those heard, as in
    `{"Flute": "melody"}`, and `add` makes room for channels, as in `["drums", ("bass", 33)]`.
    With `keep_grid`, the file's beats and barlines are used even where they seem wrong.
    """
    vocabulary = (
        Vocabulary.load(tokenizer) if isinstance(tokenizer, str | os.PathLike) else tokenizer
    )
    manifest = vocabulary.manifest if vocabulary else None
    settings = manifest.settings if manifest else {}
    task = _task(task, given, gap, settings)
    if add and task:
        raise CorpusError("only a continuation needs room for channels; an answer names its own")
    given = given_roles(task, settings.get("given") if given is None else given)
    if given and settings and not set(given) <= set(settings["given"]):
        raise CorpusError(f"that export was made with --given {','.join(settings['given'])}")
    if expression is None:
        expression = bool(settings.get("expression"))
    size = v.EXPRESSION_SIZE if expression else v.TASK_SIZE if task else v.ONSET_SIZE
    vocabulary = vocabulary or Vocabulary(base_size=max(size, v.WINDOW_SIZE))
    if vocabulary.base_size < size:
        raise CorpusError(f"that tokenizer has no ids for {'expression' if expression else task}")
    counts = [split.counts for split in manifest.splits.values()] if manifest and task else []
    audience = Audience(
        vocabulary,
        known_kinds(settings.get("references", KINDS) if references is None else references),
        expression,
        settings.get("context") if context is None else context,
        np.array(vocabulary.control_ids(controls or {}), np.int64),
        counts[0]["given_ids"] / counts[0]["ids"] if counts else _USUAL_SHARES.get(task or "", 0),
    )
    source, song = hear(midi_bytes(midi), roles or {}, expression, keep_grid)
    if measures is not None and (not isinstance(measures, Integral) or measures < 1):
        raise CorpusError("a prompt has at least one measure, and only whole ones")
    count = min(measures or MAX_MEASURES, len(song.measures))
    source = source.until(count, song.barlines()[count])
    first: Prompt
    if given:
        first = _accompaniment(audience, source, song, count, given)
    elif gap is not None:
        first = _infilling(audience, source, song, count, gap)
    else:
        song, wanted = with_room(song, add).until(count), range(count, MAX_MEASURES)
        first = Continuation(audience, source, song, wanted)
    first.ids  # noqa: B018  so that a context that is too small is refused now
    return first


def _task(task: str | None, given: object, gap: object, settings: dict[str, Any]) -> str | None:
    trained = settings.get("task")
    implied = INFILL if gap is not None else ACCOMPANY if given is not None else trained
    task = implied if task is None else choice("task", task, TASKS)
    if settings and task != trained:
        raise CorpusError(f"that export was not made with --task {task}")
    if (task == INFILL) != (gap is not None):
        raise CorpusError(f"the task {INFILL} needs a gap, such as (8, 12), and no other takes one")
    return task


def _accompaniment(
    audience: Audience, source: Source, song: Sheet, count: int, given: Collection[str]
) -> Prompt:
    roles, numbers = song.channels["role"], [ROLES.index(role) for role in given]
    if len(roles) == len(numbers) == 1 and DRUMS not in (roles[0], numbers[0]):
        roles[0] = numbers[0]  # a lone part is the one that the user means
    is_given = np.isin(roles, numbers)
    source = source.keeping(is_given[source.note_channels])
    if not source.kept.any():
        raise CorpusError(
            f"these measures have no {' or '.join(given)} to accompany; "
            f"{describe(roles)}, and `roles` can state others"
        )
    own = song.with_channels(np.flatnonzero(is_given)).until(count)
    return Accompaniment(audience, source, own, range(count))


def _infilling(
    audience: Audience, source: Source, song: Sheet, count: int, gap: range | tuple[int, int]
) -> Prompt:
    try:
        first, after = (gap.start, gap.stop) if isinstance(gap, range) else gap
        gap = range(first, after)
    except TypeError, ValueError:
        gap = range(0)
    if not 0 <= gap.start < gap.stop <= count or len(gap) == count:
        raise CorpusError(
            f"a gap is its first measure and the one after its last, within 0 to {count}, "
            "and leaves some music"
        )
    start, stop = song.barlines()[[gap.start, gap.stop]]
    source = source.keeping((source.note_times < start) | (source.note_times >= stop))
    own = song.until(count).without(gap)
    return Infilling(audience, source, own, gap)
