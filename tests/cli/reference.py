"""Writes docs/cli.md from the commands' own help: python -m tests.cli.reference"""

from pathlib import Path

from click.testing import CliRunner

from corpus.cli.main import COMMANDS, main

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
_INTRODUCTION = """\
# Commands

Results go to standard output, and progress to standard error. This page is generated from the
commands' help by `python -m tests.cli.reference`.
"""


def _help(*command):
    result = CliRunner().invoke(main, [*command, "--help"], prog_name="corpus", terminal_width=100)
    return f"```text\n{result.stdout}```\n"


def reference():
    sections = (f"## {name}\n\n{_help(name)}" for name in COMMANDS)
    return "\n".join([_INTRODUCTION, _help(), *sections])


if __name__ == "__main__":
    PAGE.write_text(reference())
