"""What must hold of any song's rows and prompts."""

from collections import Counter

import mido
import numpy as np

import corpus
from corpus import Vocabulary
from corpus.beat.grid import find_grid
from corpus.convert import read_music, read_performance
from corpus.export.task_windows import TaskCutter
from corpus.midi.timing import to_seconds
from corpus.score.model import DRUMS, MELODY
from corpus.store.blobs import stream_sources
from corpus.task.rows import around, spell_given
from corpus.task.sheet import Sheet
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import KINDS
from tests.export.exports import rows_of


def onsets(score, first=0, stop=None):
    """By role, since channels that sound alike may change places."""
    measures, channels, steps, pitches = score.onsets()
    kept = (measures >= first) & (measures < (stop or score.measure_count))
    columns = measures - first, score.roles[channels], steps, pitches
    return Counter(zip(*(column[kept].tolist() for column in columns), strict=True))


def check_rows(songs, folder):
    """The grammar offers each id of an answer, and each row rebuilds its measures."""
    vocabulary, rows = corpus.Vocabulary.load(folder), rows_of(folder)
    sources = stream_sources(songs.database, sorted({row["song_id"] for row in rows}))
    scores = {song_id: read_music(source, False).score for song_id, source in sources}
    for row in rows:
        ids, given, song = row["input_ids"], row["given_length"], scores[row["song_id"]]
        grammar = vocabulary.grammar(musical=False)
        grammar.push(ids[:given])
        for token in ids[given:]:
            assert grammar.allowed()[token]
            grammar.push(token)
        assert grammar.has_ended
        first, stop = row["first_measure"], row["first_measure"] + row["measure_count"]
        rebuilt = corpus.decode(ids, tokenizer=vocabulary).score
        assert onsets(rebuilt) == onsets(song, first, stop)
        assert rebuilt.measure_steps.tolist() == song.measure_steps[first:stop].tolist()
    return rows


def at_random(random, most=120):
    """Stands in for a model. Barlines are likely enough for some outputs to end."""

    def generate(prompt):
        grammar, ids = prompt.grammar(), []
        while not grammar.has_ended and len(ids) < min(most, prompt.room or most):
            allowed = np.flatnonzero(grammar.allowed())
            closing = allowed[np.isin(allowed, [v.BAR_ID, v.END_ID])]
            is_closing = len(closing) and random.random() < 0.1
            ids.append(random.choice(closing if is_closing else allowed))
            grammar.push(ids[-1])
        return ids

    return generate


def notes_in(performance, rows):
    _, ticks, pitches, velocities, durations = performance.notes
    quarters = [column / performance.ticks_per_quarter for column in (ticks, durations)]
    columns = (*quarters, pitches, velocities)
    return Counter(zip(*(column[rows].tolist() for column in columns), strict=True))


def played(midi, is_new=False):
    """The notes of a file's own tracks, or of its new ones, in quarter notes."""
    song = read_performance(midi)
    chosen = [part.name.startswith("new ") == is_new for part in song.parts]
    return notes_in(song, np.repeat(chosen, np.diff(song.notes.part_starts)))


def heard_notes(performance, rows):
    """With all that decides how they sound, but their ends: an unended note has none."""
    notes, voicing = performance.notes, performance.voicing
    seats = [2 * part.midi_channel + part.is_drum for part in performance.parts]
    seats = np.repeat(seats, np.diff(notes.part_starts))
    times = notes.ticks / performance.ticks_per_quarter, to_seconds(performance, notes.ticks)
    columns = *np.round(times, 6), seats, notes.pitches, notes.velocities, *voicing[:3]
    return Counter(zip(*(column[rows].tolist() for column in columns), strict=True))


def check_intact(midi, folder, task, random):
    """A random answer leaves the given notes as they were. Returns how many notes it adds."""
    song = read_performance(midi, voicing=True)
    written = find_grid(song).transcription
    measures, count = written.score.measures_at(written.note_times), written.score.measure_count
    roles = written.score.roles[written.part_channels].repeat(np.diff(song.notes.part_starts))
    first, stop = count // 3, min(count // 3 + 4, count)
    is_melody = (roles == MELODY) | (written.score.channel_count == 1) & (roles != DRUMS)
    options, is_given = {
        None: ({"measures": stop}, measures < stop),
        "accompany": ({"measures": stop}, (measures < stop) & is_melody),
        "infill": ({"gap": (first, stop)}, (measures < first) | (measures >= stop)),
    }[task]
    if not is_given.any():
        return None
    prompt = corpus.prompt(midi, tokenizer=folder, **options)
    done = prompt.after(at_random(random)(prompt))
    result = read_performance(done.to_midi(), voicing=True)
    is_new = [part.name.startswith("new ") for part in result.parts]
    is_new = np.repeat(is_new, np.diff(result.notes.part_starts))
    assert not done.skipped
    assert heard_notes(result, ~is_new) == heard_notes(song, is_given)
    changed = notes_in(song, is_given) - notes_in(result, ~is_new)
    assert not changed or _has_unended_notes(midi)
    return is_new.sum()


def _has_unended_notes(midi):
    for track in mido.MidiFile(midi, clip=True).tracks:
        sounding = Counter()
        for note in (message for message in track if message.type.startswith("note")):
            key, is_on = (note.channel, note.note), note.type == "note_on" and note.velocity
            sounding[key] = max(sounding[key] + (1 if is_on else -1), 0)
        if sounding.total():
            return True
    return False


def scrambled(music, hidden, random):
    """Other pitches, times, velocities and lengths for half the hidden notes, and no others."""
    sheet = Sheet.of(music)
    notes = sheet.notes[hidden][::2]
    notes["pitch"], notes["velocity"], notes["length"] = random.integers(1, 128, (3, len(notes)))
    notes["step"] = random.integers(sheet.measures["steps"][notes["measure"]])
    sheet = sheet._replace(notes=np.append(sheet.notes[~hidden], notes))
    return sheet.music(music.expression is not None)


def check_secrecy(music, gap, random):
    """The given ids of both tasks stay the same when the hidden notes change."""
    measures, channels, *_ = music.score.onsets()
    other = scrambled(music, (measures >= gap.start) & (measures < gap.stop), random)
    first, second = (spell_given(around(each, gap)[0], KINDS) for each in (music, other))
    assert first.tolist() == second.tolist()
    other = scrambled(music, music.score.roles[channels] != MELODY, random)
    cutter = TaskCutter("accompany", ["melody"], None, 0, KINDS, Vocabulary(None, v.SIZE))
    rows = [[row.ids.tolist() for row in cutter.windows(each, "")] for each in (music, other)]
    for first, second in zip(*rows, strict=True):
        joint = first.index(v.ANSWER_ID) + 1
        assert first[:joint] == second[:joint]
        assert first != second
