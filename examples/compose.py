"""Compose a few short songs as MIDI files, to try corpus on: `python examples/compose.py FOLDER`.

A line of music has one character per eighth note, and spaces between its measures:

    1 to 9   a degree of the scale (of the current chord's scale, in the bass and accompaniment)
    g a b    the degrees 5, 6 and 7 of the octave below
    x        the current chord, or a stroke on a drum
    -  .     hold, rest

A progression gives the degree of each measure's chord.
"""

import re
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from corpus.midi.model import Meters, Notes, Part, Performance, Tempos
from corpus.midi.writer import write_midi

TICKS_PER_QUARTER = 480
MAJOR = (0, 2, 4, 5, 7, 9, 11)
MINOR = (0, 2, 3, 5, 7, 8, 10)
DEGREES = "gab123456789"
KICK, RIM, SNARE, HAT, LOW_TOM, HIGH_TOM, CRASH, RIDE = 36, 37, 38, 42, 45, 48, 49, 51


class Player(NamedTuple):
    name: str
    midi_channel: int
    semitones: int  # from the song's tonic
    velocity: int


DRUMS = Player("Drums", 9, 0, 88)
BASS = Player("Bass", 0, -24, 92)
CHORDS = Player("Chords", 1, -12, 66)
RIFF = Player("Riff", 2, 0, 62)
MELODY = Player("Melody", 3, 0, 104)
DOUBLING = Player("Melody, octave up", 4, 12, 60)
BAND = (DRUMS, BASS, CHORDS, RIFF, MELODY, DOUBLING)


class Section(NamedTuple):
    progression: str
    melody: str
    bass: str
    chords: str


class Song(NamedTuple):
    title: str
    tonic: int
    scale: tuple[int, ...]
    tempo: int
    programs: tuple[int, ...]  # in the order of the band
    kick: str
    snare: str
    riff: str
    verse: Section
    chorus: Section
    second_melody: str  # the second verse has a tune and an accompaniment of its own
    second_chords: str
    is_swung: bool = False


SONGS = (
    Song(
        "Harbour Lights", 60, MAJOR, 116, (0, 33, 0, 27, 73, 48),
        kick="x..xx...", snare="..x...x.", riff="1g2g3g21",
        verse=Section(
            "16451645",
            "3-35-32- 1---..12 4-46-43- 2---.... 3-35-32- 1-3-6-5- 4-3-1-3- 2-----..",
            "1--11-5-", "x--x--x-",
        ),
        chorus=Section(
            "45364511",
            "6-8-8-76 7-5---.5 5-7-7-65 6-3---.. 4-6-8-6- 5-7-9-7- 8------- ......5-",
            "11111151", "x-xx-xx-",
        ),
        second_melody="5-53-35- 6-3-1-.. 6-64-46- 5---2-.. 5-53-35- 8-6-3-5- 6-4-3-1- 2---5-..",
        second_chords="13583531",
    ),
    Song(
        "Night Train", 69, MINOR, 132, (0, 38, 4, 28, 80, 50),
        kick="x.x.x.x.", snare="..x...x.", riff="1.13.1b1",
        verse=Section(
            "11671167",
            ".11-b-1- 3--21-.. .11-a-1- 2--1b-.. .11-b-1- 3--45-.. 3-1-a-1- b---2---",
            "18181818", ".x.x.x.x",
        ),
        chorus=Section(
            "63746375",
            "3--3--1- 5--5--3- 4-4-2-b- 1---..12 3--3--6- 5--5--3- 4-2-4-7- 5-----..",
            "1.11.151", "x--x--x.",
        ),
        second_melody="5-.5431- ..1-3-5- 6-.631-- 2---b-.. 5-.5431- ..3-5-8- 6-3-1-3- 2-4-2-..",
        second_chords="x.x..x.x",
    ),
    Song(
        "Paper Waltz", 65, MAJOR, 144, (0, 32, 24, 8, 21, 40),
        kick="x.....", snare="..x.x.", riff="853585",
        verse=Section(
            "13412255",
            "g-1-3- 5---3- 4--346 5----- 4-2-a- 2--34- 2----- b---..",
            "1----- 1---g-", "..x-x-",
        ),
        chorus=Section(
            "44166251",
            "6---56 8-6-4- 5--31- 3----- 6--53- 4-3-2- b-2-5- 1---..",
            "1---5-", "x-x-xx",
        ),
        second_melody="3--21- b-3-5- 6--54- 3---1- 2-4-6- 4--32- 5-2-b- 2---..",
        second_chords="158535",
    ),
    Song(
        "Porch Swing", 67, MAJOR, 104, (0, 32, 26, 11, 66, 56),
        kick="x...x..x", snare="..x...x.", riff=".31a1-g.",
        verse=Section(
            "16251425",
            ".g1235-3 1a-1.... .a2346-4 2b-g.... .g1235-6 8-64-1.. 2-42a-12 b-g-....",
            "1-3-5-3-", "x..x....",
        ),
        chorus=Section(
            "44112511",
            "68-6-54- 6--4.... 35-3-21- 3--1.... 246-642- 5-42b-23 1----... .....345",
            "1-5-6-58", "x-.x.x-x",
        ),
        second_melody="5-53-1.. 3-31-a.. 4-42-a12 b--2.... 5-53-135 6-46-8.. 6-42-432 5--2....",
        second_chords="..x..x..",
        is_swung=True,
    ),
    Song(
        "Slow River", 63, MAJOR, 76, (0, 35, 5, 46, 71, 49),
        kick="x....x..", snare="....x...", riff="1-25-2g-",
        verse=Section(
            "15631425",
            "3---321- 2---..g- 1--23-1- b-----.. g-1-3-5- 6--54-1- 2--34-3- 2-------",
            "1-----g-", "15858585",
        ),
        chorus=Section(
            "64156451",
            "8--76-3- 4-6---54 3--45-8- 7-5---.. 8--76-8- 6-4---34 5--42-b- 1-----..",
            "1--1--15", "x---x--x",
        ),
        second_melody="..135-3- 5--42-.. ..a13-6- 5-3---.. ..358-5- 6---4-6- 4-2-a-1- b---2---",
        second_chords="x-----x-",
    ),
    Song(
        "Copper Sky", 64, MINOR, 98, (0, 34, 18, 29, 65, 61),
        kick="x..x.x..", snare="..x...xx", riff="g.b1.3-1",
        verse=Section(
            "14147755",
            "55.43-1. .46-4-1. 55.43-13 4--..... 44.2b-2. .47-4-2. 55.75-42 2--.....",
            "1..1.578", ".x..x.x.",
        ),
        chorus=Section(
            "37163711",
            "7-75-35- 4-2-..24 5-58-53- 6-3-1-.. 7-75-35- 4-7-9-7- 8--5-3-1 1---....",
            "1-1851-5", "xx.x-xx.",
        ),
        second_melody="1.35-5.. 6.41-4.. 1.35-78- 6-4-.... 7.42-4.. 2.47-4.. 5-2-5-7- 5--.....",
        second_chords="x.5x.5x.",
    ),
)  # fmt: skip


class Note(NamedTuple):
    start: int  # in eighth notes
    length: int
    pitch: int


class Arrangement:
    """A song's parts, built up section by section."""

    def __init__(self, song: Song) -> None:
        self.song = song
        self.eighths_per_measure = len(song.kick)
        self.parts: dict[Player, list[Note]] = {player: [] for player in BAND}
        self.measure = 0
        self.tonic = song.tonic

    def intro(self) -> None:
        self.play(RIFF, self.song.riff, "1111")
        self.play(BASS, self.song.verse.bass, "1111")
        self.drum(4, {KICK: self.song.kick, HAT: self.every("x.")})
        self.measure += 4

    def verse(self, verse: Section, backbeat: int) -> None:
        self.drum(7, {KICK: self.song.kick, backbeat: self.song.snare, HAT: self.every("x")})
        fill = {KICK: "x", SNARE: "..xx", HIGH_TOM: "....xx", LOW_TOM: "......xx"}
        self.drum(1, {drum: line[: self.eighths_per_measure] for drum, line in fill.items()}, 7)
        self.section(verse)

    def chorus(self, cymbal: int) -> None:
        self.drum(1, {CRASH: "x"})
        self.drum(8, {KICK: self.song.kick, SNARE: self.song.snare, cymbal: self.every("x")})
        self.play(DOUBLING, self.song.chorus.melody, "1" * 8)
        self.section(self.song.chorus)

    def ending(self) -> None:
        self.drum(1, {KICK: "x", CRASH: "x"})
        hold = "-" * (self.eighths_per_measure - 1)
        self.section(Section("1", "8" + hold, "1" + hold, "x" + hold))

    def section(self, section: Section) -> None:
        self.play(BASS, section.bass, section.progression)
        self.play(CHORDS, section.chords, section.progression)
        self.play(MELODY, section.melody, "1" * len(section.progression))
        self.measure += len(section.progression)

    def every(self, figure: str) -> str:
        return figure * (self.eighths_per_measure // len(figure))

    def play(self, player: Player, line: str, progression: str) -> None:
        for offset, (root, figure) in enumerate(zip(progression, cycle(line.split()))):
            for start, length, sign in self.strokes(figure, offset):
                for degree in degrees(sign, int(root) - 1):
                    octave, step = divmod(degree, 7)
                    pitch = self.tonic + player.semitones + 12 * octave + self.song.scale[step]
                    self.parts[player].append(Note(start, length, pitch))

    def drum(self, measures: int, lanes: dict[int, str], first: int = 0) -> None:
        for offset in range(first, first + measures):
            for drum, figure in lanes.items():
                for start, length, _ in self.strokes(figure, offset):
                    self.parts[DRUMS].append(Note(start, length, drum))

    def strokes(self, figure: str, measure_offset: int) -> Iterator[tuple[int, int, str]]:
        barline = (self.measure + measure_offset) * self.eighths_per_measure
        for stroke in re.finditer(r"\w-*", figure):
            yield barline + stroke.start(), len(stroke[0]), stroke[0][0]


def degrees(sign: str, root: int) -> list[int]:
    """Steps of the scale above the tonic."""
    if sign == "x":  # the inversion that lies from the third up, so that chords move by little
        return [(root + step - 2) % 7 + 2 for step in (0, 2, 4)]
    nearest_root = root if root < 5 else root - 7
    return [nearest_root + DEGREES.index(sign) - DEGREES.index("1")]


def arrange(song: Song) -> Arrangement:
    band = Arrangement(song)
    band.intro()
    band.verse(song.verse, RIM)
    band.chorus(HAT)
    band.verse(song.verse._replace(melody=song.second_melody, chords=song.second_chords), SNARE)
    band.chorus(HAT)
    band.tonic += 2
    band.play(RIFF, song.second_chords, song.chorus.progression)
    band.chorus(RIDE)
    band.ending()
    return band


def perform(song: Song) -> Performance:
    band = arrange(song)
    played = [(player, note) for player in BAND for note in sorted(band.parts[player])]
    starts, lengths, pitches = np.array([note for _, note in played]).T
    offbeat = TICKS_PER_QUARTER * 2 // 3 if song.is_swung else TICKS_PER_QUARTER // 2
    ticks, ends = (e // 2 * TICKS_PER_QUARTER + e % 2 * offbeat for e in (starts, starts + lengths))
    velocities = np.array([player.velocity for player, _ in played]) - 10 * (starts % 2)
    part_starts = np.cumsum([0, *(len(band.parts[player]) for player in BAND)], dtype=np.int32)
    start = np.zeros(1, np.int64)
    return Performance(
        TICKS_PER_QUARTER,
        tuple(
            Part(track, 0, player.midi_channel, program, player == DRUMS, player.name)
            for track, (player, program) in enumerate(zip(BAND, song.programs, strict=True), 1)
        ),
        Notes(
            part_starts, ticks, pitches.astype(np.int32), velocities.astype(np.int32), ends - ticks
        ),
        Tempos(start, np.array([round(60e6 / song.tempo)])),
        Meters(start, np.array([band.eighths_per_measure // 2], np.int32), np.array([4], np.int32)),
    )


def write_examples(folder: Path | str) -> list[Path]:
    """Write the songs, and a second version of the first, into `folder/Examples`."""
    first = SONGS[0]
    cover = first._replace(title=f"{first.title}.1", tonic=first.tonic + 3, tempo=first.tempo + 12)
    artist = Path(folder) / "Examples"
    artist.mkdir(parents=True, exist_ok=True)
    paths = []
    for song in (*SONGS, cover):
        path = artist / f"{song.title}.mid"
        path.write_bytes(write_midi(perform(song)))
        paths.append(path)
    return paths


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Compose a few short songs, and write them into FOLDER as MIDI files."""
    paths = write_examples(folder)
    click.echo(f"Wrote {len(paths)} MIDI files to {paths[0].parent}")


if __name__ == "__main__":
    main()
