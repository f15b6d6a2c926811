"""The `corpus` command. A subcommand's module is imported only when it runs."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from corpus.api import Corpus
from corpus.cli.terminal import TerminalProgress
from corpus.errors import CorpusError
from corpus.printable import printable

# Each command's module in this package, where it has the same name, and its line in --help.
COMMANDS = {
    "ingest": ("ingest", "Add MIDI files, folders and archives."),
    "index": ("index", "Update reuse counts, families and splits."),
    "tokenize": ("convert", "Print one MIDI file's tokens."),
    "decode": ("convert", "Turn tokens into a MIDI file."),
    "show": ("show", "Show a song's tokens by measure and channel."),
    "songs": ("songs", "List songs."),
    "stats": ("stats", "Print statistics of repetition and reuse."),
    "patterns": ("stats", "List the most reused patterns."),
    "label": ("label", "Load song labels from a CSV file."),
    "search": ("search", "Find a pattern, a passage or similar songs."),
    "split": ("split", "Set the shares of train, validation and test."),
    "sql": ("sql", "Run a read-only SQL query."),
    "export": ("export", "Write a training set."),
    "remove": ("remove", "Take songs out of the corpus."),
    "verify": ("verify", "Check stored songs against their sources."),
    "retokenize": ("ingest", "Redo the songs with other settings or a new tokenizer."),
    "worker": ("workers", "Run a worker that tokenizes and indexes."),
    "queues": ("queues", "Show the queues, the workers and failures."),
    "retry": ("ingest", "Try failed tasks and crashing files again."),
    "serve": ("serve", "Open a read-only web explorer."),
    "migrate": ("workers", "Create or upgrade the database's tables."),
}
_BULK_WRITERS = ("ingest", "index", "retokenize")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"corpus.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except (CorpusError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--db",
    metavar="PATH_OR_URL",
    help="An SQLite file or a postgresql:// URL.  [default: $CORPUS_DB, else corpus.db]",
)
@click.version_option(package_name="corpus")
@click.pass_context
def main(context: click.Context, db: str | None) -> None:
    """Tokenize MIDI files into a database, study their repetition, and export training sets."""
    # We run a process per core. BLAS threads would only cost time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most objects are the libraries' own and live to the end. Searching them for garbage is waste.
    gc.set_threshold(500_000)
    if context.invoked_subcommand in _BULK_WRITERS:
        from corpus.store.sqlite_library import drop_mutexes

        drop_mutexes()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", write_through=False)
    progress = context.with_resource(TerminalProgress())
    context.obj = context.with_resource(Corpus(db, progress))


def run() -> None:
    """The installed command. Once all is closed, it skips the 60 ms that Python takes to end."""
    exit_code = None

    @atexit.register  # before any other, so that it runs last
    def leave() -> None:
        if isinstance(exit_code, int):
            with suppress(OSError, AttributeError):  # then Python ends as usual, and reports it
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(exit_code)

    try:
        main()
    except SystemExit as ending:
        exit_code = ending.code
        raise
