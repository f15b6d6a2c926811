"""Small files for the database tests, and ways to run commands and compare corpora."""

import io
import subprocess
import sys
import time
from collections import Counter

import mido
from click.testing import CliRunner

from corpus.cli.main import main

COMMAND = [sys.executable, "-c", "from corpus.cli.main import run; run()"]
TABLES = ("files", "songs", "tokens", "channels", "measures", "cells", "refs", "patterns", "bags")


def tune(number=0, *, tempo=120, meter=(4, 4), drums=True, name="Lead"):
    """A MIDI file of eight bars. Each number gives another melody."""
    messages = [
        mido.MetaMessage("track_name", name=name),
        mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tempo)),
        mido.MetaMessage("time_signature", numerator=meter[0], denominator=meter[1]),
        mido.Message("program_change", channel=0, program=73),
        mido.Message("program_change", channel=1, program=33),
    ]
    for beat in range(8 * meter[0]):
        notes = [(0, 72 + (number >> 2 * (beat % 8)) % 4 * 2), (1, 36 + beat // meter[0] % 2 * 7)]
        notes += [(9, 38 if beat % meter[0] else 36)] * drums
        messages += [mido.Message("note_on", channel=c, note=pitch) for c, pitch in notes]
        messages.append(mido.Message("control_change", time=96 * 4 // meter[1]))
        messages += [mido.Message("note_off", channel=c, note=pitch) for c, pitch in notes]
    file = io.BytesIO()
    mido.MidiFile(ticks_per_beat=96, tracks=[mido.MidiTrack(messages)]).save(file=file)
    return file.getvalue()


def named_solo(name):
    """A MIDI file of one note, whose track's name is therefore its channel's."""
    track = [mido.MetaMessage("track_name", name=name), mido.Message("note_on", note=60)]
    file = io.BytesIO()
    mido.MidiFile(tracks=[[*track, mido.Message("note_off", note=60, time=480)]]).save(file=file)
    return file.getvalue()


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def run(location, *arguments, **options):
    """Run a command in this process. An exception that would be a traceback is raised."""
    words = ["--db", str(location), *map(str, arguments)]
    return CliRunner().invoke(main, words, catch_exceptions=False, **options)


def start(location, *arguments, **options):
    """Start a command in a process group of its own."""
    words = [*COMMAND, "--db", str(location), *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(words, text=True, start_new_session=True, **pipes, **options)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)


def query(corpus, sql):
    return [tuple(row) for row in corpus.sql(sql).values]


def content(corpus):
    """All that an ingest stores, in a form that is equal on both databases."""
    return {name: Counter(query(corpus, f"SELECT * FROM {name}")) for name in TABLES}
