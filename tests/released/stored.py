"""What a release's archive records, in terms that every later release can work out too."""

import hashlib
import io
import json
from pathlib import Path

import mido

FOLDER = Path(__file__).parent
QUERIES = {
    "songs": "SELECT id, md5, live, path, artist, title, family_id, split FROM songs ORDER BY id",
    "files": "SELECT path, md5, status, song_id, artist, title FROM files ORDER BY md5, path",
    "labels": "SELECT song_id, label FROM labels ORDER BY song_id, label",
}


def digest(*arrays):
    return hashlib.sha256(json.dumps([a.tolist() for a in arrays]).encode()).hexdigest()[:16]


def notes_digest(decoded):
    s = decoded.score
    grid = s.roles, s.programs, s.numerators, s.denominators, s.measure_steps
    return f"{s.tempo} {digest(*grid, s.cell_starts, s.steps, s.pitches)}"


def with_text(data, text):
    """The same music in other bytes."""
    midi, file = mido.MidiFile(file=io.BytesIO(data)), io.BytesIO()
    midi.tracks[0].insert(0, mido.MetaMessage("text", text=text))
    midi.save(file=file)
    return file.getvalue()
