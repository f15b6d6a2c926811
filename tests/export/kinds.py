"""Exporting a few songs written for the purpose, and reading MIDI back with mido."""

import io
from itertools import accumulate

import mido

from corpus import Corpus, read_split
from corpus.midi.writer import write_midi
from tests.corpora import write_files
from tests.export.exports import change


def export(folder, songs, kind, **settings):
    """`songs` are performances by path. Those named test* make the test split."""
    files = {f"{name}.mid": write_midi(song) for name, song in songs.items()}
    with Corpus(folder / "corpus.db") as corpus:
        corpus.ingest(write_files(folder / "midi", files), jobs=1)
        split = "CASE WHEN title LIKE 'test%' THEN 'test' ELSE 'train' END"
        change(corpus, f"UPDATE songs SET family_id = id, split = {split}")
        splits = corpus.export(folder / "out", kind=kind, jobs=1, **settings).manifest.splits
    return splits


def rows(folder, split="train", by="song_id"):
    columns = read_split(folder / "out", split)
    found = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return sorted(found, key=lambda row: (row["song_id"], row[by]))


def notes_by_track(data):
    """Each note as (quarter, pitch, length in quarters)."""
    file, tracks = mido.MidiFile(file=io.BytesIO(data)), []
    for track in file.tracks[1:]:
        begun, notes = {}, []
        for tick, message in zip(accumulate(m.time for m in track), track, strict=True):
            now = tick / file.ticks_per_beat
            if message.type == "note_on":
                begun[message.note] = now
            elif message.type == "note_off":
                start = begun.pop(message.note)
                notes.append((start, message.note, now - start))
        tracks.append(sorted(notes))
    return tracks
