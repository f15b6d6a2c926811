"""What to call channels, sections, chords, notes and numbers of things."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from corpus.analysis import spelling
from corpus.analysis.form import chords_in, holding
from corpus.analysis.layout import Layout, Place
from corpus.harmony.model import CHORD_TONES, OCTAVE, Chord, Key, Section
from corpus.store.schema import channels
from corpus.store.text import plain_name

type ChannelRow = Row[*tuple[Any, ...]]

# The General MIDI programs, in order.
_PROGRAMS = (
    "grand piano,bright piano,electric grand,honky-tonk,e-piano 1,e-piano 2,harpsichord,clavinet",
    "celesta,glockenspiel,music box,vibraphone,marimba,xylophone,tubular bells,dulcimer",
    "drawbar organ,perc. organ,rock organ,church organ,reed organ,accordion,harmonica,bandoneon",
    "nylon guitar,steel guitar,jazz guitar,clean guitar",
    "muted guitar,overdrive guitar,distortion guitar,guitar harmonics",
    "upright bass,finger bass,pick bass,fretless bass",
    "slap bass 1,slap bass 2,synth bass 1,synth bass 2",
    "violin,viola,cello,contrabass,tremolo strings,pizzicato,harp,timpani",
    "strings,slow strings,synth strings 1,synth strings 2,choir,voice,synth voice,orchestra hit",
    "trumpet,trombone,tuba,muted trumpet,French horn,brass,synth brass 1,synth brass 2",
    "soprano sax,alto sax,tenor sax,baritone sax,oboe,English horn,bassoon,clarinet",
    "piccolo,flute,recorder,pan flute,bottle,shakuhachi,whistle,ocarina",
    "square lead,saw lead,calliope,chiff lead,charang,voice lead,fifths lead,bass and lead",
    "new age pad,warm pad,polysynth,choir pad,bowed pad,metallic pad,halo pad,sweep pad",
    "rain,soundtrack,crystal,atmosphere,brightness,goblins,echoes,sci-fi",
    "sitar,banjo,shamisen,koto,kalimba,bagpipe,fiddle,shanai",
    "tinkle bell,agogo,steel drums,woodblock,taiko,melodic tom,synth drum,reverse cymbal",
    "fret noise,breath noise,seashore,birds,telephone,helicopter,applause,gunshot",
)
_INSTRUMENTS = ",".join(_PROGRAMS).split(",")
_C_MAJOR = Key(0, 0, 0, "major")


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def span_name(measures: range) -> str:
    return f"{measures[0]}\N{EN DASH}{measures[-1]}" if len(measures) > 1 else str(measures[0])


def section_name(section: Section) -> str:
    return f"{section.letter} {section.name or ''}".rstrip()


def instrument(role: str, program: int) -> str:
    return "drum kit" if role == "drums" else _INSTRUMENTS[program]


def channel_rows(connection: Connection, song_id: int) -> Sequence[ChannelRow]:
    query = select(*channels.c["role", "program", "name"]).where(channels.c.song_id == song_id)
    return connection.execute(query.order_by(channels.c.channel)).all()


def channel_names(rows: Sequence[ChannelRow], title: str | None) -> list[str]:
    """Each one's track name, unless that names the song or several instruments."""
    instruments = defaultdict(set)
    for row in rows:
        instruments[row.name].add(instrument(row.role, row.program))

    def is_own(name: str) -> bool:
        is_title = plain_name(name) == plain_name(title or "") or len(instruments) == 1 < len(rows)
        return any(map(str.isalpha, name)) and len(instruments[name]) == 1 and not is_title

    return [
        row.name.strip() if is_own(row.name) else instrument(row.role, row.program) for row in rows
    ]


def chord_name(chord: Chord, keys: Sequence[Key], measure: float) -> str:
    key = holding(keys, int(measure)) or _C_MAJOR
    return with_signs(
        spelling.chord_name(chord.root, chord.quality, chord.bass, key.tonic, key.mode)
    )


def note_name(pitch: int, key: Key = _C_MAJOR, chords: Iterable[Chord] = ()) -> str:
    """Spelt as in the first of the chords that has it above its root, or else for the key."""
    having = (c for c in chords if (pitch - c.root) % OCTAVE in CHORD_TONES[c.quality][1:])
    root, quality = next(((c.root, c.quality) for c in having), (pitch, "maj"))
    over_it = spelling.chord_name(root, quality, pitch, key.tonic, key.mode)
    return with_signs(over_it.rpartition("/")[2])


def pitch_names(grid: Layout, place: Place) -> list[str]:
    """A cell's distinct notes from the lowest, such as "C♯4"."""
    key = holding(grid.analysis.keys, place[0]) or _C_MAJOR
    chords = [chord for _, chord in chords_in(grid.analysis, range(place[0], place[0] + 1))]
    names = []
    for pitch in sorted(set(grid.score.pitches[grid.score.cell(*place)].tolist())):
        name = note_name(pitch, key, chords)
        natural = pitch - name.count("♯") + name.count("♭")  # B♯3 is the key of C4
        names.append(f"{name}{natural // OCTAVE - 1}")
    return names


def key_name(key: Key) -> str:
    return with_signs(key.name)


def with_signs(names: str) -> str:
    """Names of notes, chords, keys or numerals, with real sharps and flats."""
    return re.sub(r"(?<=[A-G7])b|\bb(?=[IViv])", "♭", names).replace("#", "♯")
