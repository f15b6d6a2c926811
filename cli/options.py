"""Options that several commands share. `click.pass_obj` gives a command its Corpus."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from corpus.cli.terminal import note

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    show_default=True,
    help="How to print the rows.",
)

jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=1),
    metavar="N",
    help="Processes on this machine.  [default: one per core]",
)

detach_option = click.option(
    "--detach", is_flag=True, help="With $CORPUS_BROKER, do not wait for the workers."
)


def parse_measures(
    _: click.Context, __: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    """The first and the last."""
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text)):
        raise click.BadParameter("give one measure or a range, as in 8 or 8-15")
    first, last = int(match[1]), int(match[2] or match[1])
    if last < first:
        raise click.BadParameter(f"give the earlier measure first, as in {last}-{first}")
    return first, last


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `where`, a SongFilter, and say how many songs each condition removes."""

    @click.option(
        "--filter",
        "filters",
        multiple=True,
        metavar="CONDITIONS",
        help="Only songs that pass, as in 'pop, tempo>=100, meter=3/4|6/8, artist~beatles, "
        "not has_drums'. May be repeated.",
    )
    @click.option("--split", metavar="NAME", help="Only songs in train, validation or test.")
    @wraps(command)
    def filtered(*args: Any, filters: tuple[str, ...], split: str | None, **options: Any) -> None:
        from corpus.store.filters import SongFilter

        where = SongFilter.parse(filters, split)
        if filters:
            note(str(click.get_current_context().obj.filter_report(where)))
        command(*args, where=where, **options)

    return filtered


# Unset it is None, like the other settings of an export, so that another kind can refuse it.
expression_option = click.option(
    "--expression",
    is_flag=True,
    default=None,
    help="Also keep lengths, velocities, the pedal, tempo and program changes, volume and pan.",
)
