"""`corpus stats` and `corpus patterns`."""

from typing import TYPE_CHECKING

import click

from corpus.analysis.patterns import KINDS
from corpus.analysis.stats import TOPICS
from corpus.api import Corpus
from corpus.cli.bars import print_figures
from corpus.cli.options import filter_options, format_option
from corpus.cli.rankings import print_ranking
from corpus.cli.terminal import note
from corpus.score.model import ROLES

if TYPE_CHECKING:
    from corpus.store.filters import SongFilter

_TOPIC_LIST = "\n".join(f"  {name:17}{topic.title}" for name, topic in TOPICS.items())
_DEFAULT_SIZES = ", ".join(f"{size} for {name}" for name, size in KINDS.items())


@click.command(epilog=f"\b\nTopics:\n{_TOPIC_LIST}")
@click.argument("topic", required=False)
@filter_options
@format_option
@click.pass_obj
def stats(corpus: Corpus, topic: str | None, where: SongFilter, output_format: str) -> None:
    """Print statistics on one topic, by default the overview.

    Rows whose basis is `cells` describe the music. Rows whose basis is `encoding` describe the
    references that the tokenizer chose.
    """
    rows = corpus.stats(topic or "overview", where)
    chosen = TOPICS[topic or "overview"]
    if output_format == "table":
        click.echo(f"{chosen.title}\n")
    if chosen.ranks:
        print_ranking(rows, chosen.ranks, None, chosen.bar, output_format)
    else:
        print_figures(rows, chosen.bar, output_format)
    if not topic and output_format == "table":
        note(f"More with `corpus stats TOPIC`: {', '.join(list(TOPICS)[1:])}")


@click.command()
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    default="patterns",
    show_default=True,
    help="What to list.",
)
@click.option("--role", type=click.Choice(ROLES), help="Count only channels with this role.")
@click.option(
    "--min-size",
    type=click.IntRange(min=0),
    metavar="N",
    help="The fewest notes in a pattern or groove, pitches in a bag, onsets in a rhythm, roots "
    f"in a bass progression, or chords in a loop.  [default: {_DEFAULT_SIZES}]",
)
@click.option(
    "--by",
    type=click.Choice(["families", "songs"]),
    default="families",
    show_default=True,
    help="What to rank by. By families, all versions of a song count once.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=20,
    show_default=True,
    metavar="N",
    help="The most rows to list.",
)
@filter_options
@format_option
@click.pass_obj
def patterns(
    corpus: Corpus,
    kind: str,
    role: str | None,
    min_size: int | None,
    by: str,
    limit: int,
    where: SongFilter,
    output_format: str,
) -> None:
    """List the most reused patterns, grooves, bags, rhythms, bass progressions or chord loops.

    The counts cover only the chosen songs and role. `corpus search` finds a pattern's occurrences.
    """
    rows = corpus.patterns(where, kind=kind, role=role, min_size=min_size, by=by, limit=limit)
    print_ranking(rows, kind, min_size, None, output_format)
