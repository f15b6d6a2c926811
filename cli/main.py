"""The `corpus` command. A subcommand's module is imported only when it runs."""

import gc
import io
import os
import signal
import sys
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
    "evaluate": ("evaluate", "Check generated files for copying, and compare them with test."),
    "remove": ("remove", "Take songs out of the corpus."),
    "verify": ("verify", "Check stored songs against their sources."),
    "retokenize": ("ingest", "Redo the songs with other settings or a new tokenizer."),
    "worker": ("workers", "Run a worker that tokenizes and indexes."),
    "queues": ("queues", "Show the queues, the workers and failures."),
    "retry": ("ingest", "Try failed tasks and crashing files again."),
    "serve": ("serve", "Open a read-only web explorer."),
    "migrate": ("workers", "Create or upgrade the database's tables."),
}
_LIBRARY_BYTES = 200 * 2**20  # the largest, LLVM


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
        except BrokenPipeError, click.ClickException, click.Abort, click.exceptions.Exit:
            raise  # on a broken pipe click ends quietly, as `| head` expects
        except Exception as error:
            if line := _explain(error):
                raise click.ClickException(printable(line)) from error
            raise
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)


def _explain(error: Exception) -> str | None:
    """None for a fault of ours, which deserves its traceback."""
    if isinstance(error, CorpusError):
        return str(error)
    if isinstance(error, MemoryError) or _is_short_of_memory():
        return "there is too little memory; run the command again with more"
    return str(error) if isinstance(error, OSError) else None


def _is_short_of_memory() -> bool:
    """Libraries that then fail to load, or to start a thread, give other reasons."""
    try:
        bytes(_LIBRARY_BYTES)
    except MemoryError:
        return True
    return False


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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", write_through=False)
    progress = context.with_resource(TerminalProgress())
    context.obj = context.with_resource(Corpus(db, progress))


def run() -> None:
    """The installed command, which has the process to itself."""
    # We run a process per core. BLAS threads would only cost time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most objects are the libraries' own and live to the end. Searching them for garbage is waste.
    gc.set_threshold(500_000)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # or it would leave the database open
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        main()
    finally:
        gc.freeze()  # which spares Python its last search
