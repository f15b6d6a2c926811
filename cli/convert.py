"""`corpus tokenize` and `corpus decode`: one file, and no database."""

from pathlib import Path
from typing import BinaryIO

import click

from corpus.cli.options import expression_option
from corpus.cli.terminal import note
from corpus.errors import CorpusError, RejectedFile


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--ids", is_flag=True, help="Print ids in place of words.")
@expression_option
@click.option(
    "--keep-grid", is_flag=True, help="Use the file's beats and barlines, even if they are wrong."
)
def tokenize(file: Path, ids: bool, expression: bool | None, keep_grid: bool) -> None:
    """Print a MIDI file's tokens, a measure to a line."""
    from corpus import convert

    try:
        tokens = convert.tokenize(file, expression=bool(expression), keep_grid=keep_grid)
    except RejectedFile as error:
        raise CorpusError(f"cannot tokenize {file}: {error}") from error
    click.echo(" ".join(map(str, tokens.ids.tolist())) if ids else str(tokens))


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option(
    "--out",
    "-o",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The MIDI file to write.",
)
@click.option("--repair", is_flag=True, help="Skip tokens that break a rule, and count them.")
@click.option(
    "--tokenizer",
    type=click.Path(exists=True, path_type=Path),
    help="For BPE ids: the export's folder, or its tokenizer.json.",
)
def decode(file: BinaryIO, out: Path, repair: bool, tokenizer: Path | None) -> None:
    """Turn a text file of words or ids into a MIDI file. A FILE of - is standard input."""
    import ftfy

    from corpus import decoding

    song = decoding.decode(ftfy.guess_bytes(file.read())[0], repair=repair, tokenizer=tokenizer)
    song.save(out)
    repairs = f"; skipped {song.skipped:,} ids and supplied {song.supplied}" if repair else ""
    size = f"{len(song.score.steps):,} notes in {song.score.measure_count:,} measures"
    note(f"Wrote {size} to {out}{repairs}")
