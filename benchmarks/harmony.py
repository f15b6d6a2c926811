"""How often chords, keys and sections agree with people's labels, on songs that were not fitted on.

    python -m benchmarks.harmony LABELLED

LABELLED holds chords.csv, keys.csv, tonics.csv and sections.csv. Lakh's sample lies beside it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks.fitting.annotations import Heard, Rows, hear, is_kept_for_testing, read_labels
from benchmarks.fitting.lyrics import NEW, TITLED, karaoke_songs
from benchmarks.fitting.sections import Marked, curated_songs, marked_songs
from benchmarks.fitting.songs import is_held_out
from benchmarks.fitting.training import FOLDER
from corpus import analyze
from corpus.harmony.analyzer import find_harmony
from corpus.harmony.model import Analysis, Key
from corpus.harmony.naming import SUNG

_EDGE_MEASURES = 16


def _analysis(song: Heard) -> Analysis:
    """As `corpus.analyze` gives it, but with markers hidden."""
    harmony = find_harmony(song.performance._replace(markers=()), song.transcription)
    return harmony.as_analysis(song.transcription.score)


def _tested(table: Path, keep_grid: bool = False) -> Iterator[tuple[Heard, Rows]]:
    for name, rows in read_labels(table).items():
        if is_kept_for_testing(name):
            yield hear(table.parent / name, keep_grid), rows


def chord_accuracy(labelled: Path, keep_grid: bool = False) -> str:
    """Each labelled beat is judged at its middle."""
    right: list[tuple[bool, ...]] = []
    for song, rows in _tested(labelled / "chords.csv", keep_grid):
        chords = _analysis(song).chords
        beats = [(t, r) for r in rows for t in np.arange(float(r["start"]) + 0.5, float(r["end"]))]
        times = song.on_grid([time for time, _ in beats])
        places = np.searchsorted([chord.start for chord in chords], times, "right") - 1
        for time, place, (_, row) in zip(times, places, beats, strict=True):
            chord = chords[place]
            lasts = chord.start <= time < chord.start + chord.length
            fields = ("root", "quality", "bass")
            right.append(tuple(lasts and str(getattr(chord, f)) == row[f] for f in fields))
    roots, qualities, basses = np.mean(right, axis=0)
    return (
        f"{np.all(right, axis=1).mean():.1%} of {len(right):,} beats "
        f"(root {roots:.1%}, quality {qualities:.1%}, bass {basses:.1%})"
    )


def _by_measure(keys: Sequence[Key]) -> list[Key]:
    return [key for key in keys for _ in range(key.length)]


def key_accuracy(labelled: Path) -> str:
    shares = []
    for song, rows in _tested(labelled / "keys.csv"):
        theirs = map(rows.__getitem__, song.rows_by_measure(rows))
        pairs = zip(_by_measure(_analysis(song).keys), theirs, strict=True)
        shares.append(np.mean([k[2:] == (int(r["tonic"]), r["mode"]) for k, r in pairs]))
    return f"keys of piano arrangements: {np.mean(shares):.1%} of measures, {len(shares)} songs"


def tonic_accuracy(labelled: Path) -> str:
    shares = []
    for name, rows in read_labels(labelled / "tonics.csv").items():
        ours = [key.tonic for key in _by_measure(analyze(labelled.parent / name).keys)]
        changes = [int(row["measure"]) for row in rows[1:]]
        theirs = np.searchsorted(changes, range(len(ours)), "right")
        shares.append(np.mean(np.array([int(row["tonic"]) for row in rows])[theirs] == ours))
    return f"tonics of Lakh: {np.mean(shares):.1%} of measures, {len(shares)} songs"


def _pairwise_scores(lettered: Sequence[tuple[str, str]]) -> tuple[float, float, float]:
    """Precision, recall and F1 of the pairs of measures with one letter, as having one name."""
    both, ours, theirs = (
        sum(count**2 for count in Counter(labels).values())
        for labels in (lettered, *zip(*lettered, strict=True))
    )
    return both / ours, both / theirs, 2 * both / (ours + theirs)


def section_accuracy(songs: Iterable[Marked]) -> str:
    """Starts are pooled over songs. Letters and names are judged where the file gives names."""
    tally: Counter[str] = Counter()
    letter_scores = []
    for _, song, names in (marked for marked in songs if is_held_out(marked.path)):
        sections = _analysis(song).sections
        count = sum(section.length for section in sections)
        inner = set(range(_EDGE_MEASURES, count - _EDGE_MEASURES))
        theirs, ours = inner & set(names), inner & {section.measure for section in sections}
        tally.update(songs=1, theirs=len(theirs), ours=len(ours), both=len(theirs & ours))
        given, lettered = None, []
        by_measure = (section for section in sections for _ in range(section.length))
        for measure, (_, _, letter, name, _) in enumerate(by_measure):
            if given := names.get(measure, given):
                tally.update(named=bool(name), agreed=name == given, measures=1)
                tally.update(chorus=given == "chorus", called=name == "chorus")
                tally.update(found=given == name == "chorus")
                lettered += [(letter, given)] * (given in SUNG)
        if lettered:
            letter_scores.append(_pairwise_scores(lettered))
    precision, recall, f1 = np.mean(letter_scores, axis=0)
    return (
        f"{tally['songs']} songs, F1 {2 * tally['both'] / (tally['theirs'] + tally['ours']):.3f} "
        f"(precision {tally['both'] / tally['ours']:.2f}, "
        f"recall {tally['both'] / tally['theirs']:.2f}); "
        f"letters F1 {f1:.2f} (precision {precision:.2f}, recall {recall:.2f}); "
        f"chorus precision {tally['found'] / tally['called']:.0%}, "
        f"recall {tally['found'] / tally['chorus']:.0%}; "
        f"{tally['named'] / tally['measures']:.0%} of measures named, "
        f"{tally['agreed'] / tally['named']:.0%} of them rightly"
    )


def sung_names(lakh: Path) -> str:
    """What the sections of karaoke files are called, by their words. The analysis reads none."""
    names: dict[int, Counter[str | None]] = defaultdict(Counter)
    songs = 0
    for _, song, lyrics in karaoke_songs(lakh, held_out=True):
        sections, songs = _analysis(song).sections, songs + 1
        bounds = np.cumsum([0, *(section.length for section in sections)])
        for section, kind in zip(sections, lyrics.kinds(bounds), strict=True):
            names[kind][section.name] += section.length
    return f"{songs} songs; " + "; ".join(
        f"{words}: {names[kind]['verse'] / names[kind].total():.0%} verse, "
        f"{names[kind]['chorus'] / names[kind].total():.0%} chorus"
        for kind, words in ((NEW, "new words"), (TITLED, "repeated words with the title"))
    )


@click.command(help=__doc__)
@click.argument("labelled", type=FOLDER)
def main(labelled: Path) -> None:
    click.echo(f"chords: {chord_accuracy(labelled)}")
    click.echo(f"chords on the files' own grids: {chord_accuracy(labelled, keep_grid=True)}")
    click.echo(key_accuracy(labelled))
    click.echo(tonic_accuracy(labelled))
    click.echo(f"curated sections: {section_accuracy(curated_songs(labelled))}")
    click.echo(f"Lakh's markers: {section_accuracy(marked_songs(labelled.parent / 'lakh'))}")
    click.echo(f"karaoke files: {sung_names(labelled.parent / 'lakh')}")


if __name__ == "__main__":
    main()
