import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys
import time

import pytest

from corpus.cli import terminal
from corpus.cli.main import COMMANDS
from tests.corpora import run, start, tune, write_files

HOSTILE = "=1+1 \x1b[2J[bold]\u202e"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture(scope="module")
def stored(new_database, tmp_path_factory):
    files = {"Abba/SOS.mid": tune(1), "Abba/SOS.1.mid": tune(1), f"日本/{HOSTILE}.mid": tune(2)}
    folder = write_files(tmp_path_factory.mktemp("midi"), files | {"話/\x1b[2J.mid": b"junk"})
    location = new_database()
    return location, run(location, "ingest", folder, "--no-index")


def test_ingest_sums_up(stored):
    result = stored[1]
    assert result.exit_code == 0
    assert "2 ok, 0 repaired, 1 duplicate, 0 unchanged, 1 rejected" in result.stdout
    assert "1 rejected: not a MIDI file" in result.stdout
    assert "\\x1b[2J.mid" in result.stdout
    assert "not-for-printing" not in result.output


def test_a_table_keeps_text_as_text_and_lines_up(stored):
    result = run(stored[0], "sql", "SELECT artist, title, id FROM songs ORDER BY id")
    assert result.stdout.splitlines() == [
        "artist  title                     id",
        "------  ------------------------  --",
        "Abba    SOS                        1",
        "日本    =1+1 \\x1b[2J[bold]\\u202e   2",
    ]


def test_csv_holds_no_formula(stored):
    result = run(stored[0], "sql", "SELECT title, -1, NULL FROM songs WHERE id = 2", "--format=csv")
    assert list(csv.reader(io.StringIO(result.stdout)))[1] == [
        "'=1+1 \\x1b[2J[bold]\\u202e",
        "-1",
        "",
    ]


def test_json_is_exact(stored):
    def rows(*arguments):
        return json.loads(run(stored[0], *arguments, "--format=json").stdout)

    [song] = rows("songs", "--filter", "artist=日本")
    assert (song["title"], song["has_drums"], song["tempo"]) == (HOSTILE, True, 120)
    assert {type(row["id"]) for row in rows("sql", "SELECT id FROM patterns")} == {str}
    sums = "SELECT 7 AS bag_id, sum(id) AS total, avg(id) AS mean FROM songs"
    assert rows("sql", sums) == [{"bag_id": "7", "total": 3, "mean": 1.5}]
    assert rows("songs", "--limit", 0) == []


def test_a_filter_reports_on_standard_error(stored):
    result = run(stored[0], "songs", "--filter", "artist=abba", "--filter", "has_drums")
    assert len(result.stdout.splitlines()) == 3
    assert "kept 1 of 2 songs: 'artist=abba' removed 1; 'has_drums' removed 0" in result.stderr


def test_sql_from_standard_input(stored):
    query = "\ufeff-- how many\r\nSELECT count(*) AS n FROM songs;\r\n"
    assert run(stored[0], "sql", "-", "--format=csv", input=query).stdout == "n\n2\n"


@pytest.mark.parametrize(
    "arguments", [("sql", "SELECT nope"), ("songs", "--filter=\x1b"), ("ingest", "/no/such")]
)
def test_a_mistake_is_one_line(stored, arguments):
    result = run(stored[0], *arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "\x1b" not in result.stderr


def test_rows_stream_until_the_pipe_closes(stored):
    with start(stored[0], "sql", ENDLESS + "SELECT * FROM n", "--format=csv") as process:
        assert process.stdout.readline() == "i\n"
        process.stdout.close()
        assert process.stderr.read() == ""


def test_ctrl_c_stops_a_query(stored):
    stalls = ENDLESS + "SELECT * FROM n WHERE i < 4500"
    with start(stored[0], "sql", stalls, "--format=csv") as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[1] == "\nInterrupted.\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_that_cannot_be_written_is_a_failure(stored):
    def fill_the_disk():
        os.dup2(os.open("/dev/full", os.O_WRONLY), 1)

    with start(stored[0], "songs", preexec_fn=fill_the_disk) as full:
        assert "No space left" in full.communicate()[1]
    assert full.returncode


def test_a_terminal_without_unicode_gets_escapes(stored):
    with start(stored[0], "songs", env=os.environ | {"PYTHONIOENCODING": "ascii"}) as process:
        assert "\\u65e5" in process.communicate()[0]


def test_the_database_comes_from_the_environment(stored):
    assert "Abba" in run("", "songs", env={"CORPUS_DB": stored[0]}).stdout


def test_help_lists_every_command_and_imports_no_large_library():
    script = "import sys; from corpus.cli.main import main; main(['--help'], standalone_mode=False)"
    output = subprocess.check_output([sys.executable, "-c", f"{script}; print(*sys.modules)"])
    words = set(output.decode().split())
    assert set(COMMANDS) <= words
    assert not words & {"numpy", "sqlalchemy", "numba", "rich"}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name):
    assert f" {name} [OPTIONS]" in run("unused.db", name, "--help").stdout


def test_a_terminal_gets_a_bar_with_rate_and_time_left(monkeypatch):
    screen, device = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(terminal, "_SECONDS_PER_FRAME", -1)
    with os.fdopen(device, "w") as stderr, terminal.TerminalProgress() as progress:
        monkeypatch.setattr(sys, "stderr", stderr)
        for done in range(0, 500, 100):
            progress.update("Tokenizing", done, 2_000 + done)
        drawn = ""
        while "400/2,400" not in drawn or not drawn.endswith("left"):
            drawn += os.read(screen, 2**16).decode()
        progress.say("")
    os.close(screen)
    assert "/s " in drawn
